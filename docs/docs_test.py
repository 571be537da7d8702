"""Runs the commands and the Python code that the manual shows, each page in a copy of examples/.

A command must exit 0, or 1 if its comment starts with "fails" or its output with FAIL. What a
console block shows must be printed, where ... stands for any text.
"""

import re
import shutil
import subprocess
import sys

import pytest
from driver import BUILD, ROOT, Castcheck

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Blocks that install or time castcheck itself, and the whole sweep, which sweep_test.py runs.
NOT_HERE = re.compile(r"\b(scripts|bench)/|pip install|--install|cpack|castcheck sweep +#")


def commands_in(kind, block):
    """Each with the output that is shown for it."""
    block = block.replace("\\\n", "")
    if kind == "sh":
        return [(line, "") for line in block.splitlines() if line]
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def steps_in(page):
    blocks = BLOCK.findall(page.read_text())
    for kind, block in blocks:
        if kind != "python" and not NOT_HERE.search(block):
            yield from ((["bash", "-c", one], shown) for one, shown in commands_in(kind, block))
    if code := "\n".join(block for kind, block in blocks if kind == "python"):
        yield [sys.executable, "-c", code], ""


@pytest.fixture(scope="module")
def environment(program, tmp_path_factory):
    env = Castcheck(program, tmp_path_factory.mktemp("manual")).env
    return env | {
        "PATH": f"{program.parent}:{BUILD}/venv/bin:{env['PATH']}",
        "CASTCHECK_PATH": f"{BUILD}:{BUILD}/hip-6.2",
        "CMAKE_PREFIX_PATH": f"{env['CMAKE_PREFIX_PATH']}:{program.parents[1]}",
        "PYTHONPATH": str(BUILD / "python"),
        "HIPCXX": str(ROOT / "gpu/emulation/hipcc"),
    }


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps_in(p))], ids=lambda page: page.name)
def test_commands(page, environment, tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for command, shown in steps_in(page):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        fails = command[0] == "bash" and ("# fails" in command[-1] or shown.startswith("FAIL"))
        assert done.returncode == fails, f"{command[-1]}\n{done.stdout}{done.stderr}"
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, re.sub(" +", " ", done.stdout)), f"{line}\n{done.stdout}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}
            assert anchor in slugs, f"{path}#{anchor}"
