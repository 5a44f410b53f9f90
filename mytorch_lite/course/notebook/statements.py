"""Splits a notebook's code into top-level statements, and finds those that an answer needs."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from IPython.core.inputtransformer2 import TransformerManager

from mytorch_lite.course.definitions import Definition, lines_of

Import = ast.Import | ast.ImportFrom
LAZY_ANNOTATIONS = "from __future__ import annotations\n"

# These cell magics run the rest of their cell as it stands.
_TRANSPARENT_MAGIC = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
_MUTATORS = {"add", "append", "extend", "insert", "setdefault", "update"}


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    node: ast.stmt
    cell: int = 0  # its cell's place, where several cells are read together

    @cached_property
    def defines(self) -> set[str]:
        """Return the names that it is sure to bind anew."""
        match self.node:
            case ast.FunctionDef() | ast.ClassDef():
                return {self.node.name}
            case ast.Import() | ast.ImportFrom() | ast.Assign() | ast.AnnAssign(value=ast.expr()):
                return set(_bound(self.node))
        return set()

    @cached_property
    def changes(self) -> set[str]:
        """Return the names that it may bind or alter, as in `if x: y = 1` or `table[0] = 1`."""
        if isinstance(self.node, Definition):
            return set()
        return {*_bound(self.node), *_altered(self.node)} - self.defines

    @cached_property
    def uses(self) -> set[str]:
        """Return the global names that it reads, at once or when its functions are called."""
        return set(_globals_read(_scope(self.source), in_functions=True))

    @cached_property
    def uses_at_once(self) -> set[str]:
        """Return the names in `uses` that it reads at once. Annotations do not count."""
        if not isinstance(self.node, Definition):
            return self.uses
        return set(_globals_read(_scope(LAZY_ANNOTATIONS + self.source), in_functions=False))


@lru_cache(maxsize=1024)
def split_cell(source: str) -> list[Statement]:
    """Return a cell's statements, with magics as Python. A syntax error gives an empty list."""
    try:
        with warnings.catch_warnings(action="ignore"):
            code, nodes = _parse(source)
            compile(code, "<cell>", "exec", dont_inherit=True)  # finds more faults than parsing
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    lines = code.encode().splitlines()
    return [Statement(_text_of(node, lines[lines_of(node)]), node) for node in nodes]


def _parse(source: str) -> tuple[str, list[ast.stmt]]:
    """Return the Python that IPython makes of a cell, and its statements."""
    code = re.sub(r"\A\s*\n", "", source)  # IPython counts lines from the first that is not blank
    try:
        return code, ast.parse(code).body
    except SyntaxError:  # only then do we need IPython's own reading, which is slow
        code = TransformerManager().transform_cell(_TRANSPARENT_MAGIC.sub("", source))
        return code, ast.parse(code).body


def _text_of(node: ast.stmt, lines: list[bytes]) -> str:
    """Return a statement's text. `ast.get_source_segment` would make a long cell very slow."""
    if not isinstance(node, Definition):  # it may share its lines with other statements
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
    return b"\n".join(lines).decode()


def defined_in(source: str) -> set[str]:
    """Return the names that a cell defines by `def` or `class`."""
    return {s.node.name for s in split_cell(source) if isinstance(s.node, Definition)}


def bound_in(source: str) -> set[str]:
    """Return the names that a cell defines, imports, assigns or alters."""
    return {name for s in split_cell(source) for name in s.defines | s.changes}


def used_in(source: str) -> set[str]:
    return {name for statement in split_cell(source) for name in statement.uses}


def needed_for(names: Iterable[str], statements: Sequence[Statement]) -> list[Statement]:
    """Find the statements that give `names` their final values, and keep them in order."""
    end = len(statements)
    needed: set[int] = set()
    wanted = [(name, end) for name in names]
    while wanted:
        name, before = wanted.pop()
        for index in set(_sources_of(name, statements[:before])) - needed:
            needed.add(index)
            statement = statements[index]
            wanted += [(used, index) for used in statement.uses_at_once]
            if any(isinstance(n, ast.FunctionDef | ast.Lambda) for n in ast.walk(statement.node)):
                wanted += [(used, end) for used in statement.uses]
    return [statements[index] for index in sorted(needed)]


def _sources_of(name: str, statements: Sequence[Statement]) -> list[int]:
    """Find the last statement to define `name`, and those that change it afterwards."""
    changes: list[int] = []
    for index, statement in reversed(list(enumerate(statements))):
        if name in statement.defines:
            # `np.append(a, b)` changes nothing, and patching an import is no part of an answer.
            return [index] if isinstance(statement.node, Import) else [index, *changes]
        if name in statement.changes or "*" in statement.defines:
            changes.append(index)
    return changes


def _bound(statement: ast.stmt) -> Iterator[str]:
    nodes = list(ast.walk(statement))
    loops = [node.target for node in nodes if isinstance(node, ast.comprehension)]
    private = {node for target in loops for node in ast.walk(target)}
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) if node not in private:
                yield name
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]


def _altered(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ast.Name(name), ctx=ast.Store()):
                yield name
            case ast.Subscript(ast.Name(name), ctx=ast.Store()):
                yield name
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _MUTATORS:
                yield name


def _scope(source: str) -> symtable.SymbolTable:
    with warnings.catch_warnings(action="ignore"):
        return symtable.symtable(source, "<cell>", "exec")


def _globals_read(scope: symtable.SymbolTable, in_functions: bool) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_declared_global() or (symbol.is_global() and symbol.is_referenced()):
            yield symbol.get_name()
    for child in scope.get_children():
        if in_functions or isinstance(child, symtable.Class):
            yield from _globals_read(child, in_functions)
