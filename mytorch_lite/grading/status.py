"""`mytorch-lite status`: how each lesson stands, and what to run next."""

import shlex
from collections import Counter
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.common.errors import UserError
from mytorch_lite.grading.course import assignment_names, open_course
from mytorch_lite.grading.plugins.notice import printable
from mytorch_lite.grading.records.results import Result, State, read_results

MAX_NAMES = 8


def status(folder: Path) -> str:
    course = open_course(folder)
    lessons = ["\n".join(_lines(course, name)) for name in assignment_names(course)]
    return "\n\n".join(lessons) or "No lesson is out yet. Next: mytorch-lite release LESSON"


def _lines(course: CourseDirectory, assignment: str) -> list[str]:
    try:
        results = read_results(course, assignment)
    except UserError as error:
        return [f"{assignment}: {error}"]
    states = Counter(result.state for result in results)
    handed_in = len(results) - states[State.MISSING]
    graded = sum(result.graded for result in results)
    lines = [f"{assignment}: {handed_in} handed in, {graded} graded"]
    groups = {
        "missing": [r for r in results if r.state is State.MISSING and handed_in],
        "ungraded": [r for r in results if r.state is State.UNGRADED],
        **{
            f"out of date, since {why}": [r for r in results if r.why == why]
            for why in dict.fromkeys(r.why for r in results if r.why)
        },
        "graded by an earlier version's checks": [r for r in results if r.inherited],
        "flagged": [r for r in results if r.flags],
        "unmarked": [r for r in results if r.to_mark],
    }
    lines += [f"  {len(some)} {title}: {_names(some)}" for title, some in groups.items() if some]
    return [*lines, f"  Next: {_next_step(shlex.quote(assignment), results)}"]


def _names(results: list[Result]) -> str:
    names = [printable(result.student) for result in results]
    more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more


def _next_step(assignment: str, results: list[Result]) -> str:
    if all(result.state is State.MISSING for result in results):
        return f"nbgrader collect {assignment}"
    if any(result.to_grade for result in results):
        return f"mytorch-lite grade {assignment}"
    if any(result.flags or result.to_mark for result in results):
        return "in Formgrader's Manual Grading, mark the answers and take down each flag"
    return "nothing"
