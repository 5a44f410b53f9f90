"""Says how a grade, a total and an average are shown. Every page shows them in this one way."""

from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from mytorch_lite.grading.records.result import Result, State


class ShownGrade(TypedDict):
    score: float | None  # None if there is no number that can be trusted
    text: str
    labels: list[str]
    notes: list[str]


def grade_of(result: Result) -> ShownGrade:
    """A held grade shows its points so far, unless the work has to be graded again."""
    is_current = result.graded and not result.to_grade and not result.is_excused
    labels = {
        "held": result.holds,
        "late": is_current and result.late_penalty,
        "excused" if result.is_excused else "adjusted": result.decision,
        "missing": result.state is State.MISSING and result.grade == 0 and not result.decision,
    }
    notes = [hold.reason for hold in result.holds] + ([result.why] if result.why else [])
    # The explanation begins with the deadline, which matters here only if it was missed.
    notes += result.explanation[1 if result.due and not result.seconds_late else 0 :]
    score = result.score if is_current else result.grade
    return _shown(score, result.points, [label for label in labels if labels[label]], notes)


def notebook_grade_of(result: Result, score: float, points: float) -> ShownGrade:
    """A penalty or a decision belongs to the whole assignment, which may have other notebooks."""
    whole = grade_of(result)
    if points == result.points or whole["score"] is None:
        return whole
    notes = [f"The whole assignment: {whole['text']}", *whole["notes"]]
    return _shown(score, points, whole["labels"], notes)


def total_of(results: Sequence[Result]) -> ShownGrade:
    held = [f"{each.submission.assignment}: {each.held}" for each in results if each.holds]
    score = sum(grade_of(each)["score"] or 0 for each in results)
    points = sum(each.points for each in results if not each.is_excused)
    return _shown(score, points, ["held"] if held else [], held)


def average_of(grades: Sequence[ShownGrade], points: float) -> ShownGrade:
    scores = [grade["score"] for grade in grades if grade["score"] is not None]
    held = sum("held" in grade["labels"] for grade in grades)
    notes = [f"held: {held} of {len(grades)} submissions"] if held else []
    if left_out := len(grades) - len(scores):
        notes.append(f"left out, with no score: {left_out}")
    return _shown(fmean(scores) if scores else None, points, ["held"] if held else [], notes)


def _shown(score: float | None, points: float, labels: list[str], notes: list[str]) -> ShownGrade:
    so_far = " so far" if "held" in labels else ""
    text = "" if score is None else f"{round(score, 2):g} / {points:g}{so_far}"
    return ShownGrade(score=score, text=text, labels=labels, notes=notes)
