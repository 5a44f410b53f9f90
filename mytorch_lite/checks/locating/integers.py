"""Finds a count, an index or a mask with whose other value the example would pass.

The edit search needs a slip that one small edit mends. This needs only that a wrong idea shows in
the integers of one line. It changes them one by one, and keeps each change that brings the result
nearer to the right one.
"""

import ast

import numpy as np

from mytorch_lite.checks.locating.origin import names_set_by
from mytorch_lite.checks.locating.steps import is_equal, wrong_entries
from mytorch_lite.checks.locating.syntax import is_a_size
from mytorch_lite.checks.locating.trace import Computed, Statement, Tracer
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.values import value_of

MAX_EXPERIMENTS = 120
MAX_ENTRIES = 8  # of one line, over all its turns
CHANGES = (1, -1, 2, -2, 3, -3)


def mending_integers(tracer: Tracer, sources: list[Statement]) -> dict[Computed, np.ndarray]:
    """Return the new value for each turn of the earliest such line, or nothing."""
    lines: dict[ast.expr, list[Computed]] = {}
    # Of the lines that set one variable, the last has the final word.
    stores = (_stored_by(statement.node) for statement in sources[::-1] if not statement.caller)
    # A line that only starts an array, for later lines to fill, is right whatever they put in.
    nodes = (node for draft in tracer.drafts for node in ast.walk(draft.tree))
    items = (x for x in nodes if isinstance(x, ast.Subscript) and isinstance(x.ctx, ast.Store))
    filled = {name for item in items for name in names_set_by(item)}
    suspects = {value for name, value in dict(stores).items() if name not in filled}
    # A line that hands on an argument is right, although another argument would pass.
    arrays = (value_of(argument).array for argument in tracer.example.arguments.values())
    given = [array for array in arrays if array is not None and array.size > 1]
    for computed in tracer.trace.computed:
        is_suspect = computed.node in suspects and computed.array.dtype.kind in "biu"
        if is_suspect and not any(is_equal(computed.array, array) for array in given):
            lines.setdefault(computed.node, []).append(computed)
    experiments = 0
    for turns in lines.values():
        values = {computed: computed.array for computed in turns}
        distance = wrong_entries(tracer.trace.failure)
        entries = [(computed, i) for computed in turns for i in range(computed.array.size)]
        is_one_value = len({computed.turn for computed in turns}) == len(turns)
        for computed, i in entries if is_one_value and len(entries) <= MAX_ENTRIES else ():
            old = computed.array.flat[i]
            others = [not old] if old.dtype == bool else [old + n for n in CHANGES if old + n >= 0]
            for other in others if distance else ():
                if (experiments := experiments + 1) > MAX_EXPERIMENTS:
                    return {}
                changed = values[computed].copy()
                changed.flat[i] = other
                failure = tracer.run(values | {computed: changed}).failure
                if failure and isinstance(failure.error, FINAL):  # an endless loop takes long
                    return {}
                if (new := wrong_entries(failure)) < distance:
                    values[computed], distance = changed, new
                if not distance:
                    break
        if not distance and _are_the_only_ones(tracer, values):
            return values
    return {}


def _are_the_only_ones(tracer: Tracer, values: dict[Computed, np.ndarray]) -> bool:
    """Whether larger numbers fail. If they pass too, ours would give the reader a false aim."""
    larger = ({c: array + 1} for c, array in values.items() if array.dtype != bool)
    return all(tracer.run(values | other).failure for other in larger)


def _stored_by(statement: ast.stmt) -> tuple[object, ast.expr | None]:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return name, None if is_a_size(value) else value
        case ast.Expr(ast.Call(ast.Attribute(), [value])):
            return statement, value
    return statement, None
