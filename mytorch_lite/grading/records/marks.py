"""Reads written answers, and sets marks for them from outside Formgrader."""

from collections.abc import Sequence
from typing import NamedTuple

import nbformat
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.grading.course import course_lock, open_gradebook
from mytorch_lite.grading.formgrader.graded_notebook import as_typed
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result


class NewMark(NamedTuple):
    student: str
    question: str  # a key of `Result.marks`
    answer: str  # the `Mark.answer` that the marker read
    score: float | None  # None takes the mark away
    comment: str = ""


def written_answers(result: Result) -> dict[str, str]:
    """The text that each of a graded result's marks by hand is for."""
    texts: dict[tuple[str, str | None], str] = {}
    for name in result.stamps:
        graded = nbformat.read(result.submission.autograded / f"{name}.ipynb", as_version=4)
        texts |= {(name, grade_id(cell)): as_typed(cell) for cell in graded.cells}
    return {
        question: texts.get((mark.notebook, mark.cells[0]), "")
        for question, mark in result.marks.items()
        if mark.by_hand
    }


def refusal(new: NewMark, result: Result | None) -> str:
    """Why this mark cannot be set, if it cannot."""
    if result is None:
        return "there is no such student"
    if not result.graded:
        return f"the submission is {result.state}"
    mark = result.marks.get(new.question)
    if mark is None or not mark.by_hand:
        return f"{new.question} is no question that is marked by hand"
    if mark.answer != new.answer:
        return "the answer has changed since it was read"
    if new.score is not None and not 0 <= new.score <= mark.points:
        return f"{new.score:g} is not between 0 and {mark.points:g}"
    return ""


def set_marks(course: CourseDirectory, marks: Sequence[NewMark]) -> None:
    """For the course's assignment: all of them, or none."""
    with course_lock(course), open_gradebook(course) as gradebook:
        results = {result.student: result for result in read_results(course)}
        refused = [(new, refusal(new, results.get(new.student))) for new in marks]
        if lines := [f"{new.student}, {new.question}: {why}" for new, why in refused if why]:
            raise UserError("\n".join(["no mark was set.", *lines]))
        for new in marks:
            mark = results[new.student].marks[new.question]
            where = (mark.cells[0], mark.notebook, course.assignment_id, new.student)
            grade = gradebook.find_grade(*where)
            grade.manual_score = new.score
            grade.needs_manual_grade = new.score is None and grade.auto_score is None
            gradebook.find_comment(*where).manual_comment = new.comment or None
        gradebook.db.commit()
