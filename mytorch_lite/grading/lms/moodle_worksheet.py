"""Reads what a Moodle grading worksheet says of each student's submission."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from nbgrader.api import Gradebook

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.lms.class_lists import Person, people_in
from mytorch_lite.grading.records.roster import Roster, only
from mytorch_lite.grading.records.tables import WORKSHEET_ROWS, read_rows, write_row
from mytorch_lite.grading.spreadsheets import Sheet
from mytorch_lite.grading.times import in_utc, read_time, zone_offset

SUBMITTED, DRAFT, REOPENED, NOTHING = "Submitted", "Draft", "Reopened", "No submission"
_SECONDS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_LATE = re.compile(r"((?:\d+ [a-z]+ )+)late")
_EXTENSION = re.compile(r"Extension granted until: (.*?)(?: -|$)")


@dataclass(frozen=True)
class Participant:
    """One row of a worksheet. Its times are in UTC."""

    person: Person
    students: set[str]  # on the roster, whom it may mean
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
        try:
            number = re.sub(r"\D", "", person.row["Identifier"])
            participants[number] = _participant(person, roster, zone)
        except UserError as error:
            raise UserError(f"{sheet.path}, row {person.row.number}: {error}") from error
    return participants


def _participant(person: Person, roster: Roster, zone: str) -> Participant:
    text, modified = person.row["Status"], person.row["Last modified (submission)"]
    status = next((each for each in (DRAFT, REOPENED, NOTHING) if text.startswith(each)), SUBMITTED)
    late, extension = _LATE.search(text), _EXTENSION.search(text)
    lengths = re.findall(rf"(\d+) ({'|'.join(_SECONDS)})", late[1] if late else "")
    return Participant(
        person,
        person.matches(roster),
        status,
        submitted_at=None if modified in ("", "-") else in_utc(read_time(modified, zone)),
        seconds_late=sum(int(count) * _SECONDS[unit] for count, unit in lengths),
        extension=in_utc(read_time(extension[1], zone)) if extension else None,
    )


def in_zone_of_stored(
    gradebook: Gradebook, lesson: str, rows: list[Participant]
) -> list[Participant]:
    """Move the times back if the worksheet is from an account in another zone than the last one."""
    stored = read_rows(gradebook, WORKSHEET_ROWS, lesson)
    pairs = [(row.submitted_at, stored.get(only(row.students) or "")) for row in rows]
    offset = zone_offset(
        [t - old.submitted_at for t, old in pairs if t and old and old.submitted_at]
    )

    def moved(time: datetime | None) -> datetime | None:
        return time - offset if time and offset else time

    return [
        replace(r, submitted_at=moved(r.submitted_at), extension=moved(r.extension)) for r in rows
    ]


def store_worksheet(gradebook: Gradebook, lesson: str, participants: list[Participant]) -> None:
    for row in participants:
        if student := only(row.students):
            values = {name: getattr(row, name) for name in ("status", "submitted_at", "extension")}
            write_row(gradebook, WORKSHEET_ROWS, lesson, student, **values)
    gradebook.db.commit()
