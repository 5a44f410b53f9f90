"""Each written question tells its markers what earns each point."""

import re

import nbformat
import pytest

from mytorch_lite.course.resources import MASTERS

QUESTIONS = {
    cell.id: cell
    for master in sorted(MASTERS.glob("*/*.ipynb"))
    for cell in nbformat.read(master, as_version=4).cells
    if cell.cell_type == "markdown" and "nbgrader" in cell.metadata
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_rubric_follows_the_model_answer_and_adds_up_to_the_points(name):
    answer, _, rubric = QUESTIONS[name].source.partition("\n\n**Rubric.**")
    points = re.findall(r"^- ([\d.]+) points?: \w", rubric, re.MULTILINE)
    assert answer.strip()
    assert sum(map(float, points)) == QUESTIONS[name].metadata.nbgrader.points
