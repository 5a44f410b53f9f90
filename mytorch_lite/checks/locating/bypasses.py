"""Finds the lines whose slip an edit elsewhere may only hide."""

import ast
from types import CodeType

from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.origin import Part, feeding
from mytorch_lite.checks.locating.source import Lines
from mytorch_lite.checks.locating.statements import computes, lines_of, runs_of
from mytorch_lite.checks.locating.syntax import names_read
from mytorch_lite.checks.locating.trace import Statement, Tracer


def bypassed_by(tracer: Tracer, line: tuple[CodeType, int], edit: Edit) -> Lines:
    runs = runs_of(tracer.trace, line)
    tree = next(draft.tree for draft in tracer.drafts if draft.original is line[0])
    is_a_condition = any(type(run.node) is ast.If for run in runs)
    found = _switched_off(tracer, edit) if is_a_condition else []
    found += filter(
        computes, _made_needless(tracer, runs, tree, edit) + _served(tracer, runs, edit)
    )
    return lines_of(statement for statement in found if statement not in runs)


def _switched_off(tracer: Tracer, edit: Edit) -> list[Statement]:
    """List the statements that gave a value, and do not run after the edit."""
    with edit.made(), tracer.installed():
        running = lines_of(tracer.run({}).statements)
    values = {x: getattr(x.node, "value", None) for x in tracer.trace.statements}
    giving = (x for x, value in values.items() if value and not isinstance(value, ast.Constant))
    return [x for x in giving if (x.code, x.node.lineno) not in running]


def _made_needless(
    tracer: Tracer, runs: list[Statement], tree: ast.AST, edit: Edit
) -> list[Statement]:
    """List the makers of the variables whose only use the edit drops or alters."""
    before = names_read(tree)
    altered = {name for name, uses in before.items() if uses == 1} & {ast.unparse(edit.replaced)}
    with edit.made():
        names = sorted(altered | (before.keys() - names_read(tree).keys()))
    unread = tuple(ast.Name(name, ast.Load()) for name in names)
    return [x.statement for run in runs for x in feeding(tracer.trace, Part(run, unread), {})]


def _served(tracer: Tracer, runs: list[Statement], edit: Edit) -> list[Statement]:
    """List the body of a helper whose argument the edit only converts, as `f(x.copy())` does."""
    argument = edit.replaced
    with edit.made():
        is_wrapped = edit.field == "args" and argument in ast.walk(edit.replaced)
    helper = ast.unparse(getattr(edit.holder, "func", edit.holder)) if is_wrapped else ""
    called = (x for x in tracer.trace.statements if x.caller in runs)
    return [x for x in called if helper.endswith(x.frame.f_code.co_name)]
