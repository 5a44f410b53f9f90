"""Reads a learner's notebook: which lesson it is, and what each cell is for.

Cells get duplicated, split, moved and stripped of their metadata. So a cell is known by whatever
is left: its metadata, its id, the master's copy of its text, or the exercise that it defines.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import nbformat
from nbformat import NotebookNode

from mytorch_lite.authoring.layout import master_path
from mytorch_lite.authoring.master import NEXT_LESSON_ID, fingerprint
from mytorch_lite.common import definitions
from mytorch_lite.common.errors import UserError
from mytorch_lite.common.resources import MASTERS
from mytorch_lite.common.syllabus import LESSONS, MODEL_ANSWERS

# "given" is an example, a picture or a slow cell; "helper" is code that the learner added.
Role = Literal["setup", "answer", "check", "given", "helper", "prose"]

_GIVEN = {"example", "picture", "slow"}
_CHECK = re.compile(r"""check\((\w+)(?:, ["'](\w+)["'])?\)""")
_DEFINITION = re.compile(r"^(?:def|class)\s+(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    role: Role
    source: str
    number: int  # counted from 1, as in JupyterLab's status bar
    is_work: bool  # the learner wrote or changed it


@dataclass(frozen=True)
class Check:
    exercise: str
    part: str | None
    points: float
    cell: int  # 0 if the notebook has lost it


@dataclass(frozen=True)
class Workbook:
    path: Path
    lesson: str | None
    cells: list[Cell]  # from top to bottom, after any set-up that was deleted
    checks: list[Check]

    @property
    def has_work(self) -> bool:
        return any(cell.is_work for cell in self.cells)

    @property
    def exercises(self) -> list[str]:
        return list(dict.fromkeys(check.exercise for check in self.checks))


def read_notebook(path: Path) -> NotebookNode:
    """The notebook as it was saved, with plain line ends, or a UserError that says why not."""
    try:
        # nbformat.read would also complain of harmless faults, such as a duplicated cell's id.
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text(encoding="utf-8-sig")), 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
    except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        cause = error.__cause__ or error
        raise UserError(f"{path.name} cannot be read as a notebook: {cause}") from error
    except nbformat.ValidationError as error:
        raise UserError(f"{path.name} is not a whole notebook: {error.message}") from error
    return notebook


def read_workbook(path: Path, masters: Path = MASTERS) -> Workbook:
    notebook = read_notebook(path)
    lesson = notebook.metadata.get("mytorch_lite", {}).get("lesson") or lesson_in_name(path)
    master = master_path(masters, lesson or "")
    originals = read_notebook(master).cells if master.is_file() else []  # a handout has none

    checks = {(c.exercise, c.part): c for c in _checks(originals, numbered=False)}
    checks |= {(c.exercise, c.part): c for c in _checks(notebook.cells)}
    checks = checks or {(c.exercise, c.part): c for c in _unmarked_checks(notebook.cells)}
    exercises = {name for name, _ in checks}
    exercises |= {name for name, answer in MODEL_ANSWERS.items() if answer.lesson == lesson}

    known = {cell.source.strip(): _role(cell, exercises, {}) for cell in originals}
    cells = []
    for number, cell in enumerate(notebook.cells, 1):
        role = _role(cell, exercises, known)
        cells.append(Cell(role, cell.source, number, _is_work(cell, role, exercises, known)))
    present = {cell.source.strip() for cell in cells}
    lost = [text for text, role in known.items() if role == "setup" and text not in present]
    cells[:0] = [Cell("setup", text, 0, is_work=False) for text in lost]
    return Workbook(path, lesson, cells, list(checks.values()))


def lesson_in_name(path: Path) -> str | None:
    """The lesson of a file with a name like "05_concat_and_split (1).ipynb"."""
    found = re.search("|".join([*LESSONS, r"^\d\d_\w+"]), path.stem)
    return found[0] if found else None


def _role(cell: NotebookNode, exercises: Collection[str], known: dict[str, Role]) -> Role:
    nbgrader = cell.metadata.get("nbgrader", {})
    labels = {*cell.metadata.get("tags", []), re.split("[-_]", cell.get("id", ""))[0]}
    if cell.cell_type != "code":
        return "prose"
    if cell.source.strip() in known:
        return known[cell.source.strip()]
    if _is_as_built(cell):
        return "given"
    if nbgrader.get("solution") or _defined_in(cell.source, exercises):
        return "answer"
    if nbgrader.get("grade") or _CHECK.fullmatch(cell.source.strip()):
        return "check"
    if "setup" in labels:
        return "setup"
    return "given" if labels & _GIVEN else "helper"


def _is_work(
    cell: NotebookNode, role: Role, exercises: Collection[str], known: dict[str, Role]
) -> bool:
    text = cell.source.strip()
    if role == "answer":
        return not _is_bare_stub(text, _defined_in(text, exercises))
    if "nbgrader" in cell.metadata and role == "prose":
        return text != "YOUR ANSWER HERE"
    if role in ("setup", "check") or text in known or _is_as_built(cell):
        return False
    # To call `restore_work` on a new server is not to begin work there.
    return bool(text) and cell.get("id") != NEXT_LESSON_ID and "restore_work(" not in text


def _is_as_built(cell: NotebookNode) -> bool:
    return fingerprint(cell.source) in cell.get("id", "")


def _defined_in(source: str, exercises: Collection[str]) -> list[str]:
    return [name for name in _DEFINITION.findall(source) if name in exercises]


def _is_bare_stub(source: str, names: list[str]) -> bool:
    if not names or re.search(r"^\s*#(?! YOUR CODE HERE)", source, re.MULTILINE):
        return False
    try:
        stands_alone = definitions.extract(source, names[0]) == source
        return stands_alone and definitions.is_stub(definitions.find(source, names[0]))
    except (SyntaxError, ValueError, UserError):
        return False


def _checks(cells: list[NotebookNode], numbered: bool = True) -> list[Check]:
    return [
        Check(call[1], call[2], cell.metadata.nbgrader.get("points", 0), number * numbered)
        for number, cell in enumerate(cells, 1)
        if cell.metadata.get("nbgrader", {}).get("grade") and (call := _CHECK.match(cell.source))
    ]


def _unmarked_checks(cells: list[NotebookNode]) -> list[Check]:
    """With neither metadata nor a master to say what a check is worth, each counts as one point."""
    return [
        Check(call[1], call[2], 1, number)
        for number, cell in enumerate(cells, 1)
        if (call := _CHECK.fullmatch(cell.source.strip()))
    ]
