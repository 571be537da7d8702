# Users get one include folder with nothing in it but castcheck/. The headers include each other by
# their paths in this repository, so the folder holds copies with those paths prefixed.
set(public_folder "${PROJECT_BINARY_DIR}/public")

# Makes <castcheck/NAME> out of a header and all that it includes.
function(castcheck_public_header name root)
  file(CONFIGURE OUTPUT "${public_folder}/castcheck/${name}"
       CONTENT "#include \"castcheck/detail/${root}\"\n")
  set(pending ${root})
  set(copied "")
  while(pending)
    list(POP_FRONT pending header)
    list(APPEND copied ${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
    string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
    string(REPLACE "#include \"" "" included "${included}")
    list(APPEND pending ${included})
    list(REMOVE_ITEM pending ${copied})
    string(REPLACE "#include \"" "#include \"castcheck/detail/" text "${text}")
    file(CONFIGURE OUTPUT "${public_folder}/castcheck/detail/${header}" CONTENT "@text@" @ONLY)
  endwhile()
endfunction()

function(castcheck_public_headers target)
  castcheck_public_header(oracle.hpp oracles/floats.hpp)
  castcheck_public_header(generators.hpp generators/rapidcheck.hpp)
  castcheck_public_header(gtest.hpp harness/embed/gtest.hpp)
  castcheck_public_header(rapidcheck.hpp harness/embed/rapidcheck.hpp)

  # Another project's warnings do not apply to them.
  set(kind SYSTEM)
  if(PROJECT_IS_TOP_LEVEL)
    set(kind "")
  endif()
  target_include_directories(${target} ${kind} INTERFACE
                             "$<BUILD_INTERFACE:${public_folder}>" $<INSTALL_INTERFACE:include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
endfunction()
