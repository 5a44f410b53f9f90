"""Reads the submissions that wait in nbgrader's folder exchange."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.times import time_or_none


class Inbound(NamedTuple):
    """Describes a folder named STUDENT+ASSIGNMENT+TIME+RANDOM. The sender chose that name."""

    folder: Path
    student: str
    stamp: str
    time: datetime | None  # None if the stamp cannot be read


def inbound_folder(course: CourseDirectory) -> Path:
    settings = settings_of(course)
    root = settings.ExchangeCollect.get("root") or settings.Exchange.get("root", "")
    return Path(root, course.course_id, "inbound")


def list_inbound(folder: Path, assignment: str) -> list[Inbound] | None:
    """List an assignment's submissions, oldest first. Return None if the folder cannot be read."""
    found = []
    try:
        for path in folder.iterdir():
            student, _, rest = path.name.rpartition(f"+{assignment}+")
            stamp, _, random = rest.rpartition("+")  # a zone such as +08 has a plus too
            if student.strip("."):
                stamp = stamp if len(random) > 5 and stamp else rest
                found.append(Inbound(path, student, stamp, time_or_none(stamp)))
    except OSError:
        return None
    return sorted(found, key=lambda each: (each.time or datetime.max, each.folder))
