"""Times castcheck beside its floors and rivals, and prints the table in docs/performance.md.

Run `build/venv/bin/python bench/run.py [WORD...]` after scripts/test. Words select rows.
BENCH_CLOCK=cpu gives CPU time, for a machine that is busy; it suits only rows with one job.
"""

import ctypes
import itertools
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
CASTCHECK = ROOT / "build/bin/castcheck"
CXX = os.environ.get("CXX", "c++")
NATIVE = ["-std=gnu++20", "-O3", "-march=native"]
ALL_FLOATS = 1 << 32
MIN_ROUNDS = 5
MIN_ROW_SECONDS = 10

Job = Callable[[], object]


@dataclass(frozen=True)
class Subject:
    name: str
    target: str
    header: str
    expr: str = ""  # Without one, the header defines convert(in, out, n).
    include: Path | None = None
    rule: str = "ieee"
    mismatches: int | None = 0
    direction: str = "nearest-even"
    source: str = "f32"

    @property
    def flags(self) -> list[str]:
        return [f"-I{self.include}"] if self.include else []

    @property
    def code_bits(self) -> int:
        return 8 if self.target.startswith("e") else 32 if self.target == "i32" else 16


def c10(version: str, kind: str, target: str, rule: str = "ieee") -> Subject:
    include = ROOT / ("build/c10-2.10/include" if version == "2.10" else "build/include")
    header = f"#include <c10/util/{kind}.h>"
    return Subject(f"c10 {version} {target}", target, header, f"c10::{kind}(x).x", include, rule)


BITS = "std::bit_cast<uint32_t>(x)"
BF16 = c10("2.14", "BFloat16", "bf16")
E4M3 = c10("2.14", "Float8_e4m3fn", "e4m3fn", "saturate")
OLD_E4M3 = c10("2.10", "Float8_e4m3fn", "e4m3fn")
EIGEN = Subject(
    "Eigen half", "f16", "#include <Eigen/Core>", "Eigen::half(x).x", Path("/usr/include/eigen3")
)
F16C = Subject(
    "F16C, as an array",
    "f16",
    """#include <immintrin.h>
inline void convert(const float* in, uint16_t* out, size_t n) {
  size_t i = 0;
  for (; i + 8 <= n; i += 8)
    _mm_storeu_si128((__m128i*)(out + i), _mm256_cvtps_ph(_mm256_loadu_ps(in + i), 0));
  for (; i < n; ++i) out[i] = _cvtss_sh(in[i], 0);
}""",
)
TRUNCATION = Subject("bits >> 16", "bf16", "", f"uint16_t({BITS} >> 16)", mismatches=2139193470)
TO_I32 = Subject("f32 to i32", "i32", "", "int32_t(x)", rule="c++", direction="toward-zero")
FROM_I32 = replace(BF16, name="c10 2.14 i32 to bf16", source="i32", mismatches=32512)
NOISE = Subject("noise", "bf16", "", f"uint16_t({BITS} * 2654435761u >> 16)", mismatches=None)


def misrounding(
    name: str, target: str, expr: str, direction: str, mismatches: int
) -> tuple[Subject, Subject]:
    """One subject judged twice: by the default rule, which it fails, and by the one it follows."""
    failing = Subject(name, target, "", expr, mismatches=mismatches)
    return failing, replace(failing, direction=direction, mismatches=0)


DIAGNOSED = [
    misrounding(
        "truncating bf16",
        "bf16",
        f"uint16_t({BITS} >> 16 | (x != x) << 6)",
        "toward-zero",
        2139062400,
    ),
    misrounding(
        "ties-away bf16",
        "bf16",
        f"uint16_t(x != x ? 0x7fc0 : {BITS} + 0x8000 >> 16)",
        "nearest-away",
        32640,
    ),
    misrounding("truncating tf32", "tf32", f"{BITS} | (x != x) << 22", "toward-zero", 2138833920),
    (replace(E4M3, rule="ieee", mismatches=1999634432), E4M3),
]

EMBEDDED = [(subject, tuple(NATIVE)) for subject in (BF16, E4M3, F16C)]
EMBEDDED.append((BF16, ("-std=gnu++20", "-O2")))
TEST_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(bench CXX)
find_package(GTest REQUIRED)
find_package(castcheck REQUIRED COMPONENTS gtest)
add_executable(conforms test.cpp)
target_link_libraries(conforms castcheck::gtest GTest::gtest_main)
"""


GATED = [
    replace(subject, name=f"{subject.name} {copy}")
    for subject in (BF16, OLD_E4M3)
    for copy in range(5)
]


class Bench:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.cache = work / "cache"
        self.library = cache(self.build_library)
        self.test_program = cache(self.build_test_program)

    def header(self, subject: Subject) -> Path:
        path = self.work / f"{abs(hash(subject))}.hpp"
        if not path.exists():
            path.write_text(f"#include <bit>\n#include <cstdint>\n{subject.header}\n")
            time.sleep(0.05)
        return path

    def loop_source(self, subject: Subject) -> Path:
        """The subject in a plain loop."""
        text = f'#include "{self.header(subject)}"\nusing Code = uint{subject.code_bits}_t;\n'
        text += f"using Input = {'float' if subject.source == 'f32' else 'int32_t'};\n"
        if subject.expr:
            text += f"""void convert(const Input* __restrict in, Code* __restrict out, size_t n) {{
              for (size_t i = 0; i < n; ++i) {{ const Input x = in[i]; out[i] = {subject.expr}; }}
            }}"""
        path = self.header(subject).with_suffix(".cpp")
        path.write_text("#include <stddef.h>\n" + text)
        return path

    def build_library(self, subject: Subject) -> ctypes.CDLL:
        source = self.loop_source(subject)
        library = source.with_suffix(".so")
        command = [CXX, *NATIVE, *subject.flags, "-shared", "-fPIC", "-fno-semantic-interposition"]
        command += [f'-DSUBJECT_HEADER="{source}"', str(ROOT / "bench/rivals.cpp"), "-lmpfr", "-w"]
        subprocess.run([*command, "-o", library], check=True)
        return ctypes.CDLL(str(library))

    def command(self, subject: Subject, *options: str) -> list[str]:
        code = ["--expr", subject.expr] if subject.expr else ["--array", "convert(in, out, n)"]
        cast = ["--from", subject.source, "--to", subject.target, "--rule", subject.rule]
        cast += ["--round", subject.direction]
        file = str(self.header(subject))
        return [str(CASTCHECK), "check", file, *code, *cast, *options, "--", *subject.flags]

    def check(self, subject: Subject, *options: str) -> None:
        done = subprocess.run(self.command(subject, "--json", "-", *options), capture_output=True)
        result = json.loads(done.stdout)["results"][0]
        if "--quick" in options:
            assert result["verdict"] == ("pass" if subject.mismatches == 0 else "fail"), result
            return
        assert result["inputs"] == ALL_FLOATS, result
        assert subject.mismatches in (None, result["mismatches"]), result

    def build_test_program(self, subject: Subject, flags: tuple[str, ...]) -> Path:
        """One GoogleTest assertion, built against an installed castcheck."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        function = f"[](float x) {{ return {subject.expr}; }}"
        if not subject.expr:
            function = "[](const float* in, uint16_t* out, size_t n) { convert(in, out, n); }"
        (folder / "test.cpp").write_text(f"""#include "{self.header(subject)}"
            #include <castcheck/gtest.hpp>
            TEST(Bench, Conforms) {{
              EXPECT_TRUE(castcheck::conforms({function}, "f32", "{subject.target}",
                                              {{.rule = "{subject.rule}", .jobs = 1}}));
            }}""")
        (folder / "CMakeLists.txt").write_text(TEST_PROJECT)
        options = [f"-DCMAKE_PREFIX_PATH={folder}/prefix", f"-DCMAKE_CXX_COMPILER={CXX}"]
        options.append(f"-DCMAKE_CXX_FLAGS={shlex.join([*flags, *subject.flags])}")
        for arguments in (
            ["--install", str(ROOT / "build"), "--prefix", "prefix"],
            ["-S", ".", "-B", "build", *options],
            ["--build", "build"],
        ):
            subprocess.run(["cmake", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return folder / "build/conforms"

    def assertion(self, subject: Subject, flags: tuple[str, ...]) -> None:
        subprocess.run([self.test_program(subject, flags)], check=True, stdout=subprocess.DEVNULL)

    def check_with(self, subject: Subject, flags: tuple[str, ...]) -> None:
        command = [*self.command(subject, "--jobs", "1"), *flags]
        subprocess.run(command, check=True, capture_output=True)

    def cold_check(self, subject: Subject) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        self.check(subject, "--quick")

    def compile_alone(self, subject: Subject) -> None:
        source = self.loop_source(subject)
        command = [CXX, *NATIVE, *subject.flags, "-c", str(source), "-o", f"{source}.o"]
        subprocess.run(command, check=True)

    def numpy_check(self, subject: Subject) -> None:
        """The compiled subject against ml_dtypes, in chunks that stay in the CPU's cache."""
        chunk = 1 << 16
        reference = ml_dtypes.bfloat16 if subject.target == "bf16" else ml_dtypes.float8_e4m3fn
        bits = np.arange(chunk, dtype=np.uint32)
        inputs = bits.view(np.float32)
        got = np.empty(chunk, dtype=f"uint{subject.code_bits}")
        arrays = [ctypes.c_void_p(array.ctypes.data) for array in (inputs, got)]
        convert = partial(self.library(subject).convert_chunk, *arrays, ctypes.c_size_t(chunk))
        mismatches = 0
        with np.errstate(all="ignore"):
            for _ in range(ALL_FLOATS // chunk):
                convert()
                values = np.clip(inputs, -448, 448) if subject.rule == "saturate" else inputs
                want = values.astype(reference)
                differ = got != want.view(got.dtype)
                if differ.any():
                    both_nan = np.isnan(want) & np.isnan(got.view(reference))
                    mismatches += int(np.count_nonzero(differ & ~both_nan))
                bits += np.uint32(chunk)
        assert mismatches == subject.mismatches

    def reference_loop(self, name: str, *arguments: ctypes.c_uint64) -> None:
        assert getattr(self.library(BF16), name)(*arguments) == 0

    def subject_alone(self, subject: Subject) -> None:
        self.library(subject).subject_alone()

    def project(self) -> Path:
        """Ten casts, each with a header of its own."""
        path = self.work / "castcheck.toml"
        tables = [
            f'[[cast]]\nname = "{index}"\nfile = "{self.header(subject)}"\n'
            f'expr = "{subject.expr}"\n'
            f'from = "f32"\nto = "{subject.target}"\nrule = "{subject.rule}"\n'
            f"flags = {json.dumps(subject.flags)}\n"
            for index, subject in enumerate(GATED)
        ]
        path.write_text("".join(tables))
        return path

    def gate(self, *options: str, cold: bool = False) -> None:
        if cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        command = [str(CASTCHECK), "gate", "--config", str(self.project()), *options]
        subprocess.run(command, capture_output=True, check=True)

    def single_checks(self) -> None:
        for subject in GATED:
            self.check(subject)

    def pairs(self) -> Iterator[tuple[str, str, Job, Job, int]]:
        """Each has castcheck's name and the other's, their jobs, and a scale for the other."""

        def one_job(subject: Subject) -> Job:
            return partial(self.check, subject, "--jobs", "1")

        for subject in (BF16, E4M3, OLD_E4M3, EIGEN, F16C, TRUNCATION, TO_I32, FROM_I32):
            alone = partial(self.subject_alone, subject)
            yield subject.name, "the subject alone", one_job(subject), alone, 1
        for subject in (BF16, E4M3, OLD_E4M3):
            rival = partial(self.numpy_check, subject)
            yield subject.name, "NumPy and ml_dtypes", one_job(subject), rival, 1
        loop = partial(self.reference_loop, "bf16_loop")
        yield BF16.name, "a vectorised loop for bf16", one_job(BF16), loop, 1
        loop = partial(self.reference_loop, "mpfr_loop", ctypes.c_uint64(128))
        yield BF16.name, "MPFR on each input", one_job(BF16), loop, 128
        for subject in (BF16, E4M3, EIGEN):
            two_jobs = partial(self.check, subject, "--jobs", "2")
            yield f"{subject.name}, two jobs", "one job", two_jobs, one_job(subject), 1
        for (failing, passing), jobs in itertools.product(DIAGNOSED, "12"):
            diagnosed, plain = (
                partial(self.check, one, "--jobs", jobs) for one in (failing, passing)
            )
            yield f"{failing.name}, diagnosed, --jobs {jobs}", "passing", diagnosed, plain, 1
        for subject, flags in EMBEDDED:
            name = f"{subject.name}, GoogleTest, {' '.join(flags[1:])}"
            assertion = partial(self.assertion, subject, flags)
            yield name, "the command line", assertion, partial(self.check_with, subject, flags), 1
        yield "a warm gate over ten casts", "their ten checks", self.gate, self.single_checks, 1
        two, one = (partial(self.gate, "--quick", "--jobs", jobs, cold=True) for jobs in "21")
        yield "a cold gate --quick, two jobs", "one job", two, one, 1
        cold, alone = partial(self.cold_check, EIGEN), partial(self.compile_alone, EIGEN)
        yield f"{EIGEN.name}, cold --quick", "compiling it alone", cold, alone, 1

    def peak_megabytes(self, subject: Subject) -> tuple[float, float]:
        """The highest sum of the proportional set sizes of castcheck and its workers; seconds."""
        self.check(subject, "--quick")
        peak = 0
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        with subprocess.Popen(self.command(subject), stdout=quiet, stderr=quiet) as run:
            while run.poll() is None:
                peak = max(peak, family_kilobytes(run.pid))
                time.sleep(0.02)
        return peak / 1000, time.perf_counter() - start


def family_kilobytes(pid: int) -> int:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # It has just ended.
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(family_kilobytes(int(child)) for child in children)


def explain(target: str) -> int:
    """Asks every installed library, and counts the casts that answered."""
    command = [str(CASTCHECK), "explain", "464.5", "--to", target, "--json", "-"]
    environment = dict(os.environ, CASTCHECK_PATH=str(ROOT / "build/hip-6.2"))
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    return len({answer["id"] for answer in json.loads(done.stdout)["libraries"]})


def cpu_clock() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(one.ru_utime + one.ru_stime for one in used)


CLOCK = cpu_clock if os.environ.get("BENCH_CLOCK") == "cpu" else time.perf_counter


def seconds(job: Job) -> float:
    start = CLOCK()
    job()
    return CLOCK() - start


def main(words: list[str]) -> None:
    def selected(row: str) -> bool:
        return all(word in row for word in words)

    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work))
        os.environ["CASTCHECK_CACHE"] = str(bench.cache)
        print("| castcheck | seconds | beside | seconds | castcheck takes |\n|---|--:|---|--:|--:|")
        for name, other_name, job, other_job, scale in bench.pairs():
            if not selected(f"{name} {other_name}"):
                continue
            job(), other_job()  # These build what they need.
            rounds: list[tuple[float, float]] = []
            end = time.perf_counter() + MIN_ROW_SECONDS
            while len(rounds) < MIN_ROUNDS or time.perf_counter() < end:
                rounds.append((seconds(job), scale * seconds(other_job)))
            ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
            ratio = f"{ours / theirs:.2f}x" if ours > theirs * 0.6 else f"1/{theirs / ours:.2f}"
            print(f"| {name} | {ours:.2f} | {other_name} | {theirs:.2f} | {ratio} |", flush=True)
        for target in ("e4m3fn", "bf16", "f16"):
            if selected(f"explain {target}"):
                casts = explain(target)
                warm = statistics.median(seconds(partial(explain, target)) for _ in range(21))
                print(f"\nexplain, to {target}: {casts} casts in {warm:.2f} s")
        for subject in (BF16, NOISE, TO_I32, FROM_I32):
            if selected(f"memory {subject.name}"):
                megabytes, elapsed = bench.peak_megabytes(subject)
                print(f"\nMemory, {subject.name}: {megabytes:.0f} MB, in {elapsed:.1f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
