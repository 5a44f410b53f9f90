"""`mytorch-lite adjust`: records the instructor's decision about one student's grade."""

import shlex
from dataclasses import asdict, replace

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.messages import say
from mytorch_lite.grading.records.assignment import Records, lock_records
from mytorch_lite.grading.records.attempts import last_number
from mytorch_lite.grading.records.decisions import Decision, read_decisions
from mytorch_lite.grading.records.read_results import results_in
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result
from mytorch_lite.grading.records.submitted_folder import gather_attempts, update_submitted
from mytorch_lite.grading.records.tables import DECISIONS
from mytorch_lite.grading.term.status import describe


def adjust(lesson: str, student: str, wanted: Decision | None) -> None:
    """Record a decision, or with None take back the last one. Then describe the grade.

    `--accept` is a decision with no attempt, no points and no excuse.
    """
    with lock_records(lesson) as records:
        gather_attempts(records)
        result = _updated_result(records, student)
        made = read_decisions(records).get(result.student, [])
        if not (wanted or made):
            raise UserError(f"there is no decision about {student} in {records.lesson} to undo")
        now = [*made, _completed(wanted, result)] if wanted else made[:-1]
        records.write(DECISIONS, result.student, decisions=[*map(asdict, now)])
        records.commit()
        if not wanted:
            say(f"Taken back. {made[-1]}")
        say(*describe(_updated_result(records, student)))


def _updated_result(records: Records, student: str) -> Result:
    update_submitted(records)
    results = {result.student: result for result in results_in(records)}
    return results.get(student) or results[records.roster.require(student)]


def _completed(wanted: Decision, result: Result) -> Decision:
    """Check the decision, and add the attempts and the holds that it covers."""
    student, numbers = result.student, [attempt.number for attempt in result.attempts]
    if result.held == NOT_ENROLLED and not wanted.excuse:
        raise UserError(
            f"{student} is not on the roster. Enrol them, or put the work aside with --excuse."
        )
    if wanted.attempt is not None and wanted.attempt not in numbers:
        listed = ", ".join(map(str, numbers)) or "none"
        raise UserError(f"{student} has no attempt {wanted.attempt}. Their attempts: {listed}.")
    if wanted.points is not None and not 0 <= wanted.points <= result.points:
        raise UserError(f"--points must be between 0 and {result.points:g}; got {wanted.points:g}")
    wanted = replace(wanted, last_attempt=last_number(result.attempts))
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
