"""Shows progress as plain text, and as a table for a notebook in either theme."""

import json
import sys
from html import escape
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.progress import ExerciseResult, LessonResult, counted, progress
from mytorch_lite.course.palette import BAD, GOOD, INK, MUTED, RULE, WASH
from mytorch_lite.course.syllabus import PART_TWO_WAITS

_LOOKS = {"passes": ("✓ ", GOOD), "fails": ("✗ ", BAD), "not written": ("", MUTED)}
_CELL = f"text-align:left;vertical-align:top;padding:6px 10px;border-top:1px solid {RULE}"


def as_text(results: list[LessonResult]) -> str:
    width = max((len(e.name) for result in results for e in result.exercises), default=0) + 2
    lines = []
    for result in results:
        lines.append(f"{result.lesson:<{width + 2}} {_score(result):>7}")
        for exercise in result.exercises:
            verdict = ": ".join(filter(None, [exercise.status, exercise.reason]))
            lines.append(f"  {exercise.name:<{width}} {_score(exercise):>7}  {verdict}")
        lines += [f"  Note: {note}" for note in result.notes]
    return "\n".join([*lines, "", _summary(results)])


def as_html(results: list[LessonResult]) -> str:
    headings = "".join(f'<th style="{_CELL}">{h}</th>' for h in ("Lesson", "Points", "Exercises"))
    return (
        f'<div style="color:{INK}"><p><b>{_summary(results)}</b></p>'
        '<table style="margin:0;table-layout:auto;font-size:inherit;color:inherit">'
        f'<tr style="background:none">{headings}</tr>{"".join(map(_row, results))}</table></div>'
    )


def _row(result: LessonResult) -> str:
    share = result.earned / result.points if result.points else 0
    bar = (
        f'<div style="width:70px;height:5px;background:{RULE}">'
        f'<div style="width:{share:.0%};height:5px;background:{GOOD}"></div></div>'
    )
    remarks = [f"{e.name}: {e.reason}" for e in result.exercises if e.reason] + result.notes
    details = " ".join(map(_chip, result.exercises))
    details += "".join(f'<div style="color:{MUTED}">{escape(text)}</div>' for text in remarks)
    cells = (escape(result.lesson), _score(result) + bar, details)
    row = "".join(f'<td style="{_CELL};max-width:none">{cell}</td>' for cell in cells)
    return f'<tr style="background:none">{row}</tr>'


def _chip(exercise: ExerciseResult) -> str:
    mark, colour = _LOOKS[exercise.status]
    return (
        f'<span title="{exercise.status}, {_score(exercise)} points" style="display:inline-block;'
        f'margin:0 2px 3px 0;padding:0 7px;border-radius:4px;background:{WASH};color:{colour}">'
        f"{mark}{escape(exercise.name)}</span>"
    )


def _score(result: LessonResult | ExerciseResult) -> str:
    return f"{result.earned:g}/{result.points:g}"


def _summary(results: list[LessonResult]) -> str:
    if (due := counted(results)) != results:
        return f"{_summary(due)} {PART_TWO_WAITS}"
    exercises = [exercise for result in results for exercise in result.exercises]
    passing = sum(exercise.status == "passes" for exercise in exercises)
    earned, points = sum(e.earned for e in exercises), sum(e.points for e in exercises)
    return (
        f"{passing} of {len(exercises)} exercises pass: {earned:g} of {points:g} points, "
        "not counting written questions."
    )


if __name__ == "__main__":  # for `show_progress`
    try:
        found = progress(Path(sys.argv[1]))
    except UserError as error:
        sys.exit(str(error))
    print(json.dumps([as_text(found), as_html(found)]))
