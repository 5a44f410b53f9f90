"""Runs a master's set-up and answer cells, as a learner's kernel would."""

import linecache
from functools import cache
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import nbformat

MASTERS = Path(__file__).parents[2] / "notebooks" / "source"
_cell_numbers = count()


@cache
def cells_of(lesson):
    """The set-up and answer cells as (exercise, source), with None for a set-up cell."""
    cells = []
    for cell in nbformat.read(MASTERS / lesson / f"{lesson}.ipynb", as_version=4).cells:
        nbgrader = cell.metadata.get("nbgrader", {})
        if cell.cell_type == "code" and nbgrader.get("solution"):
            cells.append((nbgrader["grade_id"], cell.source))
        elif "setup" in cell.metadata.get("tags", []):
            cells.append((None, cell.source))
    return cells


def answer_sources(lesson):
    return {name: source for name, source in cells_of(lesson) if name}


def run_cells(*sources):
    namespace = {"__name__": "notebook"}
    for source in sources:
        filename = f"<cell {next(_cell_numbers)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        exec(compile(source, filename, "exec"), namespace)
    return SimpleNamespace(**namespace)


def model_answers(lesson, **replaced):
    """The lesson's answers as a learner's own, but for those whose source is `replaced`."""
    return run_cells(*(replaced.get(name, source) for name, source in cells_of(lesson)))
