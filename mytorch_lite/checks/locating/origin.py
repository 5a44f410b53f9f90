"""Follows a wrong value back through the statements that made it, as far as right values."""

import ast
import inspect
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mytorch_lite.checks.locating.source import values_in
from mytorch_lite.checks.locating.steps import Arrays, is_equal
from mytorch_lite.checks.locating.trace import Statement, Trace, changeable_in
from mytorch_lite.checks.values import value_of

BRANCHING = (ast.For, ast.If, ast.While)
_OWNERS = ("ctx", "self")  # whose attributes are variables that several functions share


class Part(NamedTuple):
    """Some expressions of a statement, or all of it, or none."""

    statement: Statement
    nodes: tuple[ast.AST, ...]


def whole(statement: Statement) -> Part:
    return Part(statement, (statement.node,))


def meaning_of(thing: Any, right: Arrays) -> str | None:
    """Say which right value this is. Zeros and ones could be many things."""
    array = value_of(thing).array
    if array is None or array.dtype.kind != "f" or np.isin(array, (0, 1)).all():
        return None
    for name, value in right.items():
        # Only leading axes of size 1 may be left out. Any other change of shape may be the slip.
        if value.shape[value.ndim - array.ndim :] == array.shape and is_equal(value, array):
            return name
    return None


def read_by(part: Part) -> dict[str, Any]:
    """Return the variables that a part of a statement reads, with what they held."""
    read = (name for node in _evaluated(part) for name, _ in values_in(node, part.statement.scope))
    names = [re.sub(r"(?<!ctx)\.(m?T|shape)$", "", name) for name in read]
    return dict(values_in(ast.parse("\n".join(names)), part.statement.scope))


def object_of(name: str, statement: Statement) -> Any:
    """Return the very object that a variable or an attribute held, and not a copy."""
    return dict(values_in(ast.parse(name), statement.held)).get(name)


def sources_of(
    trace: Trace, starts: list[Part], right: Arrays, settled: Collection[Statement] = ()
) -> list[Part]:
    """List the `starts`, and all that they depend on, the nearest first.

    The search does not go behind a `right` value or a `settled` statement.
    """
    found, seen = list(starts), set(starts)
    for part in found:  # it grows as we go
        if part.statement not in settled:
            for source in (*feeding(trace, part, right), *_deciding(trace, part.statement)):
                found += [] if source in seen else [source]
                seen.add(source)
    return found


def _evaluated(part: Part) -> list[ast.AST]:
    """Return the nodes of a part, without the blocks of a loop or a condition."""
    heads = (node.iter if isinstance(node, ast.For) else node for node in part.nodes)
    return [node.test if isinstance(node, ast.If | ast.While) else node for node in heads]


def feeding(trace: Trace, part: Part, right: Arrays) -> Iterator[Part]:
    """Yield what gave the values that a part reads, and those of the functions that it calls."""
    reader = part.statement
    for name, thing in read_by(part).items():
        # If a right value is changed in place here, the slip may be in how it got this name.
        if meaning_of(thing, right) and id(reader.held.get(name)) not in reader.changed:
            # After `h = f(h)`, the new `h` may be right, while the old one was meant.
            maker = trace.maker_of(object_of(name, reader))
            if maker and _renews(maker):
                yield Part(maker, ())
            # It may be right for another step: a skipped branch would change it, or it is misnamed.
            for setter in _setting(trace, reader, name):
                if type(setter.statement.node) is ast.If:
                    yield setter
                elif maker and not _is_within(maker, setter.statement):
                    yield Part(setter.statement, ())
        elif name not in _OWNERS:
            yield from _changing(trace, reader, name)
            yield from _setting(trace, reader, name)
    yield from _called(trace, part)


def _is_within(inner: Statement | None, outer: Statement) -> bool:
    """Whether it is that statement, or ran in a function that this one called."""
    return inner is not None and (inner is outer or _is_within(inner.caller, outer))


def _renews(statement: Statement) -> bool:
    """Whether it sets a variable from that variable's old value."""
    node = statement.node
    reading = Part(statement, (node.value,)) if isinstance(node, ast.Assign) else whole(statement)
    return bool(read_by(reading).keys() & names_set_by(node))


def _called(trace: Trace, part: Part) -> Iterator[Part]:
    """Yield what the learner's own functions did for a part, however it came to call them."""
    reader = part.statement
    calls = (x for node in _evaluated(part) for x in ast.walk(node) if isinstance(x, ast.Call))
    named = _words_in(part)
    for name in sorted({*named, *(ast.unparse(call.func) for call in calls)}):
        if callable(reader.held.get(name)) or name.startswith("ctx."):
            yield from _setting(trace, reader, name)  # a lambda, say
    elsewhere = _words_in(whole(reader)) - named
    frames = {x.frame for x in trace.statements if x.caller is reader and part.nodes}
    for each in trace.statements:
        code = each.frame.f_code
        # A method may leave its work on its object, and a generator gives it bit by bit.
        is_all_needed = "self" in code.co_varnames or code.co_flags & inspect.CO_GENERATOR
        is_needed = is_all_needed or type(each.node) is ast.Return
        if is_needed and each.frame in frames and code.co_name not in elsewhere:
            yield whole(each)


def _words_in(part: Part) -> set[str]:
    return set(re.findall(r"\w+", " ".join(map(ast.unparse, _evaluated(part)))))


def _changing(trace: Trace, reader: Statement, name: str) -> Iterator[Part]:
    """Yield the statements that changed the variable in place, under whatever name."""
    words = name.split(".")
    root = ".".join(words[: 2 if words[0] in _OWNERS else 1])
    # The copy in `scope` still holds what has been taken out of the variable since.
    variable = object_of(root, reader), reader.scope.get(root)
    inside = {id(thing) for each in variable for thing in changeable_in(each)}
    return (whole(other) for other in trace.before(reader) if other.changed & inside)


def _setting(trace: Trace, reader: Statement, name: str) -> Iterator[Part]:
    """Yield what last set the variable, and the branches that might have set it since."""
    root = name.partition(".")[0]
    for other in trace.before(reader):
        codes = other.frame.f_code, reader.frame.f_code
        is_shared = all(root in (*code.co_freevars, *code.co_cellvars) for code in codes)
        if not (other.frame is reader.frame or is_shared or root in _OWNERS):
            continue
        if _sets(other.node, name):
            yield from _element(trace, other, name, object_of(name, reader))
            return
        if _may_set(other.node, name):
            yield whole(other)
            inner = (x for x in statements_in(other.node) if _may_set(x, name))  # an `elif`, say
            yield from (Part(replace(other, node=x), ()) for x in inner)
            yield from _jumps_in(trace, other.node)
    if reader.caller and root in reader.frame.f_code.co_varnames:  # a parameter
        yield whole(reader.caller)


def _element(trace: Trace, setter: Statement, name: str, thing: Any) -> list[Part]:
    """Of an assignment to several variables, return only what gives this one its value."""
    match setter.node:
        case ast.Assign([ast.Tuple(targets)], value):
            i = next(i for i, target in enumerate(targets) if _sets(target, name))
        case _:
            return [whole(setter)]
    match value:
        case ast.Tuple(items) if len(items) == len(targets):
            return [Part(setter, (targets[i], items[i]))]
        case ast.GeneratorExp(each, [loop]) | ast.ListComp(each, [loop]):
            if len(items := getattr(loop.iter, "elts", [])) == len(targets):
                return [Part(setter, (each, items[i]))]
    maker = trace.maker_of(thing)
    if not trace.is_known(thing) or (maker and setter in (maker, maker.caller)):
        return [whole(setter)]
    # It was only packed and unpacked on its way here, which may be done in a wrong order.
    packing = [x for packed in read_by(whole(setter)) for x in _setting(trace, setter, packed)]
    moves = [Part(statement, ()) for statement, _ in (whole(setter), *packing)]
    return [*moves, whole(maker)] if maker else moves


def _may_set(node: ast.stmt, name: str) -> bool:
    return isinstance(node, BRANCHING) and any(_sets(x, name) for x in statements_in(node))


def _sets(node: ast.AST, name: str) -> bool:
    """Whether it sets this variable or attribute, a part of it, or what it is a part of."""
    pairs = (sorted([f"{name}.", f"{each}."]) for each in names_set_by(node))
    return any(longer.startswith(shorter) for shorter, longer in pairs)


def _deciding(trace: Trace, statement: Statement) -> Iterator[Part]:
    """Yield the call, loop or condition that holds the statement, and those that may skip it."""
    if statement.caller:
        yield Part(statement.caller, ())
    branches = [x for x in trace.before(statement) if x.frame is statement.frame]
    branches = [x for x in branches if isinstance(x.node, BRANCHING)]
    for guard in branches:
        if isinstance(guard.node, ast.If) and isinstance(guard.node.body[-1], ast.Return):
            yield from _with_its_end(trace, guard)
    if holder := next((x for x in branches if statement.node in statements_in(x.node)), None):
        # What a `for` runs over is followed when its variable is read. A count is followed anyway.
        is_a_count = "range(" in ast.unparse(_evaluated(whole(holder))[0])
        yield whole(holder) if is_a_count or type(holder.node) is not ast.For else Part(holder, ())
        yield from _jumps_in(trace, holder.node)


def _jumps_in(trace: Trace, block: ast.stmt) -> Iterator[Part]:
    """Yield the conditions that may skip the rest of a loop's turn, each with its jump."""
    jumps = [x for x in statements_in(block) if may_jump(x)]
    for guard in {x.node: x for x in trace.statements if x.node in jumps}.values():
        yield from _with_its_end(trace, guard)


def _with_its_end(trace: Trace, guard: Statement) -> list[Part]:
    """Return a condition, and the jump that ends its block if that was ever taken."""
    end = getattr(guard.node, "body", [])[-1]
    return [whole(guard), *[Part(x, ()) for x in trace.statements if x.node is end][:1]]


def may_jump(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break | ast.Continue)


@lru_cache
def statements_in(node: ast.stmt) -> list[ast.stmt]:
    return [x for x in ast.walk(node) if isinstance(x, ast.stmt) and x is not node]


@lru_cache(maxsize=1024)
def names_set_by(node: ast.AST) -> list[str]:
    """List the variables and attributes that a statement assigns to, or changes in place."""
    match node:
        case ast.Assign(targets) | ast.Tuple(targets) | ast.List(targets):
            return [name for target in targets for name in names_set_by(target)]
        case ast.AugAssign(inner) | ast.AnnAssign(inner) | ast.For(inner) | ast.Subscript(inner):
            return names_set_by(inner)
        case ast.Starred(inner):
            return names_set_by(inner)
        case ast.Expr(ast.Call(ast.Attribute(attr="save_for_backward"))):
            return ["ctx.saved_tensors"]
        # A call whose result is dropped is there to change something, as `np.add.at(x, ...)` is.
        case ast.Expr(ast.Call(called, [inner, *_])) if ast.unparse(called).startswith("np."):
            return names_set_by(inner)
        case ast.Expr(ast.Call(ast.Attribute(inner, method))) if method != "backward":
            return names_set_by(inner)
    return [ast.unparse(node)] if isinstance(node, ast.Name | ast.Attribute) else []
