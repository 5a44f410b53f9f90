"""Decides what a failed check says. text_report and html_report lay it out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mytorch_lite.checks.arrays import digits_to_tell_apart, layout
from mytorch_lite.checks.declaration import Mistake, Violation
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import Line, OutOfBounds
from mytorch_lite.checks.runs import gradient_name
from mytorch_lite.checks.values import Difference, Value, mismatches, snapshot
from mytorch_lite.common.step_limit import TooManySteps

MAX_INPUTS = 10
MAX_COMPARISONS = 3
MAX_ERROR_LENGTH = 500


@dataclass(frozen=True)
class Panel:
    """A value on show. Marked entries of `body` stand between arrays.MARK and arrays.UNMARK."""

    title: str
    caption: str
    body: str = ""


@dataclass(frozen=True)
class Comparison:
    label: str
    yours: Panel
    expected: Panel


@dataclass(frozen=True)
class Report:
    """Prose in it may hold `code` in backticks."""

    exercise: str
    headline: str
    unwritten: bool = False
    mistake: Mistake | None = None
    tally: str = ""
    call: str = ""
    inputs: list[Panel] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    printed: str = ""


def report_unwritten(name: str, stub: str) -> Report:
    if stub.partition(".")[0] == name:
        advice = "Replace its `raise NotImplementedError()`, run that cell, and check again."
        return Report(name, f"`{stub}` is not written yet. {advice}", unwritten=True)
    return Report(name, f"`{name}` needs your `{stub}`, which is not written yet.", unwritten=True)


def report_failure(failure: Failure, mistake: Mistake | None, tally: str) -> Report:
    return Report(
        failure.exercise.name,
        _headline(failure),
        mistake=mistake,
        tally=tally,
        call=failure.case.shown_as or _call(failure),
        inputs=[] if failure.case.shown_as else _inputs(failure),
        comparisons=[_compare(failure, found) for found in failure.differences[:MAX_COMPARISONS]],
        lines=failure.lines,
        printed=failure.printed,
    )


def _headline(failure: Failure) -> str:
    exercise, error, wanted = failure.exercise, failure.error, failure.case.raises
    who = f"`{exercise.name}.{failure.stage}`" if exercise.by_hand else f"`{exercise.name}`"
    if isinstance(error, Violation):
        return f"{who}: {error}."
    if isinstance(error, OutOfBounds):
        return f"{who} calls {error}."
    if isinstance(error, TooManySteps):
        return f"{who} was stopped: it was {error}."
    if error is not None:
        if failure.stage == "backward" and not exercise.by_hand:
            who = f"Backward through the result of {who}"
        instead = f", in place of a {wanted.__name__}," if wanted else ""
        return f"{who} raised{instead} {type(error).__name__}: {str(error)[:MAX_ERROR_LENGTH]}"
    if wanted:
        return f"{who} must raise a {wanted.__name__} for this input, and did not."
    if failure.problem == "changed input":
        return f"{who} changed `{failure.label}`, which must stay as it was."
    return f"{who}: {_describe(failure.differences[0], exercise.judge)}."


def _describe(found: Difference, judge: str) -> str:
    what = "the result" if found.label == "result" else found.label
    yours, expected = found.yours.array, found.expected.array
    if found.aspect == "kind" or yours is None or expected is None:
        return f"{what} is {found.yours.kind}, but must be {found.expected.kind}"
    if found.aspect == "shape":
        return f"{what} has shape {yours.shape}, but must have shape {expected.shape}"
    if found.aspect == "dtype":
        return f"{what} has dtype {yours.dtype}, but must have dtype {expected.dtype}"
    wrong = mismatches(yours, expected)
    where = f" in {wrong.sum()} of {wrong.size} entries" if wrong.size > 1 else ""
    return f"{what} differs from {judge}{where}"


def _arguments(failure: Failure) -> dict[str, Any]:
    """The arguments by name, with those of a `*parameter` one by one."""
    bound = failure.exercise.bind(failure.case.args, failure.case.kwargs)
    arguments: dict[str, Any] = {}
    for name, argument in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments |= {f"{name}[{i}]": item for i, item in enumerate(argument)}
        else:
            arguments[name] = argument
    return arguments


def _is_literal(thing: Any) -> bool:
    if isinstance(thing, list | tuple):
        return all(map(_is_literal, thing))
    return thing is None or isinstance(thing, int | float | str | slice | type(...))


def _call(failure: Failure) -> str:
    def written(name: str, argument: Any) -> str:
        if _is_literal(argument):
            return f"{name}={argument!r}".replace("Ellipsis", "...")
        if type(argument) in (list, tuple) and len(argument) <= 4:  # not a PackedSequence
            items = ", ".join(f"{name}[{i}]" for i in range(len(argument)))
            comma = "," if len(argument) == 1 else ""
            return f"[{items}]" if isinstance(argument, list) else f"({items}{comma})"
        return name

    name = failure.exercise.name
    arguments = ", ".join(written(*argument) for argument in _arguments(failure).items())
    if not failure.exercise.by_hand:
        lines = [f"result = {name}({arguments})"]
        lines += [f"{label}.backward({gradient_name(label)})" for label in failure.upstream]
        return "\n".join(lines)
    lines = [f"result = {name}.forward(ctx, {arguments})"]
    if failure.interrupted_by:
        lines.append(f"{name}.forward(another_ctx, ...)")
    if failure.stage == "backward":
        lines.append(f"{name}.backward(ctx, {', '.join(map(gradient_name, failure.upstream))})")
    return "\n".join(lines)


def _inputs(failure: Failure) -> list[Panel]:
    arguments = {name: x for name, x in _arguments(failure).items() if not _is_literal(x)}
    arguments |= {gradient_name(label): grad for label, grad in failure.upstream.items()}
    panels = [
        _panel(label, value)
        for label, value in snapshot(arguments).items()
        if value.array is not None or value.kind.startswith(("slice", "None", "..."))
    ]
    if len(panels) > MAX_INPUTS:
        return [*panels[:MAX_INPUTS], Panel("...", f"and {len(panels) - MAX_INPUTS} more")]
    return panels


def _panel(title: str, value: Value, marks: np.ndarray | None = None, digits: int = 4) -> Panel:
    if value.array is None:
        return Panel(title, value.kind, value.contents)
    dtype = "" if value.array.dtype == np.float64 else f", {value.array.dtype}"
    return Panel(title, f"shape {value.array.shape}{dtype}", layout(value.array, marks, digits))


def _compare(failure: Failure, found: Difference) -> Comparison:
    changed = failure.problem == "changed input"
    titles = ("afterwards", "before") if changed else ("yours", failure.exercise.judge)
    marks, digits = None, 4
    yours, expected = found.yours.array, found.expected.array
    if found.aspect == "values" and yours is not None and expected is not None:
        marks = mismatches(yours, expected)
        digits = digits_to_tell_apart(yours[marks], expected[marks])
    return Comparison(
        found.label,
        _panel(titles[0], found.yours, marks, digits),
        _panel(titles[1], found.expected, marks, digits),
    )
