"""The course's late policy."""

import math

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float, Unicode

_HOUR, _DAY = 3600, 86400


class LatePolicy(LateSubmissionPlugin):
    """The instructor sets it in nbgrader_config.py, as in `c.LatePolicy.share_per_day = 0.1`."""

    grace_hours = Float(0, min=0, help="Work this late costs nothing.").tag(config=True)
    share_per_day = Float(
        0, min=0, max=1, help="Of the score, for each day begun since the deadline."
    ).tag(config=True)
    cutoff_days = Float(None, min=0, allow_none=True, help="Later work scores 0.").tag(config=True)
    timezone = Unicode("", help="For showing times, and for those that name none.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float:
        if total_seconds_late <= self.grace_hours * _HOUR:
            return 0
        cutoff = 0 if self.penalty_method == "zero" else self.cutoff_days
        if cutoff is not None and total_seconds_late > cutoff * _DAY:
            return score
        return round(score * self.share_per_day * math.ceil(total_seconds_late / _DAY), 2)
