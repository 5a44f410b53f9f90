"""A result is all that is known about one student's work on one assignment."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.records.attempts import Attempt
from mytorch_lite.grading.records.decisions import Decision
from mytorch_lite.grading.submission import Submission
from mytorch_lite.grading.times import utc_now

UNGRADED, OUT_OF_DATE, UNMARKED = "ungraded", "out of date", "unmarked"
NOT_ENROLLED = "not on the roster"


class State(StrEnum):
    """How far grading has come. Of the states that apply, a result has the first."""

    MISSING = "missing"
    UNGRADED = "ungraded"
    OUT_OF_DATE = "out of date"
    FLAGGED = "flagged"
    UNMARKED = "unmarked"
    CURRENT = "current"


class Hold(NamedTuple):
    reason: str  # `adjust --accept` stores it, so it must not name a score
    command: str

    @property
    def is_routine(self) -> bool:
        """Say whether the usual next step lifts it, with no need for a decision."""
        return self.reason in (UNGRADED, OUT_OF_DATE, UNMARKED) or self.reason.startswith("missing")


@dataclass
class Mark:
    """One student's result on one exercise, with all of its checks, or on one written question."""

    notebook: str
    cells: list[str] = field(default_factory=list)  # the grade ids that earn its points
    score: float = 0
    points: float = 0
    by_hand: bool = False  # no check scores it
    given: float | None = None  # by a person
    to_mark: bool = False
    comment: str = ""
    answer: str = ""  # a digest of the answer, for `set_marks`
    lapsed: list[float] = field(default_factory=list)  # for other answers, or above the points
    failures: list[Verdict] = field(default_factory=list)


@dataclass
class Result:
    """One student's result. Only a `graded` one has marks, so an old score is never shown."""

    submission: Submission
    state: State = State.MISSING
    why: str = ""  # it is out of date
    is_reworded: bool = False  # its score holds, but its graded notebook has older prose
    points: float = 0  # full marks
    timestamp: datetime | None = None  # in UTC
    due: datetime | None = None  # for this student, in UTC
    seconds_late: float = 0.0
    penalties: dict[str, float] = field(default_factory=dict)  # by nbgrader's SubmittedNotebook
    marks: dict[str, Mark] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that no person has taken down
    stamps: dict[str, str] = field(default_factory=dict)  # of each autograded notebook
    automatic: dict[str, Any] = field(default_factory=dict)  # the scores, to compare attempts by
    attempts: list[Attempt] = field(default_factory=list)  # by number
    attempt: Attempt | None = None  # the one in `submitted/`, which the marks are for
    counting: Attempt | None = None  # the one that should be there
    has_unfiled_work: bool = False  # under another of the student's names
    flagged_work: set[str] = field(default_factory=set)  # of attempts that were graded earlier
    decision: Decision | None = None
    reopened_decision: Decision | None = None  # not in force, since new work has arrived
    holds: list[Hold] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)  # of the deadline, attempts and decision

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def graded(self) -> bool:
        return self.state in (State.FLAGGED, State.UNMARKED, State.CURRENT)

    @property
    def to_grade(self) -> bool:
        is_stale = self.state in (State.UNGRADED, State.OUT_OF_DATE)
        is_other_due = self.has_unfiled_work or self.counting is not self.attempt
        return (is_stale or is_other_due) and not self.is_excused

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
        """The points so far. They may be held: only `grade` may leave the course."""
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
    def grade(self) -> float | None:
        """The settled grade. It is None while held, for excused work, and before work is due."""
        is_past_due = bool(self.due and self.due <= utc_now())
        is_known = self.graded or self.decision or is_past_due
        return self.score if is_known and not self.holds and not self.is_excused else None
