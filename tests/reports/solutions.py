"""Solutions of lesson 07 in many styles, some of them very close to the hints or to each other.

A language model wrote them, and the rules for a match were tuned on them.
"""

import re
from pathlib import Path

import nbformat

from mytorch_lite.course.notebook.blank import learner_notebook
from mytorch_lite.course.notebook.cells import is_solution
from mytorch_lite.course.resources import MASTERS, master_path
from mytorch_lite.grading.reports.matches import Answer

LESSON = "07_packed_sequences"
_MASTER = master_path(MASTERS, LESSON)


def _answer(cell):
    return Answer(cell.source, cell.cell_type == "code")


def _work(source):
    code, essay = source.split("why_sort = ")
    starts = [0, *(found.start() for found in re.finditer(r"^def [a-z]", code, re.MULTILINE))]
    cells = [code[a:b] for a, b in zip([0, *starts[2:]], [*starts[2:], None], strict=True)]
    work = {name: Answer(cell, True) for name, cell in zip(MODEL, cells, strict=False)}
    return work | {"why_sort": Answer(essay.strip('"\n'), False)}


MODEL = {c.id: _answer(c) for c in nbformat.read(_MASTER, 4).cells if is_solution(c)}
GIVEN = [_answer(c) for c in learner_notebook(_MASTER).cells if not c.id.startswith("model-")]
_SOURCES = Path(__file__).with_name("honest_solutions.txt").read_text(encoding="utf-8")
HONEST = {f"s{n:02}": _work(source) for n, source in enumerate(_SOURCES.split("====\n"))}
