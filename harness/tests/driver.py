"""Runs an installed castcheck as a user would. Every report is held to the schema."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CASTCHECK_BUILD", ROOT / "build"))
sys.path.insert(0, str(BUILD / "python"))  # The castcheck package.
SCHEMA = jsonschema.Draft202012Validator(
    json.loads((ROOT / "reports/report.schema.json").read_text())
)
ALL_FLOATS = 1 << 32
EXIT_STATUS = {"pass": 0, "fail": 1, "error": 2, "skipped": 2}

# Right conversions for tests to spoil, valid as C, as C++ and as device code.
CONVERTERS = """
#include <stddef.h>
#include <stdint.h>
#ifndef __device__
#define __device__
#endif
__device__ static inline uint32_t bits(float x) {
  uint32_t b;
  __builtin_memcpy(&b, &x, 4);
  return b;
}
__device__ static inline uint16_t to_bf16(float x) {
  uint32_t b = bits(x);
  return (b & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (b + 0x7fff + (b >> 16 & 1)) >> 16;
}
__device__ static inline uint8_t half_to_e5m2(uint16_t h) {
  return (h & 0x7fff) > 0x7c00 ? 0x7e : (h + 0x7f + (h >> 8 & 1)) >> 8;
}
"""


def cpu_has(flag):
    return flag in Path("/proc/cpuinfo").read_text().split()


def read_report(text):
    report = json.loads(text)
    SCHEMA.validate(report)
    for result in report["results"]:
        for field in ("inputs", "mismatches"):
            assert sum(one[field] for one in result["classes"].values()) == result[field]
        assert sum(cause["inputs"] for cause in result["diagnosis"]) == result["mismatches"]
        assert len(causes(result)) == len(result["diagnosis"])
        for cause in result["diagnosis"]:
            if "case" not in cause.get("example", {}):  # An operation has no ranges.
                assert_ranges_hold(cause)
    return report


def assert_ranges_hold(cause):
    if cause["inputs"] == 0:
        assert cause["sites"]
        return
    ranges = cause["ranges"]
    assert sum(one["mismatches"] for one in ranges) == cause["inputs"]
    assert all(0 < one["mismatches"] <= one["inputs"] for one in ranges)
    example = int(cause["example"]["input"], 16)
    assert any(int(one["first"], 16) <= example <= int(one["last"], 16) for one in ranges)


def causes(result):
    return {cause["cause"] for cause in result["diagnosis"]}


def example_inputs(result):
    return [example["input"] for example in result["examples"]]


class Castcheck:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.env = dict(os.environ, CASTCHECK_CACHE=str(folder / "the cache"))
        self.env.pop("CXX", None)
        # The known counts are for this clang, and a newer one may be installed too.
        self.env["CMAKE_PREFIX_PATH"] = "/usr/lib/llvm-19"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [self.program, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options)

    def run(self, *arguments):
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def arguments(self, code, cast="f32 bf16", *options, source="", file=None):
        """`code` is an array call if it has `out`. Without `file`, `source` is the subject."""
        file = file or self.write("subject.hpp", CONVERTERS + source)
        kind = "--array" if re.search(r"\bout\b", code) else "--expr"
        source_format, target = cast.split()
        return ["check", file, kind, code, "--from", source_format, "--to", target, *options]

    def check(self, code, cast="f32 bf16", *options, **subject):
        done = self.run(*self.arguments(code, cast, "--json", "-", *options, **subject))
        assert done.stdout, done.stderr
        (result,) = read_report(done.stdout)["results"]
        assert done.returncode == EXIT_STATUS[result["verdict"]], done.stderr
        return result

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    def sweep(self, *arguments):
        done = self.run("sweep", "--out", "the report", *arguments)
        assert done.returncode == 0, done.stderr
        report = read_report((self.folder / "the report/report.json").read_text())
        return done.stdout, report, {result["id"]: result for result in report["results"]}


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("install") / "a prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    return prefix / "bin/castcheck"


@pytest.fixture
def castcheck(program, tmp_path):
    folder = tmp_path / "with spaces"
    folder.mkdir()
    return Castcheck(program, folder)
