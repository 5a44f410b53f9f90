"""A result is all that is known about one student's work on one assignment."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.course import course_zone
from mytorch_lite.grading.records.attempts import Attempt
from mytorch_lite.grading.records.decisions import Decision
from mytorch_lite.grading.submission import Submission
from mytorch_lite.grading.times import show_duration, show_time, utc_now

NOT_ENROLLED, UNMARKED = "not on the roster", "unmarked"  # reasons for a hold


class State(StrEnum):
    MISSING = "missing"
    UNGRADED = "ungraded"
    OUT_OF_DATE = "out of date"
    CURRENT = "current"


class Hold(NamedTuple):
    """A hold keeps a grade from being exported."""

    reason: str  # `adjust --accept` stores this text, so it must not change or name a score
    command: str  # the command that settles it
    is_routine: bool = False  # it is an ordinary step of the term, which many students wait for


@dataclass
class Mark:
    """Holds what a student earned on one exercise, with all its checks, or on one question."""

    notebook: str
    cells: list[str] = field(default_factory=list)  # the grade ids that earn its points
    score: float = 0
    points: float = 0
    by_hand: bool = False  # no check scores it
    given: float | None = None  # the score that a person gave
    to_mark: bool = False
    comment: str = ""
    answer: str = ""  # a digest of the answer
    set_aside: dict[str, dict[str, Any]] = field(default_factory=dict)  # by answer and column
    failures: list[Verdict] = field(default_factory=list)

    @property
    def lapsed(self) -> list[float]:
        """Return the marks that were given for other answers, or that are now above the points."""
        return [each["manual_score"] for each in self.set_aside.values() if "manual_score" in each]

    @property
    def outcome(self) -> Literal["passed", "wrong", "unwritten"]:
        """An exercise passes with full points, which a person may also have given."""
        if self.score >= self.points and (self.points or not self.failures):
            return "passed"
        return "unwritten" if self.failures and all(f.unwritten for f in self.failures) else "wrong"


@dataclass
class Result:
    """Only a result that is `graded` has marks, so an old score is never shown."""

    submission: Submission
    state: State = State.MISSING
    why: str = ""  # why it is out of date
    is_reworded: bool = False  # its score is valid, but its graded notebook has older prose
    points: float = 0  # full marks
    timestamp: datetime | None = None  # in UTC
    due: datetime | None = None  # for this student, in UTC
    seconds_late: float = 0.0
    penalties: dict[str, float] = field(default_factory=dict)  # by nbgrader's SubmittedNotebook
    marks: dict[str, Mark] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that no person has taken down
    stamps: dict[str, str] = field(default_factory=dict)  # by autograded notebook
    automatic: dict[str, Any] = field(default_factory=dict)  # the scores, to compare attempts by
    attempts: list[Attempt] = field(default_factory=list)  # by number
    attempt: Attempt | None = None  # the one in `submitted/`, which the marks are for
    counting: Attempt | None = None  # the one that counts, and so should be in `submitted/`
    has_work_under_alias: bool = False  # filed under their address, say, and not yet moved
    decision: Decision | None = None
    reopened_decision: Decision | None = None  # not in force, since new work has arrived
    holds: list[Hold] = field(default_factory=list)

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def is_missing(self) -> bool:
        return self.state is State.MISSING

    @property
    def graded(self) -> bool:
        return self.state is State.CURRENT

    @property
    def to_grade(self) -> bool:
        is_stale = self.state in (State.UNGRADED, State.OUT_OF_DATE)
        is_other_work = self.has_work_under_alias or self.counting is not self.attempt
        return (is_stale or is_other_work) and not self.is_excused

    @property
    def attention(self) -> list[str]:
        """List what a person should know before they rely on the score."""
        if self.held == NOT_ENROLLED:
            return ["Not on the roster, so not graded. `mytorch-lite roster FILE` enrols them."]
        if self.is_excused:
            return []
        if self.state is State.UNGRADED:
            return ["Not graded. `mytorch-lite grade` grades it, or prints why it cannot."]
        return [f"Out of date, since {self.why}."] if self.why else self.flags

    @property
    def to_mark(self) -> int:
        return sum(mark.to_mark for mark in self.marks.values())

    @property
    def raw_score(self) -> float:
        return sum((mark.score for mark in self.marks.values()), 0.0)

    @property
    def late_penalty(self) -> float:
        return sum(self.penalties.values(), 0.0)

    @property
    def score(self) -> float:
        """Return the points so far. They may be held, so an export must use `grade` instead."""
        if self.decision and self.decision.points is not None:
            return self.decision.points
        return max(0.0, self.raw_score - self.late_penalty)

    @property
    def is_excused(self) -> bool:
        return bool(self.decision and self.decision.excuse)

    @property
    def held(self) -> str:
        return "; ".join(hold.reason for hold in self.holds)

    @property
    def why_no_grade(self) -> str:
        is_known = self.graded or self.decision or (self.due and self.due <= utc_now())
        return self.held or ("excused" if self.is_excused else "" if is_known else "not due yet")

    @property
    def grade(self) -> float | None:
        """Return the settled grade, or None if there is none."""
        return None if self.why_no_grade else self.score

    @property
    def explanation(self) -> list[str]:
        """Tell the student about the deadline, the attempt that counts, and any decision."""
        zone = course_zone(self.submission.course)
        lines = [f"The deadline: {show_time(self.due, zone)}."] if self.due else []
        if self.seconds_late:
            cost = f", which cost {self.late_penalty:g} of its points" if self.late_penalty else ""
            lines.append(f"The work was {show_duration(self.seconds_late)} late{cost}.")
        if len(self.attempts) > 1 and (attempt := self.attempt):
            when = f", handed in {show_time(attempt.time, zone)}" if attempt.time else ""
            lines.append(f"This is attempt {attempt.number} of {len(self.attempts)}{when}.")
        return lines + ([str(self.decision)] if self.decision else [])
