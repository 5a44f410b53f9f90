"""Times the first passing check of every exercise, forward and backward together, after imports."""

import io
import linecache
import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import nbformat

from mytorch_lite.checks import check
from mytorch_lite.common.syllabus import LESSONS

MASTERS = Path(__file__).parents[1] / "notebooks" / "source"


def run_cell(source: str, namespace: dict[str, Any]) -> None:
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec(compile(source, filename, "exec"), namespace)


def answers_of(lesson: str, namespace: dict[str, Any]) -> dict[str, str]:
    """Run a master's set-up and answer cells. Return each answer's source by its name."""
    sources = {}
    for cell in nbformat.read(MASTERS / lesson / f"{lesson}.ipynb", as_version=4).cells:
        nbgrader = cell.metadata.get("nbgrader", {})
        if cell.cell_type == "code" and nbgrader.get("solution"):
            sources[nbgrader["grade_id"]] = cell.source
        elif "setup" not in cell.metadata.get("tags", []):
            continue
        run_cell(cell.source, namespace)
    return sources


def main() -> int:
    seconds = {}
    for lesson in LESSONS:
        namespace: dict[str, Any] = {"__name__": "notebook"}
        for name in answers_of(lesson, namespace):
            start = perf_counter()
            with redirect_stdout(io.StringIO()):
                check(namespace[name])
            seconds[name] = perf_counter() - start
    slowest = max(seconds, key=seconds.__getitem__)
    rows = [
        (f"median of {len(seconds)}", median(seconds.values()), 0.3),
        (f"slowest, `{slowest}`", seconds[slowest], 2.0),
    ]
    print("| passing check | time | target | |\n|---|---|---|---|")
    for name, time, target in rows:
        print(f"| {name} | {time:.2f} s | {target} s | {'met' if time <= target else 'MISSED'} |")
    return int(any(time > target for _, time, target in rows))


if __name__ == "__main__":
    sys.exit(main())
