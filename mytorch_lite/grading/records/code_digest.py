"""Reduces code to what it does, so that a new comment or docstring leaves scores current."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from mytorch_lite.course.resources import PACKAGE

# These only explain or show a verdict after it has been reached, or serve a learner at home.
_DECIDE_NOTHING = (
    "checks/explaining",
    "checks/locating",
    "checks/showing",
    "course/learner",
    "widgets",
)


def essence(node: object) -> object:
    """Return a syntax tree as plain data, without its docstrings and its known mistakes."""
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Call(ast.Name("Mistake")) | None:
            return None
        case ast.AST():
            fields = {name: essence(value) for name, value in ast.iter_fields(node)}
            return [type(node).__name__, {name: value for name, value in fields.items() if value}]
        case list():
            return list(filter(None, map(essence, node)))
    return repr(node)


def modules_behind(modules: Iterable[str]) -> dict[str, str]:
    """Return a digest of each of these modules, and of all that they import from this package."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found and (path := _file_of(module)):
            found[module], imported = _read(path.read_bytes())
            waiting += imported
    return found


def imports_in(tree: ast.AST) -> Iterator[str]:
    """Yield the names that may be modules which the code imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _file_of(module: str) -> Path | None:
    package, _, name = module.replace(".", "/").partition("/")
    if package != "mytorch_lite" or name.startswith(_DECIDE_NOTHING):
        return None
    paths = [PACKAGE / f"{name}.py", PACKAGE / name / "__init__.py"]
    return next(filter(Path.is_file, paths), None)


@cache
def _read(source: bytes) -> tuple[str, list[str]]:
    tree = ast.parse(source)
    return hashlib.sha256(ascii(essence(tree)).encode()).hexdigest(), list(imports_in(tree))
