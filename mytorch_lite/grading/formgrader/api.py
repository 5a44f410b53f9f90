"""nbgrader's API, from which every table of Formgrader gets its rows.

Each row that has a score gets ours in its place, and a `grade`, which page.js draws.
"""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from statistics import fmean
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.utils import temp_attrs

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import assignment_names
from mytorch_lite.grading.feedback.send import release_written_feedback
from mytorch_lite.grading.formgrader import scores
from mytorch_lite.grading.records.deadlines import course_zone
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.submission import Submission, timestamp_or_none
from mytorch_lite.grading.times import zone_named

Row = dict[str, Any]  # of a table in Formgrader
_PARTS = ("code_score", "written_score", "task_score")


class _StockRows(NbGraderAPI):
    """Gives nbgrader's own rows. One garbled timestamp.txt would empty a whole table."""

    def get_submitted_timestamp(self, assignment_id: str, student_id: str) -> datetime | None:
        return timestamp_or_none(Submission(self.coursedir, assignment_id, student_id).submitted)


class CourseAPI(_StockRows):
    def get_submissions(self, assignment_id: str) -> list[Row]:
        results = self._results(assignment_id)
        return [_submission(row, results) for row in self._stock.get_submissions(assignment_id)]

    def get_submission(self, assignment_id: str, student_id: str, *_: Any, **__: Any) -> Row | None:
        row = self._stock.get_submission(assignment_id, student_id)
        return row and _submission(row, self._results(assignment_id, student_id))

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        results = self._results(assignment_id)
        rows = self._stock.get_notebook_submissions(assignment_id, notebook_id)
        return [_notebook(row, results) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        results = self._results(assignment_id, student_id)
        rows = self._stock.get_student_notebook_submissions(student_id, assignment_id)
        return [_notebook(row, results) for row in rows]

    def get_students(self) -> list[Row]:
        term = [self._results(name) for name in assignment_names(self.coursedir)]
        return [_student(row, term) for row in self._stock.get_students()]

    def get_student(self, student_id: str, submitted: Any = None) -> Row | None:
        term = [self._results(name, student_id) for name in assignment_names(self.coursedir)]
        return (row := self._stock.get_student(student_id, submitted)) and _student(row, term)

    def get_assignment(self, assignment_id: str, released: Any = None) -> Row | None:
        if not (row := self._stock.get_assignment(assignment_id, released)):
            return None
        if zone := course_zone(self.coursedir):
            row["duedate_timezone"] = zone  # an offset would be wrong once the clocks change
            if row["duedate"]:
                due = datetime.fromisoformat(row["duedate"]).replace(tzinfo=UTC)
                due = due.astimezone(zone_named(zone))
                row["display_duedate"] = due.strftime(self.timestamp_format)
                row["duedate_notimezone"] = due.replace(tzinfo=None).isoformat()
        return _average(row, self.get_submissions(assignment_id) if row["num_submissions"] else [])

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        return [
            _average(row, self.get_notebook_submissions(assignment_id, row["name"]))
            for row in self._stock.get_notebooks(assignment_id)
        ]

    def release_feedback(self, assignment_id: str, student_id: str | None = None) -> Row:
        with temp_attrs(self.coursedir, assignment_id=assignment_id, student_id=student_id or "*"):
            try:
                done = release_written_feedback(self.coursedir)
            except UserError as error:
                return {"success": False, "log": str(error)}
        return {"success": bool(done.sent), "log": "\n".join(done.summary())}

    @cached_property
    def _stock(self) -> _StockRows:
        """nbgrader's methods call one another, and each call of ours would read the results."""
        stock = _StockRows(self.coursedir, self.authenticator, self.exchange, parent=self)
        stock.timezone = course_zone(self.coursedir) or self.timezone
        return stock

    def _results(self, assignment: str, student: str = "*") -> dict[str, Result]:
        if assignment not in assignment_names(self.coursedir):
            return {}
        # A UserError means that the assignment has not been generated, so nothing is graded.
        with temp_attrs(self.coursedir, student_id=student), suppress(UserError):
            return {result.student: result for result in read_results(self.coursedir, assignment)}
        return {}


def _with_grade(row: Row, grade: scores.ShownGrade) -> Row:
    parts = dict.fromkeys(_PARTS) if grade["score"] is None else {}
    return row | parts | {"score": grade["score"], "grade": grade}


def _submission(row: Row, results: dict[str, Result]) -> Row:
    if not (result := results.get(row["student"])):
        return row
    row |= {"autograded": result.graded and not result.to_grade, "max_score": result.points}
    return _with_grade(row, scores.grade_of(result))


def _notebook(row: Row, results: dict[str, Result]) -> Row:
    if not (result := results.get(row["student"])):
        return row
    return _with_grade(row, scores.notebook_grade_of(result, row["score"], row["max_score"]))


def _student(row: Row, term: list[dict[str, Result]]) -> Row:
    theirs = [results[row["id"]] for results in term if row["id"] in results]
    return _with_grade(row, scores.total_of(theirs))


def _average(row: Row, submissions: list[Row]) -> Row:
    for part in _PARTS:
        known = [each[part] for each in submissions if each[part] is not None]
        row[f"average_{part}"] = fmean(known) if known else None
    grades = [each["grade"] for each in submissions if "grade" in each]
    average = scores.average_of(grades, row["max_score"])
    return row | {"average_score": average["score"], "grade": average}
