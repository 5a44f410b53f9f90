"""Each "try" that changes a lesson's code works, and shows what the lesson says that it shows.

A learner follows them in order on one kernel. At the next sitting, Run All meets the changed cells.
Lesson 00's instructions are followed in a browser, and those of 11 and 14 in their own folders.
"""

from typing import NamedTuple

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from mytorch_lite.course.resources import MASTERS, master_path

pytestmark = pytest.mark.slow


class Try(NamedTuple):
    words: str  # of the instruction
    old: str
    new: str
    last_cell: str  # a piece of the last cell that the learner then runs again
    shows: str  # an expression that is true afterwards


LOSSES, TIMES, SIZES, CURVES = (f"line_plot({y}" for y in ("losses", "1000", "sizes", "curves"))
FLATTEST = "len(curves) == 4 and max(curves, key=lambda bias: curves[bias][0]) == 'bias 3.0'"
TRIES = {
    "03_autograd_engine": [
        Try("set `log=True`", "log=False", "log=True", LOSSES, "losses[-1] < 1e-6"),
        Try("of 0.005", "losses = 0.05", "losses = 0.005", LOSSES, "0.1 < losses[-1] < losses[0]"),
        Try("with 0.2", "losses = 0.005", "losses = 0.2", LOSSES, "losses[-1] > losses[0]"),
    ],
    "08_padding": [
        Try(
            "your own lengths", "[3, 4, 1, 2]]", "[1, 3, 2]]", "def to_table", "returned != lengths"
        ),
        Try("from 50 to 60", "integers(1, 61", "integers(50, 61", TIMES, "max(shares) < 0.1"),
    ],
    "09_recurrent": [
        Try("from 1 to 0.5", "sizes = 1.0", "sizes = 0.5", SIZES, "sizes[0] < 1e-9 * sizes[-1]"),
        Try("And to 5", "sizes = 0.5", "sizes = 5", SIZES, "sizes[0] > 10 * sizes[-1]"),
    ],
    "10_gates_and_spans": [
        Try("Add a bias", "0.0, 3.0]", "0.0, 3.0, -1000]", CURVES, FLATTEST),
    ],
}


def cells_of(lesson):
    return nbformat.read(master_path(MASTERS, lesson), 4).cells


def code_in(cells):
    return [cell.source for cell in cells if cell.cell_type == "code"]


def run_on_a_new_kernel(sources, folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(new_code_cell, sources)))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert "This example" not in str(outputs)


@pytest.mark.parametrize("lesson", TRIES)
def test_every_try_works_in_order_and_after_a_restart(lesson, tmp_path):
    cells = cells_of(lesson)
    saved, first_sitting = code_in(cells), []
    for place, source in enumerate(saved):
        first_sitting.append(source)
        for step in (step for step in TRIES[lesson] if step.last_cell in source):
            assert any(step.words in cell.source for cell in cells if cell.cell_type == "markdown")
            [changed] = [n for n, code in enumerate(saved) if step.old in code]
            saved[changed] = saved[changed].replace(step.old, step.new)
            first_sitting += [*saved[changed : place + 1], f"assert {step.shows}"]
    assert all(f"assert {step.shows}" in first_sitting for step in TRIES[lesson])
    run_on_a_new_kernel(first_sitting, tmp_path)
    run_on_a_new_kernel(saved, tmp_path)


@pytest.mark.parametrize("sitting", ["## Sitting 2", "## Sitting 3"])
def test_a_later_sitting_of_lesson_10_needs_only_the_set_up_cell(sitting, tmp_path):
    cells = cells_of("10_gates_and_spans")
    set_up = [cell for cell in cells if "setup" in cell.metadata.get("tags", [])]
    [start] = [n for n, cell in enumerate(cells) if sitting in cell.source]
    run_on_a_new_kernel(code_in(set_up + cells[start:]), tmp_path)
