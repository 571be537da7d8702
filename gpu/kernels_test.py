"""The kernels must give the CPU engine's results: emulated on the CPU always, and on a real GPU."""

from pathlib import Path

import pytest
from driver import BUILD, ROOT, causes, example_inputs

HAS_GPU = any(Path(driver).exists() for driver in ("/dev/nvidiactl", "/dev/kfd"))
NEEDS_GPU = pytest.mark.skipif(not HAS_GPU, reason="no GPU driver is loaded")
SAME_ON_BOTH = ["verdict", "rule", "coverage", "inputs", "mismatches", "classes", "digest", "trace"]


@pytest.fixture
def emulated(castcheck):
    castcheck.env["HIPCXX"] = str(ROOT / "gpu/emulation/hipcc")
    return castcheck


@pytest.fixture(params=["emulated", pytest.param("castcheck", marks=NEEDS_GPU, id="real")])
def on_gpu(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    ("code", "cast", "mismatches"),
    [
        ("half_to_e5m2(x)", "f16 e5m2", 0),
        ("half_to_e5m2(x) + (x == 0x1234) + 256 * (x == 9)", "f16 e5m2", 2),
        ("x << 8", "e5m2 f16", 0),
        ("__builtin_bit_cast(float, (uint32_t)x << 16)", "bf16 f64", 0),
        ("x", "e2m1fn e2m3fn", 15),
        ("x >> 16", "tf32 bf16", 2 * (0x7F80 * 7 // 2 + 7)),
        ("bits(x) == 0x3f9d70a4 ? 0 : to_bf16(x)", "f32 bf16 --domain=1e-3..1e3", 1),
        ("bits(x) >> 16", "f32 bf16", 2_139_193_470),
        pytest.param(
            "to_bf16(x) ^ (bits(x) >> 20 == 0x400 && bits(x) % 2)",
            "f32 bf16 --domain=1e-3..1e3",
            2**19,
            id="a full step buffer",
        ),
        ("(float)x", "f64 f32", 0),
    ],
)
def test_the_gpu_gives_the_cpus_results(on_gpu, code, cast, mismatches):
    source, target, *options = cast.split()
    device, host = (
        on_gpu.check(code, f"{source} {target}", *options, "--device", name)
        for name in ("gpu", "cpu")
    )
    assert (device["device"], device["mismatches"]) == ("gpu", mismatches)
    for field in SAME_ON_BOTH:
        assert device.get(field) == host.get(field), field
    assert example_inputs(device) == example_inputs(host)


def test_a_fault_in_one_thread_is_found(on_gpu):
    result = on_gpu.check("threadIdx.x == 5 ? 0 : x", "tf32 f32", "--device", "gpu")
    assert result["passes"][0]["new_mismatches"] == 2 * 2048


def test_a_trap_names_its_input(on_gpu):
    source = """__device__ uint16_t f(float x) {
      if (bits(x) == 0x01234567) *(volatile int*)8 = 1;
      return to_bf16(x);
    }"""
    result = on_gpu.check("f(x)", "f32 bf16", "--device", "gpu", source=source)
    assert (causes(result), example_inputs(result)) == ({"crash"}, ["0x01234567"])


@pytest.mark.parametrize("cast", ["f16 e5m2", "f32 bf16", "f64 f32"])
def test_a_device_that_misbehaves_never_passes(emulated, cast):
    faults = {
        "no-launch": "did not run",
        "short-grid": "a kernel visited",
        "no-memory": "cannot allocate GPU memory",
    }
    if not HAS_GPU:  # A real one would be used instead.
        faults["absent"] = "no GPU"
    arguments = emulated.arguments("0", cast, "--device", "gpu")  # They share one build.
    for fault, cause in faults.items():
        emulated.env["EMULATED_FAULT"] = fault
        assert cause in emulated.refusal(*arguments)


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
def test_without_a_gpu(castcheck):
    arguments = castcheck.arguments("to_bf16(x)", "f32 bf16", "--device", "gpu")
    assert "no GPU" in castcheck.refusal(*arguments)
    # The real runtimes, asked to find one.
    castcheck.env |= {"HIPCXX": "hipcc", "CUDACXX": str(BUILD / "cuda/bin/nvcc")}
    refusal = castcheck.refusal(*arguments)
    assert "the runtime of hipcc says" in refusal
    assert "the runtime of nvcc says" in refusal

    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    _, _, results = castcheck.sweep("cuda", "--from", "f16", "--to", "f32")
    assert {name: result["verdict"] for name, result in results.items()} == {
        "cuda/f16-f32": "pass",
        "cuda/f16-f32@gpu": "skipped",
    }


@pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="no NVIDIA driver is loaded")
def test_cudas_device_conversions_run(castcheck):
    _, _, results = castcheck.sweep("cuda", "--device", "gpu")
    assert {result["verdict"] for result in results.values()} <= {"pass", "fail"}
    assert results["cuda/f32-e4m3fn-satfinite@gpu"]["verdict"] == "pass"
