"""Builds the wheel, and uses it from a clean environment outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from driver import BUILD, ROOT, Castcheck

# In place of compiling everything again, it runs the install rules of the build under test.
PREBUILT = f"""cmake_minimum_required(VERSION 3.22)
project(prebuilt NONE)
install(SCRIPT [[{BUILD}/cmake_install.cmake]] ALL_COMPONENTS)
"""
SCRIPT = """
import sys, castcheck
assert castcheck.__file__.startswith(sys.prefix)
print(castcheck.check(lambda x: x.astype("f2"), "i16", "f16").verdict)
print(castcheck.__version__, {"torch", "jax", "ml_dtypes"} & set(sys.modules))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    work = tmp_path_factory.mktemp("wheel")
    (work / "CMakeLists.txt").write_text(PREBUILT)
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    command += [f"--config-settings=cmake.source-dir={work}", "--wheel-dir", work, ROOT]
    subprocess.run(command, check=True)
    (built,) = work.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment") / "a venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    # The one dependency, without a download.
    (packages,) = folder.glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-index", wheel], check=True)
    return folder


def test_the_wheel_has_what_runs_and_no_more(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {"castcheck/py.typed", "castcheck/_core.pyi"} <= set(names)
    assert [name for name in names if name.endswith((".a", ".cmake", ".cpp"))] == [
        "castcheck/lib/castcheck/libcastcheck_runner.a"
    ]


def test_the_package_needs_only_numpy(environment, wheel, tmp_path):
    printed = subprocess.check_output([environment / "bin/python", "-c", SCRIPT], cwd=tmp_path)
    assert printed.decode().split() == ["pass", wheel.name.split("-")[1], "set()"]


def test_importing_loads_neither_torch_nor_jax():
    code = "import sys, castcheck; sys.exit(bool({'torch', 'jax'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], cwd=BUILD / "python", check=True)


def test_the_command_checks_python_in_its_own_environment(environment, tmp_path):
    command = Castcheck(environment / "bin/castcheck", tmp_path)
    for variable in ("CASTCHECK_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX"):
        command.env.pop(variable, None)
    command.write("half.py", "narrow = lambda x: x.astype('f2')")
    result = command.check("narrow(x)", "i16 f16", file="half.py")
    assert result["verdict"] == "pass"
    assert result["builds"][0]["compiler"] == str(environment / "bin/python")


def test_the_command_checks_cpp(environment, tmp_path):
    command = Castcheck(environment / "bin/castcheck", tmp_path)
    result = command.check("uint16_t(bits(x) >> 16)", "f32 bf16")
    assert result["mismatches"] == 2_139_193_470
    assert result["diagnosis"][0]["replay"].startswith(f"'{command.program}' check")
