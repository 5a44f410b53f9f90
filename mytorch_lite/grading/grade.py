"""`mytorch-lite grade`: grades whatever is new or out of date, and says what needs a person."""

from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_assignment, open_gradebook
from mytorch_lite.grading.jobs import run_jobs
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.plugins.notice import printable
from mytorch_lite.grading.records.penalties import store_penalties
from mytorch_lite.grading.records.results import Result, State, read_results
from mytorch_lite.grading.submission import Submission
from mytorch_lite.grading.term.filing import file_by_roster
from mytorch_lite.grading.term.roster import Roster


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
        file_by_roster(course)
        if student:
            with open_gradebook(course) as gradebook:
                course.student_id = Roster(gradebook).find(student) or student
        submissions = Submission.require_all(course)
        results = read_results(course)
        due = {result.student for result in results if force or result.to_grade}
        if waiting := [each for each in submissions if each.student in due]:
            run_jobs(folder, waiting, jobs, force)
            results = read_results(course)
        store_penalties(course, results)

    graded = {result.student for result in results if result.graded and not result.to_grade}
    done = sum(each.student in graded for each in waiting)
    print(f"Graded {done} of {len(submissions)} submissions in this run.")
    print(_closing_list(results))
    return not any(result.to_grade for result in results)


def _closing_list(results: list[Result]) -> str:
    lines = []
    for title, notes_of in [
        ("Repaired", lambda result: result.repairs),
        ("Back for marking", _lapsed_marks),
        ("Needs a person", lambda result: result.attention),
    ]:
        if notes := [f"  {each.student}: {note}" for each in results for note in notes_of(each)]:
            lines += ["", f"{title}:", *map(printable, notes)]
    if all(result.state is State.MISSING or not result.attention for result in results):
        lines += ["", "No submission is flagged."]
    if unmarked := sum(result.to_mark for result in results):
        lines += ["", f"Answers to mark by hand in Formgrader: {unmarked}"]
    return "\n".join(lines)


def _lapsed_marks(result: Result) -> list[str]:
    return [
        f"{name} had {mark.lapsed[-1]:g}, for another answer or other points."
        for name, mark in result.marks.items()
        if mark.to_mark and mark.lapsed
    ]
