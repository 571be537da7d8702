"""The commands with `--device gpu`, on the emulated device. device_test.cpp has the kernels."""

import shlex
import subprocess
from pathlib import Path

import pytest
from driver import BUILD, CONVERTERS, ROOT, causes, read_report

HAS_GPU = any(Path(driver).exists() for driver in ("/dev/nvidiactl", "/dev/kfd"))
NEEDS_NO_GPU = pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
EMULATOR = ROOT / "gpu/emulation/hipcc"

# As users have it: with a kernel and a main() of its own.
KERNEL = """#include <hip/hip_runtime.h>
__host__ __device__ inline unsigned short chop(float x) {
  return __builtin_bit_cast(unsigned, x) >> 16;
}
__global__ void narrow(const float* in, unsigned short* out) {
  out[threadIdx.x] = chop(in[threadIdx.x]);
}
int main() { hipLaunchKernelGGL(narrow, 1, 32, 0, nullptr, nullptr, nullptr); }
"""
CHOP = ["--expr", "chop(x)", "--from", "f32", "--to", "bf16", "--domain=1..4"]

TWO_SIDES = """
[defaults]
file = "sides.hpp"
device = ["cpu", "gpu"]
flags = ["-O1"]
from = "f16"
to = "e5m2"
[[cast]]
name = "alike"
expr = "half_to_e5m2(x)"
[[cast]]
name = "<apart>"
expr = "half_to_e5m2(x) ^ (ON_GPU && x == 0x3c01)"
"""
ON_GPU = "#ifdef __launch_bounds__\n#define ON_GPU 1\n#else\n#define ON_GPU 0\n#endif\n"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def emulated(castcheck, cache):
    """With one cache for all tests, the probe and the self-test are built once."""
    castcheck.env |= {"HIPCXX": str(EMULATOR), "CASTCHECK_CACHE": str(cache)}
    return castcheck


def results_of(castcheck, *arguments, status):
    done = castcheck.run(*arguments, "--json", "-")
    assert done.returncode == status, done.stderr
    return {result["id"]: result for result in read_report(done.stdout)["results"]}


def test_a_users_kernel_file_is_diagnosed_on_both_sides_and_in_shards(emulated):
    check = ["check", emulated.write("kernel.hip", KERNEL), *CHOP]
    results = results_of(emulated, *check, "--device", "cpu,gpu", status=1)
    whole = results["kernel/f32-bf16@gpu"]
    assert (causes(whole), whole["mismatches"]) == ({"truncation"}, 128 * 0xFFFF)
    assert whole["digest"] == results["kernel/f32-bf16"]["digest"]
    assert whole["host"]["outcome"] == "same"

    replay = shlex.split(whole["diagnosis"][0]["replay"])
    assert "kernel/f32-bf16@gpu: the input" in emulated.run(*replay[1:]).stdout

    shards = [f"{index}.json" for index in (1, 2, 3)]
    for index, shard in enumerate(shards, 1):
        emulated.run(*check, "--device", "cpu,gpu", "--shard", f"{index}/3", "--json", shard)
    merged = results_of(emulated, "merge", *shards, status=1)["kernel/f32-bf16@gpu"]
    for field in ("coverage", "inputs", "mismatches", "digest", "trace", "host"):
        assert merged[field] == whole[field], field


def test_a_difference_between_the_sides_is_flagged_and_gated(emulated):
    emulated.write("sides.hpp", ON_GPU + CONVERTERS)
    manifest = emulated.write("castcheck.toml", TWO_SIDES)
    summary, _, results = emulated.sweep(manifest)
    assert results["castcheck/f16-e5m2-alike@gpu"]["host"]["outcome"] == "same"
    host = results["castcheck/f16-e5m2-<apart>@gpu"]["host"]
    assert (host["outcome"], host["differing"]) == ("different", 1)
    assert host["text"].endswith("gives 0x3c (1) on the host and 0x3d (1.25) on the GPU")
    page = (emulated.folder / "the report/report.html").read_text()
    assert "<apart>" not in page
    for text in (summary, page):
        assert "DIFFERENT on 1 of 65,536 inputs" in text
        assert host["text"] in text

    assert emulated.run("gate").returncode == 1
    assert emulated.run("gate", "--update").returncode == 0
    assert emulated.run("gate").returncode == 0
    assert emulated.run("gate", "--arch", "gfx942").returncode == 1  # Built, and not run.


# To e5m2, with infinity for overflow or else the largest finite value.
EITHER_RULE = """
__device__ inline unsigned either(unsigned short x, bool saturates) {
  const unsigned code = half_to_e5m2(x);
  return code - (saturates && (code & 0x7f) == 0x7c);
}
"""


def test_sides_that_pass_by_different_rules_are_a_finding(emulated):
    file = emulated.write("either.hpp", ON_GPU + CONVERTERS + EITHER_RULE)
    check = emulated.arguments("either(x, ON_GPU)", "f16 e5m2", "--device", "gpu,cpu", file=file)
    host, device = results_of(emulated, *check, status=1).values()
    assert (host["verdict"], host["rule"]) == ("pass", "ieee")
    assert (device["verdict"], device["rule"]) == ("pass", "saturate")
    for index in (1, 2):
        emulated.run(*check, "--shard", f"{index}/2", "--json", f"{index}.json")
    assert "DIFFERENT" in emulated.run("merge", "1.json", "2.json").stdout
    results_of(emulated, "merge", "1.json", "2.json", status=1)


def test_lanes_that_follow_different_rules_do_not_pass(castcheck):
    file = castcheck.write("either.hpp", CONVERTERS + EITHER_RULE)
    code = "either(x[0], false) | either(x[1], true) << 8"
    check = castcheck.arguments(code, "f16 e5m2", "--lanes", "2", file=file)
    for index in (1, 2):
        castcheck.run(*check, "--shard", f"{index}/2", "--json", f"{index}.json")
    for command in (check, ["merge", "1.json", "2.json"]):
        lane = results_of(castcheck, *command, status=2)["either/f16-e5m2-lane1"]
        assert lane["verdict"] == "error"
        assert "follows the rule saturate, but lane 0 follows ieee" in lane["message"]


def test_a_python_subject_has_no_lanes(castcheck):
    file = castcheck.write("same.py", "")
    check = castcheck.arguments("x", "f16 e5m2", "--lanes", "2", file=file)
    assert "not for a Python subject" in castcheck.refusal(*check)


def test_a_device_that_misbehaves_never_passes(emulated):
    faults = {
        "no-launch": "a kernel did not run",
        "bad-launch": "cannot launch a kernel",
        "short-grid": "a kernel visited",
        "no-copy": "a kernel visited",
        "no-memory": "cannot allocate GPU memory",
        "lost-steps": "fails its self-test: planted/f32-bf16@gpu",
        "bad-copy": "fails its self-test",
    }
    if not HAS_GPU:  # A real one would be used instead.
        faults["absent"] = "no GPU"
    arguments = emulated.arguments("half_to_e5m2(x)", "f16 e5m2", "--device", "gpu")
    assert emulated.run(*arguments).returncode == 0
    for fault, cause in faults.items():
        emulated.env["EMULATED_FAULT"] = fault
        assert cause in emulated.refusal(*arguments), fault


def test_each_lane_is_a_result(castcheck):
    file = castcheck.write("pack.c", CONVERTERS)
    code = "half_to_e5m2(x[0]) | half_to_e5m2(x[1]) << 8 | (x[1] == 9) << 16"
    check = castcheck.arguments(code, "f16 e5m2", "--lanes", "2", file=file)
    results = results_of(castcheck, *check, status=1)
    assert {name: one["mismatches"] for name, one in results.items()} == {
        "pack/f16-e5m2-lane0": 0,
        "pack/f16-e5m2-lane1": 1,
    }
    replay = shlex.split(results["pack/f16-e5m2-lane1"]["diagnosis"][0]["replay"])
    assert castcheck.run(*replay[1:]).stdout.startswith("FAIL pack/f16-e5m2-lane1: 1 of")


@pytest.mark.parametrize(
    ("code", "options", "cause"),
    [
        ("x[0]", "--lanes 3", "2, 4 or 8 lanes"),
        ("x[0]", "--lanes 2 --lane 2", "from 0 to 1"),
        ("half_to_e5m2(x[0])", "--lanes 2", "must hold 2 lanes of 8 bits"),
        ("x", "--device gpu --arch mi300", "such as gfx942 or sm_90"),
        ("x", "--device ,", "unknown device ','"),
        ("x", "--arch gfx942", "--arch is for casts on a GPU"),
    ],
)
def test_bad_options(castcheck, code, options, cause):
    assert cause in castcheck.refusal(*castcheck.arguments(code, "f16 e5m2", *options.split()))


def test_a_project_gets_a_librarys_packed_forms_only_by_name(castcheck):
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    castcheck.write("castcheck.toml", '[[cast]]\nlibrary = "cuda"\nfrom = "e5m2"\nto = "f16"\n')
    assert not [name for name in results_of(castcheck, "gate", status=0) if "lane" in name]


@NEEDS_NO_GPU
@pytest.mark.parametrize("home", ["ROCM_PATH", "CASTCHECK_PATH"])
def test_rocm_is_found_where_it_lies(castcheck, home):
    hipcc = castcheck.write("opt/rocm-6.4.1/bin/hipcc", "#!/bin/sh\necho 'error: mine'; exit 1\n")
    hipcc.chmod(0o755)
    castcheck.env[home] = str(hipcc.parents[1 if home == "ROCM_PATH" else 2])
    result = castcheck.check("x", "f16 e5m2", "--device", "gpu", "--arch", "gfx942")
    assert (result["verdict"], result["builds"][0]["compiler"]) == ("error", str(hipcc))


@NEEDS_NO_GPU
@pytest.mark.parametrize("architecture", ["gfx90a", "sm_90"])
def test_one_file_builds_for_both_vendors_without_a_card(castcheck, cache, architecture):
    castcheck.env["CASTCHECK_CACHE"] = str(cache)
    castcheck.env |= {"HIPCXX": "hipcc", "CUDACXX": str(BUILD / "cuda/bin/nvcc")}
    check = ["check", castcheck.write("kernel.hip", KERNEL), *CHOP, "--device", "gpu"]
    (result,) = results_of(castcheck, *check, "--arch", architecture, status=2).values()
    assert result["verdict"] == "skipped"
    # The real runtime was asked to find one.
    assert f"built for {architecture}, and not run: no GPU: the runtime of" in result["message"]


DEVICE_ONLY_HEADER = """int host();
__host__ __device__ inline int f(float x) {
#ifdef __CUDA_ARCH__
#include "side.h"
#endif
  return 0;
}
"""


def test_nvcc_builds_no_stale_or_maimed_kernel(castcheck, cache):
    castcheck.env |= {"CUDACXX": str(BUILD / "cuda/bin/nvcc"), "CASTCHECK_CACHE": str(cache)}
    file = castcheck.write("k.cu", DEVICE_ONLY_HEADER)
    castcheck.write("side.h", "if (x < 0) return 1;")
    check = castcheck.arguments("f(x)", "f32 bf16", "--device", "gpu", "--arch=sm_100", file=file)
    # nvcc is told to write to /dev/stdout, which is now a file and then a pipe.
    with castcheck.write("log", "").open("w") as log:
        first = castcheck.start(*check, stdout=log, stderr=subprocess.PIPE)
        assert "does not build" not in first.communicate()[1]
    castcheck.write("side.h", "if (x < 0) return host();")
    assert "calling a __host__ function" in castcheck.refusal(*check)


@NEEDS_NO_GPU
def test_without_a_gpu(castcheck):
    assert "no GPU" in castcheck.refusal(*castcheck.arguments("x", "f16 e5m2", "--device", "gpu"))
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    _, _, results = castcheck.sweep("cuda", "--from", "f16", "--to", "f32")
    assert results["cuda/f16-f32"]["verdict"] == "pass"
    assert results["cuda/f16-f32@gpu"]["verdict"] == "skipped"
    page = (castcheck.folder / "the report/report.html").read_text()
    assert "<small>GPU" not in page
    assert "cuda/f16-f32@gpu" in page
