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

# `cpack` makes a Debian package, which depends on the libraries that the program links.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The castcheck maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Checks low-precision number conversions on every input")
set(CPACK_PACKAGE_DESCRIPTION "Holds fp16, bf16, fp8, fp6 and fp4 casts to an exact oracle, and says why one is wrong.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, libclang-rt-dev, libfmt-dev, libhwy-dev, python3-numpy")
include(CPack)
