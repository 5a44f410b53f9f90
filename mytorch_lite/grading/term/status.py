"""`mytorch-lite status`: the whole term on one screen, and what to run next."""

import shlex
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import assignment_names, open_assignment, open_course
from mytorch_lite.grading.feedback.send import is_due
from mytorch_lite.grading.plugins.notice import printable
from mytorch_lite.grading.records.results import Result, State
from mytorch_lite.grading.term.deadlines import course_zone
from mytorch_lite.grading.term.standing import Standing
from mytorch_lite.grading.term.times import show_time

MAX_NAMES, MAX_LINES = 6, 40
_COUNTED = ("missing", "unknown", "late", "ungraded", "out of date", "flagged", "unmarked")


def status(folder: Path, lesson: str | None = None) -> str:
    """For one lesson, it names everyone."""
    course = open_assignment(folder, lesson) if lesson else open_course(folder)
    term, troubles = [], []
    for name in [course.assignment_id] if lesson else assignment_names(course):
        try:
            term.append(Standing(course, name))
        except UserError as error:
            troubles.append(f"{name}: {error}")
    if not term and not troubles:
        return "No lesson is out yet. Next: mytorch-lite release LESSON"

    table = _table(course, term)
    names = [line for standing in term for line in _names(standing, None if lesson else MAX_NAMES)]
    if not lesson and len(table) + len(names) + len(term) > MAX_LINES:
        names = ["`mytorch-lite status LESSON` says who."]
    steps = [step for standing in term if (step := _next_step(standing))]
    steps = [f"Next: {step}" for step in steps or ["mytorch-lite grades"]]
    parts = (table, troubles, names, steps)
    return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)


def _groups(standing: Standing) -> dict[str, list[Result]]:
    results = standing.results.values()
    return {
        "missing": [r for r in results if standing.is_missing(r) and standing.handed_in],
        "unknown": standing.unknown,
        "late": [r for r in results if r.seconds_late or standing.is_untimed(r)],
        "ungraded": [r for r in results if r.state is State.UNGRADED],
        "out of date": [r for r in results if r.why],
        "graded by an earlier version's checks": [r for r in results if r.inherited],
        "flagged": [r for r in results if r.flags],
        "unmarked": [r for r in results if r.to_mark],
    }


def _table(course: CourseDirectory, term: list[Standing]) -> list[str]:
    rows = [["lesson", "due", "in", *_COUNTED]]
    for standing in term:
        due, groups = standing.deadlines.usual, _groups(standing)
        counts = map(len, [standing.handed_in, *(groups[title] for title in _COUNTED)])
        when = show_time(due, course_zone(course)) if due else "-"
        rows.append([standing.assignment, when, *(str(count or ".") for count in counts)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < 2 else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]


def _names(standing: Standing, most: int | None) -> list[str]:
    named: dict[str, list[str]] = {}
    for title, results in _groups(standing).items():
        for result in results:
            cause = f", since {result.why}" if title == "out of date" else ""
            named.setdefault(title + cause, []).append(result.student)
    lines = [f"{standing.assignment}:"] if named else []
    for title, students in named.items():
        more = f" and {len(students) - most} more" if most and len(students) > most else ""
        lines.append(f"  {len(students)} {title}: {', '.join(students[:most])}{more}")
    return lines


def _next_step(standing: Standing) -> str:
    lesson, results = shlex.quote(standing.assignment), standing.results.values()
    steps = {
        f"mytorch-lite release {lesson}": not standing.is_released,
        f"mytorch-lite collect {lesson}": not standing.handed_in,
        f"mytorch-lite grade {lesson}": any(result.to_grade for result in results),
        f"mytorch-lite marks {lesson}": any(result.to_mark for result in results),
        f"mytorch-lite roster FILE, with the unknown students of {lesson}": standing.unknown,
        f"mytorch-lite collect {lesson} ZIP --sheet FILE": any(map(standing.is_untimed, results)),
        f"in Formgrader, look at each flag of {lesson} and take it down": any(
            result.flags for result in results
        ),
        f"mytorch-lite feedback {lesson}": any(map(is_due, results)),
    }
    return next((step for step, is_open in steps.items() if is_open), "")
