"""Keeps an edit of ours from using up the learner's memory, where no loop of theirs is to blame."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOWANCE = 300_000_000  # bytes


def puts_a_list_in_itself(node: ast.stmt) -> bool:
    """Whether the statement does `rows.append(rows)`. NumPy would read that list for ever."""
    match node.value if isinstance(node, ast.Expr) else node:
        case ast.Call(
            ast.Attribute(ast.Name(name), "append" | "insert"), [*_, ast.Name(item)]
        ) | ast.Assign([ast.Subscript(ast.Name(name))], ast.Name(item)):
            return name == item
    return False


@contextmanager
def little_more_memory() -> Iterator[None]:
    """On Linux, raise MemoryError in code that takes much more memory than is in use now."""
    if sys.platform != "linux":
        yield
        return
    import resource

    import psutil  # a browser has none

    before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    limit = psutil.Process().memory_info().data + _ALLOWANCE
    if soft == resource.RLIM_INFINITY or limit < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
