"""Finds what a learner has written in a notebook, and joins the work of two notebooks."""

from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from mytorch_lite.course.notebook.blank import lesson_of, release_at_home
from mytorch_lite.course.notebook.cells import (
    grade_id,
    is_as_built,
    is_blank,
    is_locked,
    is_solution,
    is_written,
)
from mytorch_lite.course.notebook.matching import find_origins
from mytorch_lite.course.notebook.read_file import lesson_in_name, read_notebook
from mytorch_lite.course.notebook.statements import defined_in


@dataclass(frozen=True)
class Work:
    answers: dict[str, str]  # by grade id: code and written answers that are not blank
    other: frozenset[str]  # the other cells that they added or changed

    def __bool__(self) -> bool:
        return bool(self.answers or self.other)


def work_in(path: Path) -> Work:
    return work_of(*_with_release(path))


def work_of(notebook: NotebookNode, release: NotebookNode) -> Work:
    pieces: dict[str, list[str]] = {}
    other = set()
    origins = find_origins(release.cells, notebook.cells)
    for cell, origin in zip(notebook.cells, origins, strict=True):
        if origin and is_solution(origin) and is_written(cell, origin):
            pieces.setdefault(origin.metadata.nbgrader.grade_id, []).append(cell.source)
        elif _is_other_work(cell, origin):
            other.add(cell.source)
    return Work({name: "\n\n".join(texts) for name, texts in pieces.items()}, frozenset(other))


def joined(path: Path, donor_path: Path) -> NotebookNode:
    """Return the first notebook, with the answers and other cells that only the second has.

    Each goes where the second notebook has it. No work of the first notebook is replaced.
    """
    (notebook, release), (donor, donor_release) = _with_release(path), _with_release(donor_path)
    own, offered = work_of(notebook, release), work_of(donor, donor_release)
    answers = {name: text for name, text in offered.answers.items() if name not in own.answers}
    keys, position = _keys(notebook, release), 0
    for key, cell in zip(_keys(donor, donor_release), donor.cells, strict=True):
        is_wanted = key in answers or cell.source in offered.other - own.other
        if key not in keys and is_wanted:
            keys.insert(position, key)
            notebook.cells.insert(position, NotebookNode(cell, id=key) if key in answers else cell)
        if key in keys:
            position = keys.index(key) + 1
            place = notebook.cells[position - 1]
            if is_wanted and key not in own.answers and place.source not in own.other:
                place.source = answers.get(key, cell.source)
                if "attachments" in cell:
                    place.setdefault("attachments", NotebookNode()).update(cell.attachments)
    return notebook


def _with_release(path: Path) -> tuple[NotebookNode, NotebookNode]:
    notebook = read_notebook(path)
    lesson = lesson_of(notebook) or lesson_in_name(path) or path.stem
    return notebook, release_at_home(lesson, path.parent, notebook)


def _is_other_work(cell: NotebookNode, origin: NotebookNode | None) -> bool:
    if origin and not is_written(cell, origin):
        return False
    if origin and is_locked(origin):  # its text may be from another version of the lesson
        return bool(defined_in(cell.source) - defined_in(origin.source))
    # To call `restore_work` on a new server is not to begin work there.
    return not (is_as_built(cell) or is_blank(cell) or "restore_work(" in cell.source)


def _keys(notebook: NotebookNode, release: NotebookNode) -> list[str]:
    """Name each cell so that it has the same name in another version of the notebook."""
    origins = find_origins(release.cells, notebook.cells)
    return [
        (grade_id(origin) or origin.id) if origin else f"own {cell.get('id', cell.source)}"
        for cell, origin in zip(notebook.cells, origins, strict=True)
    ]
