"""A whole type in one entry: planted faults, lacking parts, the gate and shards."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest
from driver import BUILD, ROOT, Castcheck, causes, example_inputs, read_report

TYPES = ROOT / "harness/tests/number_types.hpp"
FAULTS = ["None", "Epsilon", "RawBits", "OnePair", "FlipsSign", "InfIsNan", "Traps"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def entry(fault, name=None):
    return f"""[[type]]
        name = "{name or fault}"
        file = "{TYPES}"
        type = "planted::E5m2<planted::k{fault}>"
        format = "e5m2"
        from = []
        to = "f32"
        flags = ["-O1", "-std=c++20"]
        """


@pytest.fixture(scope="module")
def planted(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("planted"))
    manifest = castcheck.write("mine.toml", "".join(map(entry, FAULTS)))
    return castcheck, manifest, castcheck.sweep(manifest)[2]


def check_type(castcheck, source, name, *options, status):
    file = castcheck.write("mine.hpp", "#include <cstdint>\n" + source)
    done = castcheck.run("check", file, "--json", "-", "--type", name, *options)
    assert done.returncode == status, done.stderr
    return {r["id"].removeprefix("mine/"): r for r in read_report(done.stdout)["results"]}


def test_each_fault_fails_its_own_parts_and_no_other(planted):
    failed = {name: causes(r) for name, r in planted[2].items() if r["verdict"] == "fail"}
    assert failed == {
        "mine/e5m2-limits-Epsilon": {"limits"},
        "mine/e5m2-eq-RawBits": {"comparison"},
        "mine/e5m2-ne-RawBits": {"comparison"},
        "mine/e5m2-lt-RawBits": {"comparison"},
        "mine/e5m2-le-OnePair": {"comparison"},
        "mine/e5m2-abs-FlipsSign": {"negative-zero", "subnormal", "infinity", "unexplained"},
        "mine/e5m2-isnan-InfIsNan": {"comparison"},
        "mine/e5m2-gt-Traps": {"crash"},
    }


def test_what_a_type_lacks_is_listed(planted):
    own = {name.split("-")[1]: r for name, r in planted[2].items() if name.endswith("-None")}
    lacking = {name for name, r in own.items() if r.get("lacking")}
    assert lacking == {"isinf", "isfinite", "isnormal", "signbit", "fpclassify", "ge"}
    assert {r["verdict"] for name, r in own.items() if name not in lacking} == {"pass"}
    assert (own["lt"]["inputs"], own["lt"]["coverage"]) == (1 << 16, "exhaustive")
    assert own["limits"]["inputs"] == 4
    assert "lowest()" in own["limits"]["message"]


def test_the_examples_name_the_fault(planted):
    results = planted[2]
    (epsilon,) = results["mine/e5m2-limits-Epsilon"]["examples"]
    assert (epsilon["input"], epsilon["got"], epsilon["want"]) == ("epsilon()", "0x38", "0x34")
    nans = [f"{code:#x},{code:#x}" for code in (0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF)]
    assert sorted(example_inputs(results["mine/e5m2-eq-RawBits"])) == sorted(
        ["0x00,0x80", "0x80,0x00", *nans]
    )
    assert example_inputs(results["mine/e5m2-le-OnePair"]) == ["0xc5,0x33"]
    assert example_inputs(results["mine/e5m2-gt-Traps"]) == ["0x47,0x99"]
    assert example_inputs(results["mine/e5m2-isnan-InfIsNan"]) == ["0x7c", "0xfc"]


def test_a_comparison_counts_what_brute_force_does(planted):
    np = pytest.importorskip("numpy")
    codes = np.arange(256, dtype=np.uint16)
    values = (codes << 8).view(np.float16)
    wrong = (codes[:, None] < codes) != (values[:, None] < values)
    assert planted[2]["mine/e5m2-lt-RawBits"]["mismatches"] == wrong.sum()


def test_shards_merge_to_the_whole(planted):
    castcheck, manifest, whole = planted
    for index in "123":
        castcheck.run("sweep", manifest, "--shard", f"{index}/3", "--out", index, "--jobs", "1")
    done = castcheck.run("merge", "1", "2", "3", "--json", "-", "--out", "merged")
    assert done.returncode == 1, done.stderr
    assert {r["id"]: r for r in read_report(done.stdout)["results"]} == whole


def test_diff_tells_operations_apart(planted):
    def diff(a, b, *options):
        parts = (f"the report:mine/e5m2-{name}" for name in (a, b))
        return planted[0].run("diff", *parts, *options).returncode

    assert diff("le-None", "le-Epsilon") == 0
    assert diff("le-None", "le-OnePair") == diff("le-None", "le-OnePair", "--bits") == 1
    assert diff("le-None", "lt-None") == diff("le-None", "le-Epsilon", "--bits") == 2


def test_the_page_has_every_part_once(planted):
    page = (planted[0].folder / "the report/report.html").read_text()
    anchors = re.findall(r"id='(cast-\d+)'", page)
    assert sorted(anchors) == sorted(f"cast-{index}" for index in range(len(planted[2])))
    assert "epsilon() gives 0x38 (0.5)" in page


BF16 = """
struct Bf16 {
  uint16_t bits;
  operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }
  bool operator<(Bf16 y) const { return (float(*this) < float(y)) != (bits == X && y.bits == Y); }
};
"""


def test_every_pair_of_16_bits_is_compared(castcheck):
    source = "#define X 0x4a37\n#define Y 0xb1d9\n" + BF16
    options = ["--format", "bf16", "--part", "lt"]
    result = check_type(castcheck, source, "Bf16", *options, status=1)["bf16-lt"]
    assert (result["inputs"], result["coverage"]) == (1 << 32, "exhaustive")
    assert (result["mismatches"], example_inputs(result)) == (1, ["0x4a37,0xb1d9"])
    replay = castcheck.run(*shlex.split(result["diagnosis"][0]["replay"])[1:])
    assert replay.returncode == 1
    assert "0x4a37,0xb1d9" in replay.stdout
    quick = check_type(castcheck, source, "Bf16", *options, "--quick", status=0)["bf16-lt"]
    assert quick["coverage"] == "directed"


def test_a_negation_through_float_may_give_a_zero_that_the_format_lacks(castcheck):
    source = """struct Tiny {
      uint8_t bits;
      operator float() const { return (float[]){0, 1, __builtin_nanf(""), -1}[bits]; }
    };"""
    options = ["--format", "custom:e1m0,bias=1,specials=fnuz", "--part", "neg", "--", "-O0"]
    check_type(castcheck, source, "Tiny", *options, status=0)


def test_a_type_without_limits_needs_no_default_constructor(castcheck):
    header = castcheck.write("code.hpp", "struct Code { Code(int); char bits; };")
    options = ["--type", "Code", "--format", "e5m2", "--part", "limits", "--", "-O0"]
    assert "the type lacks it" in castcheck.refusal("check", header, *options)


def test_a_fault_of_the_portable_build_alone(castcheck):
    source = "#ifdef __SSE4_1__\n#define X -1\n#else\n#define X 1\n#endif\n#define Y 2\n" + BF16
    options = ["--format", "bf16", "--part", "lt", "--quick"]
    result = check_type(castcheck, source, "Bf16", *options, status=1)["bf16-lt"]
    assert (causes(result), result["mismatches"]) == ({"environment"}, 1)


def test_the_compilers_double_has_the_limits_and_classes_of_its_format(castcheck):
    manifest = '[[type]]\ntype = "double"\nformat = "f64"\nfrom = []\nto = []\nheaders = "cmath"\n'
    manifest += "calls = {" + ", ".join(f'{name} = ""' for name in COMPARISONS) + "}"
    _, _, results = castcheck.sweep(castcheck.write("mine.toml", manifest), "--", "-O1")
    assert [r["verdict"] for r in results.values()] == ["pass"] * 9
    assert results["mine/f64-limits"]["inputs"] == 26


BROKEN = """
struct Mine {
  uint8_t bits;
  explicit operator bool() const { return (bits & 0x7f) != 0; }
  template <class T> bool operator<(T y) const { return y.typo; }
  bool operator>(const Mine&) const = delete;
};
struct A { A(Mine); };
struct B { B(Mine); };
bool operator>=(A, A), operator>=(B, B);
bool isnan(Mine) = delete;
"""


def test_a_broken_part_is_an_error_and_not_lacking(castcheck):
    options = ["--format", "e5m2", "--", "-O0", "-std=c++17"]
    results = check_type(castcheck, BROKEN, "Mine", *options, status=2)
    errors = {name: r["message"] for name, r in results.items() if r["verdict"] == "error"}
    assert set(errors) == {"e5m2-lt", "e5m2-gt", "e5m2-ge", "e5m2-isnan"}
    assert "typo" in errors["e5m2-lt"]
    assert "ambiguous, deleted or private" in errors["e5m2-ge"]
    assert [name for name, r in results.items() if r["verdict"] == "pass"] == ["e5m2-bool"]
    assert results["f32-e5m2"]["lacking"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--type Typo --format e5m2", "Typo"),
        ("--type float --format e5m2", "e5m2 is stored in 1 byte(s)"),
        ("--type Empty --format e5m2", "none of the parts"),
        ("--type Empty --format i8", "must have a real floating format"),
        ("--type Empty --format complex64", "must have a real floating format"),
        ("--type Empty", "--format"),
        ("--type Empty --format e5m2 --part lesser", "choose from f64-e5m2"),
        ("--type Empty --format e5m2 --part lt", "the type lacks it"),
        ("--type Empty --format e5m2 --part lt --rule saturate", "a rule is for a cast"),
        ("--type Empty --format e5m2 --part lt --input 1", "between real numbers"),
        ("--type Empty --format e5m2 --call is_nan=x", "did you mean 'isnan'"),
        ("--type Empty --format e5m2 --part isnan --call isnan=x.nan()", "does not build"),
        ("--type Empty --format e5m2 --device gpu", "on a GPU"),
    ],
)
def test_what_makes_no_sense_is_refused(castcheck, options, cause):
    file = castcheck.write("mine.hpp", "struct Empty { char bits; };")
    assert cause in castcheck.refusal("check", file, *options.split(), "--", "-O0", "-std=c++17")


def test_the_gate_notices_a_part_that_vanishes(castcheck):
    def gate(fault, *options):
        castcheck.write("castcheck.toml", entry(fault, "mine"))
        return castcheck.run("gate", *options)

    assert gate("None", "--update", "--junit", "junit.xml").returncode == 0
    assert len(list(ElementTree.parse(castcheck.folder / "junit.xml").iter("skipped"))) == 6
    done = gate("NoAbs", "--", "-DWITHOUT_NAN")
    assert done.returncode == 1
    assert re.findall(r"^FAIL (.*)", done.stdout, re.MULTILINE) == [
        "mine/e5m2-abs: missing",
        "mine/e5m2-limits: less coverage",
    ]
    assert gate("NoAbs", "--update", "--", "-DWITHOUT_NAN").returncode == 0
    baseline = json.loads((castcheck.folder / "castcheck.baseline.json").read_text())
    assert "mine/e5m2-abs" not in baseline["casts"]
    assert gate("NoAbs", "--", "-DWITHOUT_NAN").returncode == 0


def test_a_type_without_any_part_does_not_pass_the_gate(castcheck):
    """In C++20, static_cast would make this one from any number."""
    castcheck.write("mine.hpp", "struct Empty { char bits; };")
    keys = 'file = "mine.hpp"\ntype = "Empty"\nformat = "e5m2"\nflags = ["-O0", "-std=c++20"]'
    castcheck.write("castcheck.toml", "[[type]]\n" + keys)
    done = castcheck.run("gate", "--json", "-")
    assert done.returncode == 1
    assert all(result["lacking"] for result in read_report(done.stdout)["results"])


def test_a_project_borrows_whole_types_only_if_it_asks(castcheck):
    def borrowed(keys):
        castcheck.write("castcheck.toml", f'[[cast]]\nlibrary = "eigen"\nfrom = "f16"\n{keys}')
        listing = castcheck.refusal("check", "castcheck.toml:eigen/f16-z")
        return set(re.findall(r"eigen/f16-(\w+)", listing)) - {"z"}

    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    assert borrowed("") == {"f64", "f32", "bf16"}
    assert borrowed('to = "bool"') == {"bool"}
    assert borrowed("whole_types = true") >= {"abs", "bool", "eq", "f32"}


@pytest.mark.parametrize("member", ["T epsilon();", "private: static T epsilon();"])
def test_a_broken_limit_is_not_taken_for_a_lacking_one(castcheck, member):
    limits = f"template <> struct std::numeric_limits<T> {{ enum {{ radix = 2 }}; {member} }};"
    file = castcheck.write("t.hpp", "#include <limits>\nstruct T { char code; };\n" + limits)
    arguments = ["--type", "T", "--format", "e5m2", "--part", "limits", "--", "-O1", "-std=c++17"]
    done = castcheck.run("check", file, *arguments)
    assert done.returncode == 2
    assert "private, deleted, not static" in done.stdout + done.stderr
