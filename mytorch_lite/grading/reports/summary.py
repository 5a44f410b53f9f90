"""Adds up a class's results by score, by exercise and by mistake."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.records.result import Mark, Result

Outcome = Literal["passed", "wrong", "unwritten"]
MAX_BINS = 15


@dataclass(frozen=True)
class Bin:
    label: str
    count: int


def spread(scores: list[float], points: float) -> list[Bin]:
    """Count the scores that fall in each range of whole points, from 0 to full marks."""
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
    """Return each exercise and mistake with its students, the most students first."""
    students: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for exercise, mark in result.marks.items():
            for mistake in {
                _name_of(failure) for failure in mark.failures if not failure.unwritten
            }:
                students.setdefault((exercise, mistake), []).append(result.student)
    rows = [(exercise, mistake, who) for (exercise, mistake), who in students.items()]
    return sorted(rows, key=lambda row: (-len(row[2]), row))


def hardest_exercises(term: dict[str, list[Result]]) -> list[tuple[str, str, Counter[str]]]:
    """Return each lesson and exercise with its outcomes, the one that most students fail first."""
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for lesson, results in term.items():
        for result in results:
            for exercise, mark in result.marks.items():
                if not mark.by_hand:
                    outcomes[lesson, exercise][outcome(mark)] += 1
    failed = {key: counts.total() - counts["passed"] for key, counts in outcomes.items()}
    hardest = sorted(filter(failed.__getitem__, failed), key=failed.__getitem__, reverse=True)
    return [(*key, outcomes[key]) for key in hardest]


def recurring_mistakes(term: dict[str, list[Result]]) -> list[tuple[str, list[str], list[str]]]:
    """Return each named mistake with its exercises and its students, the most students first."""
    made: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for result in (result for results in term.values() for result in results):
        for exercise, mark in result.marks.items():
            for mistake in filter(None, (failure.mistake for failure in mark.failures)):
                made[mistake].append((exercise, result.student))
    rows = [
        (mistake, sorted({exercise for exercise, _ in cases}), sorted({who for _, who in cases}))
        for mistake, cases in made.items()
    ]
    return sorted(rows, key=lambda row: -len(row[2]))


def _name_of(failure: Verdict) -> str:
    match failure.error:
        case "CheckFailed":
            return failure.mistake or "(no known mistake fits)"
        case "NameError":
            return "(its cell did not run)"
        case "KernelLost" | "NotRun" | "CellTimeoutError":
            return "(grading was cut short)"
    return f"({failure.error})"
