"""Says how a grade, a total and an average are shown. Every page shows them in this one way."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, TypedDict

from mytorch_lite.grading.records.results import Result

Row = dict[str, Any]  # of a table in Formgrader


class ShownGrade(TypedDict):
    score: float | None
    text: str
    labels: list[str]
    notes: list[str]


def grade_of(result: Result, points: float) -> ShownGrade:
    labels = ["late"] if result.late_penalty else []
    score = result.score if result.graded else None
    return _shown(score, points, labels if result.graded else [result.state], result.attention)


def total_of(grades: Sequence[ShownGrade], points: float) -> ShownGrade:
    return _shown(sum(grade["score"] or 0 for grade in grades), points, [], [])


def average_of(grades: Sequence[ShownGrade], points: float) -> ShownGrade:
    scores = [grade["score"] for grade in grades if grade["score"] is not None]
    return _shown(fmean(scores) if scores else None, points, [], [])


def _shown(score: float | None, points: float, labels: list[str], notes: list[str]) -> ShownGrade:
    text = "" if score is None else f"{round(score, 2):g} / {points:g}"
    return ShownGrade(score=score, text=text, labels=labels, notes=notes)
