"""The real Python libraries, held to docs/findings.md."""

import json
import sys

import pytest
from driver import ALL_FLOATS, BUILD, Castcheck, causes
from sweep_test import documented_findings

LIBRARIES = ["numpy", "ml_dtypes", "torch", "jax", "onnx", "onnxruntime", "gfloat", "torchao"]


def in_this_python(program, folder):
    castcheck = Castcheck(program, folder)
    castcheck.env["CASTCHECK_PYTHON"] = sys.executable
    return castcheck


@pytest.fixture(scope="module")
def results(program, tmp_path_factory):
    castcheck = in_this_python(program, tmp_path_factory.mktemp("survey"))
    return castcheck.sweep(*LIBRARIES, "--quick", "--jobs", "1")[2]


def test_the_only_deviations_are_the_documented_ones(results):
    assert {result["subject"] for result in results.values()} == set(LIBRARIES)
    documented = documented_findings(results)
    assert {name for name, r in results.items() if r["verdict"] != "pass"} == set(documented)
    for name, cell in documented.items():
        mark = "†" if results[name]["coverage"] == "directed" else ""
        assert f"{results[name]['mismatches']:,}{mark}" in cell.replace(", ", " ").split(), name


def test_torch_rounds_a_double_twice_and_numpy_once(results):
    assert causes(results["torch/f64-bf16"]) == {"double-rounding"}
    assert results["numpy/f64-f16"]["verdict"] == "pass"
    assert results["torch/f32-e4m3fn"]["rule"] == "saturate"


def test_ml_dtypes_rounded_a_double_twice_until_0_7(results, program, tmp_path):
    castcheck = in_this_python(program, tmp_path)
    castcheck.env["PYTHONPATH"] = str(BUILD / "ml_dtypes-0.6")
    old = castcheck.sweep("ml_dtypes", "--to", "bf16", "--quick", "-j1")[2]["ml_dtypes/f64-bf16"]
    new = results["ml_dtypes/f64-bf16"]
    assert (old["version"], causes(old)) == ("0.6.0", {"double-rounding"})
    assert old["digest"] == results["torch/f64-bf16"]["digest"]
    assert (new["version"], new["verdict"]) == ("0.7.0", "pass")


def test_every_float_reaches_a_tensor(program, tmp_path):
    castcheck = in_this_python(program, tmp_path)
    castcheck.write(
        "quant.py", "import torch\nchop = lambda x: (x.view(torch.int32) >> 16).short()"
    )
    result = castcheck.check("chop(x)", "f32 bf16", "--tensors", "torch", "-j1", file="quant.py")
    assert (result["inputs"], result["mismatches"]) == (ALL_FLOATS, 2_139_193_470)


def test_explain_asks_them(program, tmp_path):
    castcheck = in_this_python(program, tmp_path)
    done = castcheck.run("explain", "500", "ml_dtypes", "onnx", "--to", "e4m3fn", "--json", "-")
    assert {one["id"]: one["got"] for one in json.loads(done.stdout)["libraries"]} == {
        "ml_dtypes/f32-e4m3fn": "0x7f",
        "onnx/f32-e4m3fn": "0x7e",
        "onnx/f32-e4m3fn-nosat": "0x7f",
    }
    done = castcheck.run("explain", "1", "--from", "e5m2fnuz", "--to", "f32")
    assert "ml_dtypes/" in done.stdout
    assert "torch/" not in done.stdout
    assert "torch" in done.stderr
