"""Builds the pieces of syntax from which edits are made."""

import ast
from collections import Counter
from functools import cache
from typing import Any

# Globals through which each `while` passes its test, and each `for` its items.
TEST, ITEMS = "<test>", "<items>"
NOTE = "<note>"  # the global through which each expression passes its value


def is_given(node: ast.AST) -> bool:
    """Whether it is not the learner's: a docstring, a `require_...` call or a hook of ours."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Name(name))) | ast.Call(ast.Name(name)) | ast.Name(name):
            return name.startswith("require_") or name in (TEST, ITEMS)
    return False


def is_a_size(node: ast.AST) -> bool:
    """Whether it only reads a size. A false one can make up for a slip in any later count."""
    match node:
        case ast.Call(ast.Name("len")) | ast.Subscript(ast.Attribute(attr="shape")):
            return True
    return False


def names_read(tree: ast.AST) -> Counter[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return Counter(name.id for name in names if isinstance(name.ctx, ast.Load))


def placed_at(anchor: ast.AST, new: Any) -> Any:
    """Give the new nodes a place in the source. Those taken from the old tree have one."""
    if not hasattr(new, "lineno"):
        ast.copy_location(new, anchor)  # a node that needs no place may hold some that do
        for child in ast.iter_child_nodes(new):
            placed_at(anchor, child)
    return new


def changed(node: Any, **fields: Any) -> Any:
    return type(node)(**(dict(ast.iter_fields(node)) | fields))


@cache
def _template(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def expression(text: str, inner: Any = None) -> Any:
    """Parse the expression `text`, with `inner` in place of its `_`."""

    def filled(part: Any) -> Any:
        if isinstance(part, list):
            return [filled(each) for each in part]
        if isinstance(part, ast.Name) and part.id == "_":
            return inner
        if isinstance(part, ast.AST):
            return type(part)(**{name: filled(value) for name, value in ast.iter_fields(part)})
        return part

    return filled(_template(text))
