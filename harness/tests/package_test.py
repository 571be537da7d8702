"""castcheck inside a user's build: the CMake package, installed and fetched."""

import os
import re
import shutil

import pytest
from driver import ROOT
from users_project import NO_PACKAGES, WARNINGS, configure, prefix_of, run

ORACLE_USER = """
#include <castcheck/oracle.hpp>
#if __has_include("oracles/oracle.hpp") || defined(CASTCHECK_VERSION) || defined(__OPTIMIZE__)
#error Settings have leaked
#endif
using namespace castcheck;
static_assert(encode(464.0f, kE4m3fn) == 0x7e && encode(464.5, kE4m3fn) == 0x7f);
static_assert(encode(464.5f, kE4m3fn, kSaturate) == 0x7e && encode(3.0f, kE8m0fnu) == 129);
static_assert(encode(1 + 0x1p-8 + 0x1p-50, kBf16) == 0x3f81, "a double is rounded once");
static_assert(value_of<float>(kE4m3fn, 0xfe) == -448 && value_of<double>(kF16, 1) == 0x1p-24);
static_assert(accepts(expect(decode(1e9f), kE4m3fn, {}), {0xff}, kE4m3fn));
int main() {}
"""


def fetched(text):
    return f"""include(FetchContent)
        FetchContent_Declare(castcheck SOURCE_DIR "{ROOT}")
        FetchContent_MakeAvailable(castcheck)
        {text}"""


def test_the_example(program, tmp_path):
    source = shutil.copytree(ROOT / "examples", tmp_path / "example")
    build = tmp_path / "build"
    run(
        "cmake",
        "-GNinja",
        "-S",
        source,
        "-B",
        build,
        prefix_of(program),
        "-DCMAKE_CXX_FLAGS=-march=native",
    )
    run("cmake", "--build", build)
    output = run(
        "ctest", "--test-dir", build, "--verbose", env=os.environ | {"RC_PARAMS": "seed=1"}
    )
    assert "PASSED  ] 5 tests" in output


def test_the_installed_oracle_and_program_need_no_packages(program, tmp_path):
    (tmp_path / "main.cpp").write_text(ORACLE_USER)
    text = """find_package(castcheck 0.1 REQUIRED)
        add_executable(main main.cpp)
        target_link_libraries(main castcheck::oracle)
        add_custom_target(version ALL castcheck::castcheck --version)"""
    configure(tmp_path, text, prefix_of(program), *NO_PACKAGES)
    assert "castcheck 0.1" in run("cmake", "--build", tmp_path / "build")
    refusal = configure(tmp_path, "find_package(castcheck REQUIRED COMPONENTS gtest)", status=1)
    assert "There is no castcheck::gtest" in refusal
    assert "version" in configure(tmp_path, "find_package(castcheck 9 REQUIRED)", status=1)


def test_fetching_the_oracle_needs_nothing_and_leaks_nothing(tmp_path):
    (tmp_path / "main.cpp").write_text("#include <castcheck/generators.hpp>" + ORACLE_USER)
    text = fetched("add_executable(main main.cpp)\ntarget_link_libraries(main castcheck::oracle)")
    configure(tmp_path, text, f"-DCMAKE_CXX_FLAGS={WARNINGS}", *NO_PACKAGES)
    build = tmp_path / "build"
    assert "-fPIC" not in run("cmake", "--build", build, "--verbose")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    assert not (build / "compile_commands.json").exists()


@pytest.mark.parametrize("with_program", [False, True])
def test_fetching_the_assertion_builds_only_the_engine(tmp_path, with_program):
    (tmp_path / "main.cpp").write_text("")
    text = fetched("add_executable(main main.cpp)\ntarget_link_libraries(main castcheck::gtest)\n")
    if with_program:
        text += "add_custom_target(version $<TARGET_FILE:castcheck::castcheck> --version)"
    configure(tmp_path, text, *([] if with_program else NO_PACKAGES[:4]))
    commands = run("ninja", "-C", tmp_path / "build", "-t", "commands", "all").splitlines()
    (own,) = (line for line in commands if line.endswith(f"{tmp_path}/main.cpp"))
    assert not re.search(r" -(W|O|I|fPIC|DCASTCHECK)", own)
    assert any("check_cast.cpp" in line and " -O2 " in line for line in commands)
    assert not any("manifest.cpp" in line for line in commands)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
