"""The learner's line that raised an error, with what its variables held at that moment."""

import ast
from itertools import islice, takewhile
from types import TracebackType
from typing import Any

from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import Line
from mytorch_lite.checks.locating.source import MAX_LINES, line_of, name_of, tree_of, variables_on
from mytorch_lite.checks.showing.arrays import MARK, UNMARK
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.step_limit import TooManySteps

MAX_FUNCTIONS = 2


def traceback_entries(error: BaseException | None) -> list[TracebackType]:
    """List the entries of the error's traceback, outermost first."""
    entries, entry = [], error.__traceback__ if error else None
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def learners_frames(failure: Failure) -> list[TracebackType]:
    """Return the part of the traceback that is in the learner's code, outermost first."""
    functions = {line.function for line in failure.lines}
    entries = traceback_entries(failure.error)
    own = [entry for entry in entries if name_of(entry.tb_frame.f_code) in functions]
    # The framework may have a function of the same name, but not before the learner's.
    return [entry for entry in own if entry.tb_frame.f_globals is own[0].tb_frame.f_globals]


def suspect_lines(failure: Failure) -> list[Line]:
    """List the lines that raised, up to a call of another answer, which has a check of its own."""
    others = all_exercises().keys() - {failure.exercise.name}
    return list(takewhile(lambda x: x.function.partition(".")[0] not in others, failure.lines))


def places_that_raised(failure: Failure) -> list[Place]:
    last: dict[str, TracebackType] = {}
    scopes: dict[str, dict[str, Any]] = {}
    for entry in learners_frames(failure):
        function = name_of(entry.tb_frame.f_code)
        last[function] = entry
        scopes.setdefault(function, {}).update(entry.tb_frame.f_locals)
    place = _loop if failure.raised(TooManySteps) else _place
    names = [line.function for line in suspect_lines(failure) or failure.lines]
    return [place(last[name], scopes[name]) for name in names[-MAX_FUNCTIONS:]]


def _loop(entry: TracebackType, scope: dict[str, Any]) -> Place:
    """Show the `while` loop around the line at which the step limit stopped the answer."""
    code = entry.tb_frame.f_code
    for node in ast.walk(tree_of(code)):
        if isinstance(node, ast.While):
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            if entry.tb_lineno in lines:
                title = f"It was in the loop of line {node.lineno}, in your `{name_of(code)}`:"
                variables = variables_on(code, lines, scope, {})
                return Place(title, line_of(code, node.lineno).strip(), variables)
    return _place(entry, scope)


def _place(entry: TracebackType, scope: dict[str, Any]) -> Place:
    code, number = entry.tb_frame.f_code, entry.tb_lineno
    # An instruction takes two bytes.
    first, last, start, end = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
    whole = line_of(code, number)
    lines = range(number, number + 1)
    if first == last == number:
        raw = whole.encode()  # columns count bytes
        before, part, after = raw[:start].decode(), raw[start:end].decode(), raw[end:].decode()
        if part and part != whole.strip():
            whole = f"{before}{MARK}{part}{UNMARK}{after}"
    elif last and last < number + MAX_LINES and not whole.endswith(":"):
        lines = range(number, last + 1)
        whole = " ".join(line_of(code, each).strip() for each in lines)
    title = f"Line {number}, in your `{name_of(code)}`:"
    return Place(title, whole.strip(), variables_on(code, lines, scope, {}))
