"""Describes one version of a learner's file, and compares it with another."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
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


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
