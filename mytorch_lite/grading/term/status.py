"""`mytorch-lite status`: shows the whole term on one screen, and what to run next."""

import shlex
from itertools import groupby
from pathlib import Path

from tabulate import tabulate

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_zone, open_assignment, open_gradebook
from mytorch_lite.grading.feedback.send import needs_feedback
from mytorch_lite.grading.messages import say, show_number
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result
from mytorch_lite.grading.times import show_time

MAX_NAMES, MAX_LINES = 6, 40


def status(lesson: str | None) -> None:
    """Describe the term, or one lesson with everyone's names."""
    course = open_assignment(Path.cwd(), lesson)
    with open_gradebook(course) as gradebook:
        wanted = (a for a in gradebook.assignments if course.assignment_id in ("", a.name))
        entries = sorted((a.name, a.duedate, bool(a.notebooks)) for a in wanted)
    if not entries:
        return say("No lesson is out yet. Next: mytorch-lite release LESSON")
    rows, troubles, names, steps = [], [], [], []
    for name, due, is_released in entries:
        try:
            results = read_results(course, name)
        except UserError as error:
            troubles.append(f"{name}: {error}")
            continue
        groups, when = _groups(results), show_time(due, course_zone(course)) if due else "-"
        rows.append({"lesson": name, "due": when} | {k: len(v) or "." for k, v in groups.items()})
        if lines := _names(results, groups, None if lesson else MAX_NAMES):
            names += [f"{name}:", *(f"  {line}" for line in lines)]
        steps += _next_step(shlex.quote(name), results, is_released)

    align = ["left", "left"] if rows else None
    table = tabulate(rows, "keys", "plain", stralign="right", colalign=align, disable_numparse=True)
    if not lesson and 1 + 2 * len(rows) + len(names) > MAX_LINES:
        names = ["`mytorch-lite status LESSON` says who, and what settles each grade."]
    for part in filter(None, [table.splitlines(), troubles, names]):
        say(*part, "")
    say(*(f"Next: {step}" for step in steps or ["mytorch-lite grades"]))


def describe(result: Result) -> list[str]:
    """Describe one student's grade, their attempts, and what would settle it."""
    zone = course_zone(result.submission.course)
    score = f"{show_number(result.score)} of {result.points:g}"
    if result.holds:
        grade = f"held at {score}" if result.graded and not result.to_grade else "held"
    else:
        grade = result.why_no_grade or score
    lines = [f"{result.student}: {grade}", *([f"  {result.decision}"] if result.decision else [])]
    for attempt in result.attempts if len(result.attempts) > 1 else []:
        when = show_time(attempt.time, zone) if attempt.time else "time not known"
        counts = ", counts" if attempt is result.counting else ""
        lines.append(f"  attempt {attempt.number}: from {attempt.source}, {when}{counts}")
    for command, holds in groupby(result.holds, key=lambda hold: hold.command):
        lines += [*(f"  {hold.reason}" for hold in holds), f"    {command}"]
    return lines


def _groups(everyone: list[Result]) -> dict[str, list[str]]:
    """Return the students whom each column of the table counts."""
    handed_in = [r.student for r in everyone if not r.is_missing]
    results = [r for r in everyone if r.held != NOT_ENROLLED and not r.is_excused]
    return {
        "in": handed_in,
        "missing": [r.student for r in results if r.is_missing and handed_in],
        "late": [r.student for r in results if r.seconds_late],
        "ungraded": [r.student for r in results if r.to_grade and not r.why],
        "out of date": [r.student for r in results if r.why],
        "unmarked": [r.student for r in results if r.to_mark],
        "held": [r.student for r in everyone if r.holds],
    }


def _names(results: list[Result], groups: dict[str, list[str]], most: int | None) -> list[str]:
    """List the students in groups, and then one by one those who need or have a decision."""
    named = {(title, ""): groups[title] for title in ("missing", "late") if groups[title]}
    lines, details = [], []
    for result in results:
        is_routine = all(hold.is_routine for hold in result.holds)
        if not is_routine or (not most and (result.decision or len(result.attempts) > 1)):
            details += describe(result)
        for reason, command, _ in result.holds if is_routine else []:
            cause = f", since {result.why}" if result.why else ""
            named.setdefault((reason + cause, command), []).append(result.student)
    for (title, command), students in named.items():
        more = f" and {len(students) - most} more" if most and len(students) > most else ""
        lines.append(f"{len(students)} {title}: {', '.join(students[:most])}{more}")
        lines += [f"    {command}"] if command else []
    return lines + details


def _next_step(name: str, results: list[Result], is_released: bool) -> list[str]:
    """Return the command to run next for a lesson, if there is one."""
    if not is_released:  # it has only a deadline so far
        return [f"mytorch-lite release {name}"]
    if all(result.is_missing for result in results):
        return [f"mytorch-lite collect {name}"]
    if commands := [hold.command for result in results for hold in result.holds]:
        order = ["collect", "grade", "marks", "roster", "due", "adjust"]
        return [min(commands, key=lambda command: order.index(command.split()[1]))]
    return [f"mytorch-lite feedback {name}"] if any(map(needs_feedback, results)) else []
