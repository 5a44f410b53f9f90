"""One case on show: the call, its inputs, and yours beside torch's."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.showing.arrays import digits_to_tell_apart, layout
from mytorch_lite.checks.showing.report import Comparison, Panel
from mytorch_lite.checks.values import (
    Difference,
    Value,
    Values,
    gradient_name,
    mismatches,
    snapshot,
    walk,
)

MAX_INPUTS = 8
MAX_COMPARISONS = 3
MAX_COMPARED_LINES = 8
MAX_LISTS_LENGTH = 160

Names = Mapping[float, str]  # what to write in place of a number


def is_literal(thing: Any) -> bool:
    if isinstance(thing, list | tuple):
        return all(map(is_literal, thing))
    return thing is None or isinstance(thing, int | float | str | slice | type(...))


def call_of(failure: Failure) -> str:
    if failure.case.shown_as:
        return failure.case.shown_as
    given = failure.arguments
    keywords = set(takewhile(lambda name: is_literal(given[name]), reversed(given)))

    def written(name: str, argument: Any) -> str:
        if is_literal(argument):  # Python allows no other argument after a keyword
            return (f"{name}=" * (name in keywords) + repr(argument)).replace("Ellipsis", "...")
        if type(argument) in (list, tuple) and len(argument) <= 4:  # not a PackedSequence
            items = ", ".join(f"{name}[{i}]" for i in range(len(argument)))
            comma = "," if len(argument) == 1 else ""
            return f"[{items}]" if isinstance(argument, list) else f"({items}{comma})"
        return next(first for first, other in given.items() if other is argument)

    name = failure.exercise.name
    arguments = ", ".join(written(*argument) for argument in given.items())
    if not failure.exercise.by_hand:
        lines = [f"result = {name}({arguments})"]
        lines += [f"{label}.backward({gradient_name(label)})" for label in failure.upstream]
        return "\n".join(lines)
    lines = [f"result = {name}.forward(ctx, {arguments})"]
    if failure.interrupted_by:
        lines.append(f"{name}.forward(another_ctx, ...)")
    if failure.stage == "backward":
        call = f"{name}.backward(ctx, {', '.join(map(gradient_name, failure.upstream))})"
        lines += [call] * (1 + failure.repeated)
    return "\n".join(lines)


def inputs_of(failure: Failure, names: Names) -> list[Panel]:
    if failure.case.shown_as:
        return []
    arguments = {name: x for name, x in failure.arguments.items() if not is_literal(x)}
    arguments |= {gradient_name(label): grad for label, grad in failure.upstream.items()}
    firsts: dict[int, str] = {}
    parts = (pair for name, thing in arguments.items() for pair in walk(thing, name))
    same = {label: firsts.setdefault(id(x), label) for label, x in parts if isinstance(x, Tensor)}
    panels = [
        _panel(label, value, names)
        if same.get(label, label) == label
        else Panel(label, "the same Tensor as", same[label])
        for label, value in snapshot(arguments).items()
        if value.array is not None or value.kind.startswith(("slice", "None", "..."))
    ]
    if len(panels) > MAX_INPUTS:
        return [*panels[:MAX_INPUTS], Panel("...", f"and {len(panels) - MAX_INPUTS} more")]
    return panels


def comparisons_of(failure: Failure, names: Names) -> list[Comparison]:
    """Show the first difference, and as many more as fit."""
    comparisons: list[Comparison] = []
    lines = 0
    for found in [] if nested_lists(failure) else failure.differences[:MAX_COMPARISONS]:
        comparison = _compare(failure, found, names)
        lines += 3 + max(comparison.yours.body.count("\n"), comparison.expected.body.count("\n"))
        if not comparisons or lines <= MAX_COMPARED_LINES:
            comparisons.append(comparison)
    return comparisons


def nested_lists(failure: Failure) -> tuple[str, str] | None:
    """Write out both results, if they are short lists of lists of numbers."""

    def written(values: Values, label: str) -> str:
        value = values[label]
        if value.array is not None and value.kind in ("a list of numbers", "a number"):
            return str(value.array.tolist())
        count = int(value.kind.removeprefix("a list or tuple of "))  # anything else raises
        return f"[{', '.join(written(values, f'{label}[{i}]') for i in range(count))}]"

    try:
        yours, expected = written(failure.observed, "result"), written(failure.wanted, "result")
    except (KeyError, ValueError):
        return None
    is_told = expected.startswith("[[") and yours != expected and failure.problem != "dtype"
    return (yours, expected) if is_told and len(yours + expected) <= MAX_LISTS_LENGTH else None


def _panel(
    title: str, value: Value, names: Names, marks: np.ndarray | None = None, digits: int = 4
) -> Panel:
    if value.array is None:
        return Panel(title, value.kind, value.contents)
    dtype = "" if value.array.dtype == np.float64 else f", {value.array.dtype}"
    body = layout(value.array, marks, digits, names)
    return Panel(title, f"shape {value.array.shape}{dtype}", body)


def _compare(failure: Failure, found: Difference, names: Names) -> Comparison:
    changed = failure.problem == "changed input"
    titles = ("afterwards", "before") if changed else ("yours", failure.exercise.judge)
    marks, digits = None, 4
    yours, expected = found.yours.array, found.expected.array
    if found.aspect == "values" and yours is not None and expected is not None:
        marks = mismatches(yours, expected)
        digits = digits_to_tell_apart(yours[marks], expected[marks])
    return Comparison(
        found.label,
        _panel(titles[0], found.yours, names, marks, digits),
        _panel(titles[1], found.expected, names, marks, digits),
    )
