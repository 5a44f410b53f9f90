"""What a failed check says, before it is laid out. Prose may hold `code` in backticks."""

from dataclasses import dataclass, field

from mytorch_lite.checks.declaration import Mistake

# What a mistake is called: with a wrong version that predicts the answer, and without one.
LIKELY, SEEN = "Likely mistake", "Seen"


@dataclass(frozen=True)
class Panel:
    """A value on show. Marked entries of `body` stand between arrays.MARK and arrays.UNMARK."""

    title: str
    caption: str
    body: str = ""


@dataclass(frozen=True)
class Comparison:
    label: str
    yours: Panel
    expected: Panel


@dataclass(frozen=True)
class Place:
    """Some of the learner's code, which may have a marked part, and what its variables held.

    `is_tested` says that a change in this place was tried, and mended the answer.
    """

    title: str
    code: str = ""
    variables: list[str] = field(default_factory=list)
    is_tested: bool = False


@dataclass(frozen=True)
class Report:
    """The parts of a report, in the order in which they are shown."""

    exercise: str
    headline: str
    facts: list[str] = field(default_factory=list)
    mistake: Mistake | None = None
    places: list[Place] = field(default_factory=list)
    tally: str = ""
    call: str = ""
    inputs: list[Panel] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    printed: str = ""
    footnotes: list[str] = field(default_factory=list)
    unwritten: bool = False

    @property
    def heading(self) -> str:
        return LIKELY if self.mistake and self.mistake.like else SEEN
