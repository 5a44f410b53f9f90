"""Every edit of a function that is worth trying, each of which can be made and undone."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mytorch_lite.checks.locating.scope import Scope
from mytorch_lite.checks.locating.slips import rearranged, renamed, variants
from mytorch_lite.checks.locating.syntax import is_given, placed_at


@dataclass(frozen=True)
class Edit:
    """Puts `new` in a field of `holder`, or at `position` of that field's list."""

    rank: int
    line: int
    holder: ast.AST
    field: str
    position: int | None
    new: Any

    @property
    def replaced(self) -> Any:
        old = getattr(self.holder, self.field)
        return old if self.position is None else old[self.position]

    @contextmanager
    def made(self) -> Iterator[None]:
        old = getattr(self.holder, self.field)
        new = self.new() if callable(self.new) else self.new  # most edits are never made
        if not isinstance(new, list):
            placed_at(self.replaced if hasattr(self.replaced, "lineno") else self.holder, new)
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
                    yield Edit(rank, anchor.lineno, holder, field, position, new)
            if field in ("body", "orelse") and isinstance(value, list):
                for rank, line, block in rearranged(value):
                    yield Edit(rank, line, holder, field, None, block)


def _nodes_in(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.arguments) and not (
            isinstance(child, ast.stmt) and is_given(child)
        ):
            yield from _nodes_in(child)
