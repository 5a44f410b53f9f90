"""`mytorch-lite grade`: grades what is waiting, and lists what needs a person."""

from pathlib import Path

from nbgrader.converters import NbGraderException

from mytorch_lite.common.errors import UserError
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.jobs import run_jobs
from mytorch_lite.grading.plugins.exporter import released_lessons
from mytorch_lite.grading.records.results import Result, read_results
from mytorch_lite.grading.submission import Submission


def grade(folder: Path, assignment: str, force: bool = False, jobs: int | None = None) -> bool:
    """Grade what is new, or with `force` everything. Returns whether all are now graded."""
    if jobs is not None and jobs < 1:
        raise UserError(f"--jobs must be 1 or more; got {jobs}")
    course = open_assignment(folder, assignment)
    submissions = Submission.find_all(course)
    if not submissions:
        raise UserError(
            f"nobody has handed in {course.assignment_id}. "
            f"`nbgrader collect {course.assignment_id}` fetches the submissions."
        )
    try:
        released_lessons(submissions[0])
    except NbGraderException as error:
        raise UserError(str(error)) from error

    waiting = [each for each in submissions if force or not each.graded_notebooks()]
    if waiting:
        run_jobs(folder, waiting, jobs)

    results = read_results(course)
    done = {each.student for each in waiting} & {each.student for each in results if each.graded}
    print(f"Graded {len(done)} of {len(submissions)} submissions in this run.")
    print(_closing_list(results))
    return all(result.graded for result in results)


def _closing_list(results: list[Result]) -> str:
    lines = []
    for title, notes in [
        ("Repaired", [(result.student, note) for result in results for note in result.repairs]),
        ("Needs a person", [(result.student, flag) for result in results for flag in result.flags]),
    ]:
        if notes:
            lines += ["", f"{title}:", *(_printable(f"  {who}: {note}") for who, note in notes)]
    if not any(result.flags for result in results):
        lines += ["", "No submission is flagged."]
    if unmarked := sum(result.to_mark for result in results):
        lines += ["", f"Answers to mark by hand in Formgrader: {unmarked}"]
    return "\n".join(lines)


def _printable(line: str) -> str:
    """A student's file name must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)
