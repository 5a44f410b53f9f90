"""Tells the kinds of cell in a lesson apart."""

import hashlib
import re

from nbformat import NotebookNode

from mytorch_lite.course import definitions
from mytorch_lite.course.notebook.statements import split_cell

KEY = "mytorch_lite"  # of our metadata, in a notebook and in a cell
NEXT_LESSON_ID = "next-lesson"
CHECK_CALL = re.compile(r"""^check\((\w+)(?:, ["'](\w+)["'])?\)""", re.MULTILINE)


def is_lesson(notebook: NotebookNode) -> bool:
    """Tell whether `build` made this notebook. Any other is graded by nbgrader's own rules."""
    return KEY in notebook.metadata


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_solution(cell: NotebookNode) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get("solution"))


def is_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_solution(cell)


def is_written_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and is_solution(cell)


def is_locked(cell: NotebookNode) -> bool:
    return grade_id(cell) is not None and not is_solution(cell)


def is_check(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_locked(cell) and cell.metadata.nbgrader.get("grade")


def is_setup(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_locked(cell) and not is_check(cell)


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_run(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and not has_tag(cell, "slow")


def exercise_checked_by(cell: NotebookNode) -> str:
    call = CHECK_CALL.search(cell.source)
    return call[1] if call else cell.metadata.nbgrader.grade_id


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def is_as_built(cell: NotebookNode) -> bool:
    """Tell whether this is unedited prose or an unedited example, whose id holds its hash."""
    return fingerprint(cell.source) in cell.get("id", "") or cell.get("id") == NEXT_LESSON_ID


def is_blank(cell: NotebookNode) -> bool:
    """Tell whether the cell is empty, or is the untouched stub of any release."""
    text = cell.source.replace("# YOUR CODE HERE", "").strip()
    if text in ("", "YOUR ANSWER HERE"):
        return True
    nodes = [statement.node for statement in split_cell(text)] if "#" not in text else []
    return bool(nodes) and all(
        isinstance(node, definitions.Definition) and definitions.is_stub(node) for node in nodes
    )


def is_written(cell: NotebookNode, stub: NotebookNode) -> bool:
    return cell.source.strip() != stub.source.strip() and not is_blank(cell)


def facts_of(cell: NotebookNode) -> NotebookNode:
    """Return what rebuilding and running have found out about a cell.

    number:     its place in the learner's file, from 1, as in JupyterLab's status bar
    stopped_at: the line that raised; 0 if the cell does not compile
    skipped:    in grading, the lines that could not run because they need torch
    failure:    of a check: the `headline`, the `mistake` and whether the answer is `unwritten`
    """
    return cell.metadata.setdefault(KEY, NotebookNode())


def name_of(cell: NotebookNode) -> str:
    """Return the name by which a message refers to the cell."""
    number = facts_of(cell).get("number")
    return grade_id(cell) or (f"cell {number}" if number else "a picture")
