"""A stale build would be a false pass. Each change here must turn a pass into a failure."""

import os
import subprocess

import pytest
from driver import CONVERTERS, read_report

CODE = "half_to_e5m2(x) ^ (x == WRONG)"


@pytest.fixture
def verdict(castcheck):
    """Checks subject.hpp as it is on disk. Compilers leave a line in `builds`."""
    compiler = castcheck.write("logging c++", '#!/bin/sh\necho >>builds\nexec g++ "$@"\n')
    compiler.chmod(0o755)
    castcheck.env["CXX"] = str(compiler)
    castcheck.write("subject.hpp", CONVERTERS + '#include "outer.h"\n')
    castcheck.write("late/outer.h", "#include <inner.h>\n")
    castcheck.write("late/inner.h", "#define WRONG -1\n")

    def check(*flags):
        flags = ["-Iearly", "-isystem", "late", *flags]
        return castcheck.check(CODE, "f16 e5m2", "--", *flags, file="subject.hpp")["verdict"]

    return check


def test_a_warm_check_runs_no_compiler(castcheck, verdict):
    """Not even for a portable build that is known to fail."""
    castcheck.write("late/outer.h", "#include <inner.h>\n#ifndef __SSE4_2__\nint x = y;\n#endif\n")
    assert verdict() == "pass"
    (castcheck.folder / "builds").unlink()
    assert verdict() == "pass"
    assert not (castcheck.folder / "builds").exists()


def test_an_indirect_header_changes_with_its_size_and_time_kept(castcheck, verdict):
    assert verdict() == "pass"
    header = castcheck.folder / "late/inner.h"
    before = header.stat()
    header.write_text("#define WRONG 11\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert verdict() == "fail"


@pytest.mark.parametrize("early_exists", [False, True])
@pytest.mark.parametrize("shadow", ["early/inner.h", "outer.h"])
def test_a_new_header_is_found_first(castcheck, verdict, shadow, early_exists):
    if early_exists:
        castcheck.write("early/other.h", "")
    assert verdict() == "pass"
    castcheck.write(shadow, "#define WRONG 1\n")
    assert verdict() == "fail"


def test_an_optional_header_appears(castcheck, verdict):
    castcheck.write(
        "late/inner.h",
        "#if __has_include(<new.h>)\n#define WRONG 1\n#else\n#define WRONG -1\n#endif\n",
    )
    assert verdict() == "pass"
    castcheck.write("late/new.h", "")
    assert verdict() == "fail"


def test_a_flag_a_response_file_or_a_variable_changes(castcheck, verdict):
    castcheck.write("late/inner.h", "")
    assert (verdict("-DWRONG=-1"), verdict("-DWRONG=1")) == ("pass", "fail")
    for value, expected in [(-1, "pass"), (1, "fail")]:
        castcheck.write("flags", f"-DWRONG={value}")
        assert verdict("@flags") == expected
    for value, expected in [(-1, "pass"), (1, "fail")]:
        castcheck.env["CPATH"] = str(
            castcheck.write(f"{value}/inner.h", f"#define WRONG {value}").parent
        )
        assert verdict() == expected


def test_the_compiler_changes(castcheck, verdict):
    castcheck.write("late/inner.h", "#ifndef WRONG\n#define WRONG -1\n#endif\n")
    assert verdict() == "pass"
    castcheck.write("logging c++", '#!/bin/sh\nexec g++ -DWRONG=1 "$@"\n')
    assert verdict() == "fail"


@pytest.mark.parametrize("kind", ["static", "shared", "source"])
def test_linked_code_changes(castcheck, verdict, kind):
    castcheck.write("late/inner.h", "int wrong();\n#define WRONG wrong()\n")
    castcheck.write("my lib/wrong.cpp", '#include "value.h"\nint wrong() { return VALUE; }\n')
    script = {
        "static": "g++ -c -fPIC wrong.cpp && ar r libwrong.a wrong.o",
        "shared": "g++ -shared -fPIC wrong.cpp -o libwrong.so",
        "source": "true",
    }[kind]
    flags = ["my lib/wrong.cpp"] if kind == "source" else ["-Lmy lib", "-lwrong"]
    for value, expected in [(-1, "pass"), (1, "fail")]:
        header = castcheck.write("my lib/value.h", f"#define VALUE {value}\n")
        subprocess.run(script, shell=True, cwd=header.parent, check=True)
        assert verdict(*flags) == expected


def test_a_damaged_cache_is_rebuilt(castcheck, verdict):
    assert verdict() == "pass"
    for pattern in ("*/*.so", "*/*.cbor"):
        for path in (castcheck.folder / "the cache").glob(pattern):
            path.write_bytes(path.read_bytes()[:100])
        assert verdict() == "pass"


def test_runs_at_once_share_the_cache(castcheck):
    arguments = castcheck.arguments("half_to_e5m2(x)", "f16 e5m2", "--json", "-")
    for run in [castcheck.start(*arguments) for _ in range(6)]:
        stdout, stderr = run.communicate()
        assert (run.returncode, stderr) == (0, "")
        assert read_report(stdout)["results"][0]["verdict"] == "pass"


@pytest.mark.parametrize("link", ["a long name", "a long name/inner.h"])
def test_a_link_on_the_system_path_is_moved(castcheck, verdict, link):
    (castcheck.folder / "late/inner.h").unlink()
    link = castcheck.folder / link
    link.parent.mkdir(exist_ok=True)
    for value, expected in [(-1, "pass"), (1, "fail")]:
        header = castcheck.write(f"{value}/inner.h", f"#define WRONG {value}")
        link.unlink(missing_ok=True)
        link.symlink_to(header if link.suffix else header.parent)
        assert verdict("-isystem", castcheck.folder / "a long name", "-MMD") == expected


def test_a_table_that_the_assembler_reads_changes(castcheck, verdict):
    castcheck.write("late/inner.h", '#include "table.ipp"')
    castcheck.write(
        "late/table.ipp",
        r"""asm(".pushsection .rodata; table: .incbin \"table.bin\"; .popsection");
        extern "C" __attribute__((visibility("hidden"))) const char table[];
        #define WRONG (table[0] - '1')""",
    )
    for value, expected in [("0", "pass"), ("2", "fail")]:
        castcheck.write("table.bin", value)
        assert verdict() == expected
