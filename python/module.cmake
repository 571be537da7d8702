# The Python package's extension. pip builds it through pyproject.toml, and the tests with build/venv.
if(NOT SKBUILD)
  set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/build/venv/bin/python" CACHE FILEPATH "")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED HINTS "${Python_SITELIB}")

# Not optimised for size: the linker keeps these files' copies of the engine's inline functions.
nanobind_add_module(_core NOMINSIZE NOSTRIP PROTECT_STACK NB_SUPPRESS_WARNINGS
                    python/native/function.cpp python/native/look_up.cpp python/native/memo.cpp
                    python/native/module.cpp)
target_link_libraries(_core PRIVATE castcheck_gtest castcheck_harness hwy::hwy ${hot_objects})
target_link_options(_core PRIVATE LINKER:-Bsymbolic)
set_target_properties(nanobind-static-ps PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static-ps PRIVATE -O1 -w)
install(TARGETS _core LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

# With links to the sources beside it, the package can be imported from the build tree.
set(folder "${PROJECT_BINARY_DIR}/python/castcheck")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}")
file(MAKE_DIRECTORY "${folder}")
file(GLOB modules CONFIGURE_DEPENDS python/castcheck/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK "${module}" "${folder}/${name}" SYMBOLIC)
endforeach()
