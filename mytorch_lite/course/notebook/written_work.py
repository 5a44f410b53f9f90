"""Finds what a learner has written in a notebook."""

from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from mytorch_lite.course.notebook.blank import lesson_of, release_at_home
from mytorch_lite.course.notebook.cells import (
    is_as_built,
    is_blank,
    is_locked,
    is_solution,
    is_written,
)
from mytorch_lite.course.notebook.matching import find_origins
from mytorch_lite.course.notebook.read_file import lesson_in_name, read_notebook


@dataclass(frozen=True)
class Work:
    answers: dict[str, str]  # by grade id: code and written answers that are not blank
    other: frozenset[str]  # the other cells that they added or changed

    def __bool__(self) -> bool:
        return bool(self.answers or self.other)


def work_in(path: Path) -> Work:
    notebook = read_notebook(path)
    lesson = lesson_of(notebook) or lesson_in_name(path) or path.stem
    return work_of(notebook, release_at_home(lesson, path.parent, notebook))


def work_of(notebook: NotebookNode, release: NotebookNode) -> Work:
    pieces: dict[str, list[str]] = {}
    other = set()
    origins = find_origins(release.cells, notebook.cells)
    for cell, origin in zip(notebook.cells, origins, strict=True):
        if origin and (is_locked(origin) or not is_written(cell, origin)):
            continue
        if origin and is_solution(origin):
            pieces.setdefault(origin.metadata.nbgrader.grade_id, []).append(cell.source)
        # To call `restore_work` on a new server is not to begin work there.
        elif not (is_as_built(cell) or is_blank(cell) or "restore_work(" in cell.source):
            other.add(cell.source)
    return Work({name: "\n\n".join(texts) for name, texts in pieces.items()}, frozenset(other))
