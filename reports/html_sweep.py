"""The sweeps whose pages html_test.py reads: every kind of result, and hostile words."""

import json
from dataclasses import dataclass
from pathlib import Path

from driver import CONVERTERS

HOSTILE = "\"'><img src=x onerror=alert(1)></style></pre><script>alert(2)</script>&amp;{0}"
HOSTILE_NAME = "'\"><img src=x onerror=alert(1)>&lt;{}"  # A file's name has no slash.
LONG = "W" * 200

SOURCE = f"""{CONVERTERS}
#include <stdexcept>
inline uint16_t spotty(float x) {{
  if (x == -3.0f) return 0x7fc0;
  if (x >= 16 && x < 256) return bits(x) >> 16;
  return to_bf16(x);
}}
inline uint8_t throws(uint16_t h) {{
  const char* message = {json.dumps(HOSTILE)} "\\xff\\xc0\\xbc\\x1b\\u202e end";
  if (h == 0x3c00) throw std::runtime_error(message);
  return half_to_e5m2(h);
}}
"""


def cast(formats, expr, **keys):
    source, target = formats.split()
    keys = {"from": source, "to": target, "expr": expr, "file": "subject.hpp"} | keys
    return "[[cast]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


RIGHT = cast("f16 e5m2", "half_to_e5m2(x)")
PLAIN = [
    RIGHT,
    cast("f16 e5m2", "half_to_e5m2(x)", name="finite", domain="finite"),
    cast("f16 e5m2", "half_to_e5m2(x)", name="absent", when="defined(ABSENT)"),
    cast("f16 e5m2", "uint8_t(x == 0x7c01 ? 0 : half_to_e5m2(x))", name="one-nan"),
    cast("f16 e5m2", "uint8_t(x == 0x8000 ? 0 : half_to_e5m2(x))", name="zero", rule="ieee"),
    cast("f16 e5m2", "half_to_e5m2(x)", name="rz", rule="ieee", round="toward-zero"),
    cast("f32 bf16", "to_bf16(x)"),
    cast("f32 bf16", "spotty(x)", name="spotty"),
    cast("f32 bf16", "uint16_t(bits(x) >> 16)", name="chop"),
    cast("f64 e4m3fn", "uint8_t(0)"),
    cast("e2m1fn f32", "1.0f"),
    cast("e8m0fnu f16", "uint16_t(0)"),
    cast("e4m3fnuz e2m1fn", "uint8_t(1)"),
]
NASTY = [
    cast("f16 e5m2", f"uint8_t(sizeof({json.dumps(HOSTILE)}))", name=HOSTILE, note=HOSTILE + LONG),
    cast("f16 e5m2", "throws(x)", name="throws"),
    cast("f16 e5m2", f"[] {{ static_assert(false, {json.dumps(HOSTILE)}); }}()", name=LONG),
    cast("f16 e5m2", "half_to_e5m2(x)", note=HOSTILE),
]


@dataclass
class Sweep:
    summary: str
    results: list
    path: Path

    def anchor(self, name):
        return f"#cast-{[result['id'] for result in self.results].index(name)}"

    def failures(self):
        return [result for result in self.results if result["verdict"] == "fail"]


def run_sweep(castcheck, manifests):
    castcheck.write("subject.hpp", SOURCE)
    paths = [castcheck.write(f"{name}.toml", text) for name, text in manifests.items()]
    summary, report, _ = castcheck.sweep("--quick", *paths)
    return Sweep(summary, report["results"], castcheck.folder / "the report/report.html")


def run_whole_sweep(castcheck):
    nasty = f"""[library]
        title = {json.dumps(HOSTILE)}
        header = "subject.hpp"
        version_files = ["version.txt"]
        version_patterns = ["(.+)"]
        """
    castcheck.env["CASTCHECK_PATH"] = str(castcheck.folder)
    castcheck.write("version.txt", HOSTILE)
    return run_sweep(castcheck, {"plain": "".join(PLAIN), HOSTILE_NAME: nasty + "".join(NASTY)})
