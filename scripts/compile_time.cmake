# Keeps the build short. Targets come in groups, each with its options and its precompiled headers.
# A target's sources in one folder are compiled as one, so their private names must differ.
file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")

# castcheck_group(NAME TARGETS ... [OPTIONS ...] [HEADERS ...] [LIBRARIES ...])
function(castcheck_group name)
  cmake_parse_arguments(group "" "" "TARGETS;OPTIONS;HEADERS;LIBRARIES" ${ARGN})
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/generated/empty.cpp")
  target_link_libraries(${name} PRIVATE fmt::fmt ${group_LIBRARIES})
  target_compile_options(${name} PRIVATE ${group_OPTIONS})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <chrono> <filesystem> <functional> <map> <optional> <ranges> <regex> <set>
    <span> <string> <vector> <fmt/format.h> <fmt/ranges.h> ${group_HEADERS})
  foreach(target ${group_TARGETS})
    target_compile_options(${target} PRIVATE ${group_OPTIONS})
    target_precompile_headers(${target} REUSE_FROM ${name})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endforeach()
  endforeach()
endfunction()

castcheck_group(hot_headers
  TARGETS castcheck_oracles castcheck_generators castcheck_engine castcheck_gtest)
castcheck_group(cold_headers
  TARGETS castcheck_text castcheck_reports castcheck_harness castcheck
  OPTIONS $<$<CONFIG:Release>:-O1>)
# Among the harness's files, these loop over outputs.
file(GLOB hot_sources CONFIGURE_DEPENDS
     harness/vectors/*.cpp harness/fuzz/instrumented.cpp harness/fuzz/referee.cpp
     harness/stochastic/census.cpp harness/stochastic/plan.cpp harness/stochastic/unit_check.cpp
     harness/stochastic/rounder.cpp harness/stochastic/compiled_rounder.cpp
     harness/operations/*_grid.cpp harness/operations/*_operation.cpp
     harness/blocks/block_grid.cpp harness/blocks/caller.cpp harness/blocks/maxima.cpp)
# Options of its own take a file out of its unit, which would only slow scripts/lint.
if(NOT CASTCHECK_LINT)
  set_source_files_properties(${hot_sources} PROPERTIES
    COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
endif()
# Vector copies of the oracle's small records would wait for the byte stores that made them.
set_property(SOURCE harness/vectors/verify.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
# In a larger unit the compiler would inline less in these. Highway includes keys.cpp and words.cpp again.
set_source_files_properties(
  harness/engine/dense.cpp harness/engine/keys.cpp harness/engine/repeat_pass.cpp
  harness/engine/sorted_pass.cpp harness/engine/words.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The linker keeps the first copy of an inline function, which must be the hot one.
set(hot_objects $<TARGET_OBJECTS:castcheck_engine> $<TARGET_OBJECTS:castcheck_generators>
    $<TARGET_OBJECTS:castcheck_oracles>)
target_link_libraries(castcheck PRIVATE ${hot_objects})
