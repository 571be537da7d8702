"""The oracle against gfloat and ml_dtypes, on every code and around every midpoint."""

import ctypes
import itertools

import gfloat
import ml_dtypes
import numpy as np
import pytest
from driver import BUILD
from gfloat import formats

SHIM = ctypes.CDLL(str(BUILD / "liboracle_shim.so"))
OPEN = np.uint64(2**64 - 1)

DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e4m3b11fnuz": ml_dtypes.float8_e4m3b11fnuz,
    "e4m3ieee": ml_dtypes.float8_e4m3,
    "e3m4": ml_dtypes.float8_e3m4,
    "e8m0fnu": ml_dtypes.float8_e8m0fnu,
    "e2m3fn": ml_dtypes.float6_e2m3fn,
    "e3m2fn": ml_dtypes.float6_e3m2fn,
    "e2m1fn": ml_dtypes.float4_e2m1fn,
}
GFLOAT_FORMATS = {
    "f16": formats.format_info_binary16,
    "bf16": formats.format_info_bfloat16,
    "e5m2": formats.format_info_ocp_e5m2,
    "e4m3fn": formats.format_info_ocp_e4m3,
    "e4m3fnuz": formats.format_info_p3109(8, 4, domain=gfloat.Domain.Finite),
    "e5m2fnuz": formats.format_info_p3109(8, 3, domain=gfloat.Domain.Finite),
    "e2m3fn": formats.format_info_ocp_e2m3,
    "e3m2fn": formats.format_info_ocp_e3m2,
    "e2m1fn": formats.format_info_ocp_e2m1,
}
GFLOAT_MODES = {
    "nearest-even": gfloat.RoundMode.TiesToEven,
    "nearest-away": gfloat.RoundMode.TiesToAway,
    "toward-zero": gfloat.RoundMode.TowardZero,
    "up": gfloat.RoundMode.TowardPositive,
    "down": gfloat.RoundMode.TowardNegative,
}
GFLOAT_VARIANTS = {
    "stochastic-a": gfloat.RoundMode.StochasticFastest,
    "stochastic-b": gfloat.RoundMode.StochasticFast,
    "stochastic-c": gfloat.RoundMode.Stochastic,
    "stochastic-c-odd": gfloat.RoundMode.StochasticOdd,
}
BLOCK_ELEMENTS = {
    "mxfp8_e4m3": "e4m3fn",
    "mxfp8_e5m2": "e5m2",
    "mxfp6_e2m3": "e2m3fn",
    "mxfp6_e3m2": "e3m2fn",
    "mxfp4_e2m1": "e2m1fn",
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def expect(source, target, codes, rule="ieee", rounding="nearest-even"):
    codes = codes.astype(np.uint64)
    names = [name.encode() for name in (source, target, rule, rounding)]
    SHIM.castcheck_expect(*names, ctypes.c_void_p(codes.ctypes.data), ctypes.c_size_t(codes.size))
    return codes


def bits(values):
    return values.view(f"u{values.itemsize}")


def every_value(name):
    dtype = np.dtype(DTYPES[name])
    return np.arange(1 << ml_dtypes.finfo(dtype).bits, dtype=f"u{dtype.itemsize}").view(dtype)


def around_midpoints(name, dtype):
    values = every_value(name).astype(np.float64)
    values = np.unique(np.abs(values[np.isfinite(values)]))
    values = np.append(values, [2 * values[-1] - values[-2], 4 * values[-1], np.inf, np.nan])
    points = np.concatenate([values, (values[:-1] + values[1:]) / 2]).astype(dtype)
    near = [np.nextafter(points, dtype(side)) for side in (0, np.inf)]
    points = np.concatenate([points, *near])
    return np.concatenate([points, -points])


def assert_same(name, inputs, codes, want):
    judged = codes != OPEN
    got = every_value(name)[codes[judged]].astype(np.float64)
    want = want[judged].astype(np.float64)
    wrong = (bits(got) != bits(want)) & ~(np.isnan(got) & np.isnan(want))
    assert judged.sum() >= judged.size / 3
    assert not wrong.any(), (inputs[judged][wrong], got[wrong], want[wrong])


def convert_like_ml_dtypes(source, inputs, target):
    if target == "e8m0fnu":
        # ml_dtypes rounds all of (2^-127, 1.5 * 2^-127) up, away from the nearer value.
        wide = inputs.astype(np.float64)
        inputs = inputs[~((wide > 2.0**-127) & (wide < 1.5 * 2.0**-127))]
    rounding = "nearest-away" if target == "e8m0fnu" else "nearest-even"
    codes = expect(source, target, bits(inputs), rounding=rounding)
    assert_same(target, inputs, codes, inputs.astype(np.float32).astype(DTYPES[target]))


@pytest.mark.parametrize("name", DTYPES)
def test_every_code_decodes_as_in_ml_dtypes(name):
    values = every_value(name)
    got = expect(name, "f64", bits(values)).view(np.float64)
    want = values.astype(np.float64)
    assert np.array_equal(np.isnan(got), np.isnan(want))
    assert np.array_equal(bits(got[~np.isnan(got)]), bits(want[~np.isnan(want)]))


@pytest.mark.parametrize("target", DTYPES)
def test_casts_agree_with_ml_dtypes(target):
    convert_like_ml_dtypes("f32", around_midpoints(target, np.float32), target)
    for source in DTYPES:
        convert_like_ml_dtypes(source, every_value(source), target)


@pytest.mark.parametrize("rounding", GFLOAT_MODES)
@pytest.mark.parametrize("name", GFLOAT_FORMATS)
def test_rounding_agrees_with_gfloat(name, rounding):
    info = GFLOAT_FORMATS[name]
    codes = np.arange(1 << info.k)
    assert_same(name, codes, codes.astype(np.uint64), gfloat.decode_ndarray(info, codes))
    inputs = around_midpoints(name, np.float64)
    # gfloat has no result for NaN or for unsaturated overflow in a format without NaN.
    rules = ["ieee", "saturate"] if info.num_nans else ["saturate"]
    inputs = inputs if info.num_nans else inputs[~np.isnan(inputs)]
    for rule in rules:
        want = gfloat.round_ndarray(info, inputs, GFLOAT_MODES[rounding], sat=rule == "saturate")
        assert_same(name, inputs, expect("f64", name, bits(inputs), rule, rounding), want)


@pytest.mark.parametrize("variant", GFLOAT_VARIANTS)
@pytest.mark.parametrize("name", GFLOAT_FORMATS)
def test_stochastic_rounding_agrees_with_gfloat(name, variant):
    info = GFLOAT_FORMATS[name]
    generator = np.random.default_rng(1)
    values = np.unique(np.abs(every_value(name).astype(np.float64)))
    values = values[np.isfinite(values)]
    values = np.append(values, values[-1] + (values[-1] - values[-2]) * np.arange(1, 3))
    # Sixty-fourths of a gap hold the inner ties of up to five random bits.
    gaps = np.append(generator.integers(0, values.size - 1, 4000), np.repeat([0, -3, -2], 500))
    inputs = (
        values[gaps] + (values[gaps + 1] - values[gaps]) * generator.integers(0, 64, gaps.size) / 64
    )
    inputs *= generator.choice([1, -1, 1 + 2.0**-30, -1 + 2.0**-30], gaps.size)
    for count, rule in itertools.product(
        [1, 2, 5, 16, 32], ["saturate", "ieee"][: 1 + bool(info.num_nans)]
    ):
        random = generator.integers(0, 1 << count, inputs.size)
        want = gfloat.round_ndarray(
            info, inputs, GFLOAT_VARIANTS[variant], rule == "saturate", random, count
        )
        codes = bits(inputs).copy()
        names = [text.encode() for text in ("f64", name, rule, variant, str(count))]
        arrays = [ctypes.c_void_p(array.ctypes.data) for array in (random, codes)]
        SHIM.castcheck_expect_by_chance(*names, *arrays, ctypes.c_size_t(codes.size))
        assert_same(name, inputs, codes, want)


@pytest.mark.parametrize("domain", gfloat.Domain)
@pytest.mark.parametrize("signed", gfloat.Signedness)
@pytest.mark.parametrize("width", [3, 4, 6, 8])
def test_p3109_agrees_with_gfloat(width, signed, domain):
    is_signed, extended = signed == gfloat.Signedness.Signed, domain == gfloat.Domain.Extended
    for precision in range(1, width + (not is_signed)):
        name = f"binary{width}p{precision}{'s' if is_signed else 'u'}{'e' if extended else 'f'}"
        info = formats.format_info_p3109(width, precision, signed, domain)
        codes = np.arange(1 << width)
        values = np.array([gfloat.decode_float(info, int(code)).fval for code in codes])
        assert np.array_equal(expect(name, "f64", codes).view(np.float64), values, equal_nan=True)

        finite = np.unique(values[np.isfinite(values)])
        points = np.concatenate([finite, (finite[:-1] + finite[1:]) / 2, finite[-1:] * 1.9])
        inputs = np.concatenate([points, points * (1 - 2.0**-40), points * (1 + 2.0**-40)])
        # gfloat gives NaN where a finite format overflows; draft 4.0 has the largest value.
        rules = {"p3109-satfinite": True, "p3109-satnone": not extended}
        for (rule, saturates), rounding in itertools.product(rules.items(), GFLOAT_MODES):
            mode = GFLOAT_MODES[rounding]
            want = [gfloat.round_float(info, x, mode, saturates) for x in inputs]
            got = values[expect("f64", name, bits(inputs), rule, rounding)]
            assert np.array_equal(got, want), (name, rule, rounding, inputs[got != want])


def expect_blocks(source, target, rule, words, tensor_scale=None):
    words = words.astype(np.uint64)
    names = [name and str(name).encode() for name in (source, target, rule, tensor_scale)]
    array = ctypes.c_void_p(words.ctypes.data), ctypes.c_size_t(words.size)
    SHIM.castcheck_expect_blocks(*names, *array)
    return words


def random_blocks(count, size, exponents):
    """Floats of few bits, so often ties, and their neighbours. A block's largest may be any."""
    generator = np.random.default_rng(1)
    shape = count, size
    values = generator.integers(32, 64, shape) * 2.0 ** generator.integers(-12, -4, shape)
    values[:, 2:] *= 2.0 ** -generator.integers(0, 24, (count, 1))
    values = (values * 2.0 ** generator.integers(*exponents, (count, 1))).astype(np.float32)
    values *= generator.choice(np.float32([1, 1, 1 + 2**-23, 1 - 2**-24]), shape)
    return values * generator.choice(np.float32([1, -1]), shape)


def assert_blocks(words, blocks, element, scales, units):
    assert np.array_equal(words >> 8, np.broadcast_to(scales, words.shape))
    want = gfloat.round_ndarray(GFLOAT_FORMATS[element], blocks / units, sat=True)
    assert_same(element, blocks, words & 0xFF, want)


@pytest.mark.parametrize("name", BLOCK_ELEMENTS)
def test_mx_blocks_agree_with_gfloat_there_and_back(name):
    info = getattr(formats, f"format_info_{name}")
    blocks = random_blocks(200, 32, (-135, 127))
    words = expect_blocks("f32", name, "floor", bits(blocks))
    got = expect_blocks(name, "f32", "exact", words).astype(np.uint32)
    want = [
        gfloat.quantize_block(info, block, gfloat.compute_scale_amax)
        for block in blocks.astype(np.float64)
    ]
    assert np.array_equal(got, bits(np.float32(want)))


@pytest.mark.parametrize("rule", ["floor", "ceil", "rceil", "even"])
@pytest.mark.parametrize("name", BLOCK_ELEMENTS)
def test_mx_scale_rules_follow_their_definitions(name, rule):
    info = GFLOAT_FORMATS[BLOCK_ELEMENTS[name]]
    blocks = random_blocks(4000, 32, (-135, 127))
    half, exponent = np.frexp(np.abs(blocks).max(1, keepdims=True).astype(np.float64))
    is_raised = {
        "floor": False,
        "ceil": 2 * half > 1,
        "rceil": 2 * half > info.max / 2**info.emax,
        "even": 2 * half >= 2 - 2.0**-info.precision,
    }[rule]
    power = np.maximum(exponent - 1 - info.emax + is_raised, -127)
    words = expect_blocks("f32", name, rule, bits(blocks))
    assert_blocks(words, blocks, BLOCK_ELEMENTS[name], power + 127, 2.0**power)


@pytest.mark.parametrize("tensor_scale", np.float32([1, 0.3]))
def test_nvfp4_follows_its_recipe(tensor_scale):
    info, whole = GFLOAT_FORMATS["e4m3fn"], float(tensor_scale)
    blocks = random_blocks(8000, 16, (-8, 16))
    maxima = np.abs(blocks).max(1, keepdims=True).astype(np.float64)
    scales = np.maximum(gfloat.round_ndarray(info, maxima / (6 * whole), sat=True), 2.0**-6)
    words = expect_blocks("f32", "nvfp4", "nearest-normal", bits(blocks), tensor_scale)
    assert_blocks(words, blocks, "e2m1fn", gfloat.encode_ndarray(info, scales), scales * whole)
    values = every_value("e2m1fn")[words & 0xFF].astype(np.float64) * scales * whole
    got = expect_blocks("nvfp4", "f32", "exact", words, tensor_scale)
    assert np.array_equal(got, bits(values.astype(np.float32)))
