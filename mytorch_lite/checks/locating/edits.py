"""Every edit of a function that is worth trying, each of which can be made and undone."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mytorch_lite.checks.locating.scope import Scope
from mytorch_lite.checks.locating.slips import rearranged, renamed, variants
from mytorch_lite.checks.locating.syntax import (
    VALUE,
    expression,
    is_given,
    placed_at,
)


@dataclass(frozen=True)
class Edit:
    """Puts `new` in a field of `holder`, or at `position` of that field's list."""

    rank: int
    line: int
    holder: ast.AST
    field: str
    position: int | None
    new: Any

    @contextmanager
    def made(self) -> Iterator[None]:
        old = getattr(self.holder, self.field)
        new = self.new
        if self.position is not None:
            new = [*old[: self.position], new, *old[self.position + 1 :]]
        setattr(self.holder, self.field, new)
        try:
            yield
        finally:
            setattr(self.holder, self.field, old)


def edits_of(tree: ast.FunctionDef, scope: Scope) -> Iterator[Edit]:
    for holder in _nodes_in(tree):
        for field, value in ast.iter_fields(holder):
            children = list(enumerate(value)) if isinstance(value, list) else [(None, value)]
            for position, node in children:
                if not isinstance(node, ast.AST) or is_given(node):
                    continue
                anchor: Any = node if hasattr(node, "lineno") else holder
                called = field == "func"
                for rank, new in renamed(node, scope) if called else variants(node, scope):
                    yield Edit(rank, anchor.lineno, holder, field, position, placed_at(anchor, new))
            if field in ("body", "orelse") and isinstance(value, list):
                for rank, line, block in rearranged(value):
                    yield Edit(rank, line, holder, field, None, block)


def nudges_of(tree: ast.FunctionDef) -> Iterator[Edit]:
    """Edits that mend nothing: each changes one value, to show what depends on it."""
    for holder in _nodes_in(tree):
        if isinstance(holder, ast.Assign | ast.AugAssign):
            nudged = placed_at(holder, expression("_ * 1.37", holder.value))
            yield Edit(0, holder.lineno, holder, "value", None, nudged)


def transplants_of(tree: ast.FunctionDef) -> Iterator[tuple[str, Edit]]:
    """For each variable that is set just once, an edit that gives it the value on loan."""
    nodes = list(_nodes_in(tree))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if stored.count(name) == 1:
                if not isinstance(value, ast.List):  # it may be filled further on
                    lent = placed_at(node, ast.Name(VALUE, ast.Load()))
                    yield name, Edit(0, node.lineno, node, "value", None, lent)


def _nodes_in(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.arguments) and not (
            isinstance(child, ast.stmt) and is_given(child)
        ):
            yield from _nodes_in(child)
