"""Finds which lesson a learner's notebook is, and the blank notebook that it began as."""

import re
from collections import Counter
from copy import deepcopy
from functools import cache
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from mytorch_lite.course.notebook.cells import (
    CHECK_CALL,
    KEY,
    NEXT_LESSON_ID,
    exercise_checked_by,
    fingerprint,
    grade_id,
    is_answer,
    is_check,
    is_solution,
    is_written_answer,
)
from mytorch_lite.course.notebook.read_file import NEW_CELL, read_notebook
from mytorch_lite.course.resources import IN_BROWSER, MASTERS, master_path
from mytorch_lite.course.syllabus import MODEL_ANSWERS

RELEASE_COPIES = ".released"  # in an assignment's folder, which students fetch whole
_NAMED = re.compile(r"^(?:def\s+|class\s+|check\()(\w+)", re.MULTILINE)


def lesson_of(notebook: NotebookNode) -> str | None:
    """Name the notebook's lesson, from its metadata or else from the exercises in it."""
    if lesson := notebook.metadata.get(KEY, {}).get("lesson"):
        return lesson
    names = (name for cell in notebook.cells for name in _NAMED.findall(cell.source))
    votes = Counter(filter(None, map(_lessons_by_exercise().get, names)))
    return max(votes, key=votes.__getitem__, default=None)


@cache
def _lessons_by_exercise() -> dict[str | None, str]:
    lessons: dict[str | None, str] = {name: a.lesson for name, a in MODEL_ANSWERS.items()}
    for master in MASTERS.glob("*/*.ipynb"):
        lessons |= {grade_id(c): master.stem for c in read_notebook(master).cells if is_answer(c)}
    return lessons


def release_at_home(
    lesson: str, folder: Path, notebook: NotebookNode, masters: Path = MASTERS
) -> NotebookNode:
    """Find the blank lesson: a class's hidden copy, or else one made from the installed lesson."""
    copy, master = folder / RELEASE_COPIES / f"{lesson}.ipynb", master_path(masters, lesson)
    if copy.is_file():
        return read_notebook(copy)
    release = learner_notebook(master) if master.is_file() else v4.new_notebook()
    release.metadata[KEY] = {"lesson": lesson}
    if lesson_of(notebook) in (lesson, None):
        _take_graded_cells(release, notebook)
    return release


def learner_notebook(master: Path) -> NotebookNode:
    """Make the notebook that nbgrader would release, with model answers for self-study."""
    if IN_BROWSER:  # it has no nbgrader, so the site's masters are blank already
        return read_notebook(master)
    return deepcopy(_for_a_learner(master.read_text(encoding="utf-8")))


@cache
def _for_a_learner(master: str) -> NotebookNode:
    from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions, LockCells  # slow to load

    notebook = nbformat.reads(master, as_version=4)
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if is_written_answer(cell):
            folded = f"<details><summary>A model answer</summary>\n\n{cell.source}\n\n</details>"
            cells.append(v4.new_markdown_cell(folded, id=f"model-{fingerprint(folded)}"))
        elif cell.id == NEXT_LESSON_ID:
            cell.source = re.sub(r"\(\.\./[^/]+/", "(", cell.source)
    notebook.cells = cells
    for preprocessor in (LockCells, ClearSolutions, ClearHiddenTests):
        notebook, _ = preprocessor().preprocess(notebook, {})
    return notebook


def _take_graded_cells(release: NotebookNode, notebook: NotebookNode) -> None:
    """Take over points and graded cells from `notebook`, since an instructor may have set them."""
    known = {grade_id(cell): cell for cell in release.cells}
    marked = [cell for cell in notebook.cells if grade_id(cell)]
    for cell in marked if release.cells or marked else _guess_graded_cells(notebook):
        if grade_id(cell) not in known:
            source = "" if is_solution(cell) else cell.source
            made = NEW_CELL[cell.cell_type](source, metadata={"nbgrader": cell.metadata.nbgrader})
            known[grade_id(cell)] = made
            release.cells.append(made)
        elif is_check(cell) and "points" in cell.metadata.nbgrader:
            known[grade_id(cell)].metadata.nbgrader.points = cell.metadata.nbgrader.points


def _guess_graded_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Give each check one point, when neither metadata nor a release says what it is worth."""
    cells = []
    for cell in notebook.cells:
        if CHECK_CALL.fullmatch(call := cell.source.strip()):
            answer = {"grade_id": exercise_checked_by(cell), "solution": True}
            check = {"grade_id": call, "grade": True, "points": 1}
            cells += [v4.new_code_cell(call, metadata={"nbgrader": m}) for m in (answer, check)]
    return cells
