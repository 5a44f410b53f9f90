"""Works out which of a student's attempts counts, and whether a doubt could change the grade.

The newest attempt counts, unless it is late and an earlier one earns more. Until an attempt is
graded and marked, we know only the range of what it may earn. If the top of that range is too low
for it to count, it is never run.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from mytorch_lite.grading.records.attempts import CANVAS, MOODLE, Attempt
from mytorch_lite.grading.records.deadlines import Deadlines

EARLIEST, LATEST = 0, 1  # the two ends of the span in which an attempt may have been handed in


class Range(NamedTuple):
    low: float
    high: float


@dataclass
class Ranking:
    """Ranks one student's attempts. Each is taken at the earliest time that its evidence allows."""

    student: str
    attempts: list[Attempt]
    deadlines: Deadlines
    scores: dict[str, Range]  # before any penalty, by `Attempt.work`, for those that are graded
    flagged: set[str]  # the `work` of those that grading has flagged
    points: float

    def __post_init__(self) -> None:
        self.attempts = sorted(self.attempts, key=lambda each: (self._order(each), each.number))
        self._trusted = [each for each in self.attempts if not each.doubt] or self.attempts

    def counting(self) -> Attempt:
        """Return the attempt that counts, or else one that must be graded to find out."""
        rivals = self._rivals(self._trusted, EARLIEST)
        certain = max(self._earns(each).low for each in rivals)

        def priority(attempt: Attempt) -> tuple[bool, float]:
            most = self._earns(attempt).high
            return attempt.work not in self.scores and most > certain, most

        return max(reversed(rivals), key=priority)

    def doubted(self) -> list[Attempt]:
        """Return the attempts that are in doubt, if the grade depends on them."""
        grade, is_any_trusted = self._grade(self.attempts), not self._trusted[0].doubt
        if is_any_trusted and grade.low == grade.high and grade == self._grade(self._trusted):
            return []
        return [each for each in self._rivals(self.attempts, EARLIEST) if each.doubt]

    def untimed(self) -> list[Attempt]:
        """Return the attempts whose lateness is uncertain, if the grade depends on it."""
        readings = product((EARLIEST, LATEST), repeat=2)
        grades = {self._grade(self._trusted, *ends) for ends in readings}
        rivals = self._rivals(self._trusted, LATEST) if len(grades) > 1 else []
        return [a for a in rivals if self.seconds_late(a) != self.seconds_late(a, LATEST)]

    def may_deserve_more(self, attempt: Attempt) -> bool:
        """Say whether the attempt was flagged, and would count if it had earned full marks."""
        if not attempt.faults and attempt.work not in self.flagged:
            return False
        most = self._after_penalty(self.points, attempt, EARLIEST)
        is_rival = attempt in self._rivals(self._trusted, EARLIEST)
        return is_rival and most > self._grade(self._trusted).high

    def seconds_late(self, attempt: Attempt, end: int = EARLIEST) -> float:
        return self.deadlines.seconds_late(self.student, self._span(attempt)[end])

    def _rivals(self, attempts: list[Attempt], end: int) -> list[Attempt]:
        """Return the attempts that could count: all if the newest is late, and else only that."""
        is_late = self.seconds_late(attempts[-1], end) > 3600 * self.deadlines.policy.grace_hours
        return attempts if is_late else attempts[-1:]

    def _grade(
        self, attempts: list[Attempt], newest: int = EARLIEST, rest: int = EARLIEST
    ) -> Range:
        """Return the grade, with the newest attempt and the rest at these ends of their spans."""
        *earlier, last = self._rivals(attempts, newest)
        ranges = [self._earns(last, newest), *(self._earns(each, rest) for each in earlier)]
        return Range(*map(max, zip(*ranges, strict=True)))

    def _earns(self, attempt: Attempt, end: int = EARLIEST) -> Range:
        scores = self.scores.get(attempt.work, Range(0, self.points))
        return Range(*(self._after_penalty(score, attempt, end) for score in scores))

    def _after_penalty(self, score: float, attempt: Attempt, end: int) -> float:
        penalty = self.deadlines.penalty(self.student, score, self.seconds_late(attempt, end))
        return round(score - penalty, 6)

    def _span(self, attempt: Attempt) -> tuple[datetime, datetime]:
        """Return the earliest and the latest time for which there is evidence."""
        times, due = list(attempt.times.values()), attempt.extension or self.deadlines.usual
        first, last = (min(times), max(times)) if times else (datetime.min, attempt.arrived_by)
        if due is None or attempt.is_late_in_lms is None:
            return first, last
        if not attempt.is_late_in_lms:
            return min(first, due), last if times else min(last, due)
        if not attempt.seconds_late_in_lms:
            return first, last if last > due else max(last, attempt.arrived_by)
        # Moodle rounds a time down to the minute, and a lateness down to its two largest units.
        said = due + timedelta(seconds=attempt.seconds_late_in_lms)
        rounding = timedelta(minutes=1 if attempt.seconds_late_in_lms < 86400 else 61)
        if said - timedelta(minutes=1) <= first <= said + rounding:
            return max(first, said), max(last, said)
        return min(first, said), max(last, said)

    def _order(self, attempt: Attempt) -> datetime:
        if attempt.time:
            return attempt.time
        # A download has only the newest work, so work from a later download is newer.
        same_lms = (a for a in self.attempts if a.source == attempt.source in (CANVAS, MOODLE))
        later = [a.time or a.arrived_by for a in same_lms if a.number > attempt.number]
        return min([self._span(attempt)[LATEST], *later])
