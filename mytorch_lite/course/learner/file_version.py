"""Describes one version of a learner's file, and merges two versions of a notebook."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.notebook.written_work import Work, work_in


@dataclass(frozen=True)
class FileVersion:
    name: str  # its place in the notebooks' folder
    path: Path  # where its content is now
    modified: float

    @classmethod
    def in_folder(cls, folder: Path, path: Path) -> "FileVersion":
        return cls(path.relative_to(folder).as_posix(), path, path.stat().st_mtime)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.path)

    @cached_property
    def work(self) -> Work | None:
        """Return what the learner wrote, or None unless this is a notebook that can be read."""
        try:
            return work_in(self.path) if self.name.endswith(".ipynb") else None
        except UserError:
            return None

    @property
    def answered(self) -> set[str]:
        return set(self.work.answers) if self.work else set()

    @property
    def is_untouched(self) -> bool:
        return self.work is not None and not self.work

    def holds_all_of(self, other: "FileVersion") -> bool:
        if self.digest == other.digest:
            return True
        if self.work is None or other.work is None:
            return False
        mine, theirs = self.work, other.work
        return theirs.answers.items() <= mine.answers.items() and theirs.other <= mine.other

    def shares_an_answer(self, other: "FileVersion") -> bool:
        if self.work is None or other.work is None:
            return False
        return not self.work.answers.items().isdisjoint(other.work.answers.items())

    def is_preferred_to(self, other: "FileVersion") -> bool:
        # On a new server the untouched notebooks are the newest, so work counts before dates.
        def rank(file: FileVersion) -> tuple[bool, bool, bool, float]:
            return bool(file.answered), bool(file.work), file.work is not None, file.modified

        return self.holds_all_of(other) or rank(self) > rank(other)

    def copy_to(self, path: Path) -> None:
        with replacing(path) as draft:
            shutil.copyfile(self.path, draft)
            os.utime(draft, (self.modified, self.modified))

    def merged_with(self, other: "FileVersion") -> bytes | None:
        """Return this notebook with the answers that only `other` has, or None if it has none."""
        if self.work is None or other.work is None or other.answered <= self.answered:
            return None
        notebook, donor = read_notebook(self.path), read_notebook(other.path)
        for name in sorted(other.answered - self.answered):
            _put_answer(notebook.cells, donor.cells, name, other.work.answers[name])
        _put_other_work(notebook.cells, donor.cells, self.work.other, other.work.other)
        return (nbformat.v4.writes(notebook) + "\n").encode()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _put_answer(cells: list[NotebookNode], donor: list[NotebookNode], name: str, text: str) -> None:
    blanks = [cell for cell in cells if name in (grade_id(cell), cell.get("id"))]
    if not blanks:  # its cell was deleted, or has lost its metadata
        is_code = any(c.cell_type == "code" and c.source.strip() == text.strip() for c in donor)
        blanks = [(nbformat.v4.new_code_cell if is_code else nbformat.v4.new_markdown_cell)()]
        blanks[0].id = name
        cells += blanks
    blanks[-1].source = text
    for cell in donor:
        if "attachments" in cell and cell.source.strip() in text:
            blanks[-1].setdefault("attachments", NotebookNode()).update(cell.attachments)


def _put_other_work(
    cells: list[NotebookNode], donor: list[NotebookNode], own: frozenset[str], new: frozenset[str]
) -> None:
    """Copy the cells that the learner added, since the answers may need them. Keep the order."""
    own, new = frozenset(map(str.strip, own)), frozenset(map(str.strip, new))
    position = 0
    for cell in donor:
        ids = [other.get("id") for other in cells]
        twin = ids.index(cell.id) if "id" in cell and cell.id in ids else None
        is_new = cell.source.strip() in new - own
        if twin is not None:
            if is_new and cells[twin].source.strip() not in own and not grade_id(cell):
                cells[twin] = cell
            position = twin + 1
        elif is_new:
            cells.insert(position, cell)
            position += 1
