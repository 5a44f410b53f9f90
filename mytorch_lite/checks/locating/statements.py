"""What kind of work a traced statement does, and on which line it stands."""

import ast
from collections.abc import Iterable
from types import CodeType

from mytorch_lite.checks.locating.origin import BRANCHING
from mytorch_lite.checks.locating.source import Lines
from mytorch_lite.checks.locating.trace import Statement, Trace

_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.IfExp, ast.comprehension)
_KEEPING = ("Tensor", "save_for_backward")


def covers(statement: Statement, number: int) -> bool:
    """Whether this line belongs to the statement, and not to a block inside it."""
    node = statement.node
    last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
    return node.lineno <= number <= max(last or 0, node.lineno)


def branches(statement: Statement) -> bool:
    return isinstance(statement.node, BRANCHING)


def computes(statement: Statement) -> bool:
    nodes = () if branches(statement) else ast.walk(statement.node)
    return any(
        isinstance(node, (ast.AugAssign, *_COMPUTING))
        or (isinstance(node, ast.Call) and not ast.unparse(node.func).endswith(_KEEPING))
        for node in nodes
    )


def works(statement: Statement) -> bool:
    return branches(statement) or computes(statement)


def lines_of(statements: Iterable[Statement]) -> Lines:
    return list(dict.fromkeys((each.code, each.node.lineno) for each in statements))


def runs_of(trace: Trace, line: tuple[CodeType, int]) -> list[Statement]:
    return [x for x in trace.statements if x.code is line[0] and covers(x, line[1])]
