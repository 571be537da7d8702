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

include(scripts/public_headers.cmake)
add_library(castcheck_oracle INTERFACE)
add_library(castcheck::oracle ALIAS castcheck_oracle)
castcheck_public_headers(castcheck_oracle)

set(left_out "castcheck::gtest or castcheck::castcheck")
castcheck_require(fmt fmt::fmt)
castcheck_require(hwy hwy::hwy)
castcheck_require(Threads Threads::Threads)

add_library(castcheck_oracles STATIC
  oracles/diagnosis/alternatives.cpp
  oracles/diagnosis/diagnoser.cpp
  oracles/diagnosis/examiner.cpp
  oracles/diagnosis/finding.cpp
  oracles/diagnosis/models.cpp
  oracles/diagnosis/sample.cpp
  oracles/diagnosis/symptom.cpp
  oracles/difference.cpp
  oracles/domain.cpp
  oracles/named_rules.cpp
  oracles/names.cpp
  oracles/numbers.cpp
  oracles/observed.cpp
  oracles/rule_parts.cpp)
target_link_libraries(castcheck_oracles PUBLIC fmt::fmt)

add_library(castcheck_generators STATIC generators/directed.cpp generators/shuffle.cpp)
target_link_libraries(castcheck_generators PUBLIC castcheck_oracles)

add_library(castcheck_text STATIC
  reports/regression.cpp
  reports/table.cpp
  reports/terminal.cpp
  reports/text.cpp)
target_link_libraries(castcheck_text PUBLIC castcheck_oracles)

# All that it takes to check a subject that is already built.
add_library(castcheck_engine STATIC
  harness/build/adapter_source.cpp
  harness/engine/caller.cpp
  harness/engine/check_cast.cpp
  harness/engine/diagnose.cpp
  harness/engine/recording.cpp
  harness/engine/repeat_pass.cpp
  harness/engine/sorted_pass.cpp
  harness/engine/subject.cpp
  harness/engine/words.cpp
  harness/system/files.cpp
  harness/system/process.cpp
  harness/system/workers.cpp)
target_link_libraries(castcheck_engine
  PUBLIC castcheck_generators castcheck_text
  PRIVATE hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})

# Only its header uses GoogleTest, so it works with whichever copy the user links.
add_library(castcheck_gtest STATIC harness/embed/check_lambda.cpp)
add_library(castcheck::gtest ALIAS castcheck_gtest)
target_link_libraries(castcheck_gtest PUBLIC castcheck_oracle PRIVATE castcheck_engine)

set(left_out castcheck::castcheck)
castcheck_require(CLI11 CLI11::CLI11)
castcheck_require(nlohmann_json nlohmann_json::nlohmann_json)
castcheck_require(tomlplusplus tomlplusplus::tomlplusplus)

add_library(castcheck_reports STATIC
  reports/baseline.cpp
  reports/ci.cpp
  reports/comparison.cpp
  reports/explanation.cpp
  reports/gate.cpp
  reports/html/axis.cpp
  reports/html/behaviour.cpp
  reports/html/entries.cpp
  reports/html/failures.cpp
  reports/html/libraries.cpp
  reports/html/markup.cpp
  reports/html/matrix.cpp
  reports/html/page.cpp
  reports/html/plot.cpp
  reports/html/ruler.cpp
  reports/html/shortfalls.cpp
  reports/json.cpp
  reports/progress.cpp
  reports/read_report.cpp
  reports/stored_json.cpp)
target_link_libraries(castcheck_reports PUBLIC castcheck_text PRIVATE nlohmann_json::nlohmann_json)
# The HTML report carries its stylesheet, so the program holds it as a string literal.
file(READ reports/html/style.css style)
file(CONFIGURE OUTPUT generated/style.css.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reports/html/style.css)
target_include_directories(castcheck_reports PRIVATE "${PROJECT_BINARY_DIR}/generated")

add_library(castcheck_harness STATIC
  harness/build/adapters.cpp
  harness/build/cache.cpp
  harness/build/compile_commands.cpp
  harness/build/compiler_log.cpp
  harness/build/find_gpu.cpp
  harness/build/flags.cpp
  harness/build/symbol.cpp
  harness/build/toolchain.cpp
  harness/commands/check.cpp
  harness/commands/deliver.cpp
  harness/commands/diff.cpp
  harness/commands/explain.cpp
  harness/commands/gate.cpp
  harness/commands/init.cpp
  harness/commands/merge.cpp
  harness/commands/select.cpp
  harness/commands/sweep.cpp
  harness/compare.cpp
  harness/engine/ask.cpp
  harness/library.cpp
  harness/manifest.cpp
  harness/merge.cpp
  harness/run_casts.cpp)
target_link_libraries(castcheck_harness
  PUBLIC castcheck_engine castcheck_reports
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads)

add_executable(castcheck harness/commands/command_line.cpp harness/main.cpp)
add_executable(castcheck::castcheck ALIAS castcheck)
target_link_libraries(castcheck PRIVATE castcheck_harness CLI11::CLI11)
set_target_properties(castcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The program finds its data in ../share/castcheck, so the build tree gets links in the same shape.
set(data share/castcheck)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${data}/include/harness")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/harness/subjects" "${PROJECT_BINARY_DIR}/${data}/subjects" SYMBOLIC)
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
install(DIRECTORY harness/subjects DESTINATION ${data})
install(FILES reports/report.schema.json DESTINATION ${data})
include(scripts/package.cmake)

if(CASTCHECK_TESTS)
  enable_testing()
  include(scripts/tests.cmake)
endif()
