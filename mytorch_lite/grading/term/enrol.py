"""`mytorch-lite roster`: brings a file's students into the gradebook, all of them or none."""

import re
from pathlib import Path

from nbgrader.api import Student

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_course, open_gradebook
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.term.filing import file_by_roster
from mytorch_lite.grading.term.people import Person, people_in, read_class_list
from mytorch_lite.grading.term.roster import Roster, only, plain_key, why_not
from mytorch_lite.grading.term.tables import ROSTER_MARK, create

_NO_FOLDER_NAME = re.compile(r"[/\\\x00-\x1f]|^\W*$")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def enrol(folder: Path, file: Path) -> list[str]:
    course, people = open_course(folder), people_in(read_class_list(file))
    if not people:
        raise UserError(f"{file} has a header, and no student below it")
    with course_lock(course):
        with open_gradebook(course) as gradebook:
            roster = Roster(gradebook)
            listed = _identify(people, roster, file)
            for student, person in listed.items():
                details = {
                    "first_name": person.first_name,
                    "last_name": person.last_name,
                    "email": person.email,
                    "lms_user_id": person.number,
                }
                gradebook.db.merge(Student(id=student, **{k: v for k, v in details.items() if v}))
            create(gradebook, ROSTER_MARK)
            gradebook.db.commit()
        filed = file_by_roster(course)
    new, absent = listed.keys() - roster.students, sorted(roster.students - listed.keys())
    lines = [f"{file} lists {len(listed)} students. New: {len(new)}.", *filed]
    return lines + ([f"Not in this file, and kept: {', '.join(absent)}"] if absent else [])


def _identify(people: list[Person], roster: Roster, file: Path) -> dict[str, Person]:
    """By the id that each has, or will have."""
    listed: dict[str, Person] = {}
    seen: dict[str, Person] = {}
    faults = []
    for person in people:
        try:
            student = _id_of(person, roster)
            keys = [
                plain_key(student),
                *([f"#{plain_key(person.number)}"] if person.number else []),
            ]
            twin = next((seen[key] for key in keys if key in seen), None)
            if twin and twin.row.cells != person.row.cells:
                raise UserError(f"it has the login or the number of {twin}")
        except UserError as error:
            faults.append(f"  {person}: {error}")
            continue
        seen |= dict.fromkeys(keys, person)
        listed[student] = person
    if faults:
        raise UserError("\n".join([f"no student was read from {file}.", *faults]))
    return listed


def _id_of(person: Person, roster: Roster) -> str:
    if any(map(_ROUNDED.fullmatch, (person.login, person.number))):
        raise UserError("a spreadsheet has rounded its number. Use the file as it was downloaded.")
    if matches := person.matches(roster):
        if not (student := only(matches)):
            raise UserError(why_not("it", matches))
        return student
    student = person.login or person.email or person.number
    if _NO_FOLDER_NAME.search(student):
        raise UserError(f"{student!r} cannot name a folder" if student else "it has no id")
    namesakes = roster.matches(student.partition("@")[0])
    if unsure := {each for each in namesakes if not roster.students[each].email}:
        raise UserError(f"{why_not(student, unsure)}. If so, give them this address first.")
    return student
