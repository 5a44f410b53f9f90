"""Finds names that an answer should read and never does, and names that it should not read."""

import ast
import dis
from collections.abc import Iterator
from types import CodeType, FunctionType

from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.source import (
    definition_of,
    is_data,
    name_of,
    tree_of,
    with_inner_code,
)
from mytorch_lite.checks.locating.syntax import is_given

_MAY_BE_UNUSED = ("ctx", "_", "enforce_sorted")  # the last is for the stub's `require_...` call


def unused_arguments(functions: list[FunctionType], example: Failure) -> list[str]:
    """List the parameters that the failing function of the answer never uses."""
    name = example.exercise.name
    failing = f"{name}.{example.stage}" if example.exercise.by_hand else name
    for code in (f.__code__ for f in functions if name_of(f.__code__) == failing):
        if tree := definition_of(code):
            own = ast.Module([line for line in tree.body if not is_given(line)], [])
            read = _names_in(own, ast.Load) | _updated_in(own)
            parameters = (node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg))
            return [name for name in parameters if name not in {*read, *_MAY_BE_UNUSED}]
    return []


def globals_read(functions: list[FunctionType]) -> Iterator[str]:
    """Say which variables the answer takes from other cells. Constants are left out."""
    for function in functions:
        code, namespace = function.__code__, function.__globals__
        of_this_cell = [n for n in tree_of(code).body if isinstance(n, ast.Assign | ast.AnnAssign)]
        constants = {name for node in of_this_cell for name in _names_in(node, ast.Store)}
        for name, line in _global_loads(code).items():
            is_variable = name in namespace and is_data(namespace[name]) and not name.isupper()
            if is_variable and name not in constants:
                yield (
                    f"Line {line} of `{name_of(code)}` reads the global `{name}`, which another "
                    "cell has left behind. It is not an argument, and the function does not set it."
                )


def _names_in(tree: ast.AST, context: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}


def _updated_in(tree: ast.AST) -> set[str]:
    updates = (node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign))
    return {target.id for target in updates if isinstance(target, ast.Name)}


def _global_loads(code: CodeType) -> dict[str, int | None]:
    """Map each global that the code reads to the first line on which it does."""
    loads: dict[str, int | None] = {}
    for each in with_inner_code(code):
        for instruction in dis.get_instructions(each):
            if instruction.opname == "LOAD_GLOBAL" and instruction.positions:
                loads.setdefault(instruction.argval, instruction.positions.lineno)
    return loads
