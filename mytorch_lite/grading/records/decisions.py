"""A decision is what the instructor has ruled about one student's grade, with `adjust`."""

from dataclasses import dataclass, field

from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.tables import DECISIONS


@dataclass(frozen=True)
class Decision:
    why: str
    attempt: int | None = None  # the one that counts
    points: float | None = None  # the grade, whatever the work earns
    excuse: bool = False
    last_attempt: int = 0  # the newest when this was decided. A later one reopens the decision
    accepted: list[str] = field(default_factory=list)  # reasons that no longer hold the grade

    @property
    def replaces_score(self) -> bool:
        return self.excuse or self.points is not None

    def __str__(self) -> str:
        rulings = [f"chose attempt {self.attempt}"] if self.attempt else []
        if self.excuse:
            rulings.append("excused this work")
        elif self.points is not None:
            rulings.append(f"set the grade to {self.points:g}")
        return f"The instructor {' and '.join(rulings) or 'accepted the grade'}: {self.why}"


def read_decisions(records: Records) -> dict[str, list[Decision]]:
    """Return each student's decisions, oldest first."""
    rows = records.rows(DECISIONS)
    return {student: [Decision(**each) for each in row.decisions] for student, row in rows.items()}
