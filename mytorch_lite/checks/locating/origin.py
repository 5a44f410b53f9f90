"""Follows a wrong value back through the statements that made it, as far as right values."""

import ast
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.source import values_in
from mytorch_lite.checks.locating.steps import Arrays, is_equal
from mytorch_lite.checks.locating.trace import Computed, Statement, Trace
from mytorch_lite.checks.values import value_of

_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.IfExp, ast.comprehension)
_BRANCHING = (ast.For, ast.If, ast.While)
_JUMPS = {ast.Break, ast.Continue}
_COLLECTING = {"Tensor", "PackedSequence", "_replace", "append", "array", "cat", "stack", "zeros"}


def wrong_results(trace: Trace, example: Failure) -> list[Computed]:
    """List the expressions whose value is the first result that differs, one for each statement."""
    yours = example.yours
    returns = any(isinstance(s.node, ast.Return) and s.node.value for s in trace.statements)
    if yours is None or not returns or example.problem not in ("values", "shape", "dtype"):
        return []
    same = [c for c in trace.computed if c.array.shape == yours.shape and is_equal(c.array, yours)]
    firsts = [*{computed.statement: computed for computed in same[::-1]}.values()][::-1]
    # Earlier integers may be the same by chance, and an earlier shape may be right in its place.
    is_unique = yours.dtype.kind == "f" and yours.any() and example.problem != "shape"
    return firsts if is_unique else firsts[-1:]


def meaning_of(thing: Any, right: Arrays) -> str | None:
    """Say which right value this is. Zeros and ones could be many things."""
    array = value_of(thing).array
    if array is None or array.dtype.kind != "f" or np.isin(array, (0, 1)).all():
        return None
    for name, value in right.items():
        # An axis of size 1 may be left out or moved. One that is added may be the slip.
        fits = value.squeeze().shape == array.squeeze().shape and value.ndim >= array.ndim
        if fits and is_equal(value, array):
            return name
    return None


def read_by(statement: Statement, node: ast.AST) -> dict[str, Any]:
    """Return the variables that a part of this statement reads, with what they held."""
    if isinstance(node, _BRANCHING):
        node = node.iter if isinstance(node, ast.For) else node.test
    read = values_in(node, statement.scope)
    names = [re.sub(r"(?<!ctx)\.(m?T|shape)$", "", name) for name, _ in read]
    return dict(values_in(ast.parse("\n".join(names)), statement.scope))


def sources_of(trace: Trace, starts: dict[Statement, ast.AST], right: Arrays) -> list[Statement]:
    """List the `starts`, and the statements on which their nodes depend, the nearest first."""
    found = list(starts)
    for statement in found:  # it grows as we go
        setters = _setters(trace, statement, starts.get(statement, statement.node), right)
        sources = dict.fromkeys([*setters, *_deciding(trace, statement)])
        found += [each for each in sources if each not in found]
    return found


def _setters(trace: Trace, reader: Statement, node: ast.AST, right: Arrays) -> Iterator[Statement]:
    """Yield what last set each value that `node` reads, and the branches that might have since."""
    for name, thing in read_by(reader, node).items():
        if name in ("ctx", "self") or _is_right(thing, right):
            continue
        for other in trace.before(reader):
            if other.code is reader.code or name.startswith(("ctx.", "self.")):
                if _sets(other.node, name) or name in other.changed:
                    yield other
                    break
                inner = ast.walk(other.node) if isinstance(other.node, _BRANCHING) else ()
                if any(_sets(x, name) for x in inner if isinstance(x, ast.stmt)):
                    yield other


def _is_right(thing: Any, right: Arrays) -> bool:
    """Whether it is a right value, in a shape that broadcasts as that one does."""
    name, shape = meaning_of(thing, right), getattr(value_of(thing).array, "shape", ())
    return name is not None and right[name].shape[right[name].ndim - len(shape) :] == shape


def _sets(node: ast.stmt, name: str) -> bool:
    """Whether it sets this variable or attribute, a part of it, or what it is a part of."""
    pairs = (sorted([f"{name}.", f"{each}."]) for each in names_set_by(node))
    return any(part.startswith(whole) for whole, part in pairs)


def _deciding(trace: Trace, statement: Statement) -> Iterator[Statement]:
    """Yield the loop or condition that holds the statement, and those in it that may skip it."""
    holders = (x for x in trace.before(statement) if statement.node in blocks_of(x.node))
    if holder := next(holders, None):
        yield holder
        jumps = [x for x in blocks_of(holder.node) if _JUMPS & {*map(type, blocks_of(x))}]
        yield from {x.node: x for x in trace.statements if x.node in jumps}.values()


def blocks_of(node: ast.AST) -> list[ast.stmt]:
    return [*node.body, *node.orelse] if isinstance(node, _BRANCHING) else []


def is_a_choice(node: ast.stmt, others: list[Statement]) -> bool:
    """Whether it gives a first value or several in an order, or is in one of these branches."""
    is_nested = any(node in blocks_of(other.node) for other in others)
    return is_nested or isinstance(getattr(node, "value", None), ast.Tuple | ast.Constant)


def names_set_by(node: ast.AST) -> Iterator[str]:
    """Yield the variables and attributes that a statement assigns to, or changes in place."""
    match node:
        case ast.Assign(targets) | ast.Tuple(targets) | ast.List(targets):
            for target in targets:
                yield from names_set_by(target)
        case ast.AugAssign(inner) | ast.AnnAssign(inner) | ast.For(inner) | ast.Subscript(inner):
            yield from names_set_by(inner)
        case ast.Expr(ast.Call(ast.Attribute(inner, "append" | "insert" | "extend" | "reverse"))):
            yield from names_set_by(inner)
        case ast.Name() | ast.Attribute():
            yield ast.unparse(node)


def interest_of(statement: Statement) -> int:
    """Return 0 if it only gives things new names, 1 if it branches or collects, and else 2."""
    if isinstance(statement.node, _BRANCHING):
        return 1
    parts = list(ast.walk(statement.node))
    called = {ast.unparse(x.func).rpartition(".")[2] for x in parts if isinstance(x, ast.Call)}
    if called - _COLLECTING or any(isinstance(x, (ast.AugAssign, *_COMPUTING)) for x in parts):
        return 2
    chooses = any(isinstance(x, ast.List | ast.Constant) for x in parts)  # an order, or an axis
    return 1 + chooses if called - {"Tensor"} else 0
