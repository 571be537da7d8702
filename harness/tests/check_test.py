"""`check` passes right converters, and counts planted faults exactly."""

import numpy as np
import pytest
from driver import ALL_FLOATS, CONVERTERS, causes, example_inputs

LOOP = "for (size_t i = 0; i < n; ++i)"


def test_a_right_converter_passes_and_the_classes_partition_the_floats(castcheck):
    result = castcheck.check("to_bf16(x)")
    assert (result["verdict"], result["coverage"]) == ("pass", "exhaustive")
    assert {name: one["inputs"] for name, one in result["classes"].items()} == {
        "nan": 2 * (2**23 - 1),
        "infinity": 2,
        "negative_zero": 2**15 + 1,
        "saturation": 2 * (2**16 - 1),
        "subnormal": 2 * (2**23 - 1) - 2**15,
        "normal": 2 * (0x7F7F0000 - 0x00800000 + 1) + 1,
    }
    assert [build["name"] for build in result["builds"]] == ["native", "portable"]
    assert result["choices"][0]["outputs"] == ["0x7fc0"]


def test_truncation(castcheck):
    result = castcheck.check("bits(x) >> 16")
    assert (result["inputs"], result["mismatches"]) == (ALL_FLOATS, 2_139_193_470)
    assert result["classes"]["nan"]["mismatches"] == 131_070
    example = result["examples"][0]
    assert (example["input"], example["got"], example["want"]) == ("0x7f800001", "0x7f80", "nan")
    assert castcheck.check("bits(x) >> 16", "f32 bf16", "--round", "toward-zero")["mismatches"] == (
        131_070
    )


@pytest.mark.parametrize("wrong", ["0x00000000", "0x3f9d70a4", "0x40400fff", "0xffffffff"])
@pytest.mark.parametrize("form", ["{}", LOOP + " {{ float x = in[i]; out[i] = {}; }}"])
def test_one_wrong_input_among_all_floats(castcheck, wrong, form):
    result = castcheck.check(form.format(f"(uint16_t)(bits(x) == {wrong} ? 0x1234 : to_bf16(x))"))
    assert (result["mismatches"], example_inputs(result)) == (1, [wrong])


def test_results_do_not_depend_on_the_jobs(castcheck):
    code = LOOP + " out[i] = to_bf16(in[n % 7 == 3 ? n - 1 - i : i]) ^ (bits(in[i]) % 9999991 < 3)"
    results = [castcheck.check(code, "f32 bf16", "--jobs", jobs) for jobs in (1, 5)]
    assert causes(results[0]) >= {"position", "unexplained"}
    assert results[0] == results[1]


def test_the_digest_ignores_how_a_right_result_is_returned(castcheck):
    codes = [
        "half_to_e5m2(x)",
        "(int64_t)(half_to_e5m2(x) == 0x7e ? 0xfd : half_to_e5m2(x))",
        "Byte{half_to_e5m2(x)}",
        "(double)std::bit_cast<_Float16>(uint16_t(half_to_e5m2(x) << 8))",
        "(float)std::bit_cast<_Float16>(uint16_t(half_to_e5m2(x) << 8));",
        "(int8_t)half_to_e5m2(x)",
        LOOP + " out[i] = half_to_e5m2(in[i])",
    ]
    results = [castcheck.check(c, "f16 e5m2", source="struct Byte { uint8_t b; };") for c in codes]
    assert {result["verdict"] for result in results} == {"pass"}
    assert len({result["digest"] for result in results}) == 1


def test_stray_high_bits_are_mismatches(castcheck):
    assert castcheck.check("(int)(int8_t)half_to_e5m2(x)", "f16 e5m2")["mismatches"] == 0x7C01


def test_a_returned_value_is_not_rounded_again(castcheck):
    result = castcheck.check("(float)std::bit_cast<_Float16>(x)", "f16 e5m2", "--rule", "ieee")
    assert result["mismatches"] == 2 * (0x7C00 - 0x7C)
    assert result["examples"][0]["got"] == "not-in-format"


def test_the_low_bits_of_a_tf32_word_are_ignored(castcheck):
    dirty = "x != x ? 0x7fc01234 : bits(x) + 0x1000"
    result = castcheck.check(dirty, "f32 tf32", "--round", "nearest-away")
    assert (result["verdict"], result["inputs"]) == ("pass", ALL_FLOATS)
    assert castcheck.check("std::bit_cast<float>(x)", "tf32 f32")["inputs"] == 2**19


@pytest.mark.parametrize(
    ("clamp_from", "clamp_to", "rule"),
    [(1, 0, "ieee"), (0x7B80, 0x7C00, "saturate"), (0x7B80, 0x7BFF, "saturate-finite")],
)
def test_a_narrow_target_gets_the_rule_that_fits(castcheck, clamp_from, clamp_to, rule):
    code = f"half_to_e5m2(x) - ((x & 0x7fff) >= {clamp_from} && (x & 0x7fff) <= {clamp_to})"
    result = castcheck.check(code, "f16 e5m2")
    assert (result["verdict"], result["rule"], result["rule_inferred"]) == ("pass", rule, True)
    other = "saturate" if rule == "ieee" else "ieee"
    assert castcheck.check(code, "f16 e5m2", "--rule", other)["verdict"] == "fail"


def test_doubles_get_directed_inputs_that_show_double_rounding_and_lost_sticky_bits(castcheck):
    right = castcheck.check("(_Float16)x", "f64 f16")
    assert (right["verdict"], right["coverage"]) == ("pass", "directed")
    assert castcheck.check("(float)x", "f64 f32")["verdict"] == "pass"
    assert castcheck.check("to_bf16((float)x)", "f64 bf16")["verdict"] == "fail"
    for bit in (0, 17, 27):
        lose = f"std::bit_cast<double>(std::bit_cast<uint64_t>(x) & ~(uint64_t(x == x) << {bit}))"
        assert castcheck.check(f"(float){lose}", "f64 f32")["verdict"] == "fail"


def test_quick_is_labelled_directed(castcheck):
    result = castcheck.check("to_bf16(x)", "f32 bf16", "--quick")
    assert (result["verdict"], result["coverage"]) == ("pass", "directed")
    assert 3_000_000 < result["inputs"] < 5_000_000


def test_a_custom_format(castcheck):
    assert castcheck.check("to_bf16(x)", "f32 custom:e8m7", "--quick")["to"] == "bf16"
    e5m4 = "(x & 0x7fff) > 0x7c00 ? 0x1f8 : (x + 0x1f + (x >> 6 & 1)) >> 6"
    assert castcheck.check(e5m4, "f16 custom:e5m4")["verdict"] == "pass"
    assert castcheck.check(e5m4, "f16 custom:e5m4,bias=14")["verdict"] == "fail"


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            LOOP + " out[i] = i < (n & ~7) ? to_bf16(in[i]) : bits(in[i]) >> 16", id="tail"
        ),
        pytest.param(LOOP + " out[i] = to_bf16(in[n % 2 && (i ^ 1) < n ? i ^ 1 : i])", id="swap"),
        pytest.param("for (size_t i = 0; i < (n & ~3); ++i) out[i] = to_bf16(in[i])", id="no tail"),
        pytest.param(
            "for (size_t i = 0; i < (n + 3 & ~3); ++i) out[i] = to_bf16(in[i])", id="over"
        ),
        pytest.param(LOOP + " out[i] = to_bf16(in[i]); if (n == 9) out[-1] = 0", id="under"),
        pytest.param(LOOP + " out[i] = to_bf16(in[i]) ^ ((size_t)out % 64 == 6)", id="alignment"),
        pytest.param("for (size_t i = 0; i < (uint16_t)n; ++i) out[i] = to_bf16(in[i])", id="long"),
        pytest.param(
            LOOP + " out[i] = n > 9999 && (size_t)out % 64 == 0 ? 0 : to_bf16(in[i])", id="aligned"
        ),
        pytest.param(
            LOOP + " out[i] = i && in[i - 1] != in[i - 1] && in[i] > 0 ? 0 : to_bf16(in[i])",
            id="after a NaN",
        ),
    ],
)
def test_faults_that_depend_on_position(castcheck, code):
    result = castcheck.check(code, "f32 bf16", "--quick")
    assert causes(result) == {"position"}


def test_one_boundary_input_that_is_wrong_only_in_a_tail(castcheck):
    code = LOOP + " out[i] = to_bf16(in[i]) + (i >= (n & ~15) && bits(in[i]) == 0x3f808000)"
    result = castcheck.check(code)
    assert (result["mismatches"], example_inputs(result)) == (1, ["0x3f808000"])


@pytest.mark.parametrize("skipped", [0x3F9D70A4, 0xA5A50123, 0x7FC12345])
def test_one_unwritten_output(castcheck, skipped):
    """Also where the prefill happens to be the right code, and where any NaN would do."""
    result = castcheck.check(LOOP + f" if (bits(in[i]) != {skipped}u) out[i] = to_bf16(in[i])")
    assert result["mismatches"] == 1
    assert result["examples"][0]["got"] == "unwritten"


def test_a_subject_that_overwrites_its_input(castcheck):
    code = LOOP + " { out[i] = half_to_e5m2(in[i]); in[i] = 0; }"
    assert castcheck.check(code, "f16 e5m2")["verdict"] == "pass"


def test_state_between_calls(castcheck):
    source = "uint8_t f(uint16_t x) { static uint16_t last; bool back = x < last; last = x; "
    source += "return half_to_e5m2(x) ^ back; }"
    result = castcheck.check("f(x)", "f16 e5m2", "--jobs", "1", source=source)
    assert causes(result) == {"position"}


def test_a_fault_in_the_portable_build_alone_fails_and_is_counted_once(castcheck):
    source = """uint16_t f(float x) {
    #ifndef __SSE4_2__
      if (bits(x) == 0x3f800000 || bits(x) == 0x3f808000) return 1;
    #endif
      return bits(x) == 0x3f800000 ? 2 : to_bf16(x);
    }"""
    result = castcheck.check("f(x)", source=source)
    assert result["mismatches"] == 2
    assert [(e["input"], e["build"]) for e in result["examples"]] == [
        ("0x3f800000", "native"),
        ("0x3f808000", "portable"),
    ]
    own = castcheck.check("f(x)", "f32 bf16", "--quick", "--", "-O1", source=source)
    assert [build["flags"] for build in own["builds"]] == [["-O1"]]
    assert own["mismatches"] == 2


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("name", ["program.c", "only c.h"])
def test_static_functions_in_c(castcheck, name, compiler):
    castcheck.env["CXX"] = compiler
    file = castcheck.write(
        name,
        CONVERTERS
        + """
        int defined_elsewhere(void);
        int main(void) { return defined_elsewhere(); }
        static void new(const uint16_t* restrict in, void* restrict result, size_t n) {
          uint8_t* class = result;
          for (size_t i = 0; i < n; ++i) class[i] = half_to_e5m2(in[i]);
        }
        static float widen(uint32_t x) { return (union { uint32_t u; float f; }){x << 16}.f; }
        """,
    )
    assert castcheck.check("new(in, out, n)", "f16 e5m2", file=file)["verdict"] == "pass"
    assert castcheck.check("widen(x)", "bf16 f64", file=file)["verdict"] == "pass"
    assert castcheck.check("x >> 8", "f16 e5m2", file=file)["verdict"] == "fail"


def test_the_stored_trace_holds_every_output(castcheck):
    result = castcheck.check("x == 77 ? 5 : half_to_e5m2(x)", "f16 e5m2")
    unpacked = np.zeros(1 << 16, np.uint8)
    for ramp in result["trace"]:
        at, output = int(ramp["input"], 16), int(ramp["output"], 16)
        for k in range(ramp.get("steps", 1)):
            unpacked[at:] = output
            at += int(ramp.get("lengths", "00")[k % 2], 16)
            output = (output + int(ramp.get("stride", "0"), 16)) % 2**64
    x = np.arange(1 << 16)
    want = np.where(x & 0x7FFF > 0x7C00, 0x7E, (x + 0x7F + (x >> 8 & 1)) >> 8)
    want[77] = 5
    assert np.array_equal(unpacked, want)


def test_noise_is_counted_exactly_and_only_the_trace_is_dropped(castcheck):
    # An odd factor permutes the low 28 bits, so in 2^28 inputs this is 1 half the time.
    code = "(uint16_t)(to_bf16(x) ^ (bits(x) * 2654435761u >> 27 & 1) << 14)"
    result = castcheck.check(code, "f32 bf16", "--domain", "1..0x1.fffffep31")
    assert (result["inputs"], result["mismatches"]) == (2**28, 2**27)
    assert "trace" not in result


def test_the_terminal_summary(castcheck):
    done = castcheck.run(*castcheck.arguments("bits(x) >> 16"))
    assert "FAIL subject/f32-bf16: 2,139,193,470 of 4,294,967,296 inputs differ" in done.stdout
    assert "0x7f800001 (nan)" in done.stdout
    assert len(done.stdout.splitlines()) <= 24
