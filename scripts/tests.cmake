# The test programs. scripts/test installs what they need.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(MPFR mpfr REQUIRED)

function(castcheck_test name)
  add_executable(${name} ${ARGN})
  set(test_programs ${test_programs} ${name} PARENT_SCOPE)
  target_link_libraries(${name} PRIVATE castcheck_harness GTest::gtest_main)
  # Beside the program, where they find its data.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "RC_PARAMS=seed=1 max_success=20000;CASTCHECK_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS oracles/*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/shim_test\\.cpp$")
castcheck_test(oracles_test ${sources})
target_link_libraries(oracles_test PRIVATE rapidcheck ${MPFR})
file(GLOB sources CONFIGURE_DEPENDS generators/*_test.cpp)
castcheck_test(generators_test ${sources})
target_link_libraries(generators_test PRIVATE rapidcheck)
castcheck_test(words_test harness/tests/dense_test.cpp harness/tests/words_test.cpp)
target_link_libraries(words_test PRIVATE hwy::hwy)
castcheck_test(vendors_test gpu/vendors_test.cpp)
# scripts/gpu runs it on a real one.
castcheck_test(device_test gpu/device_test.cpp)
set_property(TEST device_test APPEND PROPERTY ENVIRONMENT "HIPCXX=${PROJECT_SOURCE_DIR}/gpu/emulation/hipcc")
castcheck_group(test_headers TARGETS ${test_programs} OPTIONS $<$<CONFIG:Release>:-O1>
                HEADERS <gtest/gtest.h> LIBRARIES GTest::gtest)

add_library(oracle_shim MODULE oracles/shim_test.cpp)
target_link_libraries(oracle_shim PRIVATE castcheck_oracles)

# bench/casts.py builds this for each subject. It is here for the warnings and for clang-tidy.
add_library(bench_rivals OBJECT bench/rivals.cpp)

# The same for bench/fuzz.py and bench/vectors.py.
add_library(bench_plain_fuzzer OBJECT EXCLUDE_FROM_ALL bench/plain_fuzzer.cpp bench/plain_reader.cpp)

# scripts/gpu builds and runs it. It is here for clang-tidy.
add_library(bench_gpu OBJECT EXCLUDE_FROM_ALL bench/gpu.cpp)

# harness/tests/package_test.py builds the example as its own project. It is here for clang-tidy.
add_library(example OBJECT EXCLUDE_FROM_ALL examples/narrow_test.cpp examples/property_test.cpp)
target_include_directories(example PRIVATE examples/include)
target_link_libraries(example PRIVATE castcheck::gtest GTest::gtest)

# The script builds it. It is here for clang-tidy.
add_library(parsers_fuzz OBJECT EXCLUDE_FROM_ALL harness/tests/parsers_fuzz.cpp)
add_test(NAME parsers_fuzz COMMAND "${PROJECT_SOURCE_DIR}/scripts/fuzz-parsers" -seed=1 -runs=1000)
set_tests_properties(parsers_fuzz PROPERTIES ENVIRONMENT "CASTCHECK_BUILD=${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     docs/*_test.py oracles/*_test.py gpu/*_test.py harness/*_test.py python/*_test.py reports/*_test.py)
foreach(test ${python_tests})
  add_test(NAME ${test} COMMAND "${PROJECT_BINARY_DIR}/venv/bin/python" -m pytest -q ${test}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "CASTCHECK_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

# The longest start first, so that no core waits at the end.
set_tests_properties(harness/tests/sweep_test.py PROPERTIES COST 200)
set_tests_properties(harness/tests/libraries_test.py gpu/kernels_test.py harness/tests/check_test.py
                     harness/tests/diagnosis_test.py harness/tests/fuzz_test.py parsers_fuzz
                     PROPERTIES COST 50)
