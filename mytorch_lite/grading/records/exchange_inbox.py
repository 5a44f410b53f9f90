"""Reads the submissions that stand in nbgrader's folder exchange."""

import os
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from dateutil import parser
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.attempts import EXCHANGE, Attempt
from mytorch_lite.grading.records.roster import Roster, plain_key
from mytorch_lite.grading.submission import TIMESTAMP, last_change, timestamp_or_none
from mytorch_lite.grading.times import ZONE_STEP, parse_utc

_COPYING = timedelta(seconds=1)  # `submit` reads the clock, and then copies the files


class Inbound(NamedTuple):
    """A folder named STUDENT+ASSIGNMENT+TIME+RANDOM. The sender chose that name."""

    folder: Path
    student: str
    stamp: str

    @property
    def time(self) -> datetime | None:
        with suppress(UserError, ValueError, OverflowError):
            return parse_utc(self.stamp)
        return None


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
                found.append(Inbound(path, student, stamp if len(random) > 5 and stamp else rest))
    except OSError:
        return None
    return sorted(found, key=lambda each: (each.time or datetime.max, each.folder))


def attempt_of(inbound: Inbound, course: CourseDirectory, roster: Roster, check: bool) -> Attempt:
    """Gather the evidence for a submission's time and, with `check`, for its sender."""
    changed, account = last_change(inbound.folder), _owner(inbound.folder)
    attempt = Attempt(EXCHANGE, changed, _times(inbound, changed), inbound.folder.name, account)
    claimed, sender = (plain_key(roster.find(name) or name) for name in (inbound.student, account))
    staff = {
        0,
        Path(course.root).stat().st_uid,
        *([] if sys.platform == "win32" else [os.getuid()]),
    }
    if check and sender != claimed and inbound.folder.stat().st_uid not in staff:
        attempt.doubt = f"was sent from the account {account}"
    return attempt


def _times(inbound: Inbound, changed: datetime) -> dict[str, datetime]:
    named, stamped = inbound.time, timestamp_or_none(inbound.folder)
    if named and abs(changed - named) <= _COPYING:
        return {"its folder's name": named}
    with suppress(ValueError, OverflowError):
        # A stamp whose zone is unknown or left out may still show the same minutes and seconds.
        apart = changed - parser.parse(inbound.stamp, ignoretz=True)
        if abs(apart) <= timedelta(hours=15) and (apart + _COPYING) % ZONE_STEP <= 2 * _COPYING:
            return {"the file system": changed}
    claim = {"its folder's name": named} if named else {TIMESTAMP: stamped} if stamped else {}
    return claim and claim | {"the file system": changed}


def _owner(path: Path) -> str:
    try:
        return path.owner()
    except (KeyError, NotImplementedError):
        return f"number {path.stat().st_uid}"
