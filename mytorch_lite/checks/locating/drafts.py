"""Runs one of the learner's functions with an edit in it, by lending it other code for a while."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType

from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.memory import puts_a_list_in_itself
from mytorch_lite.checks.locating.source import name_of
from mytorch_lite.checks.locating.syntax import ITEMS, TEST

UNWATCHED = {TEST: bool, ITEMS: iter}


class Draft:
    """One function's syntax tree, in which every loop reports its turns."""

    def __init__(self, function: FunctionType, tree: ast.FunctionDef) -> None:
        self.function, self.original, self.tree = function, function.__code__, tree
        self.name = name_of(self.original)
        tree.decorator_list, tree.returns = [], None
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.While):
                node.test = ast.Call(ast.Name(TEST, ast.Load()), [node.test], [])
            elif isinstance(node, ast.For):
                node.iter = ast.Call(ast.Name(ITEMS, ast.Load()), [node.iter], [])
        self._stores = [x for x in ast.walk(tree) if isinstance(x, ast.Expr | ast.Assign)]
        self.size = sum(1 for _ in ast.walk(tree))
        self._module = ast.parse("class Owner: pass")  # `super()` compiles only in a class
        self._module.body[0].body = [ast.fix_missing_locations(tree)]  # type: ignore[attr-defined]

    @contextmanager
    def edited(self, edit: Edit) -> Iterator[bool]:
        try:
            with edit.made(), warnings.catch_warnings(action="ignore"):
                if any(map(puts_a_list_in_itself, self._stores)):
                    raise ValueError("this edit must not run")
                code = compile(self._module, self.original.co_filename, "exec", dont_inherit=True)
            for _ in ("the class", "the function"):
                code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
            self.function.__code__ = code.replace(co_qualname=self.original.co_qualname)
        except (SyntaxError, ValueError):  # such as a `break` that has left its loop
            yield False
            return
        namespace = self.function.__globals__
        namespace.update(UNWATCHED)
        try:
            yield True
        finally:
            self.function.__code__ = self.original
            for name in UNWATCHED:
                namespace.pop(name, None)
