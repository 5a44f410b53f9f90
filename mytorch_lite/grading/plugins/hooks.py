"""Where nbgrader has no setting for what we must replace. All such reaching in is here."""

from datetime import datetime
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader import utils
from nbgrader.apps.api import NbGraderAPI
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.common.errors import UserError
from mytorch_lite.grading.submission import Submission, timestamp_or_none
from mytorch_lite.grading.term.times import parse_utc

_stock_submissions = NbGraderAPI.get_submissions


class GraderHook(NotebookExporter):
    """`Autograde.exporter_class`. No setting names the converter, so its exporter changes it."""

    def __init__(self, parent: Any, **kwargs: Any) -> None:
        from mytorch_lite.grading.plugins.autograde import Grader

        super().__init__(parent=parent, **kwargs)
        parent.__class__ = Grader


class FeedbackHook(HTMLExporter):
    """`GenerateFeedback.exporter_class`, for the same reason."""

    def __init__(self, parent: Any, **kwargs: Any) -> None:
        from mytorch_lite.grading.feedback.pages import PageWriter

        super().__init__(parent=parent, **kwargs)
        parent.__class__ = PageWriter


def install_hooks() -> None:
    # One garbled timestamp.txt would stop `collect`, or empty Formgrader's list, for a whole class.
    CourseDirectory.get_existing_timestamp = _existing_timestamp
    NbGraderAPI.get_submitted_timestamp = _submitted_timestamp
    # Formgrader goes by timestamps alone, and would list an old score as graded. And it would
    # leave out the late penalty.
    NbGraderAPI.get_submissions = _submissions
    utils.parse_utc = parse_utc  # for due dates from `nbgrader db` and Formgrader


def _existing_timestamp(self: CourseDirectory, dest_path: str) -> datetime | None:
    return timestamp_or_none(Path(dest_path))


def _submitted_timestamp(self: Any, assignment_id: str, student_id: str) -> datetime | None:
    return timestamp_or_none(Submission(self.coursedir, assignment_id, student_id).submitted)


def _submissions(self: Any, assignment_id: str) -> list[dict[str, Any]]:
    from mytorch_lite.grading.records.results import read_results

    rows = _stock_submissions(self, assignment_id)
    # A server may have other courses open, which are not ours.
    if GraderHook.__name__ in str(self.config.Autograde.get("exporter_class")):
        try:
            results = read_results(self.coursedir, assignment_id) if rows else []
        except UserError:  # it has not been generated, so nothing is graded
            return rows
        by_student = {result.student: result for result in results}
        for row in rows:
            if result := by_student.get(row["student"]):
                row["autograded"] &= result.graded
                row["score"] -= result.late_penalty
    return rows
