cmake_minimum_required(VERSION 3.22)
project(castcheck VERSION 0.1.0 LANGUAGES CXX)

option(CASTCHECK_TESTS "Build the tests" OFF)
option(CASTCHECK_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # Inside another project only what it uses is built, and is fast even in its debug build.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
  add_compile_options($<$<NOT:$<CONFIG:Release>>:-O2>)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${CASTCHECK_WERROR}>:-Werror>)
# Without it the program gets its own copies of std::cout and the like, which a deeply bound
# adapter would miss.
add_compile_options(-fPIC)
add_compile_definitions(CASTCHECK_VERSION="${PROJECT_VERSION}")
include_directories("${PROJECT_SOURCE_DIR}")

# Another project gets the targets that come before the first missing package.
macro(castcheck_require package target)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
  endif()
  if(NOT TARGET ${target})
    if(PROJECT_IS_TOP_LEVEL)
      message(FATAL_ERROR "${package} is missing. On Debian or Ubuntu: scripts/setup core")
    endif()
    message(STATUS "castcheck: ${package} is missing, so there is no ${left_out}")
    return()
  endif()
endmacro()

# A static library of the sources that match the patterns, less tests and those already in another.
function(castcheck_library name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$|/tests/")
  list(REMOVE_ITEM sources ${taken})
  set(taken ${taken} ${sources} PARENT_SCOPE)
  add_library(${name} STATIC ${sources})
endfunction()
set(program_sources harness/commands/command_line.cpp harness/commands/main.cpp
                    harness/commands/options.cpp)
set(taken ${program_sources})

include(scripts/public_headers.cmake)
add_library(castcheck_oracle INTERFACE)
add_library(castcheck::oracle ALIAS castcheck_oracle)
castcheck_public_headers(castcheck_oracle)

set(left_out "castcheck::gtest or castcheck::castcheck")
castcheck_require(fmt fmt::fmt)
castcheck_require(hwy hwy::hwy)
castcheck_require(Threads Threads::Threads)

castcheck_library(castcheck_oracles oracles/*.cpp oracles/*/*.cpp)
target_link_libraries(castcheck_oracles PUBLIC fmt::fmt)

castcheck_library(castcheck_generators generators/*.cpp)
target_link_libraries(castcheck_generators PUBLIC castcheck_oracles)

castcheck_library(castcheck_text reports/regression.cpp reports/table.cpp reports/terminal.cpp
                  reports/text.cpp reports/*_text.cpp)
target_link_libraries(castcheck_text PUBLIC castcheck_oracles)

# All that it takes to check a subject that is already built.
castcheck_library(castcheck_engine harness/build/adapter_source.cpp harness/build/compiler_log.cpp
                  harness/cast/*.cpp harness/engine/*.cpp harness/system/*.cpp)
target_link_libraries(castcheck_engine
  PUBLIC castcheck_generators castcheck_text
  PRIVATE hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})

# Only its header uses GoogleTest, so it works with whichever copy the user links.
castcheck_library(castcheck_gtest harness/embed/*.cpp)
add_library(castcheck::gtest ALIAS castcheck_gtest)
target_link_libraries(castcheck_gtest PUBLIC castcheck_oracle PRIVATE castcheck_engine)

set(left_out castcheck::castcheck)
castcheck_require(CLI11 CLI11::CLI11)
castcheck_require(nlohmann_json nlohmann_json::nlohmann_json)
castcheck_require(tomlplusplus tomlplusplus::tomlplusplus)

castcheck_library(castcheck_reports reports/*.cpp reports/html/*.cpp)
target_link_libraries(castcheck_reports PUBLIC castcheck_text PRIVATE nlohmann_json::nlohmann_json)
# The HTML report carries its stylesheet, so the program holds it as a string literal.
file(READ reports/html/style.css style)
file(CONFIGURE OUTPUT generated/style.css.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reports/html/style.css)
target_include_directories(castcheck_reports PRIVATE "${PROJECT_BINARY_DIR}/generated")

# `fuzz` and `--matrix` link this into a subject's program. It needs tail calls in any kind of build,
# and its loops must not become calls to memset.
castcheck_library(castcheck_runner harness/runner/*.cpp)
target_compile_options(castcheck_runner PRIVATE -O3 -fno-lto -fno-builtin)
set_target_properties(castcheck_runner PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/castcheck")

castcheck_library(castcheck_harness harness/*/*.cpp)
target_link_libraries(castcheck_harness
  PUBLIC castcheck_engine castcheck_reports
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads)

add_executable(castcheck ${program_sources})
add_executable(castcheck::castcheck ALIAS castcheck)
add_dependencies(castcheck castcheck_runner)
target_link_libraries(castcheck PRIVATE castcheck_harness CLI11::CLI11)
set_target_properties(castcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The program finds its data in ../share/castcheck, so the build tree gets links in the same shape.
set(data share/castcheck)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${data}/include/harness")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/harness/subjects" "${PROJECT_BINARY_DIR}/${data}/subjects" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python/castcheck" "${PROJECT_BINARY_DIR}/${data}/python" SYMBOLIC)
set(adapter_folders oracles gpu harness/adapter)
foreach(folder ${adapter_folders})
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/${data}/include/${folder}" SYMBOLIC)
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

foreach(folder ${adapter_folders})
  install(DIRECTORY ${folder}/ DESTINATION ${data}/include/${folder}
          FILES_MATCHING REGEX "\\.h(pp)?$" REGEX "emulation$|tests$" EXCLUDE)
endforeach()
install(TARGETS castcheck_runner ARCHIVE DESTINATION lib/castcheck)
install(DIRECTORY harness/subjects DESTINATION ${data})
install(FILES python/castcheck/_arrays.py python/castcheck/_server.py DESTINATION ${data}/python)
install(FILES reports/report.schema.json DESTINATION ${data})
if(NOT CMAKE_SKIP_INSTALL_RULES)
  include(scripts/package.cmake)
endif()
include(scripts/compile_time.cmake)

if(SKBUILD OR CASTCHECK_TESTS)
  include(python/module.cmake)
endif()

if(CASTCHECK_TESTS)
  enable_testing()
  include(scripts/tests.cmake)
endif()
