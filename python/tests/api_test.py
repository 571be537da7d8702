"""castcheck.check and assert_conforms, on NumPy, ml_dtypes, torch, JAX and Triton."""

import functools
import os
import pickle
import signal
import threading
import time
from html.parser import HTMLParser

import castcheck
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch
from castcheck import _devices
from driver import ALL_FLOATS, causes, read_report

torch.set_num_threads(1)
os.environ["TRITON_INTERPRET"] = "1"

# One long call on a device, and many on the host.
SOME = "1..3.9999"


def check(*arguments, **options):
    result = castcheck.check(*arguments, **options)
    read_report(result.to_json())
    return result


def found(result):
    return causes(vars(result))


def e5m2(x):
    return x.astype(ml_dtypes.float8_e5m2)


def bf16(x):
    return x.astype(ml_dtypes.bfloat16)


def truncate(x):
    return (x.view(np.uint32) >> 16).astype(np.uint16)


def test_all_floats_give_the_known_count():
    result = check(truncate, "f32", "bf16")
    assert (result.verdict, result.coverage, result.inputs) == ("fail", "exhaustive", ALL_FLOATS)
    assert {one.cause: one.inputs for one in result.diagnosis} == {
        "nan-lost": 131_070,
        "truncation": 2_139_062_400,
    }
    assert result.mismatches == 2_139_193_470
    assert (result.id, result.from_, result.to) == ("truncate/f32-bf16", "f32", "bf16")
    assert not result
    assert str(result).startswith("FAIL truncate/f32-bf16: 2,139,193,470 of 4,294,967,296 inputs")
    assert "TEST(" not in str(result)


def test_every_way_to_return_a_result_has_one_digest():
    ways = [
        (e5m2, "numpy"),
        (lambda x: e5m2(x).view(np.uint8), "numpy"),
        (lambda x: e5m2(x).view(np.int8), "numpy"),
        (lambda x: e5m2(x).view(np.uint8).astype(">u8"), "numpy"),
        (lambda x: e5m2(x).astype(np.float16), "numpy"),
        (lambda x: e5m2(x).astype(np.float32), "numpy"),
        (lambda x: e5m2(x[::-1]).astype(np.float64)[::-1], "numpy"),
        (lambda x: torch.from_numpy(x).to(torch.float8_e5m2), "numpy"),
        (lambda x: x.to(torch.float8_e5m2), "torch"),
        (lambda x: x.requires_grad_().to(torch.float8_e5m2).float(), "torch"),
        (lambda x: x.astype(jnp.float8_e5m2), "jax"),
        (functools.partial(castcheck.encode, target="e5m2"), "numpy"),
    ]
    results = [check(way, "f32", "e5m2", quick=True, tensors=tensors) for way, tensors in ways]
    assert {(one.verdict, one.coverage, one.rule) for one in results} == {
        ("pass", "directed", "ieee")
    }
    assert len({one.digest for one in results}) == 1


@pytest.mark.parametrize(
    ("function", "source", "target", "options", "expected"),
    [
        (lambda x: x.astype(np.float16), np.float64, np.dtype("f2"), {}, set()),
        (
            torch.Tensor.bfloat16,
            float,
            ml_dtypes.bfloat16,
            {"tensors": "torch"},
            {"double-rounding"},
        ),
        (lambda x: x.view(np.float16).astype(np.float32), "f16", torch.float32, {}, set()),
        (lambda x: x.astype(np.float32), ml_dtypes.float6_e2m3fn, "f32", {}, set()),
        (lambda x: x.to(torch.float8_e5m2), torch.bfloat16, "e5m2", {"tensors": "torch"}, set()),
        (lambda x: x.astype(np.int8), "i16", "i8", {}, set()),
        (lambda x: x.clip(-128, 127), "i16", "i8", {}, {"overflow"}),
        (lambda x: x.astype(np.int32), "f32", "i32", {"domain": "-9e6..-8e6"}, set()),
        (lambda x: x, "i8", "u8", {"rule": "bits"}, set()),
        (lambda x: x != 0, "i8", "bool", {}, set()),
        (lambda x: x.view(np.uint32), "f32", "tf32", {"domain": SOME}, {"truncation"}),
        (np.positive, "i32", "u32", {"domain": "0..1000000"}, set()),
        (truncate, "f32", "bf16", {"domain": SOME, "round": "toward-zero"}, set()),
        (e5m2, "f32", "e5m2", {"quick": True, "rule": "saturate"}, {"overflow", "infinity"}),
    ],
)
def test_formats_and_rules(function, source, target, options, expected):
    result = check(function, source, target, **options)
    assert found(result) == expected
    assert bool(result) == (not expected)


def test_one_wrong_input_among_millions_is_found():
    def spoilt(x):
        return bf16(x).view(np.uint16) ^ (x.view(np.uint32) == 0x3F9ABCDE)

    result = check(spoilt, "f32", "bf16", domain=SOME)
    assert (result.mismatches, result.examples[0].input) == (1, "0x3f9abcde")


def wrong_tail(x, is_wrong):
    codes = bf16(x).view(np.uint16)
    tail = slice(len(x) // 8 * 8, None)
    codes[tail] ^= is_wrong(x[tail].view(np.uint32))
    return codes


@pytest.mark.parametrize(
    "function",
    [
        lambda x: wrong_tail(x, lambda bits: bits & 0x1FFFF == 0x8000),
        lambda x: wrong_tail(x, lambda bits: bits == 0x7F7F8000),
        lambda x: wrong_tail(x, lambda bits: bits == 0x80000000),
        lambda x: bf16(np.sort(x)),
        lambda x: bf16(x if x.ctypes.data % 16 == 0 else -x),
        lambda x: bf16(x[np.arange(len(x)).astype(np.uint16)]),
        lambda x: bf16(x + 0 * x.max() if len(x) == 1 else x * (not np.isnan(x).any())),
    ],
    ids=["ties", "threshold", "zero", "order", "alignment", "index", "neighbour"],
)
def test_faults_that_depend_on_position(function):
    result = check(function, "f32", "bf16", quick=True)
    assert "position" in found(result)


def test_the_last_calls_result_does_not_stand_in_for_an_unwritten_one():
    codes = np.zeros(1 << 17, ml_dtypes.float8_e5m2)

    def stale(x):
        np.copyto(codes[: len(x)], e5m2(x), where=(x != 1.5))
        return codes[: len(x)]

    result = check(stale, "f32", "e5m2", domain="1..2")
    assert (found(result), result.mismatches) == ({"position"}, 1)


# Kept, since a freed mask would hold the right results too, and only results are spoiled.
MASK = np.zeros(1 << 18, bool)


def all_but_one(x):
    return np.not_equal(x, np.float32(1.2345), out=MASK[: len(x)])


def skips_in_numpy(x):
    return np.not_equal(x, 0, out=np.empty(len(x), bool), where=all_but_one(x))


def skips_in_torch(x):
    out = torch.empty(len(x), dtype=torch.bool)
    return out.masked_fill_(torch.from_numpy(all_but_one(x.numpy())), True)


@pytest.mark.parametrize(
    ("function", "tensors"), [(skips_in_numpy, "numpy"), (skips_in_torch, "torch")]
)
def test_nor_does_it_when_the_allocator_hands_out_its_memory_again(function, tensors):
    assert check(function, "f32", "bool", domain="1..2", tensors=tensors).mismatches == 1


@pytest.mark.parametrize("make", [np.array, torch.tensor, torch.from_numpy])
def test_an_array_that_the_function_keeps_is_not_changed(make):
    ones = make(np.ones(1 << 17, bool))
    assert check(lambda x: ones[: len(x)], "f32", "bool", domain="1..2")
    assert ones.all()


def test_calls_are_few_and_have_few_lengths():
    lengths = []
    assert check(lambda x: lengths.append(x.shape) or bf16(x), "f32", "bf16", quick=True)
    assert len(lengths) < 3000
    assert len(set(lengths)) <= 12


def test_a_function_may_overwrite_its_input():
    def convert(x):
        codes = bf16(x)
        x[:] = 0
        x.shape = (1, -1)
        return codes

    def hide(x):
        x[:] = 1
        return bf16(x)

    assert check(convert, "f32", "bf16", domain=SOME)
    assert check(hide, "f32", "bf16", domain="1..2").mismatches == (1 << 23) - 0x8000


@pytest.mark.parametrize(
    ("function", "error", "text"),
    [
        (lambda x: bf16(x)[:-1], TypeError, r"shape \(4095,\), but must have \(4096,\)"),
        (lambda x: bf16(x)[:4096], TypeError, r"shape \(4096,\), but must have \(65536,\)"),
        (lambda x: bf16(x)[:, None], TypeError, "shape"),
        (lambda x: None, TypeError, "None"),
        (lambda x: "raised", TypeError, "str"),
        (e5m2, TypeError, "float8_e5m2, is unusable for bf16"),
        (lambda x: x + 0j, TypeError, "complex64"),
        (lambda x: bf16(x) if len(x) > 1 else x, TypeError, "changed from uint16 to float32"),
        (lambda x: x.to_bf16(), AttributeError, "to_bf16"),
        (lambda x: exit(0), RuntimeError, "exits"),
        (np.zeros(3), TypeError, "must be a function"),
    ],
)
def test_what_cannot_be_checked_raises(function, error, text):
    with pytest.raises(error, match=text):
        castcheck.check(function, "f32", "bf16", quick=True)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"target": "fp8"}, "ambiguous"),
        ({"target": "mxfp4"}, "only the command takes: castcheck check"),
        ({"source": np.complex64}, "cannot be complex"),
        ({"rule": "clamp"}, "rule 'clamp'"),
        ({"rounding": "up"}, "unknown part 'rounding'"),
        ({"round": "sideways"}, "sideways"),
        ({"domain": ""}, "domain"),
        ({"domain": (1, 2)}, "domain"),
        ({"nan": "payload"}, "return the code"),
        ({"tensors": "cupy"}, "choose from numpy, torch, jax"),
        ({"device": "cuda"}, "needs tensors="),
        ({"tensors": "torch", "device": "cuda:99"}, "cannot use the device"),
        ({"tensors": "jax", "device": "abacus"}, "cannot use the device"),
        ({"tensors": "jax", "device": "cpu:9"}, "cannot use the device"),
        ({"tensors": "jax", "source": "f64"}, "jax_enable_x64"),
    ],
)
def test_bad_arguments(options, text):
    with pytest.raises((ValueError, TypeError), match=text):
        castcheck.check(lambda x: x, **{"source": "f32", "target": "bf16"} | options)


def test_an_exception_is_traced_to_its_input():
    def fussy(x):
        if (x == np.float32(1.2345)).any():
            raise ArithmeticError("not <that> one")
        return bf16(x)

    result = check(fussy, "f32", "bf16", domain=SOME)
    assert (result.verdict, found(result)) == ("fail", {"crash"})
    assert "raised ArithmeticError (not <that> one) on input 0x3f9e0419" in str(result)
    with pytest.raises(AssertionError, match="FAIL fussy/f32-bf16") as caught:
        castcheck.assert_conforms(fussy, "f32", "bf16", domain=SOME)
    assert isinstance(caught.value.__cause__, ArithmeticError)
    assert castcheck.assert_conforms(fussy, "f32", "bf16", domain="2..3").inputs == (1 << 22) + 1


def test_an_exception_in_the_first_call_alone_is_no_pass():
    errors = [OSError("cold")]

    def flaky(x):
        if errors:
            raise errors.pop()
        return bf16(x)

    with pytest.raises(ValueError, match=r"raised OSError \(cold\) in a first call, and never"):
        castcheck.check(flaky, "f32", "bf16", domain="1..1.01")


def test_stochastic_rounding():
    def narrow(x, noise):
        return np.where(x & 0x7FFF > 0x7C00, 0x7E, (x + noise) >> 8).astype(np.uint8)

    def in_torch(x, r):
        return (x.int() + (r << 4)) >> 8

    def drawing(count):
        generator = np.random.default_rng(1)
        return lambda x: narrow(x, generator.integers(0, count, x.shape, np.uint16))

    def run(function, **options):
        return check(function, "f16", "e5m2", round="stochastic", **options)

    right = run(lambda x, r: narrow(x, r << 4), random_bits=4)
    assert (right.verdict, right.coverage) == ("pass", "exhaustive")
    assert (right.stochastic.variants, right.stochastic.bias) == (["A"], -(2**-4 - 2**-8) / 2)
    assert run(in_torch, random_bits=4, tensors="torch", domain="1..2")
    assert run(drawing(256), domain="1..1.25")
    for wrong in (run(narrow, random_bits=4, domain="1..2"), run(drawing(128), domain="1..1.25")):
        assert found(wrong) == {"stochastic-bias"}
        assert "stochastic-bias" in wrong._repr_html_()


def test_only_the_functions_own_exception_is_a_refusal():
    def checked(x):
        if (x < 0).any():
            raise OverflowError
        return x

    options = {"rule": "checked", "domain": "-9..200"}
    assert check(checked, "i16", "u8", **options)
    assert check(lambda x: x, "i16", "u8", **options).mismatches == 9
    with pytest.raises(TypeError, match="None"):
        check(lambda x: None if (x < 0).any() else x, "i16", "u8", **options)
    with pytest.raises(RuntimeError, match="exits"):
        check(lambda x: exit(0) if (x < 0).any() else x, "i16", "u8", **options)


def test_ctrl_c_stops_a_sweep():
    calls = []

    def slow(x):
        calls.append(len(x))
        time.sleep(0.01)
        return bf16(x)

    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        castcheck.check(slow, "f32", "bf16")
    assert len(calls) < 1000


def test_the_result_shows_as_html_and_names_stay_text():
    class Page(HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attrs):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    result = check(truncate, "f32", "bf16", quick=True, name="<script>&")
    page = Page()
    page.feed(result._repr_html_())
    assert page.text.startswith("FAIL <script>&/f32-bf16")
    assert all(one.text in page.text for one in result.diagnosis)
    assert "table" in page.tags
    assert not page.tags & {"script", "style"}
    assert pickle.loads(pickle.dumps(result)).classes.nan == result.classes["nan"]


@pytest.fixture
def copied(monkeypatch):
    """Takes the CPU for a GPU, and counts the results of long calls that reach the host."""
    sizes = []
    enumerate_ = castcheck._subject.Subject.enumerate

    def counting(*arguments):
        outputs, starts = enumerate_(*arguments)
        sizes.append(len(outputs))
        return outputs, starts

    monkeypatch.setattr(_devices, "is_host", lambda device: False)
    monkeypatch.setattr(castcheck._subject.Subject, "enumerate", counting)
    return sizes


def torch_spoilt(x):
    return x.to(torch.bfloat16).view(torch.int16) ^ (x.view(torch.int32) == -0x40654322)


@jax.jit
def jax_spoilt(x):
    return x.astype(jnp.bfloat16).view(jnp.uint16) ^ (x.view(jnp.int32) == -0x40654322)


@pytest.mark.parametrize(
    ("tensors", "function", "target", "domain", "mismatches", "is_dense"),
    [
        ("torch", torch_spoilt, "bf16", "-1.5..-1", 1, False),
        ("torch", lambda x: x.to(torch.float8_e4m3fn), "e4m3fn", "16..100", 0, False),
        ("torch", lambda x: x.bfloat16().float() + 0, "bf16", "-1e-40..1e-40", 32769, False),
        ("torch", lambda x: x.to(torch.int32), "i32", "8e6..8.1e6", 0, True),
        ("jax", jax_spoilt, "bf16", "-1.5..-1", 1, False),
        ("jax", lambda x: x.astype(jnp.float4_e2m1fn), "e2m1fn", "1.2..1.3", 0, False),
        ("jax", lambda x: x.astype(jnp.int32), "i32", "8e6..8.1e6", 0, True),
    ],
)
def test_steps_found_on_a_device_are_those_found_on_the_host(
    request, tensors, function, target, domain, mismatches, is_dense
):
    on_host = check(function, "f32", target, tensors=tensors, domain=domain)
    copied = request.getfixturevalue("copied")
    result = check(function, "f32", target, tensors=tensors, domain=domain)
    assert (result.device, result.id, result.mismatches) == ("gpu", f"{on_host.id}@gpu", mismatches)
    assert (result.digest, result.trace) == (on_host.digest, on_host.trace)
    assert sum(copied) == result.inputs if is_dense else 0 < sum(copied) < 100


def test_a_device_does_not_hide_what_only_long_calls_do(copied):
    def noisy(x):
        return x.view(torch.int16)[::2] if len(x) > 1 << 17 else x.bfloat16().view(torch.int16)

    def short(x):
        return x[: 1 << 17].bfloat16()

    options = {"tensors": "torch", "domain": "1..1.02"}
    assert check(noisy, "f32", "bf16", **options).mismatches > 1 << 17
    with pytest.raises(TypeError, match="shape"):
        check(short, "f32", "bf16", **options)


def test_a_device_gets_unaligned_tensors(copied, monkeypatch):
    def needs_alignment(x):
        return (x if x.data_ptr() % 16 == 0 else -x).bfloat16()

    # As a transfer does, this copies.
    monkeypatch.setattr(torch, "from_numpy", torch.tensor)
    result = check(needs_alignment, "f32", "bf16", tensors="torch", domain="1..1.01")
    assert found(result) == {"position"}


def test_a_triton_kernel_in_the_interpreter(copied):
    from triton_kernel import to_bf16

    options = {"tensors": "torch", "domain": "1..1.01"}
    assert check(to_bf16, "f32", "bf16", **options)
    assert 0 < sum(copied) < 10
    assert not check(functools.partial(to_bf16, tie=0x8000), "f32", "bf16", **options)
