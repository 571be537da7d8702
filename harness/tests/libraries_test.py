"""Libraries that take more than a header to build, and counts that a plain sweep does not reach.

The counts come from a brute-force reference.
"""

import shutil

import pytest
from driver import ALL_FLOATS, BUILD, CONVERTERS, cpu_has, read_report

HIP = BUILD / "hip-6.2"


def counts(result):
    assert result["inputs"] == ALL_FLOATS
    return result["rule"], result["mismatches"]


def check_in_full(castcheck, name, *flags):
    done = castcheck.run("check", name, "--full", "--json", "-", "--", *flags)
    assert done.stdout, done.stderr
    return read_report(done.stdout)["results"][0]


@pytest.mark.parametrize("target", ["e4m3fn", "e5m2", "e2m1fn", "e2m3fn", "e3m2fn"])
def test_cutlass_saturates(castcheck, target):
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    assert counts(check_in_full(castcheck, f"cutlass/f32-{target}")) == ("saturate", 0)


def hips_e5m2fnuz(castcheck, *flags):
    castcheck.env["CASTCHECK_PATH"] = str(HIP)
    return check_in_full(castcheck, "hip/f32-e5m2fnuz-satfinite", *flags)


def test_hips_shift_count_wraps(castcheck):
    assert counts(hips_e5m2fnuz(castcheck, "-O2")) == ("saturate-finite", 67_108_862)


@pytest.mark.skipif(not cpu_has("avx2"), reason="it takes vector shifts, which do not wrap")
def test_a_vectorised_loop_hides_that_and_single_calls_still_find_it(castcheck):
    result = hips_e5m2fnuz(castcheck, "-O3", "-march=native")
    first = result["passes"][0]
    assert (first["name"], first["inputs"], first["new_mismatches"]) == ("sorted", ALL_FLOATS, 0)
    assert result["verdict"] == "fail"


def test_debians_hip(castcheck):
    _, _, results = castcheck.sweep("hip", "--from", "f32", "--quick", "--", "-I/usr/include")
    assert "error" not in {result["verdict"] for result in results.values()}
    names = ["f16", "bf16-old", "f16-rz", "e5m2fnuz-satfinite"]
    verdicts = [results[f"hip/f32-{name}"]["verdict"] for name in names]
    assert verdicts == ["pass", "pass", "fail", "skipped"]


def test_a_rocm_is_not_mixed_with_debians_hip(castcheck):
    """clang reads ROCM_PATH too, and would search that folder after /usr/include."""
    rocm = shutil.copytree(HIP, castcheck.folder / "rocm")
    castcheck.write("rocm/include/hip/hip_fp16.h", "#error this copy was read")
    castcheck.write("rocm/bin/.hipVersion", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=2\n")
    castcheck.env["ROCM_PATH"] = str(rocm)
    done = castcheck.run("sweep", "hip", "--from", "f16", "--to", "f32")
    assert done.returncode == 2
    assert "this copy was read" in done.stderr


def test_migraphx_where_it_is_installed(castcheck):
    done = castcheck.run("sweep", "migraphx", "--from", "f16", "--to", "f32")
    if "migraphx was not found" in done.stderr:
        pytest.skip("MIGraphX is not installed, and scripts/setup has no package for it")
    _, _, results = castcheck.sweep("migraphx", "--from", "f32")
    assert counts(results["migraphx/f32-bf16"]) == ("ieee", 2_139_193_470)
    assert counts(results["migraphx/f32-f16"]) == ("ieee", 369_067_006)


# Wrong on the host side of a HIP program, and nowhere else.
SIDES = """
#if defined(__HIP__) && !defined(__HIP_DEVICE_COMPILE__)
#define FAULT 1
#else
#define FAULT 0
#endif
"""


@pytest.mark.parametrize("language", [["-x", "hip"], ["-xhip"], ["-O2", "-x", "hip"]], ids=" ".join)
def test_x_hip_builds_the_host_side(castcheck, language):
    def check(*flags):
        return castcheck.check("half_to_e5m2(x) ^ FAULT", "f16 e5m2", "--", *flags, source=SIDES)

    castcheck.env["CXX"] = "clang++-19"
    assert check()["verdict"] == "pass"
    result = check(*language, "-nogpuinc")
    assert result["verdict"] == "fail"
    assert all("-xhip" in build["flags"] for build in result["builds"])
    castcheck.env["CXX"] = "g++"
    assert check(*language)["verdict"] == "error"


def test_a_c_file_beside_hip_is_still_c(castcheck):
    castcheck.env["CXX"] = "clang++-19"
    other = castcheck.write("other.c", "int is_c(void) { return sizeof 'a' > 1; }")
    flags = ["--", "-x", "hip", "-nogpuinc", other]
    source = 'extern "C" int is_c();'
    result = castcheck.check("half_to_e5m2(x) * is_c()", "f16 e5m2", *flags, source=source)
    assert result["verdict"] == "pass"


NEEDY = """
[library]
header = "mine.hpp"
needs = ["fp16", "clang"]
[[cast]]
headers = ["mine.hpp", "extra.h"]
flags = ["-I$fp16/more"]
from = "f16"
to = "e5m2"
when = "defined(__clang__)"
expr = "half_to_e5m2(x) + ZERO"
"""


def test_a_library_is_built_with_those_that_it_needs(castcheck):
    castcheck.write("mine/mine.hpp", CONVERTERS)
    castcheck.write("other/mine.hpp", "#error a second copy")
    castcheck.write("other/fp16/fp16.h", "")
    castcheck.write("other/more/extra.h", "#define ZERO 0")
    castcheck.env["CASTCHECK_PATH"] = "mine:other"
    _, _, results = castcheck.sweep(castcheck.write("mine.toml", NEEDY))
    assert results["mine/f16-e5m2"]["verdict"] == "pass"


@pytest.mark.parametrize("name", ["typo", "compiler"])
def test_a_need_that_cannot_be_met(castcheck, name):
    castcheck.write("mine.hpp", CONVERTERS)
    manifest = castcheck.write("mine.toml", NEEDY.replace('"fp16"', f'"{name}"'))
    assert f"mine needs '{name}'" in castcheck.refusal("sweep", manifest, "--", "-I.")


def test_a_library_is_missing_without_what_it_needs(castcheck, tmp_path):
    prefix = shutil.copytree(castcheck.program.parents[1], tmp_path / "prefix")
    castcheck.program = prefix / "bin/castcheck"
    fp16 = prefix / "share/castcheck/subjects/fp16.toml"
    fp16.write_text(fp16.read_text().replace("fp16/fp16.h", "absent.h"))
    fp16.with_name("mine.toml").write_text(NEEDY)
    castcheck.write("mine.hpp", CONVERTERS)
    castcheck.env["CASTCHECK_PATH"] = "."
    assert "needs fp16: apt install libfp16-dev" in castcheck.run("list").stdout
    assert "mine was not found" in castcheck.refusal("sweep", "mine")
