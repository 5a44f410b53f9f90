"""`mytorch-lite status`: the whole term on one screen, and what to run next."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path

from tabulate import tabulate

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import (
    assignment_names,
    open_assignment,
    open_course,
    open_gradebook,
)
from mytorch_lite.grading.feedback.send import is_due
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records.deadlines import course_zone
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result, State
from mytorch_lite.grading.times import show_time

MAX_NAMES, MAX_LINES = 6, 40
_COUNTED = ("missing", "late", "ungraded", "out of date", "unmarked", "held")


@dataclass
class _Lesson:
    name: str
    due: datetime | None
    is_released: bool  # it may have only a deadline so far
    results: list[Result]

    @property
    def handed_in(self) -> list[Result]:
        return [result for result in self.results if result.state is not State.MISSING]


def status(folder: Path, lesson: str | None = None) -> str:
    """Describe the term, or one lesson with everyone's names."""
    course = open_assignment(folder, lesson) if lesson else open_course(folder)
    term, troubles = [], []
    for name in [course.assignment_id] if lesson else assignment_names(course):
        with open_gradebook(course) as gradebook:
            entry = gradebook.find_assignment(name)
            due, is_released = entry.duedate, bool(entry.notebooks)
        try:
            term.append(_Lesson(name, due, is_released, read_results(course, name)))
        except UserError as error:
            troubles.append(f"{name}: {error}")
    if not term and not troubles:
        return "No lesson is out yet. Next: mytorch-lite release LESSON"

    table = _table(term, course_zone(course))
    names = [line for each in term for line in _names(each, None if lesson else MAX_NAMES)]
    if not lesson and len(table) + len(names) + len(term) > MAX_LINES:
        names = ["`mytorch-lite status LESSON` says who, and what settles each grade."]
    steps = [step for each in term if (step := _next_step(each))]
    steps = [f"Next: {step}" for step in steps or ["mytorch-lite grades"]]
    parts = (table, troubles, names, steps)
    return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)


def describe(result: Result) -> list[str]:
    """Describe one student's grade, their attempts, and what would settle it."""
    zone, score = (
        course_zone(result.submission.course),
        f"{round(result.score, 2):g} of {result.points:g}",
    )
    if result.holds:
        grade = f"held at {score}" if result.graded and not result.to_grade else "held"
    else:
        grade = "excused" if result.is_excused else "not due yet" if result.grade is None else score
    lines = [f"{result.student}: {grade}", *([f"  {result.decision}"] if result.decision else [])]
    for attempt in result.attempts if len(result.attempts) > 1 else []:
        when = show_time(attempt.time, zone) if attempt.time else "time not known"
        counts = ", counts" if attempt is result.counting else ""
        lines.append(f"  attempt {attempt.number}: from {attempt.source}, {when}{counts}")
    for command, holds in groupby(result.holds, key=lambda hold: hold.command):
        lines += [*(f"  {hold.reason}" for hold in holds), f"    {command}"]
    return lines


def _groups(lesson: _Lesson) -> dict[str, list[Result]]:
    results = [r for r in lesson.results if r.held != NOT_ENROLLED and not r.is_excused]
    return {
        "missing": [r for r in results if r.state is State.MISSING and lesson.handed_in],
        "late": [r for r in results if r.seconds_late],
        "ungraded": [r for r in results if r.to_grade and not r.why],
        "out of date": [r for r in results if r.why],
        "unmarked": [r for r in results if r.to_mark],
        "held": [r for r in lesson.results if r.holds],
    }


def _table(term: list[_Lesson], zone: str) -> list[str]:
    rows = []
    for lesson in term:
        counts = map(len, [lesson.handed_in, *_groups(lesson).values()])
        due = show_time(lesson.due, zone) if lesson.due else "-"
        rows.append([lesson.name, due, *(count or "." for count in counts)])
    alignment = ["left", "left"] + ["right"] * (1 + len(_COUNTED)) if rows else None
    headers = ["lesson", "due", "in", *_COUNTED]
    return tabulate(rows, headers, "plain", colalign=alignment, disable_numparse=True).splitlines()


def _names(lesson: _Lesson, most: int | None) -> list[str]:
    """List the students in groups, and then one by one those who need or have a decision."""
    groups, details = _groups(lesson), []
    named = defaultdict(
        list, {title: [r.student for r in groups[title]] for title in ("missing", "late")}
    )
    for result in lesson.results:
        if not all(hold.is_routine and " adjust " not in hold.command for hold in result.holds):
            details += describe(result)
            continue
        if not most and (result.decision or len(result.attempts) > 1):
            details += describe(result)
        for hold in result.holds:
            cause = f", since {result.why}" if result.why else ""
            named[f"{hold.reason}{cause}\n{hold.command}"].append(result.student)
    lines = []
    for key, students in named.items():
        title, _, command = key.partition("\n")
        more = f" and {len(students) - most} more" if most and len(students) > most else ""
        lines += (
            [f"{len(students)} {title}: {', '.join(students[:most])}{more}"] if students else []
        )
        lines += [f"    {command}"] if command else []
    lines += details
    return [f"{lesson.name}:", *(f"  {line}" for line in lines)] if lines else []


def _next_step(lesson: _Lesson) -> str:
    name = shlex.quote(lesson.name)
    commands = [hold.command for result in lesson.results for hold in result.holds]
    order = ["collect", "grade", "marks", "roster", "due", "adjust"]
    if not lesson.is_released:
        return f"mytorch-lite release {name}"
    if not lesson.handed_in:
        return f"mytorch-lite collect {name}"
    if commands:
        return min(commands, key=lambda command: order.index(command.split()[1]))
    return f"mytorch-lite feedback {name}" if any(map(is_due, lesson.results)) else ""
