"""What the gate gives CI systems: JUnit XML, Markdown, annotations and the action."""

import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ET
from html.parser import HTMLParser

import cmarkgfm
import pytest
import yaml
from driver import BUILD, ROOT

HOSTILE = (
    "<b>&amp;\"' ]]> </pre> *x* `y` | [l](u) @me :+1: 100%,\n::error::forged\n\n# h \x01\uffff"
)
SHOWN = HOSTILE.replace("\x01", "\ufffd").replace("\uffff", "\ufffd")
CONFIG = """
[defaults]
from = "e5m2"
to = "f16"
[[cast]]
name = "right"
expr = "x << 8"
[[cast]]
name = {0}
note = {0}
expr = "x << 8 | (x == 60)"
"""


@pytest.fixture
def outputs(castcheck):
    castcheck.write("a,b.toml", CONFIG.format(json.dumps(HOSTILE)))
    done = castcheck.run(
        "gate", "-c", "a,b.toml", "--junit", "j.xml", "--markdown", "m.md", "--github"
    )
    assert done.returncode == 1, done.stderr
    return done.stdout, castcheck.folder / "j.xml", (castcheck.folder / "m.md").read_text()


def test_junit(outputs):
    suite = ET.parse(outputs[1]).getroot().find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["2", "1", "0"]
    wrong, right = suite
    assert (right.get("name"), len(right)) == ("right/e5m2-f16", 0)
    assert wrong.get("name") == SHOWN.replace("\n", " ") + "/e5m2-f16"
    assert [(child.tag, child.get("type"), len(child)) for child in wrong] == [
        ("failure", "new deviation", 0)
    ]
    assert "0x3c (1) gives 0x3c01" in wrong[0].text


def test_markdown(outputs):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed(
        cmarkgfm.github_flavored_markdown_to_html(outputs[2], cmarkgfm.Options.CMARK_OPT_UNSAFE)
    )
    assert set(tags) == {
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
        "pre",
    }
    assert (tags.count("td"), tags.count("h3"), tags.count("pre")) == (10, 1, 2)
    assert texts.count(SHOWN + "/e5m2-f16") == 2


def test_annotations(outputs):
    first, *lines = outputs[0].splitlines()
    token = first.removeprefix("::stop-commands::")
    (command,) = lines[lines.index(f"::{token}::") + 1 :]
    properties, message = command.removeprefix("::error ").split("::", 1)
    file, line, title = properties.split(",")
    assert (file, line) == ("file=a%2Cb.toml", "line=8")
    assert "100%25%2C%0A%3A%3Aerror" in title
    assert message.startswith("It has 1 mismatch (unexplained).%0A")


def test_the_action_runs_the_gate_whole_or_in_shards(castcheck):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    summary = castcheck.folder / "summary.md"

    def run(**inputs):
        env = (
            castcheck.env
            | dict.fromkeys(steps[-1]["env"], "")
            | {"CONFIG": "castcheck.toml"}
            | inputs
        )
        env |= {"PATH": f"{castcheck.program.parent}:{env['PATH']}", "GITHUB_STEP_SUMMARY": summary}
        commands = (["bash", "-eo", "pipefail", "-c", step["run"]] for step in steps)
        return [subprocess.run(one, cwd=castcheck.folder, env=env).returncode for one in commands]

    castcheck.write("castcheck.toml", CONFIG.format('"wrong"'))
    assert run(JUNIT="out/j.xml") == [0, 1]
    assert "fails on 1 of 2" in summary.read_text()
    assert (castcheck.folder / "out/j.xml").exists()
    castcheck.run("gate", "--update")
    assert run(SHARD="1/2", REPORT="s/1.json") == [0, 0]
    assert run(REPORT="s") == [0, 2]
    assert run(SHARD="2/2", REPORT="s/2.json") == [0, 0]
    assert run(REPORT="s") == [0, 0]
    assert (
        "gate --junit"
        in yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())["conversions"]["script"][0]
    )


def test_actionlint_passes(tmp_path):
    actionlint = shutil.which("actionlint", path=f"{BUILD}/actionlint/bin:{os.environ['PATH']}")
    if actionlint is None:
        pytest.skip("actionlint is missing; scripts/setup installs it where micromamba is")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for source, folder in [
        ("action.yml", "third_party/castcheck"),
        ("examples/ci/github.yml", ".github/workflows"),
    ]:
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(ROOT / source, tmp_path / folder)
    subprocess.run([actionlint], cwd=tmp_path, check=True)
    for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]:
        subprocess.run(
            ["shellcheck", "--shell=bash", "--exclude=SC2153", "-"],
            input=step["run"].encode(),
            check=True,
        )
