"""Puts our grades into nbgrader's API, from which every table of Formgrader gets its rows.

In each row, our score replaces nbgrader's. The row also gets a `grade`, which page.js draws.
"""

from datetime import UTC, datetime
from functools import cached_property
from statistics import fmean
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.utils import temp_attrs

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import assignment_names, course_zone
from mytorch_lite.grading.feedback.send import release_written_feedback
from mytorch_lite.grading.messages import show_number
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Hold, Result
from mytorch_lite.grading.submission import Submission, timestamp_or_none
from mytorch_lite.grading.times import zone_named

Row = dict[str, Any]  # of a table in Formgrader
_PARTS = ("code_score", "written_score", "task_score")


class _StockRows(NbGraderAPI):
    """Gives nbgrader's own rows, but does not fail on a timestamp.txt that cannot be read."""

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
                is_sent, lines = release_written_feedback(self.coursedir)
            except UserError as error:
                return {"success": False, "log": str(error)}
        return {"success": is_sent, "log": "\n".join(lines)}

    @cached_property
    def _stock(self) -> _StockRows:
        """Return a plain API. Its methods call each other, and must not reach our slower ones."""
        stock = _StockRows(self.coursedir, self.authenticator, self.exchange, parent=self)
        stock.timezone = course_zone(self.coursedir) or self.timezone
        return stock

    def _results(self, assignment: str, student: str = "*") -> dict[str, Result]:
        if assignment not in assignment_names(self.coursedir):
            return {}
        with temp_attrs(self.coursedir, student_id=student):
            try:
                results = read_results(self.coursedir, assignment)
            except UserError as error:  # nbgrader's own scores must not be taken for the grades
                everyone = Submission.of_everyone(self.coursedir, assignment)
                results = [Result(each, holds=[Hold(str(error), "")]) for each in everyone]
        return {result.student: result for result in results}


def _submission(row: Row, results: dict[str, Result]) -> Row:
    if not (result := results.get(row["student"])):
        return row
    row |= {"autograded": result.graded and not result.to_grade, "max_score": result.points}
    return _with_grade(row, _grade_of(result))


def _notebook(row: Row, results: dict[str, Result]) -> Row:
    if not (result := results.get(row["student"])):
        return row
    grade = _grade_of(result)
    # A penalty or a decision belongs to the whole assignment, which may have other notebooks.
    if row["max_score"] != result.points and grade["score"] is not None:
        notes = [f"The whole assignment: {grade['text']}", *grade["notes"]]
        grade = _grade(row["score"], row["max_score"], grade["labels"], notes)
    return _with_grade(row, grade)


def _student(row: Row, term: list[dict[str, Result]]) -> Row:
    theirs = [results[row["id"]] for results in term if row["id"] in results]
    held = [f"{each.submission.assignment}: {each.held}" for each in theirs if each.holds]
    score = sum(_grade_of(each)["score"] or 0 for each in theirs)
    points = sum(each.points for each in theirs if not each.is_excused)
    return _with_grade(row, _grade(score, points, ["held"] if held else [], held))


def _average(row: Row, submissions: list[Row]) -> Row:
    graded = [each for each in submissions if "grade" in each]
    for column in ("score", *_PARTS):
        scores = [each[column] for each in graded if each[column] is not None]
        row[f"average_{column}"] = fmean(scores) if scores else None
    held = sum("held" in each["grade"]["labels"] for each in graded)
    notes = [f"held: {held} of {len(graded)} submissions"] if held else []
    if left_out := sum(each["score"] is None for each in graded):
        notes.append(f"left out, with no score: {left_out}")
    labels = ["held"] if held else []
    return row | {"grade": _grade(row["average_score"], row["max_score"], labels, notes)}


def _grade_of(result: Result) -> Row:
    """Show a held grade with its points so far, unless the work has to be graded again."""
    is_current = result.graded and not result.to_grade and not result.is_excused
    labels = {
        "held": result.holds,
        "late": is_current and result.late_penalty,
        "excused" if result.is_excused else "adjusted": result.decision,
        "missing": result.is_missing and result.grade == 0 and not result.decision,
    }
    notes = [hold.reason for hold in result.holds] + ([result.why] if result.why else [])
    # The explanation begins with the deadline, which matters here only if it was missed.
    notes += result.explanation[1 if result.due and not result.seconds_late else 0 :]
    score = result.score if is_current else result.grade
    return _grade(score, result.points, [label for label in labels if labels[label]], notes)


def _grade(score: float | None, points: float, labels: list[str], notes: list[str]) -> Row:
    """Return what page.js draws. `score` is None if there is no number that can be trusted."""
    so_far = " so far" if "held" in labels else ""
    text = "" if score is None else f"{show_number(score)} / {points:g}{so_far}"
    return {"score": score, "text": text, "labels": labels, "notes": notes}


def _with_grade(row: Row, grade: Row) -> Row:
    parts = dict.fromkeys(_PARTS) if grade["score"] is None else {}
    return row | parts | {"score": grade["score"], "grade": grade}
