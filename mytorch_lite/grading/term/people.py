"""The students in a file: nbgrader's CSV, a Canvas gradebook export or a Moodle worksheet."""

from dataclasses import dataclass
from pathlib import Path

from mytorch_lite.grading.term.roster import Roster
from mytorch_lite.grading.term.sheet import Row, Sheet

CANVAS = [("Student", "ID", "Section"), ("LastName", "FirstName", "ID", "Section")]
MOODLE = ("Identifier", "Full name", "Grade")
_NBGRADER = [("id",), ("student_id",)]  # the second is ngshare's, and that of nbgrader's export


@dataclass(frozen=True)
class Person:
    row: Row
    login: str
    first_name: str
    last_name: str
    email: str = ""
    number: str = ""  # in the LMS, for the whole course

    def __str__(self) -> str:
        name = f"{self.first_name} {self.last_name}".strip()
        return f"row {self.row.number}, {name or self.login}"

    def matches(self, roster: Roster) -> set[str]:
        return roster.matches(self.login, self.email, number=self.number)


def read_class_list(path: Path) -> Sheet:
    what = "a roster, a Canvas gradebook export or a Moodle grading worksheet in English"
    return Sheet.read(path, what, *CANVAS, MOODLE, *_NBGRADER)


def is_canvas(sheet: Sheet) -> bool:
    return any(sheet.has(*columns) for columns in CANVAS)


def people_in(sheet: Sheet) -> list[Person]:
    if is_canvas(sheet):
        return [_in_canvas(row) for row in sheet.rows() if row["ID"]]  # the others head columns
    return [*map(_in_moodle if sheet.has(*MOODLE) else _in_nbgrader, sheet.rows())]


def _in_canvas(row: Row) -> Person:
    last, _, first = row["Student"].partition(",")
    first, last = row["FirstName"] or first.strip(), row["LastName"] or last.strip()
    return Person(row, row["SIS Login ID"] or row["SIS User ID"], first, last, number=row["ID"])


def _in_moodle(row: Row) -> Person:
    """Its Identifier is left out: that changes from one assignment to the next."""
    first, _, last = " ".join(row["Full name"].split()).rpartition(" ")
    return Person(row, row["Username"], first, last, row["Email address"])


def _in_nbgrader(row: Row) -> Person:
    names = (row["first_name"], row["last_name"])
    return Person(row, row["id"] or row["student_id"], *names, row["email"], row["lms_user_id"])
