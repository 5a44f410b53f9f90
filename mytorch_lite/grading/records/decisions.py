"""A decision is what the instructor has ruled about one student's grade, with `adjust`."""

from dataclasses import asdict, dataclass, field

from nbgrader.api import Gradebook

from mytorch_lite.grading.records.tables import DECISIONS, read_rows, write_row


@dataclass(frozen=True)
class Decision:
    why: str
    attempt: int | None = None  # the one that counts
    points: float | None = None  # the grade, whatever the work earns
    excuse: bool = False
    last_attempt: int = 0  # the highest number at the time. A later attempt reopens the decision
    accepted: list[str] = field(default_factory=list)  # reasons that no longer hold the grade

    @property
    def replaces_score(self) -> bool:
        return self.excuse or self.points is not None

    def __str__(self) -> str:
        rulings = [f"chose attempt {self.attempt}"] if self.attempt else []
        if self.replaces_score:
            rulings.append(
                "excused this work" if self.excuse else f"set the grade to {self.points:g}"
            )
        return f"The instructor {' and '.join(rulings) or 'accepted the grade'}: {self.why}"


def read_decisions(gradebook: Gradebook, lesson: str) -> dict[str, list[Decision]]:
    """Return each student's decisions, the one in force last."""
    rows = read_rows(gradebook, DECISIONS, lesson)
    return {student: [Decision(**each) for each in row.decisions] for student, row in rows.items()}


def write_decisions(gradebook: Gradebook, lesson: str, student: str, made: list[Decision]) -> None:
    write_row(gradebook, DECISIONS, lesson, student, decisions=[*map(asdict, made)])
    gradebook.db.commit()
