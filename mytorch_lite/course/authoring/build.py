"""`mytorch-lite build` turns lessons into masters. `layout` says where a course keeps them.

Formgrader opens the master, so an instructor may edit that too. Each master carries a stamp: the
digest of its cells as they were built. The stamp shows whether the master has changed since then,
or its lesson has, or both.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.course.authoring.lesson import read_lesson
from mytorch_lite.course.authoring.master import FIND_THE_PACKAGE, make_master
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.notebook.cells import KEY, fingerprint, grade_id, is_as_built
from mytorch_lite.course.notebook.read_file import read_notebook


class Master:
    """Compares the master that is `found` in its file with one that is `built` from its lesson."""

    def __init__(self, course: Course, lesson: str) -> None:
        self.course, self.lesson, self.path = course, lesson, course.master(lesson)
        following = dict(pairwise(course.lesson_names())).get(lesson)
        cells = read_lesson(course.lessons / f"{lesson}.py")
        self.built = make_master(lesson, cells, course.seed(), following)
        self.built.metadata[KEY].built = _digest(self.built)
        self._text = nbformat.writes(self.built) + "\n"
        self.found: NotebookNode | None = None
        self._is_as_built = False
        with suppress(UserError):  # the file is missing, or cannot be read
            self.found = read_notebook(self.path)
            self._is_as_built = _digest(self.found) in (_stamp(self.found), _stamp(self.built))

    @property
    def is_edited(self) -> bool:
        if self.found is None or self._is_as_built:
            return False
        # mytorch_lite 0.1 left no stamp. Only an edit to the prose or an example shows there.
        is_plain = all(grade_id(cell) or is_as_built(cell) for cell in self.found.cells)
        return bool(_stamp(self.found)) or not is_plain

    @property
    def is_up_to_date(self) -> bool:
        return self.path.is_file() and self.path.read_text("utf-8", "replace") == self._text

    def text_to_release(self) -> str:
        """Return the edited master, or else the built one. Refuse if the lesson has changed too."""
        if self.found is None or not self.is_edited:
            return self._text
        if _stamp(self.found) == _stamp(self.built):
            return nbformat.v4.writes(self.found)
        as_built = [_content(cell) for cell in self.built.cells]
        numbers = [n for n, c in enumerate(self.found.cells, 1) if _content(c) not in as_built]
        raise UserError(
            f"{self.path} has been edited, and its lesson has changed too. They differ in the "
            f"master's cells {', '.join(map(str, numbers)) or 'and their order'}. Copy your edits "
            f"into {self.course.lessons / self.lesson}.py, delete the master, and build again."
        )

    def write(self) -> bool:
        """Write the master unless it has been edited, and return whether the file changed."""
        if self.is_edited or self.is_up_to_date:
            return False
        if self.path.exists() and not self._is_as_built:
            content = self.path.read_bytes()
            copy = self.course.set_aside / f"{self.lesson}_{fingerprint(content.hex())}.ipynb"
            write_whole(copy, content)
            print(f"In case you had edited the master of {self.lesson}, it is kept as {copy}")
        write_whole(self.path, self._text)
        return True


def build(course: Course, names: Sequence[str] = ()) -> list[Path]:
    """Write the masters of these lessons, or of all lessons. Return those that changed."""
    masters = _masters(course, names)
    for master in masters:
        master.text_to_release()  # refuse before anything is written
        if master.is_edited:
            print(f"Kept your edits to {master.path}. They go out with the next release.")
    return [master.path for master in masters if master.write()]


def require_up_to_date(course: Course, names: Sequence[str] = ()) -> None:
    problems = [
        f"{master.path} has been edited: move the edits into its lesson"
        if master.is_edited
        else f"{master.path} is out of date: run `mytorch-lite build`"
        for master in _masters(course, names)
        if not master.is_up_to_date
    ]
    if not names:
        problems += [f"{path} has no lesson: delete it" for path in _orphans(course)]
    if problems:
        raise UserError("\n".join(problems))


def _masters(course: Course, names: Sequence[str]) -> list[Master]:
    lessons = course.lesson_names()
    wanted = dict.fromkeys(pick_lesson(name, lessons) for name in names) or lessons
    return [Master(course, lesson) for lesson in wanted]


def _orphans(course: Course) -> list[Path]:
    built = {course.master(lesson) for lesson in course.lesson_names()}
    return sorted(set(course.masters.glob("*/*.ipynb")) - built)


def _stamp(master: NotebookNode) -> str | None:
    return master.metadata.get(KEY, {}).get("built")


def _digest(master: NotebookNode) -> str:
    """Digest the cells, without the one that `build` adds to every lesson."""
    cells = [_content(cell) for cell in master.cells if cell.source != FIND_THE_PACKAGE]
    return fingerprint(json.dumps(cells, sort_keys=True))


def _content(cell: NotebookNode) -> list[object]:
    """Return the parts of a cell that only an edit changes. Running or saving it does not."""
    about = cell.metadata.get("nbgrader", {})
    grading = [about.get("grade_id"), float(about.get("points") or 0)]
    grading += [bool(about.get(key)) for key in ("grade", "solution", "locked", "task")]
    return [cell.cell_type, cell.source, grading, cell.metadata.get("tags", [])]
