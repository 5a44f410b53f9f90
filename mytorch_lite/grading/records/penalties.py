"""Copies the late penalties, which we derive, to the column in which nbgrader looks for them."""

from collections.abc import Iterable

from nbgrader.api import SubmittedNotebook
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.result import Result


def store_penalties(course: CourseDirectory, results: Iterable[Result]) -> None:
    with open_gradebook(course) as gradebook:
        for result in results:
            for entry, penalty in result.penalties.items():
                stored = gradebook.db.query(SubmittedNotebook).filter_by(id=entry)
                stored.update({"late_submission_penalty": penalty or None})
        gradebook.db.commit()
