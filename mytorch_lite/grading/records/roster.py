"""Finds a student of the class by their login, address, LMS number or name."""

import re
import unicodedata
from collections import defaultdict

from nbgrader.api import Gradebook, Student

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.records.tables import ROSTER_MARK, create, exists


class Roster:
    """Until the roster is closed, anyone who hands in is enrolled."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook, self.is_closed = gradebook, exists(gradebook, ROSTER_MARK)
        columns = (Student.first_name, Student.last_name, Student.email, Student.lms_user_id)
        self.students = {row.id: row for row in gradebook.db.query(Student.id, *columns)}
        self._by: dict[tuple[str, str], set[str]] = defaultdict(set)
        for student, first, last, email, number in self.students.values():
            for kind, key in [("login", student), ("login", email), ("number", number)]:
                self._by[kind, plain_key(key or "")].add(student)
            for name in (f"{first or ''}{last or ''}", f"{last or ''}{first or ''}"):
                self._by["name", letters_of(name)].add(student)

    def close(self) -> None:
        create(self._gradebook, ROSTER_MARK)
        self.is_closed = True

    def matches(self, *logins: str, number: str = "") -> set[str]:
        """Find everyone who has one of these logins or addresses, or this number in the LMS."""
        keys = [*(("login", plain_key(login)) for login in logins), ("number", plain_key(number))]
        return {student for key in keys if key[1] for student in self._by.get(key, ())}

    def named(self, full_name: str) -> set[str]:
        return self._by.get(("name", letters_of(full_name)), set()) if full_name.strip() else set()

    def find(self, key: str) -> str | None:
        """Find the student who has this login, address or LMS number, if only one has."""
        return key if key in self.students else only(self.matches(key, number=key))

    def require(self, key: str) -> str:
        if not (student := self.find(key)):
            raise UserError(why_unknown(key, self.matches(key, number=key)))
        return student


def only(students: set[str]) -> str | None:
    return next(iter(students)) if len(students) == 1 else None


def why_unknown(who: str, students: set[str]) -> str:
    """Say why `who` was not identified, given the `students` whom it may mean."""
    candidates = " or ".join(sorted(students))
    return f"{who} may be {candidates}" if students else f"{who} is not on the roster"


def plain_key(key: str) -> str:
    """Drop what varies in an id: letter case, a Windows domain, and zeros around a number."""
    key = unicodedata.normalize("NFC", without_domain(key.strip())).casefold()
    return str(int(found[1])) if (found := re.fullmatch(r"(\d+)(?:[.,]0+)?", key)) else key


def without_domain(login: str) -> str:
    r"""Turn `CAMPUS\aroe` into `aroe`."""
    return re.sub(r"^\w[\w.-]*\\", "", login)


def letters_of(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name)).casefold()
