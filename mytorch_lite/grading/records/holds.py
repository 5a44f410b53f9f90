"""Finds the reasons why a grade may not leave the course yet, and the commands that settle it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from mytorch_lite.grading.course import course_zone
from mytorch_lite.grading.lms.moodle_worksheet import DRAFT, NOTHING, REOPENED, SUBMITTED
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.attempts import (
    CANVAS,
    EXCHANGE,
    MIGRATED,
    MOODLE,
    Attempt,
    last_number,
)
from mytorch_lite.grading.records.decisions import Decision
from mytorch_lite.grading.records.exchange_inbox import Inbound, inbound_folder, list_inbound
from mytorch_lite.grading.records.ranking import Ranking
from mytorch_lite.grading.records.result import NOT_ENROLLED, UNMARKED, Hold, Result, State
from mytorch_lite.grading.records.tables import COLLECTED, UNKEPT, WORKSHEET_ROWS
from mytorch_lite.grading.times import show_duration, show_time, utc_now

_NOT_SUBMITTED = {
    DRAFT: "Moodle has it as a draft, which was not submitted",
    REOPENED: "Moodle has reopened it for a new attempt",
    NOTHING: "the submission has been removed in Moodle",
}


class HoldFinder:
    """Finds a result's holds. It also knows about work that has not been collected yet."""

    def __init__(
        self, records: Records, attempts: dict[str, list[Attempt]], decisions: dict[str, Decision]
    ) -> None:
        """`attempts` has an entry for each name under which anything was handed in."""
        self._lesson, self._zone = shlex.quote(records.lesson), course_zone(records.course)
        self._roster, self._is_collected = records.roster, bool(attempts)
        self._worksheet = records.rows(WORKSHEET_ROWS)
        self._unkept = records.rows(UNKEPT)
        self._collected = records.rows(COLLECTED)
        self._inbound: dict[str, list[Inbound]] = defaultdict(list)
        if (listed := list_inbound(inbound_folder(records.course), records.lesson)) is not None:
            self._collected.pop(EXCHANGE, None)  # we see what waits there, so we need no time
        for inbound in listed or []:
            self._inbound[self._roster.find(inbound.student) or inbound.student].append(inbound)
        self._undecided = {name: attempts.get(name, []) for name in [*attempts, *self._inbound]}
        for name, decision in decisions.items():
            if decision.last_attempt == last_number(attempts.get(name, [])):
                self._undecided.pop(name, None)

    def find(self, result: Result, ranking: Ranking | None) -> list[Hold]:
        """Return every reason, also those that the instructor has accepted."""
        decision = result.decision
        if not self._is_enrolled(result.student):
            return [] if decision else [Hold(NOT_ENROLLED, "mytorch-lite roster FILE")]
        holds = list(self._uncollected(result))
        if old := result.reopened_decision:
            reason = f"new work has arrived since this decision. {old}"
            holds.append(Hold(reason, self._adjust(result)))
        if decision and decision.replaces_score:
            if (decision.points or 0) > result.points:
                holds.append(Hold("set above full marks", self._adjust(result, "--points N")))
            return holds
        if ranking is None and not result.graded and not result.to_grade:
            return holds or list(self._missing(result))
        return [*holds, *self._unfinished(result), *self._in_doubt(result, ranking)]

    def _is_enrolled(self, name: str) -> bool:
        return not self._roster.is_closed or bool(self._roster.find(name))

    def _uncollected(self, result: Result) -> Iterator[Hold]:
        attempts, row = result.attempts, self._worksheet.get(result.student)
        newest = max((each.time or each.arrived_by for each in attempts), default=None)
        # An earlier version collected only the newest folder. What it graded stays settled.
        is_migrated = result.attempt and result.attempt.source == MIGRATED
        for inbound in self._inbound[result.student]:
            is_kept = any(
                each.origin == inbound.folder.name or (each.time and each.time == inbound.time)
                for each in attempts
            )
            is_older = inbound.time and result.timestamp and inbound.time < result.timestamp
            if not (is_kept or (is_older and (is_migrated or not result.seconds_late))):
                reason = f"work of {inbound.stamp} waits in the exchange"
                yield Hold(reason, f"mytorch-lite collect {self._lesson}")
        if unkept := self._unkept.get(result.student):
            reason = f"work from {unkept.source} could not be kept"
            yield Hold(reason, f"mytorch-lite collect {self._lesson} ZIP")
        has_work = row and row.submitted_at and row.status in (SUBMITTED, DRAFT)
        if row and has_work and (not newest or row.submitted_at > newest + timedelta(minutes=1)):
            reason = f"work of {show_time(row.submitted_at, self._zone)} waits in Moodle"
            yield Hold(reason, f"mytorch-lite collect {self._lesson} ZIP --sheet FILE")

    def _missing(self, result: Result) -> Iterator[Hold]:
        if (result.due and result.due > utc_now()) or not (result.due or self._is_collected):
            return  # it is not due yet
        times = [row.time for row in self._collected.values()]
        if not result.due:
            reason = "missing, and no deadline is set"
            yield Hold(reason, f"mytorch-lite due {self._lesson} WHEN", is_routine=True)
        elif not self._is_collected or any(time < result.due for time in times):
            download = " ZIP" if self._collected.keys() & {CANVAS, MOODLE} else ""
            reason = "missing, and nothing was collected after the deadline"
            yield Hold(reason, f"mytorch-lite collect {self._lesson}{download}", is_routine=True)
        if any(self._may_be_from(result.student, *each) for each in self._undecided.items()):
            yield Hold("missing, while work from an unknown student waits", self._adjust(result))

    def _may_be_from(self, student: str, name: str, attempts: list[Attempt]) -> bool:
        """Say whether work that is filed under `name` may be this student's."""
        return not self._is_enrolled(name) or any(
            self._roster.find(each.sender) == student if each.source == EXCHANGE else each.sender
            for each in attempts
            if each.doubt
        )

    def _unfinished(self, result: Result) -> Iterator[Hold]:
        if result.to_grade:
            reason = State.OUT_OF_DATE if result.why else State.UNGRADED
            yield Hold(reason, f"mytorch-lite grade {self._lesson}", is_routine=True)
            return
        if result.to_mark:
            yield Hold(UNMARKED, f"mytorch-lite marks {self._lesson}", is_routine=True)
        for flag in result.flags:
            yield Hold(f"flagged: {flag.rstrip('.')}", self._adjust(result))

    def _in_doubt(self, result: Result, ranking: Ranking | None) -> Iterator[Hold]:
        row, reasons = self._worksheet.get(result.student), []
        is_chosen = bool(result.decision and result.decision.attempt)
        was_submitted = any(each.source == MOODLE and not each.doubt for each in result.attempts)
        if row and row.status != SUBMITTED and was_submitted and not is_chosen:
            reasons.append(_NOT_SUBMITTED[row.status])
        if ranking:
            reasons += [f"attempt {a.number} {a.doubt}" for a in ranking.doubted() if not is_chosen]
            reasons += [self._time_in_doubt(each) for each in ranking.untimed()]
            for each in ranking.attempts:
                if each is result.counting:
                    reasons += each.faults
                elif ranking.may_deserve_more(each):
                    reasons.append(f"attempt {each.number} was flagged, and may deserve more")
        yield from (Hold(reason, self._adjust(result)) for reason in reasons)

    def _time_in_doubt(self, attempt: Attempt) -> str:
        says = [f"{who} says {show_time(t, self._zone)}" for who, t in attempt.times.items()]
        if attempt.is_late_in_lms is not None:
            verdict = f"{show_duration(attempt.seconds_late_in_lms)} late".strip()
            says.append(f"{attempt.source} says {verdict if attempt.is_late_in_lms else 'on time'}")
        if not attempt.times:
            says.append("its time is not known: give it with `collect --sheet FILE`")
        return f"attempt {attempt.number} is perhaps late ({'; '.join(says)})"

    def _adjust(self, result: Result, ruling: str = "--accept") -> str:
        student = shlex.quote(result.student)
        return f"mytorch-lite adjust {self._lesson} --student {student} {ruling} --why TEXT"
