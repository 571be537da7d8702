"""A user's CMake project."""

import subprocess

PROJECT = "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n"
WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Werror"
NO_PACKAGES = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON"
    for package in ("CLI11", "nlohmann_json", "tomlplusplus", "GTest", "fmt", "hwy")
]


def run(*command, status=0, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def configure(folder, text, *options, status=0):
    (folder / "CMakeLists.txt").write_text(PROJECT + text)
    return run("cmake", "-GNinja", "-S", folder, "-B", folder / "build", *options, status=status)


def prefix_of(program):
    return f"-DCMAKE_PREFIX_PATH={program.parents[1]}"
