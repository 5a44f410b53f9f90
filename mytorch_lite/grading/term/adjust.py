"""`mytorch-lite adjust`: records the instructor's decision about one student's grade."""

import shlex
from dataclasses import replace
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_assignment, open_gradebook
from mytorch_lite.grading.records.attempts import next_number
from mytorch_lite.grading.records.decisions import Decision, read_decisions, write_decisions
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.submitted_folder import gather_attempts, show_counting_attempts
from mytorch_lite.grading.term.status import describe


def adjust(folder: Path, lesson: str, student: str, wanted: Decision | None) -> list[str]:
    """Record a decision, or with None take back the last one. Say how the grade stands then.

    A decision that chooses no attempt, sets no points and does not excuse accepts the grade.
    """
    course = open_assignment(folder, lesson)
    lesson = course.assignment_id
    with course_lock(course):
        gather_attempts(course, lesson)
        show_counting_attempts(course, lesson)
        result = _result_of(course, student)
        with open_gradebook(course) as gradebook:
            made = read_decisions(gradebook, lesson).get(result.student, [])
            if not (wanted or made):
                raise UserError(f"there is no decision about {result.student} in {lesson} to undo")
            now = [*made, _completed(wanted, result)] if wanted else made[:-1]
            write_decisions(gradebook, lesson, result.student, now)
        show_counting_attempts(course, lesson)
        result = _result_of(course, student)
    return [*([] if wanted else [f"Taken back. {made[-1]}"]), *describe(result)]


def _result_of(course: CourseDirectory, student: str) -> Result:
    results = {result.student: result for result in read_results(course)}
    with open_gradebook(course) as gradebook:
        return results.get(student) or results[Roster(gradebook).require(student)]


def _completed(wanted: Decision, result: Result) -> Decision:
    """Check the decision against the result, and add what it covers."""
    student, numbers = result.student, [attempt.number for attempt in result.attempts]
    if any(hold.reason == NOT_ENROLLED for hold in result.holds) and not wanted.excuse:
        raise UserError(
            f"{student} is not on the roster. Enrol them, or put the work aside with --excuse."
        )
    if wanted.attempt is not None and wanted.attempt not in numbers:
        listed = ", ".join(map(str, numbers)) or "none"
        raise UserError(f"{student} has no attempt {wanted.attempt}. Their attempts: {listed}.")
    if wanted.points is not None and not 0 <= wanted.points <= result.points:
        raise UserError(f"--points must be between 0 and {result.points:g}; got {wanted.points:g}")
    wanted = replace(wanted, last_attempt=next_number(result.attempts) - 1)
    if wanted.attempt and not wanted.replaces_score:
        return wanted
    reasons = [hold.reason for hold in result.holds]
    if wanted.replaces_score:
        return replace(wanted, accepted=reasons)
    if not reasons:
        raise UserError(f"{student}'s grade is not held, so there is nothing to accept")
    old = result.decision or wanted
    if result.to_grade and not old.replaces_score:
        lesson = shlex.quote(result.submission.assignment)
        raise UserError(f"{student} has no score to accept yet. Run `mytorch-lite grade {lesson}`.")
    why = old.why if old.why == wanted.why else f"{old.why}; {wanted.why}"
    return replace(old, why=why, accepted=[*old.accepted, *reasons])
