"""Finds the learner's functions, their source, and what the names on a line stand for."""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import describe, listed

MAX_VARIABLES = 6
MAX_LINES = 9  # of one statement

Lines = list[tuple[CodeType, int]]  # each a function, and the number of a line in it


def functions_of(answer: Any, called: set[str]) -> list[FunctionType]:
    """List the answer's functions that ran, and then its helpers. Other answers are left out."""
    namespace = namespace_of(answer)
    exercises = all_exercises()
    helpers = [thing for name, thing in namespace.items() if name not in exercises]
    functions: dict[FunctionType, None] = {}
    for owner in (answer, *helpers):
        for member in vars(owner).values() if isinstance(owner, type) else [owner]:
            is_wrapper = isinstance(member, staticmethod | FunctionType)
            function = inspect.unwrap(member) if is_wrapper else member
            own = isinstance(function, FunctionType) and function.__globals__ is namespace
            if own and function.__code__.co_qualname in called:
                functions[function] = None
    return list(functions)


def name_of(code: CodeType) -> str:
    """Name the function. For a comprehension or an inner function, name the outermost one."""
    return code.co_qualname.partition(".<")[0]


def tree_of(code: CodeType) -> ast.Module:
    """Parse the cell or file that holds the code. It is empty if Python lacks the source."""
    try:
        return ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return ast.Module([], [])


def definition_of(code: CodeType) -> ast.FunctionDef | None:
    for node in ast.walk(tree_of(code)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if first_line == code.co_firstlineno:
                return node
    return None


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and that of its comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def line_of(code: CodeType, number: int) -> str:
    return linecache.getline(code.co_filename, number).rstrip()


def quote(title: str, lines: Lines, joint: str = "and", variables: Sequence[str] = ()) -> Place:
    """Show these lines in order, under a title that goes on with their numbers."""
    lines = sorted(set(lines), key=lambda line: line[1])
    where = []
    for function, group in groupby(lines, key=lambda line: name_of(line[0])):
        numbers = [str(number) for _, number in group]
        noun = "lines" if len(numbers) > 1 and joint == "and" else "line"
        where.append(f"{noun} {listed(numbers, joint)} of `{function}`")
    text = "\n".join(_statement_at(*line) for line in lines)
    return Place(f"{title} {listed(where, joint)}:", text, list(variables))


def _statement_at(code: CodeType, number: int) -> str:
    """Return the line, joined with the next few while its brackets are open."""
    text = line_of(code, number).strip()
    for following in range(number + 1, number + MAX_LINES + 1):
        if sum(map(text.count, "([{")) > sum(map(text.count, ")]}")):
            is_shown = following < number + MAX_LINES
            text += f" {line_of(code, following).strip()}" if is_shown else " ..."
    return text


def variables_on(
    code: CodeType, lines: range, scope: dict[str, Any], names: Mapping[float, str]
) -> list[str]:
    tree = tree_of(code)
    if not code.co_name.startswith("<"):  # outside a comprehension, its variables are gone
        loops = [n for n in ast.walk(tree) if isinstance(n, ast.comprehension)]
        targets = [
            n for loop in loops if loop.target.lineno in lines for n in ast.walk(loop.target)
        ]
        gone = {target.id for target in targets if isinstance(target, ast.Name)}
        scope = {name: thing for name, thing in scope.items() if name not in gone}
    found = dict(values_in(tree, scope, lines))
    return sentences(found, names)[:MAX_VARIABLES]


def sentences(variables: dict[str, Any], names: Mapping[float, str]) -> list[str]:
    shown = [(name, thing) for name, thing in variables.items() if is_data(thing)]
    first_names: dict[int, str] = {}
    told = []
    for name, thing in shown:
        can_change = isinstance(thing, np.ndarray | list | dict | set) and name.isidentifier()
        first = first_names.setdefault(id(thing), name) if can_change else name
        alias = f" (the same object as `{first}`)" if first != name else ""
        told.append(f"`{name}` is {describe(thing, names)}{alias}")
    return told


def is_data(thing: Any) -> bool:
    return not callable(thing) and not isinstance(thing, ModuleType)


def values_in(
    node: ast.AST, scope: dict[str, Any], lines: range = range(sys.maxsize)
) -> Iterator[tuple[str, Any]]:
    """Yield each variable or attribute that these lines read, without calling anything."""
    reads = type(node) in (ast.Name, ast.Attribute) and getattr(node, "lineno", 0) in lines
    if reads and not any(isinstance(part, ast.Call) for part in ast.walk(node)):
        text = ast.unparse(node)
        try:
            value = eval(text, {"__builtins__": {}}, scope)
        except Exception:  # it is not there, so show what it was asked of
            value = len
        if is_data(value):
            yield text, value
            if not isinstance(value, memoryview):
                return
    for child in ast.iter_child_nodes(node):
        is_set = isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store)
        if not is_set or isinstance(node, ast.AugAssign):
            yield from values_in(child, scope, lines)
