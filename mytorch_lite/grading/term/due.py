"""`mytorch-lite due`: sets a deadline, or one student's extension."""

from datetime import UTC
from pathlib import Path

from nbgrader.api import SubmittedAssignment

from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.grading.course import assignment_names, course_lock, open_course, open_gradebook
from mytorch_lite.grading.records.deadlines import Deadlines, course_zone
from mytorch_lite.grading.records.penalties import store_penalties
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.tables import EXTENSIONS, write_row
from mytorch_lite.grading.times import in_utc, read_time, utc_now


def set_due(folder: Path, wanted: str, when: str, student: str | None = None) -> str:
    """Set the time `when`, which may be "none", and say how it was understood."""
    course = open_course(folder)
    names = sorted({*assignment_names(course), *Course.around(folder).lesson_names()})
    lesson = wanted if wanted in names else pick_lesson(wanted, names)
    moment = None if when.strip().lower() == "none" else read_time(when, course_zone(course))
    due = moment and in_utc(moment)
    with course_lock(course):
        with open_gradebook(course) as gradebook:
            student = student and Roster(gradebook).require(student)
            assignment = gradebook.update_or_create_assignment(lesson)
            if student:
                write_row(gradebook, EXTENSIONS, lesson, student, **{"due": due} if due else {})
                theirs = gradebook.db.query(SubmittedAssignment).filter_by(student_id=student)
                theirs.filter_by(assignment_id=assignment.id).update({"extension": None})
            else:
                assignment.duedate = due
            gradebook.db.commit()
            is_in_force = Deadlines(course, lesson, gradebook).due_for(student or "") == due
        store_penalties(course, read_results(course, lesson))

    if not moment:
        return (
            f"{student} has no extension for {lesson}." if student else f"{lesson} has no deadline."
        )
    utc = moment.astimezone(UTC)
    return (
        f"{lesson} is due{f' for {student}' if student else ''} on "
        f"{moment:%A %d %B %Y at %H:%M:%S %Z}, which is {utc:%Y-%m-%d %H:%M} UTC."
        + (" That has passed." if in_utc(moment) < utc_now() else "")
        + (
            ""
            if is_in_force
            else " They have longer than that already: an extension never shortens."
        )
    )
