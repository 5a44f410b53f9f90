"""Finds a top-level definition by name, and rewrites it. All other text stays as it is.

In each function or method, the signature, the docstring and the leading `require_*(...)` calls
are given to the learner. The rest of the body is the solution.
"""

import ast
from collections.abc import Callable, Iterator
from itertools import dropwhile

from mytorch_lite.course.errors import UserError

Definition = ast.FunctionDef | ast.ClassDef


def file_of(module: str) -> str:
    """Return a module's path in the package: "ops/concat.py" for "mytorch_lite.ops.concat"."""
    return module.partition(".")[2].replace(".", "/") + ".py"


def find(source: str, name: str) -> Definition:
    """Find the last top-level class or function of this name, which is the one that counts."""
    for node in reversed(ast.parse(source).body):
        if isinstance(node, Definition) and node.name == name:
            return node
    raise UserError(f"there is no class or function named {name}")


def lines_of(node: ast.stmt) -> slice:
    """Return the place of a statement in `source.split("\\n")`, with its decorators."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return slice(first - 1, node.end_lineno)


def extract(source: str, name: str) -> str:
    return "\n".join(source.split("\n")[lines_of(find(source, name))])


def replace(source: str, name: str, text: str) -> str:
    lines = source.split("\n")
    lines[lines_of(find(source, name))] = [text]
    return "\n".join(lines)


def mark_solutions(source: str, name: str) -> str:
    """Put each solution of the definition between nbgrader's markers."""
    template = "{indent}### BEGIN SOLUTION\n{solution}\n{indent}### END SOLUTION"
    return _rewrite_solutions(source, name, template.format)


def stub(source: str, name: str, statement: str) -> str:
    """Put `statement` in place of each solution of the definition."""
    return _rewrite_solutions(source, name, lambda indent, solution: indent + statement)


def is_stub(definition: Definition) -> bool:
    """Tell whether each of its solutions does nothing but raise NotImplementedError."""
    bodies = list(_solutions(definition))
    return bool(bodies) and all(map(_only_raises, bodies))


def _only_raises(body: list[ast.stmt]) -> bool:
    match body:
        case [ast.Raise(ast.Name(name) | ast.Call(ast.Name(name)))]:
            return name == "NotImplementedError"
    return False


def _solutions(definition: Definition) -> Iterator[list[ast.stmt]]:
    """Yield the statements that the learner must write, for each function or method."""
    for function in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
        if isinstance(function, ast.FunctionDef):
            has_docstring = ast.get_docstring(function) is not None
            if solution := list(dropwhile(_is_validation, function.body[has_docstring:])):
                yield solution


def _is_validation(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return name.startswith("require_")
    return False


def _rewrite_solutions(source: str, name: str, rewrite: Callable[..., str]) -> str:
    found = list(_solutions(find(source, name)))
    if not found:
        raise UserError(f"{name} has no body for the learner to write")
    lines = source.split("\n")
    for solution in reversed(found):
        start, stop = lines_of(solution[0]).start, lines_of(solution[-1]).stop
        indent = lines[start][: solution[0].col_offset]
        if indent.strip():
            raise UserError(f"the body of {name} must begin on a line of its own")
        # Comments around a solution would give it away, so they are part of it.
        start -= _comment_lines(lines[start - 1 :: -1], indent)
        stop += _comment_lines(lines[stop:], indent)
        lines[start:stop] = [rewrite(indent=indent, solution="\n".join(lines[start:stop]))]
    return "\n".join(lines)


def _comment_lines(lines: list[str], indent: str) -> int:
    """Count the comment lines at the start of `lines`, with any blank lines between them."""
    reach = 0
    for count, line in enumerate(lines, 1):
        if line.startswith(indent) and line.lstrip().startswith("#"):
            reach = count
        elif line.strip():
            break
    return reach
