"""Puts submissions in their place under `submitted/`. One that gives way is kept."""

import shutil
from datetime import datetime
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.files import numbered
from mytorch_lite.grading.course import open_gradebook, settings_of
from mytorch_lite.grading.submission import Submission, contents_of, timestamp_or_none
from mytorch_lite.grading.term.roster import Roster
from mytorch_lite.grading.term.tables import DOWNLOADS, read_rows, write_row

SUPERSEDED = "superseded"


def file_by_roster(course: CourseDirectory) -> list[str]:
    """Work from `Eve`, or from her LMS number, becomes `eve`'s. The caller holds the lock."""
    everyone = CourseDirectory(config=settings_of(course), student_id="*", assignment_id="*")
    lines = []
    with open_gradebook(course) as gradebook:
        roster = Roster(gradebook)
        for found in Submission.find_all(everyone):
            student = roster.find(found.student)
            if student in (None, found.student):
                continue
            own = found._replace(student=student)
            if _time_of(found.submitted) < _time_of(own.submitted):
                _set_aside(found.submitted, own)
            elif put_in_place(found.submitted, own):
                lines.append(f"Filed {found.assignment} from {found.student} under {student}.")
            if row := read_rows(gradebook, DOWNLOADS, found.assignment).get(found.student):
                write_row(gradebook, DOWNLOADS, found.assignment, found.student)
                details = {"prefix": row.prefix, "may_be_late": row.may_be_late}
                write_row(gradebook, DOWNLOADS, own.assignment, own.student, **details)
                gradebook.db.commit()
    return lines


def put_in_place(folder: Path, submission: Submission) -> bool:
    """Move `folder` to where the submission belongs. Returns whether that changes its content."""
    place = submission.submitted
    if place.exists() and place.samefile(folder):  # this file system ignores letter case
        folder.parent.rename(place.parent)
        return False
    if is_same := place.exists() and _is_same(place, folder):
        shutil.rmtree(folder)
    else:
        if place.exists():
            _set_aside(place, submission)
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, place)
    _remove_if_empty(folder.parent)
    return not is_same


def _set_aside(folder: Path, owner: Submission) -> None:
    shelf = Path(owner.course.root, SUPERSEDED, owner.student, owner.assignment)
    shelf.mkdir(parents=True, exist_ok=True)
    if any(_is_same(kept, folder) for kept in shelf.iterdir()):
        shutil.rmtree(folder)
    else:
        shutil.move(folder, next(path for path in numbered(shelf / "earlier") if not path.exists()))
    _remove_if_empty(folder.parent)


def _is_same(one: Path, other: Path) -> bool:
    return contents_of(one, []) == contents_of(other, [])


def _time_of(folder: Path) -> datetime:
    return timestamp_or_none(folder) or datetime.min


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()
