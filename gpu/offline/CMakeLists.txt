# castcheck, its GPU tests and its GPU benchmark, built from the headers that `scripts/gpu pack` took
# along. Nothing else has to be installed.
cmake_minimum_required(VERSION 3.22)
project(castcheck_offline LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(carried "${PROJECT_BINARY_DIR}/carried")

function(carried_library name)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${name} INTERFACE "${carried}/include")
  target_compile_definitions(${name} INTERFACE ${ARGN})
endfunction()
carried_library(fmt::fmt FMT_HEADER_ONLY)
# Only the choice of an instruction set at run time needs Highway's library.
carried_library(hwy::hwy HWY_COMPILE_ONLY_STATIC)
carried_library(CLI11::CLI11)
carried_library(nlohmann_json::nlohmann_json)
carried_library(tomlplusplus::tomlplusplus)
add_subdirectory("${root}" castcheck)
get_directory_property(version DIRECTORY "${root}" DEFINITION PROJECT_VERSION)

add_executable(device_test "${root}/gpu/device_test.cpp" "${carried}/googletest/src/gtest-all.cc"
               "${carried}/googletest/src/gtest_main.cc")
target_include_directories(device_test PRIVATE "${carried}/googletest" "${carried}/googletest/include")
add_executable(bench_gpu "${root}/bench/gpu.cpp")
foreach(program device_test bench_gpu)
  target_include_directories(${program} PRIVATE "${root}")
  target_compile_definitions(${program} PRIVATE CASTCHECK_VERSION="${version}")
  target_link_libraries(${program} PRIVATE castcheck_harness)
  # Beside the program, where they find its data.
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/castcheck/bin")
endforeach()
