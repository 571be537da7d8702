"""The C++ subjects that casts.py times."""

from dataclasses import dataclass, replace
from pathlib import Path

from timing import ALL_FLOATS, ROOT


@dataclass(frozen=True)
class Subject:
    name: str
    target: str
    expr: str = ""  # Without one, the header defines convert(in, out, n).
    header: str = ""
    include: Path | None = None
    rule: str = "ieee"
    mismatches: int = 0
    direction: str = "nearest-even"
    source: str = "f32"
    code_bits: int = 16
    avx2: bool = False  # It is built, and judged, as on a CPU without AVX-512.

    @property
    def flags(self) -> list[str]:
        flags = [f"-I{self.include}"] if self.include else []
        return flags + (["-O3", "-march=x86-64-v3"] if self.avx2 else [])


def c10(version: str, kind: str, target: str, rule: str = "ieee") -> Subject:
    include = ROOT / ("build/c10-2.10/include" if version == "2.10" else "build/include")
    header = f"#include <c10/util/{kind}.h>"
    name, bits = f"c10 {version} {target}", 16 if target == "bf16" else 8
    return Subject(name, target, f"c10::{kind}(x).x", header, include, rule, code_bits=bits)


BITS = "std::bit_cast<uint32_t>(x)"


def narrowed(dropped: int, addend: str = "") -> str:
    """A float without its low bits; by default to nearest even."""
    addend = addend or f"(1 << {dropped - 1}) - 1 + ({BITS} >> {dropped} & 1)"
    return f"((x != x ? 0x7fc00000 : {BITS} + ({addend})) >> {dropped})"


def wide(name: str, source: str, target: str, expr: str, bits: int, wrong: int = 0) -> Subject:
    subject = Subject(name, target, expr, mismatches=wrong, source=source, code_bits=bits)
    return replace(subject, rule="c++", direction="toward-zero") if target[0] == "i" else subject


BF16 = c10("2.14", "BFloat16", "bf16")
E4M3 = c10("2.14", "Float8_e4m3fn", "e4m3fn", "saturate")
OLD_E4M3 = c10("2.10", "Float8_e4m3fn", "e4m3fn")
EIGEN = Subject(
    "Eigen half", "f16", "Eigen::half(x).x", "#include <Eigen/Core>", Path("/usr/include/eigen3")
)
F16C = Subject(
    "F16C, as an array",
    "f16",
    header="""#include <immintrin.h>
inline void convert(const float* in, uint16_t* out, size_t n) {
  size_t i = 0;
  for (; i + 8 <= n; i += 8)
    _mm_storeu_si128((__m128i*)(out + i), _mm256_cvtps_ph(_mm256_loadu_ps(in + i), 0));
  for (; i < n; ++i) out[i] = _cvtss_sh(in[i], 0);
}""",
)
TF32 = Subject("tf32", "tf32", f"{narrowed(13)} << 13", code_bits=32)
TO_I32 = wide("f32 to i32", "f32", "i32", "int32_t(x)", 32)
TO_F64 = wide("f32 to f64", "f32", "f64", "std::bit_cast<uint64_t>(double(x))", 64)
TO_F32 = wide("i32 to f32", "i32", "f32", "std::bit_cast<uint32_t>(float(x))", 32)
NOISE = Subject("noise", "bf16", f"uint16_t({BITS} * 2654435761u >> 16)", mismatches=4294836998)
CLAMPED = "x > 32767 ? 32767 : x < -32768 ? -32768 : x"
UPWARD = f"uint16_t{narrowed(16, f'{BITS} >> 31 ? 0 : 0xffff')}"

NARROWING = [
    BF16,
    E4M3,
    OLD_E4M3,
    EIGEN,
    F16C,
    TF32,
    Subject("bf16, rounded up", "bf16", UPWARD, direction="up"),
    Subject("custom:e8m3", "custom:e8m3", f"uint16_t{narrowed(20)}"),
    Subject("bits >> 16, diagnosed", "bf16", f"uint16_t({BITS} >> 16)", mismatches=2139193470),
    replace(BF16, name="c10 2.14 i32 to bf16, diagnosed", source="i32", mismatches=32512),
    Subject("stochastic bf16", "bf16", f"uint16_t{narrowed(16, 'r')}", direction="stochastic"),
]
DENSE = [
    TO_I32,
    TO_F32,
    TO_F64,
    Subject("custom:e8m15", "custom:e8m15", narrowed(8), code_bits=32),
    wide("f32 to i32 by rint, diagnosed", "f32", "i32", "int32_t(std::rint(x))", 32, 201326592),
    replace(TO_F32, name="i32 to f32, diagnosed", direction="toward-zero", mismatches=2071986176),
    wide("i32 to i64 through f32, diagnosed", "i32", "i64", "int64_t(float(x))", 64, 4143972352),
    wide("i32 clamped to 16 bits, diagnosed", "i32", "i32", CLAMPED, 32, ALL_FLOATS - 65536),
    replace(NOISE, name="noise, diagnosed"),
]
WITHOUT_AVX512 = [replace(one, avx2=True) for one in (BF16, E4M3, F16C, TO_I32, TO_F64, NOISE)]


def misrounding(subject: Subject, direction: str, mismatches: int) -> tuple[Subject, Subject]:
    """One subject judged twice: by the default rule, which it fails, and by the one it follows."""
    return replace(subject, mismatches=mismatches), replace(subject, direction=direction)


DIAGNOSED = [
    misrounding(
        Subject("truncating bf16", "bf16", f"uint16_t({BITS} >> 16 | (x != x) << 6)"),
        "toward-zero",
        2139062400,
    ),
    misrounding(
        Subject("ties-away bf16", "bf16", f"uint16_t{narrowed(16, '0x8000')}"),
        "nearest-away",
        32640,
    ),
    misrounding(
        Subject("truncating tf32", "tf32", f"{BITS} | (x != x) << 22"), "toward-zero", 2138833920
    ),
    (replace(E4M3, rule="ieee", mismatches=1999634432), E4M3),
]
GATED = [
    replace(subject, name=f"{subject.name} {copy}")
    for subject in (BF16, OLD_E4M3)
    for copy in range(5)
]
