"""Keeps an edit of ours from using up the learner's memory, where no loop of theirs is to blame."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOWANCE = 300_000_000  # bytes


def puts_a_list_in_itself(tree: ast.AST) -> bool:
    """Whether the code does `rows.append(rows)`. NumPy would never finish reading that list."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                ast.Attribute(ast.Name(name), "append" | "insert"), [*_, ast.Name(item)]
            ) | ast.Assign([ast.Subscript(ast.Name(name))], ast.Name(item)) if name == item:
                return True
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
