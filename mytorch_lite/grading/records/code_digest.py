"""Reduces code to what it does, so that a new comment or docstring leaves scores current."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mytorch_lite.course.resources import PACKAGE
from mytorch_lite.grading.background import Background

# What every verdict rests on: the framework, the choice of the code to run, and the judge.
BEHIND_ALL_CHECKS = [
    "mytorch_lite.nn",
    "mytorch_lite.course.notebook.choose_file",
    "mytorch_lite.course.notebook.kernels.execute",
    "mytorch_lite.grading.judging.inside",
    "mytorch_lite.grading.judging.judge",
]
# These only explain or show a verdict after it has been reached, or serve a learner at home.
_DECIDE_NOTHING = (
    "checks/explaining",
    "checks/locating",
    "checks/showing",
    "course/learner",
    "widgets",
)

_READ: dict[bytes, tuple[str, list[str]]] = {}  # by a module's source: its digest and its imports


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


@contextmanager
def reading_ahead() -> Iterator[None]:
    """While the block runs, let another core read the modules that every digest needs."""

    def read() -> dict[bytes, tuple[str, list[str]]]:
        modules_behind(BEHIND_ALL_CHECKS)
        return _READ

    background = Background(read)
    yield
    _READ.update(background.result())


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


def _read(source: bytes) -> tuple[str, list[str]]:
    if source not in _READ:
        tree = ast.parse(source)
        digest = hashlib.sha256(ascii(essence(tree)).encode()).hexdigest()
        _READ[source] = digest, list(imports_in(tree))
    return _READ[source]
