# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where castcheck is installed>
# cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(narrow LANGUAGES CXX)

# An unoptimised converter takes minutes over all floats.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(GTest REQUIRED)
find_package(castcheck 0.1 REQUIRED COMPONENTS gtest)

add_executable(narrow_test narrow_test.cpp)
target_include_directories(narrow_test PRIVATE include)
target_link_libraries(narrow_test PRIVATE castcheck::gtest GTest::gtest_main)

find_package(rapidcheck QUIET)
if(rapidcheck_FOUND)
  target_sources(narrow_test PRIVATE property_test.cpp)
  target_link_libraries(narrow_test PRIVATE rapidcheck)
endif()

enable_testing()
add_test(NAME narrow_test COMMAND narrow_test)
