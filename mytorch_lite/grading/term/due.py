"""`mytorch-lite due`: sets a deadline, or one student's extension."""

from pathlib import Path

from nbgrader.api import SubmittedAssignment

from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.grading.course import assignment_names, course_lock, course_zone, open_course
from mytorch_lite.grading.messages import say
from mytorch_lite.grading.records.assignment import open_records
from mytorch_lite.grading.records.deadlines import Deadlines
from mytorch_lite.grading.records.read_results import results_in, store_penalties
from mytorch_lite.grading.records.tables import EXTENSIONS
from mytorch_lite.grading.times import in_utc, read_time, utc_now


def set_due(wanted: str, when: str, student: str | None) -> None:
    """Set the time `when`, which may be "none", and say how it was understood."""
    course = open_course(Path.cwd())
    names = sorted({*assignment_names(course), *Course.around(Path.cwd()).lesson_names()})
    lesson = wanted if wanted in names else pick_lesson(wanted, names)
    moment = None if when.strip().lower() == "none" else read_time(when, course_zone(course))
    due = moment and in_utc(moment)
    with course_lock(course), open_records(course, lesson) as records:
        student = student and records.roster.require(student)
        assignment = records.gradebook.update_or_create_assignment(lesson)
        if student:
            records.write(EXTENSIONS, student, **{"due": due} if due else {})
            theirs = records.gradebook.db.query(SubmittedAssignment).filter_by(student_id=student)
            theirs.filter_by(assignment_id=assignment.id).update({"extension": None})
        else:
            assignment.duedate = due
        records.commit()
        deadlines = Deadlines(records)
        store_penalties(records, results_in(records))

    if due:
        text = f"{lesson} is due for {student}" if student else f"{lesson} is due"
        text += f" on {moment:%A %d %B %Y at %H:%M:%S %Z}, which is {due:%Y-%m-%d %H:%M} UTC."
        if due < utc_now():
            text += " That has passed."
        if deadlines.due_for(student or "") != due:
            text += " They have longer than that already: an extension never shortens."
    elif student in deadlines.extended:
        text = f"{student} keeps the extension that Moodle has granted for {lesson}."
    else:
        text = (
            f"{student} has no extension for {lesson}." if student else f"{lesson} has no deadline."
        )
    say(text)
