"""The oracle on arrays, against other libraries and against the engine's judge."""

import doctest

import castcheck
import ml_dtypes
import numpy as np
import pytest
from driver import ROOT

NARROW = ["float16", "bfloat16", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"] + [
    f"float8_{name}"
    for name in ("e5m2", "e5m2fnuz", "e4m3", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e3m4")
]
RANDOM = np.random.default_rng(1)


def assert_same(got, want):
    assert got.dtype == want.dtype
    is_nan = np.isnan(want)
    assert (np.isnan(got) == is_nan).all()
    assert got[~is_nan].tobytes() == want[~is_nan].tobytes()


@pytest.mark.parametrize("name", NARROW)
@np.errstate(all="ignore")
def test_ml_dtypes_agrees(name):
    x = RANDOM.integers(1 << 32, size=1 << 16, dtype=np.uint32).view(np.float32)
    x = np.concatenate([x, castcheck.boundary_inputs("f32", name)[::7]])
    x = x[~np.isnan(x)]
    narrow = x.astype(getattr(ml_dtypes, name, name))
    values = narrow.astype(np.float64)
    codes = castcheck.encode(x, name)
    assert (codes == narrow.view(codes.dtype))[~np.isnan(values)].all()
    assert_same(castcheck.decode(codes, name), values)
    assert_same(castcheck.round(x, name), values.astype(np.float32))
    assert_same(castcheck.round(x.astype(np.float64), name), values)
    assert_same(castcheck.round(narrow, "f64"), values)


# The judge asks the oracle itself, so this holds the tables to it, in two orders of filling.
@pytest.mark.parametrize("function", [castcheck.encode, castcheck.round])
@pytest.mark.parametrize(
    ("source", "target", "parts"),
    [
        ("f32", "e4m3fn", {"rule": "saturate", "round": "up", "clamp": 96, "threshold": "exact"}),
        ("f32", "e5m2", {"round": "odd", "flush": "both", "scale": 0.25}),
        ("f32", "e5m2", {"scale": "2^126"}),  # The source's subnormals need more bits than a key.
        ("f32", "e8m0fnu", {}),
        ("f32", "i8", {"rule": "saturate", "round": "nearest-even"}),
        ("f32", "u8", {"overflow": "wrap"}),
        ("f32", "bool", {}),
        ("f64", "e2m1fn", {"round": "nearest-away"}),
        ("f64", "f32", {"round": "down"}),
        ("i32", "e5m2", {}),
        ("i16", "tf32", {}),
    ],
)
def test_the_judge_agrees(function, source, target, parts):
    def convert(x):
        return function(x, target, **parts)

    castcheck.assert_conforms(convert, source, target, quick=True, **parts)


def test_known_answers():
    assert castcheck.encode([464, 465, -0.0], "e4m3fn").tolist() == [0x7E, 0x7F, 0x80]
    assert castcheck.round([[465.0, np.inf]], "e4m3fn", "saturate").tolist() == [[448, 448]]
    assert castcheck.encode(1 + 2**-8 + 2**-40, "bf16") == 0x3F81
    assert castcheck.encode(np.int64(16842753), "bf16") == 0x4B81
    assert castcheck.encode(np.uint32(0x7F810000).view("f4"), "bf16", nan="payload") == 0x7FC1
    assert castcheck.encode([np.nan, 2.0**30], "e5m2", nan=0x7D, scale=2**-30).tolist() == [
        0x7D,
        60,
    ]
    assert castcheck.round([-2.5, 300], "i8", "saturate", round="up").tolist() == [-2, 127]
    assert castcheck.decode([1, 0x7E], "e4m3fn").tolist() == [2**-9, 448]
    assert castcheck.decode(np.int8([-72]), "e4m3fn") == -1
    assert castcheck.decode([0x3F800000], "tf32") == 1
    assert castcheck.decode([255], "i8") == -1
    assert castcheck.decode([], "f16").shape == castcheck.encode([], "f16").shape == (0,)


def test_the_manuals_examples():
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {"castcheck": castcheck}, "", None, None)
    assert doctest.DocTestRunner().run(examples) == (0, 4)


def test_any_layout_of_an_array_gives_the_same():
    x = RANDOM.standard_normal((30, 40))
    want = x.astype(np.float16).view(np.uint16)
    unaligned = np.frombuffer(b"0" + x.tobytes(), offset=1).reshape(x.shape)
    for other in (np.asfortranarray(x), x.astype(">f8"), x.repeat(2, 1)[:, ::2], unaligned):
        assert (castcheck.encode(other, "f16") == want).all()


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: castcheck.decode([16], "e2m1fn"), "0x10 is not a code of e2m1fn"),
        (lambda: castcheck.decode([1, 256], "e5m2"), "256 is not a code"),
        (lambda: castcheck.decode([-1], "e5m2"), "-1 is not a code"),
        (lambda: castcheck.decode([1.0], "e5m2"), "must be integers"),
        (lambda: castcheck.encode([1j], "e5m2"), "real numbers"),
        (lambda: castcheck.encode([1 << 70], "e5m2"), "real numbers"),
        (lambda: castcheck.encode([1.0], "e4m3"), "ambiguous"),
        (lambda: castcheck.round([1.0], "e5m2", round="stochastic"), "no one right result"),
        (lambda: castcheck.round([1.0, 300], "u8", "checked"), "refuses the input 300"),
    ],
)
def test_bad_input(call, text):
    with pytest.raises((ValueError, TypeError), match=text):
        call()


def test_boundary_inputs_are_those_of_a_quick_check():
    x = castcheck.boundary_inputs("f32", "e4m3fn", domain="non-negative")
    seen = set()

    def convert(inputs):
        seen.update(inputs.tolist())
        return castcheck.encode(inputs, "e4m3fn")

    result = castcheck.check(convert, "f32", "e4m3fn", quick=True, domain="non-negative")
    assert (x.dtype, len(x), set(x.tolist())) == (np.float32, result.inputs, seen)
    assert {464, np.nextafter(np.float32(464), np.inf), np.inf} <= seen
    assert castcheck.boundary_inputs("e2m1fn", "f32").tolist() == list(range(16))
