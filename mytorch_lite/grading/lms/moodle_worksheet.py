"""Reads what a Moodle grading worksheet says of each student's submission."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.lms.class_lists import Person, people_in
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.roster import Roster, only
from mytorch_lite.grading.records.tables import WORKSHEET_ROWS
from mytorch_lite.grading.spreadsheets import Row, Sheet
from mytorch_lite.grading.times import in_utc, read_time, zone_offset

SUBMITTED, DRAFT, REOPENED, NOTHING = "Submitted", "Draft", "Reopened", "No submission"
_SECONDS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_LATE = re.compile(r"((?:\d+ [a-z]+ )+)late")
_EXTENSION = re.compile(r"Extension granted until: (.*?)(?: -|$)")


@dataclass(frozen=True)
class Participant:
    """A participant is one row of a worksheet. Its times are in UTC."""

    name: str
    students: set[str]  # those on the roster who may be this participant
    status: str
    submitted_at: datetime | None
    seconds_late: float
    extension: datetime | None


def read_worksheet(sheet: Sheet, roster: Roster, zone: str) -> dict[str, Participant]:
    """Return the rows by participant number. The times are taken to be in `zone`."""
    if sheet.has("Group"):
        raise UserError(f"{sheet.path} is for a group assignment, which is not supported.")
    participants = {}
    for person in people_in(sheet):
        with person.row.named_in_errors():
            participants[number_of(person.row)] = _participant(person, roster, zone)
    return participants


def number_of(row: Row) -> str:
    return re.sub(r"\D", "", row["Identifier"])


def _participant(person: Person, roster: Roster, zone: str) -> Participant:
    text, modified = person.row["Status"], person.row["Last modified (submission)"]
    status = next((each for each in (DRAFT, REOPENED, NOTHING) if text.startswith(each)), SUBMITTED)
    late, extension = _LATE.search(text), _EXTENSION.search(text)
    lengths = re.findall(rf"(\d+) ({'|'.join(_SECONDS)})", late[1] if late else "")
    return Participant(
        person.row["Full name"],
        person.matches(roster),
        status,
        submitted_at=None if modified in ("", "-") else in_utc(read_time(modified, zone)),
        seconds_late=sum(int(count) * _SECONDS[unit] for count, unit in lengths),
        extension=in_utc(read_time(extension[1], zone)) if extension else None,
    )


def store_worksheet(records: Records, rows: Iterable[Participant], keep_zone: bool = False) -> None:
    """Store the rows of known students. The caller commits.

    A worksheet's times are in the zone of the account that downloaded it. If most of them differ
    from the stored times by the same offset, `keep_zone` takes that offset off all of them.
    """
    by_student = {student: row for row in rows if (student := only(row.students))}
    stored = records.rows(WORKSHEET_ROWS) if keep_zone else {}
    pairs = [(r.submitted_at, stored[s].submitted_at) for s, r in by_student.items() if s in stored]
    offset = zone_offset([new - old for new, old in pairs if new and old]) or timedelta()
    for student, row in by_student.items():
        times = {"submitted_at": row.submitted_at, "extension": row.extension}
        moved = {name: time and time - offset for name, time in times.items()}
        records.write(WORKSHEET_ROWS, student, status=row.status, **moved)
