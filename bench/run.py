"""Times castcheck beside its floors and rivals, and prints the tables of docs/performance.md.

After scripts/test, run `build/venv/bin/python bench/run.py [WORD...]`. Words that name sections
select those; a row must have all the other words in its name or its table's title.
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from timing import ROOT, Table

SECTIONS = ["casts", "comparisons", "blocks", "fuzz", "python_api", "python_subjects", "vectors"]


def show(table: Table, words: list[str]) -> bool:
    rows = [row for row in table.rows if all(word in f"{table.title} {row[0]}" for word in words)]
    if rows:
        print(f"\n{table.title}\n\n| {table.columns} |\n|---|{'--:|' * table.columns.count('|')}")
    for name, measure in rows:
        print(f"| {name} | {measure()} |", flush=True)
    return bool(rows)


def main(words: list[str]) -> None:
    if {"-h", "--help"} & set(words):
        print(f"{__doc__}\nSections: {', '.join(SECTIONS)}")
        return
    sys.path.append(str(ROOT / "build/python"))
    environment = dict(os.environ)
    shown = False
    for section in [name for name in SECTIONS if name in words] or SECTIONS:
        with tempfile.TemporaryDirectory() as work:
            os.environ.clear()
            os.environ.update(environment, CASTCHECK_CACHE=f"{work}/cache")
            for table in importlib.import_module(section).tables(Path(work)):
                shown |= show(table, [word for word in words if word not in SECTIONS])
    if not shown:
        sys.exit(f"no row has all of: {' '.join(words)}")


if __name__ == "__main__":
    main(sys.argv[1:])
