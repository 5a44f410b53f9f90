"""Finds things in nbgrader's folders, in whatever structure the course has configured."""

import glob
import hashlib
import os
import re
import sys
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import is_ignored

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.times import in_utc, time_or_none

TIMESTAMP = "timestamp.txt"
ADDED_BY_EXCHANGE = (TIMESTAMP, "submission_secret.txt")


class Contents(NamedTuple):
    """Lists what a folder holds."""

    files: dict[Path, str]  # the digest of each readable file, by its path in the folder
    oddities: list[str]  # what was left out, and why


class Submission(NamedTuple):
    course: CourseDirectory
    assignment: str
    student: str = "."  # nbgrader's name for no student

    @classmethod
    def of_everyone(cls, course: CourseDirectory, assignment: str = "") -> list["Submission"]:
        """Find everyone who has work in `submitted/`, or an attempt."""
        step, root = course.submitted_directory, Path(course.root)
        wanted = glob.escape(assignment) or course.assignment_id or "*"
        ids = course.format_path(step, "(?P<student>.*)", "(?P<assignment>.*)", escape=True)
        pattern = course.directory_structure.format(
            nbgrader_step=step, student_id="*", assignment_id=wanted
        )
        folders = glob.glob(os.path.join(glob.escape(course.root), pattern))  # noqa: PTH118, PTH207
        matches = (re.fullmatch(ids, folder, re.DOTALL) for folder in folders)
        found = {(match["assignment"], match["student"]) for match in matches if match}
        found |= {(p.parts[-3], p.parts[-2]) for p in root.glob(f"attempts/{wanted}/*/[0-9]*")}
        return [cls(course, *names) for names in sorted(found)]

    @property
    def attempts(self) -> Path:
        return Path(self.course.root, "attempts", self.assignment, self.student)

    @property
    def submitted(self) -> Path:
        return self._folder(self.course.submitted_directory, self.student)

    @property
    def autograded(self) -> Path:
        return self._folder(self.course.autograded_directory, self.student)

    @property
    def feedback(self) -> Path:
        return self._folder(self.course.feedback_directory, self.student)

    @property
    def source(self) -> Path:
        return self._folder(self.course.source_directory, ".")

    @property
    def release(self) -> Path:
        return self._folder(self.course.release_directory, ".")

    def contents(self, folder: Path | None = None) -> Contents:
        return contents_of(folder or self.submitted, self.course.ignore)

    def _folder(self, step: str, student: str) -> Path:
        return Path(self.course.format_path(step, student, self.assignment))


def assignments_handed_in(course: CourseDirectory) -> list[str]:
    """Return the assignments in which the selected students have work. There must be some."""
    found = Submission.of_everyone(course)
    if names := sorted({each.assignment for each in found if selects(course, each.student)}):
        return names
    who = "nobody has" if course.student_id == "*" else f"{course.student_id} has not"
    raise UserError(
        f"{who} handed in {course.assignment_id}. "
        f"`mytorch-lite collect {course.assignment_id}` fetches the submissions."
    )


def selects(course: CourseDirectory, student: str) -> bool:
    """Say whether `course` selects the student, whose id may look like a pattern: "Zoë [2]"."""
    wanted = student == course.student_id or fnmatchcase(student, course.student_id or "*")
    return wanted and student not in course.student_id_exclude.split(",")


def contents_of(folder: Path, ignore: list[str], trusted: bool = False) -> Contents:
    """List a folder's files. A link may lead out of the folder only if it is `trusted`."""
    files, oddities = {}, []

    def leave_out(path: str | Path, why: str | None) -> None:
        name = os.path.relpath(path, folder)
        oddities.append(f"Left out {'the whole folder' if name == '.' else name}: {why}.")

    for parent, folders, names in os.walk(
        folder, onerror=lambda error: leave_out(error.filename, error.strerror)
    ):
        folders[:] = sorted(name for name in folders if not is_ignored(f"{parent}/{name}", ignore))
        for path in (Path(parent, name) for name in sorted([*names, *folders])):
            if is_ignored(str(path), ignore):
                continue
            try:
                if not trusted and path.is_symlink() and not _leads_into(path, folder):
                    leave_out(path, "it is a link that leads out of the folder")
                elif path.is_file():
                    with path.open("rb") as file:
                        digest = hashlib.file_digest(file, "sha256").hexdigest()
                    files[path.relative_to(folder)] = digest
                elif path.is_symlink():
                    leave_out(path, "it is a link to no file")
                elif not path.is_dir():
                    leave_out(path, "it is no ordinary file")
            except OSError as error:
                leave_out(path, error.strerror)
    return Contents(files, oddities)


def _leads_into(link: Path, folder: Path) -> bool:
    return Path(os.path.realpath(link)).is_relative_to(os.path.realpath(folder))


def timestamp_or_none(folder: Path) -> datetime | None:
    """Return the time in a folder's timestamp.txt, in UTC, or None if it holds none."""
    path = folder / TIMESTAMP
    try:
        return time_or_none(path.read_text(encoding="utf-8-sig")) if path.is_file() else None
    except (OSError, ValueError):
        return None


def last_change(folder: Path) -> datetime:
    """Return when anything in a folder last changed. Its owner cannot set this time back."""
    # On Windows, ctime is when a file was made.
    kinds = ("st_ctime", "st_mtime") if sys.platform == "win32" else ("st_ctime",)
    seconds = max(getattr(p.lstat(), kind) for p in [folder, *folder.rglob("*")] for kind in kinds)
    return in_utc(datetime.fromtimestamp(seconds, UTC))
