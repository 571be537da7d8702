"""`--shard` and `merge`: all shards together are one run."""

# ruff: noqa: E501 (a table reads best with one case in a line)

import json

import pytest
from driver import CONVERTERS, read_report

LOOP = "for (size_t i = 0; i < n; ++i)"
CASTS = {
    "right": ("f32 bf16", "to_bf16(x)"),
    "truncating": ("f32 bf16", "bits(x) >> 16"),
    "directed": ("f64 e5m2", "half_to_e5m2(std::bit_cast<uint16_t>((_Float16)x))"),
    "saturating": ("f16 e5m2", "half_to_e5m2(x) - ((x & 0x7fff) >= 0x7b80 && (x & 0x7fff) <= 0x7c00)"),
    "tail": ("f16 e5m2", LOOP + " out[i] = i < (n & ~7) ? half_to_e5m2(in[i]) : in[i] >> 8"),
    "unwritten": ("f16 e5m2", LOOP + " if (i != 5) out[i] = half_to_e5m2(in[i])"),
    "noise": ("f16 e5m2", "x * 2654435761u >> 23"),
    "foreign": ("f16 e5m2", "(float)std::bit_cast<_Float16>(x)"),
    "tiny": ("e2m1fn f16", "x"),
    "crash": ("f16 e5m2", "(x % 40000 == 39999 ? __builtin_trap() : void(), x >> 8)"),
}  # fmt: skip
SAME = "id rule verdict coverage inputs mismatches classes choices digest variation passes trace examples probes"


def write_project(castcheck, names):
    castcheck.write("mine.hpp", CONVERTERS)
    text = '[defaults]\nfile = "mine.hpp"\n'
    for name in names:
        cast, code = CASTS[name]
        source, target = cast.split()
        kind = "array" if "out[" in code else "expr"
        text += (
            f'[[cast]]\nname = "{name}"\nfrom = "{source}"\nto = "{target}"\n{kind} = "{code}"\n'
        )
    castcheck.write("castcheck.toml", text)


def record(castcheck, count, *options):
    names = [f"{index}-of-{count}.json" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        done = castcheck.run("gate", "--shard", f"{index}/{count}", "--record", name, *options)
        assert done.returncode == 0, done.stderr
    return names


@pytest.mark.parametrize(("count", "options"), [(3, []), (17, ["--quick"])])
def test_merged_shards_equal_a_single_run(castcheck, count, options):
    write_project(castcheck, CASTS if count == 3 else ["saturating", "tiny"])
    single = read_report(castcheck.run("gate", "--json", "-", *options).stdout)["results"]
    names = record(castcheck, count, *options)
    for name in names:
        for result in read_report((castcheck.folder / name).read_text())["results"]:
            assert result["coverage"] in ("shard", "sampled")
    done = castcheck.run("merge", *reversed(names), "--json", "-", "--out", "merged")
    assert done.returncode == 1, done.stderr
    for one, merged in zip(single, read_report(done.stdout)["results"], strict=True):
        for field in SAME.split():
            assert merged.get(field) == one.get(field), (one["id"], field)
        causes = [
            [(c["cause"], c["inputs"], c["example"]) for c in r["diagnosis"]] for r in (one, merged)
        ]
        assert causes[0] == causes[1], one["id"]
    assert (castcheck.folder / "merged/report.html").exists()


def test_the_gate_takes_shards_and_merged_reports(castcheck):
    write_project(castcheck, ["saturating", "tail"])
    names = record(castcheck, 2)
    assert castcheck.run("gate", "--report", *names).returncode == 1
    assert castcheck.run("gate", "--update", "--report", *names).returncode == 0
    assert castcheck.run("gate").returncode == 0
    castcheck.run("merge", *names, "--json", "all.json")
    assert castcheck.run("gate", "--report", "all.json").returncode == 0
    assert "shard 2/2 is missing" in castcheck.refusal("gate", "--report", names[0])
    write_project(castcheck, ["saturating", "tail", "right"])
    done = castcheck.run("gate", "--report", "all.json")
    assert (done.returncode, "right/f32-bf16: skipped" in done.stdout) == (1, True)
    config = castcheck.folder / "castcheck.toml"
    config.write_text(config.read_text().replace("[defaults]", '[defaults]\nflags = ["-DBUG"]'))
    assert "is not from 'castcheck.toml'" in castcheck.refusal("gate", "--report", "all.json")


def test_a_missing_repeated_or_foreign_shard_is_refused(castcheck):
    def shard(name, which, *options, code="half_to_e5m2(x)", source=""):
        arguments = ["--json", name, "--shard", which, *options]
        done = castcheck.run(*castcheck.arguments(code, "f16 e5m2", *arguments, source=source))
        assert f"(shard {which}" in done.stdout or which == "1/1"
        return name

    first, second = shard("1.json", "1/2"), shard("2.json", "2/2")
    assert castcheck.run("merge", first, second).returncode == 0
    assert "shard 1/2 is missing" in castcheck.refusal("merge", second)
    assert "shard 2/2 is repeated" in castcheck.refusal("merge", first, second, second)
    assert "is one shard" in castcheck.refusal("diff", first, first)
    for options, subject, cause in [
        (["2/3"], {}, "one of 3 shards"),
        (["1/1"], {}, "not the report of a shard"),
        (["2/2"], {"code": "+half_to_e5m2(x)"}, "its code is"),
        (["2/2"], {"source": "// edited"}, "its hash of the sources"),
        (["2/2", "--rule", "ieee"], {}, "its rule is"),
        (["2/2", "--domain", "finite"], {}, "its domain is"),
        (["2/2", "--", "-DX"], {}, "its build is"),
    ]:
        assert cause in castcheck.refusal("merge", first, shard("other.json", *options, **subject))
    report = json.loads((castcheck.folder / first).read_text())
    report["results"][0]["shard"]["index"] = 2
    report["castcheck"] = "9.9"
    castcheck.write("other.json", json.dumps(report))
    assert "9.9 wrote" in castcheck.refusal("merge", first, "other.json")


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "a/b", "1/0", "-1/2", "1/5000"])
def test_a_bad_shard(castcheck, text):
    assert "bad --shard" in castcheck.refusal(
        *castcheck.arguments("x", "f16 f16", f"--shard={text}")
    )


def test_a_sweep_in_shards(castcheck):
    castcheck.run("sweep", "imath", "--from", "f16", "--out", "whole")
    for index in "12":
        castcheck.run("sweep", "imath", "--from", "f16", "--shard", f"{index}/2", "--out", index)
    assert "imath" in castcheck.run("merge", "1", "2", "--out", "merged").stdout
    assert castcheck.run("diff", "whole", "merged", "--bits").returncode == 0
