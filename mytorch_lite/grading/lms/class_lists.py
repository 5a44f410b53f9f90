"""Reads the students from nbgrader's CSV, a Canvas gradebook export or a Moodle worksheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.spreadsheets import Row, Sheet, readings_of

CANVAS_HEADERS = [("Student", "ID", "Section"), ("LastName", "FirstName", "ID", "Section")]
MOODLE_HEADER = ("Identifier", "Full name", "Grade")
NBGRADER_HEADERS = [("id",), ("student_id",)]  # ngshare and nbgrader's export use the second


@dataclass(frozen=True)
class Person:
    row: Row
    login: str
    first_name: str
    last_name: str
    email: str = ""
    number: str = ""  # in the LMS, for the whole course
    id_number: str = ""  # Moodle's name for the number that the school gives a student

    def __str__(self) -> str:
        name = f"{self.first_name} {self.last_name}".strip()
        return f"row {self.row.number}, {name or self.login}"

    def matches(self, roster: Roster) -> set[str]:
        return roster.matches(self.login, self.email, self.id_number, number=self.number)


def read_class_list(path: Path, what: str, *headers: Sequence[str]) -> Sheet:
    """Read a sheet. If it is a Moodle worksheet that we cannot use, say why."""
    for sheet in readings_of(path):
        if why := _unusable_worksheet(sheet):
            raise UserError(f"{path} is a Moodle grading worksheet, but {why}")
    return Sheet.read(path, what, *headers)


def _unusable_worksheet(sheet: Sheet) -> str:
    cells = {cell.strip().casefold() for row in sheet.cells for cell in row}
    if {"identifier", "grade can be changed"} <= cells and "full name" not in cells:
        return "an anonymous one. Choose Reveal student identities, and download it again."
    # In every language, a row begins as "Participant 13" does, and its status has " - " in it.
    if not cells & {"identifier", "section", "email", "first_name"} and any(
        len(row) >= 7 and re.fullmatch(r"\D+\d+", row[0]) and " - " in "".join(row[1:6])
        for row in sheet.cells
    ):
        return "not in English. Set your language in Moodle to English, and download it again."
    return ""


def is_canvas(sheet: Sheet) -> bool:
    return any(sheet.has(*columns) for columns in CANVAS_HEADERS)


def people_in(sheet: Sheet) -> list[Person]:
    if is_canvas(sheet):
        return [_in_canvas(row) for row in sheet.rows() if _is_canvas_student(row)]
    return [*map(_in_moodle if sheet.has(*MOODLE_HEADER) else _in_nbgrader, sheet.rows())]


def _is_canvas_student(row: Row) -> bool:
    """Leave out the rows that describe the columns, and the staff's "Test Student"."""
    # That student's name follows the course's language, but its login is always a SHA-1 hash.
    is_hash = re.fullmatch("[0-9a-f]{40}", row["SIS Login ID"])
    name = row["Student"] or f"{row['LastName']}, {row['FirstName']}"
    is_test = not row["SIS User ID"] and (is_hash or name in ("Student, Test", "Test Student"))
    return bool(row["ID"]) and not is_test


def _in_canvas(row: Row) -> Person:
    last, _, first = row["Student"].partition(",")
    first, last = row["FirstName"] or first.strip(), row["LastName"] or last.strip()
    return Person(row, row["SIS Login ID"] or row["SIS User ID"], first, last, number=row["ID"])


def _in_moodle(row: Row) -> Person:
    # The row's Identifier is not used, since it changes from one assignment to the next.
    first, _, last = " ".join(row["Full name"].split()).rpartition(" ")
    number = row["ID number"]
    return Person(row, row["Username"], first, last, row["Email address"], number, number)


def _in_nbgrader(row: Row) -> Person:
    names = (row["first_name"], row["last_name"])
    return Person(row, row["id"] or row["student_id"], *names, row["email"], row["lms_user_id"])
