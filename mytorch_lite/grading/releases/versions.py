"""Keeps every version of an assignment's lessons that students may have.

    notebooks/versions/ASSIGNMENT/IDENTITY/NOTEBOOK.ipynb    as students got it
    notebooks/versions/ASSIGNMENT/current                    the identity that grading uses

Grading uses these and not `release/`, because nbgrader's commands delete that when they fail.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing_folder, write_whole
from mytorch_lite.course.notebook.cells import is_lesson
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.grading.submission import Submission

Notebooks = dict[str, NotebookNode]  # by name, without ".ipynb"


@dataclass(frozen=True)
class Release:
    identity: str  # changes with the text, the points and the hidden tests
    notebooks: Notebooks

    @classmethod
    def of(cls, notebooks: Notebooks, *hidden: object) -> "Release":
        text = json.dumps([notebooks, *hidden], sort_keys=True)
        return cls(hashlib.sha256(text.encode()).hexdigest()[:12], notebooks)


class Versions:
    def __init__(self, course: CourseDirectory, assignment: str) -> None:
        self.folder = Path(course.root, "versions", assignment)
        self.release_folder = Submission(course, assignment).release

    def current(self) -> Release | None:
        """Return the version that grading uses, or None if no lesson has been generated."""
        pointer = self.folder / "current"
        if not pointer.exists():  # a course of mytorch_lite 0.1 has nothing but `release/`
            return self._in_release_folder()
        identity = pointer.read_text(encoding="utf-8").strip()
        if not (notebooks := lessons_in(self.folder / identity)):
            raise UserError(
                f"{self.folder / identity} is missing. "
                f"`mytorch-lite release {self.folder.name}` writes it again."
            )
        return Release(identity, notebooks)

    def all(self) -> list[Release]:
        """Return the versions that differ in their text, with the current one first."""
        current = self.current()
        found = [current] if current else []
        for release in [*self._kept(), self._in_release_folder()]:
            if release and all(release.notebooks != other.notebooks for other in found):
                found.append(release)
        return found

    def keep_what_was_generated(self) -> None:
        """Keep what is in `release/` before that changes, since it may be the only copy."""
        release = self._in_release_folder()
        if release and all(release.notebooks != kept.notebooks for kept in self._kept()):
            self.keep(release)
            if not (self.folder / "current").exists():
                self.make_current(release)

    def keep(self, release: Release) -> bool:
        """Store a version, and return whether it is new."""
        if (self.folder / release.identity).exists():
            return False
        with replacing_folder(self.folder / release.identity) as draft:
            for name, notebook in release.notebooks.items():
                write_whole(draft / f"{name}.ipynb", nbformat.writes(notebook) + "\n")
        return True

    def make_current(self, release: Release) -> None:
        write_whole(self.folder / "current", f"{release.identity}\n")

    def _kept(self) -> list[Release]:
        folders = filter(Path.is_dir, sorted(self.folder.glob("[!.]*")))
        return [Release(folder.name, lessons_in(folder)) for folder in folders]

    def _in_release_folder(self) -> Release | None:
        notebooks = lessons_in(self.release_folder)
        return Release.of(notebooks) if notebooks else None


def lessons_in(folder: Path) -> Notebooks:
    """Read those notebooks of a folder that `build` made."""
    notebooks = {}
    for path in sorted(folder.glob("*.ipynb")):
        with suppress(UserError):  # nbgrader reports a broken one when it needs it
            notebooks[path.stem] = read_notebook(path)
    return {name: notebook for name, notebook in notebooks.items() if is_lesson(notebook)}
