"""Checks of C++ subjects through the command line, the gate and GoogleTest."""

import ctypes
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import ml_dtypes
import numpy as np
import subjects
from subjects import (
    BF16,
    DIAGNOSED,
    E4M3,
    EIGEN,
    F16C,
    GATED,
    NOISE,
    OLD_E4M3,
    TF32,
    TO_I32,
    Subject,
)
from timing import (
    ALL_FLOATS,
    CASTCHECK,
    CXX,
    NATIVE,
    ROOT,
    Job,
    Row,
    Table,
    medians,
    pair,
    pair_text,
    pairs,
    peak_memory,
    run,
    time_text,
)

MPFR_STRIDE = 128
EMBEDDED = [(subject, tuple(NATIVE)) for subject in (BF16, E4M3, F16C, TF32)]
EMBEDDED.append((BF16, ("-std=gnu++20", "-O2")))
# Preloaded, it keeps castcheck's own loops to AVX2. Better targets have lower bits.
ONLY_AVX2 = """#include <hwy/targets.h>
[[gnu::constructor]] void limit() { hwy::DisableTargets(HWY_AVX2 - 1); }
"""
TEST_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(bench CXX)
find_package(GTest REQUIRED)
find_package(castcheck REQUIRED COMPONENTS gtest)
add_executable(conforms test.cpp)
target_link_libraries(conforms castcheck::gtest GTest::gtest_main)
"""


class Bench:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.cache = work / "cache"
        self.library = cache(self.build_library)
        self.test_program = cache(self.build_test_program)
        self.only_avx2 = cache(self.build_only_avx2)

    def header(self, subject: Subject) -> Path:
        path = self.work / f"{abs(hash(subject))}.hpp"
        if not path.exists():
            path.write_text(
                f"#include <bit>\n#include <cmath>\n#include <cstdint>\n{subject.header}\n"
            )
            time.sleep(0.05)
        return path

    def loop_source(self, subject: Subject) -> Path:
        """The subject in a plain loop."""
        text = f'#include "{self.header(subject)}"\nusing Code = uint{subject.code_bits}_t;\n'
        text += f"using Input = {'float' if subject.source == 'f32' else 'int32_t'};\n"
        if subject.expr:
            text += f"""void convert(const Input* __restrict in, Code* __restrict out, size_t n) {{
              for (size_t i = 0; i < n; ++i) {{
                const Input x = in[i];
                [[maybe_unused]] const uint32_t r = i;
                out[i] = {subject.expr};
              }}
            }}"""
        path = self.header(subject).with_suffix(".cpp")
        path.write_text("#include <stddef.h>\n" + text)
        return path

    def build_library(self, subject: Subject) -> ctypes.CDLL:
        source = self.loop_source(subject)
        library = source.with_suffix(".so")
        flags = [*(NATIVE[:1] if subject.avx2 else NATIVE), *subject.flags]
        command = [CXX, *flags, "-shared", "-fPIC", "-fno-semantic-interposition"]
        command += [f'-DSUBJECT_HEADER="{source}"', str(ROOT / "bench/rivals.cpp"), "-lmpfr", "-w"]
        subprocess.run([*command, "-o", library], check=True)
        return ctypes.CDLL(str(library))

    def build_only_avx2(self) -> Path:
        linked = subprocess.run(["ldd", CASTCHECK], capture_output=True, check=True).stdout
        assert b"libhwy.so" in linked, "a static Highway cannot be limited from outside"
        library = self.work / "only_avx2.so"
        command = [CXX, "-shared", "-fPIC", "-xc++", "-", "-lhwy", "-o", str(library)]
        subprocess.run(command, input=ONLY_AVX2, text=True, check=True)
        return library

    def command(self, subject: Subject, *options: str) -> list[str]:
        code = ["--expr", subject.expr] if subject.expr else ["--array", "convert(in, out, n)"]
        cast = ["--from", subject.source, "--to", subject.target, "--rule", subject.rule]
        cast += ["--round", subject.direction]
        cast += ["--random-bits", "16"] if subject.direction == "stochastic" else []
        file = str(self.header(subject))
        limit = ["env", f"LD_PRELOAD={self.only_avx2()}"] if subject.avx2 else []
        return [*limit, CASTCHECK, "check", file, *code, *cast, *options, "--", *subject.flags]

    def check(self, subject: Subject, *options: str) -> None:
        done = subprocess.run(self.command(subject, "--json", "-", *options), capture_output=True)
        result = json.loads(done.stdout)["results"][0]
        if "--quick" in options:
            assert result["verdict"] == ("pass" if subject.mismatches == 0 else "fail"), result
            return
        assert result["inputs"] == ALL_FLOATS, result
        assert result["mismatches"] == subject.mismatches, result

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
        command = [CASTCHECK, "gate", "--config", str(self.project()), *options]
        subprocess.run(command, capture_output=True, check=True)

    def single_checks(self) -> None:
        for subject in GATED:
            self.check(subject)

    def warm(self, subject: Subject, jobs: int = 1) -> Job:
        self.check(subject, "--quick")
        return partial(self.check, subject, "--jobs", str(jobs))

    def beside_subject(self, subject: Subject) -> str:
        return pair(self.warm(subject), self.library(subject).subject_alone)

    def beside_rival(self, subject: Subject, rival: Job, scale: int = 1) -> str:
        self.library(subject)
        ours, theirs = medians(self.warm(subject), rival)
        return pair_text(ours, scale * theirs)

    def beside_passing(self, failing: Subject, passing: Subject) -> str:
        return pair(self.warm(failing), self.warm(passing))

    def beside_command(self, subject: Subject, flags: tuple[str, ...]) -> str:
        run([*self.command(subject, "--quick"), *flags])()
        command = [*self.command(subject, "--jobs", "1"), *flags]
        return pair(run([self.test_program(subject, flags)]), run(command))

    def on_two_jobs(self, subject: Subject) -> str:
        return pair(self.warm(subject, 2), self.warm(subject), time.perf_counter)

    def memory(self, subject: Subject) -> str:
        self.check(subject, "--quick")
        return peak_memory(self.command(subject))


def warmed(ours: Job, theirs: Job) -> str:
    """Times them by the wall clock, once they have built what they need."""
    ours(), theirs()
    return pair(ours, theirs, time.perf_counter)


def start_up(job: Job) -> str:
    job()
    return time_text(*medians(job))


def small_jobs(bench: Bench) -> dict[str, Job]:
    installed = ["env", f"CASTCHECK_PATH={ROOT}/build/hip-6.2", CASTCHECK]
    small = [CASTCHECK, "check", "--expr", "uint32_t(x) << 16", "--from", "bf16", "--to", "f32"]
    python = ["env", f"PYTHONPATH={ROOT}/build/python", sys.executable, "-c"]
    jobs = {"`--help`": run([CASTCHECK, "--help"]), "`list`": run([*installed, "list"])}
    for target in ("e4m3fn", "bf16", "f16"):
        jobs[f"`explain` to {target}"] = run([*installed, "explain", "464.5", "--to", target])
    return jobs | {
        "all 65,536 inputs of bf16": run(small),
        "the same, cold": lambda: run(
            ["env", f"CASTCHECK_CACHE={tempfile.mkdtemp(dir=bench.work)}", *small]
        )(),
        "f32 to bf16, `--quick`": partial(bench.check, BF16, "--quick"),
        "f64 to f32": run([*small[:3], "float(x)", "--from", "f64", "--to", "f32"]),
        "`gate --quick` over ten casts": partial(bench.gate, "--quick"),
        "Python, `import castcheck`": run([*python, "import castcheck"]),
        "Python, `import numpy`": run([*python, "import numpy"]),
    }


def rivals(bench: Bench) -> Iterator[Row]:
    for subject in (BF16, E4M3, OLD_E4M3):
        rival = partial(bench.numpy_check, subject)
        yield f"{subject.name}, NumPy and ml_dtypes", partial(bench.beside_rival, subject, rival)
    loop = partial(bench.reference_loop, "bf16_loop")
    yield f"{BF16.name}, a vectorised loop", partial(bench.beside_rival, BF16, loop)
    loop = partial(bench.reference_loop, "mpfr_loop", ctypes.c_uint64(MPFR_STRIDE))
    yield f"{BF16.name}, MPFR", partial(bench.beside_rival, BF16, loop, MPFR_STRIDE)


def on_two_cores(bench: Bench) -> Iterator[Row]:
    for subject in (BF16, E4M3, EIGEN):
        yield f"{subject.name}, two jobs beside one", partial(bench.on_two_jobs, subject)
    two, one = (partial(bench.gate, "--quick", "--jobs", jobs, cold=True) for jobs in "21")
    yield "a cold `gate --quick`, two jobs beside one", partial(warmed, two, one)
    yield "a warm gate, beside its ten checks", partial(warmed, bench.gate, bench.single_checks)
    cold, alone = partial(bench.cold_check, EIGEN), partial(bench.compile_alone, EIGEN)
    yield f"{EIGEN.name}, cold `--quick`, beside compiling it", partial(warmed, cold, alone)


def tables(work: Path) -> Iterator[Table]:
    bench = Bench(work)
    for title, some in (
        ("Narrowing casts", subjects.NARROWING),
        ("Dense casts", subjects.DENSE),
        ("Without AVX-512", subjects.WITHOUT_AVX512),
    ):
        yield pairs(
            title,
            "the subject alone",
            [(one.name, partial(bench.beside_subject, one)) for one in some],
        )
    yield pairs("Rivals", "the rival", list(rivals(bench)))
    yield pairs(
        "Diagnosis",
        "passing",
        [(both[0].name, partial(bench.beside_passing, *both)) for both in DIAGNOSED],
    )
    yield pairs(
        "GoogleTest",
        "the command line",
        [
            (f"{one.name}, {' '.join(flags[1:])}", partial(bench.beside_command, one, flags))
            for one, flags in EMBEDDED
        ],
    )
    yield pairs("Two cores", "the other", list(on_two_cores(bench)))
    yield Table(
        "Small jobs",
        "| CPU time",
        [(name, partial(start_up, job)) for name, job in small_jobs(bench).items()],
    )
    yield Table(
        "Memory",
        "| peak",
        [(one.name, partial(bench.memory, one)) for one in (BF16, TO_I32, NOISE)],
    )
