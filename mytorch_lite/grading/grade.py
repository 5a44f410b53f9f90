"""`mytorch-lite grade`: grades whatever is new or out of date, and says what needs a person."""

from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_assignment, open_gradebook
from mytorch_lite.grading.jobs import run_jobs
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result, State
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.submitted_folder import rounds_of_grading


def grade(
    folder: Path,
    assignment: str,
    force: bool = False,
    jobs: int | None = None,
    student: str | None = None,
) -> bool:
    """With `force`, grade everything. Returns whether all are now graded."""
    if jobs is not None and jobs < 1:
        raise UserError(f"--jobs must be 1 or more; got {jobs}")
    course = open_assignment(folder, assignment)
    with course_lock(course):
        if student:
            with open_gradebook(course) as gradebook:
                roster = Roster(gradebook)
            course.student_id = (
                roster.require(student) if roster.is_closed else roster.find(student) or student
            )
        tried: set[str] = set()
        for waiting in rounds_of_grading(course, force):
            run_jobs(folder, waiting, jobs, force)
            tried |= {each.student for each in waiting}
        results = read_results(course)

    done = sum(result.student in tried and not result.to_grade for result in results)
    print(f"Graded {done} of {sum(bool(r.attempts) for r in results)} submissions in this run.")
    print(_closing_list(results))
    return not any(result.to_grade for result in results)


def _closing_list(results: list[Result]) -> str:
    lines = []
    for title, notes_of in [
        ("Repaired", lambda result: result.repairs),
        ("Back for marking", _lapsed_marks),
        ("Needs a person", lambda result: result.attention),
        ("Held (`mytorch-lite status` says what settles each)", _held),
    ]:
        if notes := [f"  {each.student}: {note}" for each in results for note in notes_of(each)]:
            lines += ["", f"{title}:", *map(printable, notes)]
    if all(result.state is State.MISSING or not result.attention for result in results):
        lines += ["", "No submission is flagged."]
    if unmarked := sum(result.to_mark for result in results):
        lines += ["", f"Answers to mark by hand in Formgrader: {unmarked}"]
    return "\n".join(lines)


def _held(result: Result) -> list[str]:
    reasons = [hold.reason for hold in result.holds if not hold.is_routine]
    return [reason for reason in reasons if not reason.startswith(("flagged", NOT_ENROLLED))]


def _lapsed_marks(result: Result) -> list[str]:
    return [
        f"{name} had {mark.lapsed[-1]:g}, for another answer or other points."
        for name, mark in result.marks.items()
        if mark.to_mark and mark.lapsed
    ]
