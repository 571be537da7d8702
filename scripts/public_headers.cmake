# Users get one include folder with nothing in it but castcheck/. The headers include each other by
# their paths in this repository, so the folder holds copies with those paths prefixed.
set(public_folder "${PROJECT_BINARY_DIR}/public")

function(castcheck_public_headers target)
  foreach(header
      harness/adapter/abi.h
      harness/adapter/adapter.h
      harness/embed/check_lambda.hpp
      harness/embed/gtest.hpp
      oracles/floats.hpp
      oracles/format.hpp
      oracles/oracle.hpp
      oracles/output.hpp
      oracles/portable.hpp
      oracles/rule.hpp
      oracles/value.hpp)
    file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
    string(REPLACE "#include \"" "#include \"castcheck/detail/" text "${text}")
    file(CONFIGURE OUTPUT "${public_folder}/castcheck/detail/${header}" CONTENT "@text@" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  endforeach()
  file(CONFIGURE OUTPUT "${public_folder}/castcheck/oracle.hpp"
       CONTENT "#include \"castcheck/detail/oracles/floats.hpp\"\n")
  file(CONFIGURE OUTPUT "${public_folder}/castcheck/gtest.hpp"
       CONTENT "#include \"castcheck/detail/harness/embed/gtest.hpp\"\n")

  # Another project's warnings do not apply to them.
  set(kind SYSTEM)
  if(PROJECT_IS_TOP_LEVEL)
    set(kind "")
  endif()
  target_include_directories(${target} ${kind} INTERFACE
                             "$<BUILD_INTERFACE:${public_folder}>" $<INSTALL_INTERFACE:include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
endfunction()
