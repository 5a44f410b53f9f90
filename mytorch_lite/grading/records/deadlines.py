"""Says when each student's work is due, and what lateness costs."""

import math
from datetime import datetime

from nbgrader.api import SubmittedAssignment
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float, TraitError, Unicode
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.tables import EXTENSIONS, WORKSHEET_ROWS

_HOUR, _DAY = 3600, 86400


class LatePolicy(LateSubmissionPlugin):
    """The instructor sets this in nbgrader_config.py: `c.LatePolicy.share_per_day = 0.1`."""

    grace_hours = Float(0, min=0, help="Lateness up to this is free.").tag(config=True)
    share_per_day = Float(
        0, min=0, max=1, help="The share of the score that each started day of lateness costs."
    ).tag(config=True)
    cutoff_days = Float(None, min=0, allow_none=True, help="Later work scores 0.").tag(config=True)
    timezone = Unicode("", help="The zone in which times are shown and read.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float:
        if total_seconds_late <= self.grace_hours * _HOUR:
            return 0
        cutoff = 0 if self.penalty_method == "zero" else self.cutoff_days
        if cutoff is not None and total_seconds_late > cutoff * _DAY:
            return score
        return round(score * self.share_per_day * math.ceil(total_seconds_late / _DAY), 2)


def _read_policy(settings: Config) -> LatePolicy:
    """Refuse a misspelt setting too. traitlets would only warn, and lateness would cost nothing."""
    if unknown := sorted(settings.LatePolicy.keys() - LatePolicy.class_traits(config=True)):
        raise UserError(f"nbgrader_config.py: c.LatePolicy has no setting {unknown[0]}")
    try:
        return LatePolicy(config=settings)
    except TraitError as error:
        raise UserError(f"nbgrader_config.py: {error}") from error


class Deadlines:
    """Holds the deadlines and the late policy of one assignment. Times are in UTC."""

    def __init__(self, records: Records) -> None:
        db, entry = records.gradebook.db, records.gradebook.find_assignment(records.lesson)
        self.usual: datetime | None = entry.duedate
        self.extended = {student: row.due for student, row in records.rows(EXTENSIONS).items()}
        # `due` removes nbgrader's own extension. So if there is one, it is newer than ours.
        stock = db.query(SubmittedAssignment.student_id, SubmittedAssignment.extension)
        for student, extension in stock.filter_by(assignment_id=entry.id):
            if self.usual and extension is not None:
                self.extended[student] = self.usual + extension
        for student, row in records.rows(WORKSHEET_ROWS).items():
            if row.extension and row.extension > self.extended.get(student, datetime.min):
                self.extended[student] = row.extension
        settings = settings_of(records.course)
        self.policy = _read_policy(settings)
        plugin = settings.AssignLatePenalties.get("plugin_class", LatePolicy)
        self._plugin = (import_item(plugin) if isinstance(plugin, str) else plugin)(config=settings)

    def due_for(self, student: str) -> datetime | None:
        """Return the student's deadline. An extension never makes it earlier than the class's."""
        return self.usual and max(self.usual, self.extended.get(student, self.usual))

    def seconds_late(self, student: str, handed_in: datetime | None) -> float:
        due = self.due_for(student)
        return max(0.0, (handed_in - due).total_seconds()) if due and handed_in else 0.0

    def penalty(self, student: str, score: float, seconds_late: float) -> float:
        # An instructor's own plug-in may return None, or too much.
        found = seconds_late and self._plugin.late_submission_penalty(student, score, seconds_late)
        return float(max(0, min(found or 0, score)))
