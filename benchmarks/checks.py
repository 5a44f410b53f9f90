"""Times every exercise's check: on the model answer, and on three wrong answers made from it."""

import ast
import io
import linecache
import sys
from contextlib import redirect_stdout
from statistics import median
from time import perf_counter
from typing import Any

import nbformat

from mytorch_lite.checks import CheckFailed, check
from mytorch_lite.course.resources import MASTERS
from mytorch_lite.course.syllabus import LESSONS

# Each goes before the last statement of the answer. Between them they meet every long way round.
SLIPS = {
    "one edit mends it": "assert False",  # the edit is confirmed by a second whole check
    "no edit mends it": "assert False; assert False",  # the search spends all that it may
    "an endless loop": "while True: pass",
}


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


def with_slip(source: str, slip: str) -> str:
    tree = ast.parse(source)
    function = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)][-1]
    body = function.body[-1].body if isinstance(function, ast.ClassDef) else function.body
    body[-1:-1] = ast.parse(slip).body
    return ast.unparse(tree)


def time_check(answer: Any, passes: bool) -> float:
    start = perf_counter()
    try:
        with redirect_stdout(io.StringIO()):
            check(answer)
    except CheckFailed:
        if passes:
            raise
    else:
        assert passes, f"a wrong {answer.__name__} passed"
    return perf_counter() - start


def main() -> int:
    seconds: dict[str, dict[str, float]] = {kind: {} for kind in ("passing", *SLIPS)}
    for lesson in LESSONS:
        namespace: dict[str, Any] = {"__name__": "notebook"}
        for name, source in answers_of(lesson, namespace).items():
            seconds["passing"][name] = time_check(namespace[name], passes=True)
            for kind, slip in SLIPS.items():
                run_cell(with_slip(source, slip), namespace)
                seconds[kind][name] = time_check(namespace[name], passes=False)
            run_cell(source, namespace)
    print("| check | median | slowest | target | |\n|---|---|---|---|---|")
    missed = False
    for kind, times in seconds.items():
        middle, slowest = median(times.values()), max(times, key=times.__getitem__)
        met = times[slowest] <= 2.0 and (kind != "passing" or middle <= 0.3)
        missed |= not met
        name = kind if kind == "passing" else f"failing: {kind}"
        target = "2 s; median 0.3 s" if kind == "passing" else "2 s"
        print(
            f"| {name} | {middle:.2f} s | {times[slowest]:.2f} s, `{slowest}` | {target} "
            f"| {'met' if met else 'MISSED'} |"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
