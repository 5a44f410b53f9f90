"""Where nbgrader has no setting for what we must replace. All such reaching in is here."""

from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import utils
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde, BaseConverter, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.submission import Submission, timestamp_or_none
from mytorch_lite.grading.term.times import parse_utc

_CONVERTERS = {
    Autograde: "mytorch_lite.grading.plugins.autograde.Grader",
    GenerateFeedback: "mytorch_lite.grading.feedback.pages.PageWriter",
}
_stock_submissions = NbGraderAPI.get_submissions
_stock_start = BaseConverter.start


def install_hooks(config: Config) -> None:
    config.MytorchLite.hooks = True
    # No setting names the class that a command or Formgrader grades with, or writes feedback with.
    BaseConverter.start = _start
    # One garbled timestamp.txt would stop `collect`, or empty Formgrader's list, for a whole class.
    CourseDirectory.get_existing_timestamp = _existing_timestamp
    NbGraderAPI.get_submitted_timestamp = _submitted_timestamp
    # Formgrader goes by timestamps alone, and would list an old score as graded. And it would
    # leave out the late penalty.
    NbGraderAPI.get_submissions = _submissions
    utils.parse_utc = parse_utc  # for due dates from `nbgrader db` and Formgrader


def _is_ours(config: Config) -> bool:
    """A server may have other courses open too."""
    return config.MytorchLite.get("hooks", False)


def _start(self: BaseConverter) -> None:
    if type(self) in _CONVERTERS and _is_ours(self.config):
        self.__class__ = import_item(_CONVERTERS[type(self)])
    _stock_start(self)


def _existing_timestamp(self: CourseDirectory, dest_path: str) -> datetime | None:
    return timestamp_or_none(Path(dest_path))


def _submitted_timestamp(self: Any, assignment_id: str, student_id: str) -> datetime | None:
    return timestamp_or_none(Submission(self.coursedir, assignment_id, student_id).submitted)


def _submissions(self: Any, assignment_id: str) -> list[dict[str, Any]]:
    from mytorch_lite.grading.records.results import read_results

    rows = _stock_submissions(self, assignment_id)
    if _is_ours(self.config):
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
