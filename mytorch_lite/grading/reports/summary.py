"""What a class's results add up to."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.records.results import Mark, Result

Outcome = Literal["passed", "wrong", "unwritten"]
MAX_BINS = 15


@dataclass(frozen=True)
class Bin:
    label: str
    count: int


def spread(scores: list[float], points: float) -> list[Bin]:
    """How many scores fall in each range of whole points, from 0 to full marks."""
    top = math.floor(max([points, *scores]))
    width = math.ceil((top + 1) / MAX_BINS)
    counts = Counter(int(score // width) * width for score in scores)
    return [
        Bin(
            f"{low}" if low == (high := min(low + width - 1, top)) else f"{low}-{high}", counts[low]
        )
        for low in range(0, top + 1, width)
    ]


def outcome(mark: Mark) -> Outcome:
    """An exercise passes with full points, which a person may also have given."""
    if mark.score >= mark.points and (mark.points or not mark.failures):
        return "passed"
    return "unwritten" if mark.failures and all(f.unwritten for f in mark.failures) else "wrong"


def commonest_mistakes(results: list[Result]) -> list[tuple[str, str, list[str]]]:
    """Exercise, mistake and students, with the most students first."""
    students: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for exercise, mark in result.marks.items():
            for mistake in {
                _name_of(failure) for failure in mark.failures if not failure.unwritten
            }:
                students.setdefault((exercise, mistake), []).append(result.student)
    rows = [(exercise, mistake, who) for (exercise, mistake), who in students.items()]
    return sorted(rows, key=lambda row: (-len(row[2]), row))


def _name_of(failure: Verdict) -> str:
    match failure.error:
        case "CheckFailed":
            return failure.mistake or "(no known mistake fits)"
        case "NameError":
            return "(its cell did not run)"
        case "KernelLost" | "NotRun" | "CellTimeoutError":
            return "(grading was cut short)"
    return f"({failure.error})"
