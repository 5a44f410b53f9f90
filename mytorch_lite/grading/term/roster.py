"""`mytorch-lite roster`: brings a file's students into the gradebook, all of them or none."""

import re
from pathlib import Path

from nbgrader.api import Student

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_course, open_gradebook
from mytorch_lite.grading.lms.class_lists import (
    CANVAS,
    MOODLE,
    NBGRADER,
    Person,
    people_in,
    read_class_list,
)
from mytorch_lite.grading.records.roster import Roster, only, plain_key, why_not, without_domain
from mytorch_lite.grading.records.submitted_folder import file_by_roster
from mytorch_lite.grading.records.tables import ROSTER_MARK, create

_NO_FOLDER_NAME = re.compile(r"[/\\\x00-\x1f]|^\W*$")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def enrol(folder: Path, file: Path) -> list[str]:
    what = "a roster, a Canvas gradebook export or a Moodle grading worksheet in English"
    course, sheet = open_course(folder), read_class_list(file, what, *CANVAS, MOODLE, *NBGRADER)
    people = people_in(sheet)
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
    if titles := [row[row.filled[0]] for row in sheet.all_rows() if row.number <= sheet.header_at]:
        lines.append(f"Above the header, and so not read as students: {'; '.join(titles)}")
    return lines + ([f"Not in this file, and kept: {', '.join(absent)}"] if absent else [])


def _identify(people: list[Person], roster: Roster, file: Path) -> dict[str, Person]:
    """Return the people by the id that each has in the gradebook, or will have."""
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
    if "\n" in person.first_name + person.last_name + person.email:
        raise UserError('a cell holds several lines. Is a quote (") not closed?')
    if matches := person.matches(roster):
        if not (student := only(matches)):
            raise UserError(why_not("it", matches))
        return student
    student = without_domain(person.login) or person.email or person.number
    if _NO_FOLDER_NAME.search(student):
        no_id = "it has no id, e-mail address or number. A name alone is not enough."
        raise UserError(f"{student!r} cannot name a folder" if student else no_id)
    namesakes = roster.matches(student.partition("@")[0])
    if unsure := {each for each in namesakes if not roster.students[each].email}:
        raise UserError(
            f"{why_not(student, unsure)}. If so, first read a roster with their id and this email."
        )
    return student
