"""Tells the kinds of cell in a released lesson apart."""

import re

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_locked, is_solution


def is_lesson(notebook: NotebookNode) -> bool:
    """Whether `build` made this notebook. An instructor's other notebooks get stock nbgrader."""
    return "mytorch_lite" in notebook.metadata


def is_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_solution(cell)


def is_written_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and is_solution(cell)


def is_check(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_grade(cell) and not is_solution(cell)


def is_setup(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_locked(cell) and not is_grade(cell)


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def exercise_checked_by(cell: NotebookNode) -> str:
    call = re.search(r"^check\((\w+)", cell.source, re.MULTILINE)
    return call[1] if call else cell.metadata.nbgrader.grade_id
