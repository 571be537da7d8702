# Installs the program, the libraries and what find_package(castcheck) reads.
include(CMakePackageConfigHelpers)
set(package lib/cmake/castcheck)

set_target_properties(castcheck_oracle PROPERTIES EXPORT_NAME oracle)
set_target_properties(castcheck_gtest PROPERTIES EXPORT_NAME gtest)
install(DIRECTORY "${public_folder}/castcheck" DESTINATION include)
install(TARGETS castcheck castcheck_oracle EXPORT castcheck-targets RUNTIME DESTINATION bin)
# Apart, because they need other packages.
install(TARGETS castcheck_gtest castcheck_engine castcheck_generators castcheck_oracles castcheck_text
        EXPORT castcheck-gtest-targets ARCHIVE DESTINATION lib/castcheck)
foreach(targets castcheck-targets castcheck-gtest-targets)
  install(EXPORT ${targets} NAMESPACE castcheck:: DESTINATION ${package})
endforeach()

math(EXPR fmt_next_major "${fmt_VERSION_MAJOR} + 1")
configure_file(scripts/castcheck-config.cmake.in package/castcheck-config.cmake @ONLY)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/castcheck-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION ${package})
