"""An assignment's results: scores from the gradebook, and notes from the autograded notebooks."""

from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.api import Grade, Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.orm import undefer

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.submission import Submission
from mytorch_lite.notebook.cells import exercise_checked_by, grade_id, is_check, is_lesson
from mytorch_lite.notebook.record import Record
from mytorch_lite.notebook.verdicts import Verdict, verdict_of

_NOT_GRADED = "Not graded. `mytorch-lite grade` grades it, or prints why it cannot."


@dataclass
class Mark:
    """One student's result on one exercise or written question."""

    score: float = 0
    points: float = 0
    by_hand: bool = False
    to_mark: bool = False
    failures: list[Verdict] = field(default_factory=list)


@dataclass
class Result:
    student: str
    graded: bool = False
    late_penalty: float = 0
    marks: dict[str, Mark] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        return max(0, sum(mark.score for mark in self.marks.values()) - self.late_penalty)

    @property
    def to_mark(self) -> int:
        return sum(mark.to_mark for mark in self.marks.values())


def read_results(course: CourseDirectory) -> list[Result]:
    with open_gradebook(course) as gradebook:
        return [_result(submission, gradebook) for submission in Submission.find_all(course)]


def _result(submission: Submission, gradebook: Gradebook) -> Result:
    notebooks = submission.graded_notebooks()
    try:
        entry = gradebook.find_submission(submission.assignment, submission.student)
    except MissingEntry:
        notebooks = {}
    if not notebooks:
        return Result(submission.student, flags=[_NOT_GRADED])

    result = Result(submission.student, graded=True, late_penalty=entry.late_submission_penalty)
    for name, notebook in notebooks.items():
        record = Record.of(notebook)
        result.repairs += record.repairs
        result.flags += record.flags
        [stored] = [each for each in entry.notebooks if each.name == name]
        query = gradebook.db.query(Grade).filter(Grade.notebook_id == stored.id)
        grades = {grade.name: grade for grade in query.options(undefer("*"))}
        for cell in notebook.cells:
            if grade := grades.get(grade_id(cell)):
                exercise = exercise_checked_by(cell) if is_lesson(notebook) else grade.name
                column = f"{name}/{exercise}" if len(entry.notebooks) > 1 else exercise
                _add(result.marks.setdefault(column, Mark()), cell, grade)
    return result


def _add(mark: Mark, cell: NotebookNode, grade: Grade) -> None:
    mark.score += grade.score
    mark.points += grade.max_score
    mark.by_hand |= not is_check(cell)
    mark.to_mark |= grade.needs_manual_grade
    if is_check(cell) and (verdict := verdict_of(cell)).error:
        mark.failures.append(verdict)
