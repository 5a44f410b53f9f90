"""`mytorch-lite roster`: brings a file's students into the gradebook, all of them or none."""

import re
from pathlib import Path

from nbgrader.api import Student

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_course, open_gradebook
from mytorch_lite.grading.lms.class_lists import (
    CANVAS_HEADERS,
    MOODLE_HEADER,
    NBGRADER_HEADERS,
    Person,
    people_in,
    read_class_list,
)
from mytorch_lite.grading.messages import say
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.roster import Roster, only, plain_key, why_unknown, without_domain
from mytorch_lite.grading.records.submitted_folder import gather_attempts, update_submitted
from mytorch_lite.grading.submission import Submission

_NO_FOLDER_NAME = re.compile(r"[/\\\x00-\x1f]|^\W*$")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def enrol(file: Path) -> None:
    course = open_course(Path.cwd())
    what = "a roster, a Canvas gradebook export or a Moodle grading worksheet in English"
    sheet = read_class_list(file, what, *CANVAS_HEADERS, MOODLE_HEADER, *NBGRADER_HEADERS)
    if not (people := people_in(sheet)):
        raise UserError(f"{file} has a header, and no student below it")
    with course_lock(course), open_gradebook(course) as gradebook:
        roster = Roster(gradebook)
        listed = _identify(people, roster, file)
        for student, person in listed.items():
            names = {"first_name": person.first_name, "last_name": person.last_name}
            details = names | {"email": person.email, "lms_user_id": person.number}
            gradebook.db.merge(Student(id=student, **{k: v for k, v in details.items() if v}))
        roster.close()
        gradebook.db.commit()
        say(f"{file} lists {len(listed)} students. New: {len(listed.keys() - roster.students)}.")
        handed_in = {each.assignment for each in Submission.of_everyone(course)}
        for lesson in sorted(handed_in & {each.name for each in gradebook.assignments}):
            if moved := gather_attempts(records := Records(course, lesson, gradebook)):
                update_submitted(records)
                say(*moved)
    if titles := [row[row.filled[0]] for row in sheet.all_rows() if row.number <= sheet.header_at]:
        say(f"Above the header, and so not read as students: {'; '.join(titles)}")
    if absent := sorted(roster.students - listed.keys()):
        say(f"Not in this file, and kept: {', '.join(absent)}")


def _identify(people: list[Person], roster: Roster, file: Path) -> dict[str, Person]:
    """Return the people by the id that each has in the gradebook, or will have."""
    listed: dict[str, Person] = {}
    seen: dict[str, Person] = {}
    faults = []
    for person in people:
        try:
            student = _id_of(person, roster)
            keys = [plain_key(student)]
            keys += [f"#{plain_key(person.number)}"] if person.number else []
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
            raise UserError(why_unknown("it", matches))
        return student
    student = without_domain(person.login) or person.email or person.number
    if _NO_FOLDER_NAME.search(student):
        no_id = "it has no id, e-mail address or number. A name alone is not enough."
        raise UserError(f"{student!r} cannot name a folder" if student else no_id)
    namesakes = roster.matches(student.partition("@")[0])
    if unsure := {each for each in namesakes if not roster.students[each].email}:
        advice = "If so, first read a roster with their id and this email."
        raise UserError(f"{why_unknown(student, unsure)}. {advice}")
    return student
