"""The includes follow the table in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ROWS = re.findall(
    r"^\| `(\S+/)` \|.*\|(.*)\|$",
    (ROOT / "docs/architecture.md").read_text().split("\n## ")[0],
    re.MULTILINE,
)
FOLDERS = [folder for folder, _ in ROWS]
# Subjects, and stand-ins for a vendor's headers.
OUTSIDE = ("harness/subjects/", "gpu/cuda/", "gpu/emulation/")


def folder_of(path: Path) -> str:
    return f"{path.parent.relative_to(ROOT)}/"


SOURCES = [
    path
    for top in {folder.split("/")[0] for folder in FOLDERS}
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".cpp", ".hpp", ".h") and not path.stem.endswith("_test")
    if not folder_of(path).endswith("/tests/") and not folder_of(path).startswith(OUTSIDE)
]


def test_the_table_has_every_folder() -> None:
    assert {folder_of(path) for path in SOURCES} == set(FOLDERS) - {"python/castcheck/"}


@pytest.mark.parametrize(("folder", "only"), ROWS, ids=FOLDERS)
def test_includes_point_one_way(folder: str, only: str) -> None:
    named = tuple(re.findall(r"`(\S+/)`", only)) or ("",)
    allowed = {folder} | {one for one in FOLDERS[: FOLDERS.index(folder)] if one.startswith(named)}
    wrong = [
        f"{path.name} includes {header}"
        for path in SOURCES
        if folder_of(path) == folder
        for header in re.findall(r'#\s*include ["<](\S+)[">]', path.read_text())
        if (ROOT / header).is_file() and folder_of(ROOT / header) not in allowed
    ]
    assert wrong == []
