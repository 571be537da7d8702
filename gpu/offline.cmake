# scripts/gpu gives this to CMake as CMAKE_PROJECT_INCLUDE. It stands the headers that were taken
# along in for the installed packages, and adds the GPU's tests and benchmark.
set(carried "${PROJECT_BINARY_DIR}/carried")
set(CMAKE_SKIP_INSTALL_RULES ON)

function(carried_library name)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE "${carried}/include")
  target_compile_definitions(${name} INTERFACE ${ARGN})
endfunction()
carried_library(fmt::fmt FMT_HEADER_ONLY)
# Only the choice of an instruction set at run time needs Highway's library.
carried_library(hwy::hwy HWY_COMPILE_ONLY_STATIC)
carried_library(CLI11::CLI11)
carried_library(nlohmann_json::nlohmann_json)
carried_library(tomlplusplus::tomlplusplus)

function(add_gpu_programs)
  set(gtest "${carried}/googletest")
  add_executable(device_test gpu/device_test.cpp "${gtest}/src/gtest-all.cc" "${gtest}/src/gtest_main.cc")
  target_include_directories(device_test SYSTEM PRIVATE "${gtest}" "${gtest}/include")
  add_executable(bench_gpu bench/gpu.cpp)
  foreach(program device_test bench_gpu)
    target_compile_options(${program} PRIVATE -O1)
    target_link_libraries(${program} PRIVATE ${hot_objects} castcheck_harness)
    # Beside the program, where they find its data.
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  endforeach()
endfunction()
cmake_language(DEFER CALL add_gpu_programs)
