"""Copies of a student's work, disguised as someone in a hurry would do it."""

import ast
import re
from collections.abc import Callable
from functools import partial
from random import Random

from mytorch_lite.grading.reports.matches import Work

Edit = Callable[[str, Random], str]


def rename(source: str, rng: Random) -> str:
    """Give every local variable another name."""
    nodes = ast.walk(ast.parse(source))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for number, name in enumerate(sorted(names)):
        source = re.sub(rf"(?<![\w.]){name}\b(?!=)", f"{rng.choice('pqvw')}_{number}", source)
    return source


def strip(source: str, rng: Random) -> str:
    """Remove the comments and docstrings, and lay the code out anew."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree)


def shuffle_and_pad(source: str, rng: Random) -> str:
    """In each function, swap neighbouring assignments that can be swapped, and add an idle line."""
    tree = ast.parse(source)
    for body in _bodies(tree):
        for place in range(len(body) - 1):
            if _can_swap(body[place], body[place + 1]) and rng.random() < 0.5:
                body[place], body[place + 1] = body[place + 1], body[place]
        idle = rng.choice(["unused = 0", "log = []", "assert True", "steps = list(range(3))"])
        body.insert(rng.randrange(len(body)), ast.parse(idle).body[0])
    return ast.unparse(tree)


def add_variables(source: str, rng: Random) -> str:
    """In each function, move one call's first argument, or else the result, into a variable."""
    tree = ast.parse(source)
    for body in _bodies(tree):
        simple = [line for line in body if isinstance(line, ast.Assign | ast.Return) and line.value]
        if simple:
            line, name = rng.choice(simple), ast.Name("temporary")
            call = line.value
            if isinstance(call, ast.Call) and call.args and type(call.args[0]) is not ast.Starred:
                value, call.args[0] = call.args[0], name
            else:
                value, line.value = line.value, name
            body.insert(body.index(line), ast.Assign([name], value, lineno=0))
    return ast.unparse(tree)


def _bodies(tree: ast.AST) -> list[list[ast.stmt]]:
    return [node.body for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def _can_swap(one: ast.stmt, other: ast.stmt) -> bool:
    def names(*nodes: ast.AST) -> set[str]:
        return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}

    if not isinstance(one, ast.Assign) or not isinstance(other, ast.Assign):
        return False
    return not (names(*one.targets) & names(other) or names(*other.targets) & names(one))


def copy_code(edits: list[Edit], work: Work, rng: Random) -> Work:
    """Copy the code alone, so that no written answer gives the copy away."""
    copy = {name: answer for name, answer in work.items() if answer.is_code}
    for edit in edits:
        copy = {name: answer._replace(text=edit(answer.text, rng)) for name, answer in copy.items()}
    return copy


def copy_longest_answer(work: Work, rng: Random) -> Work:
    code = copy_code([rename, strip], work, rng)
    return dict([max(code.items(), key=lambda item: len(item[1].text))])


def copy_wording(work: Work, rng: Random) -> Work:
    """Copy the written answers alone, with every tenth word changed."""
    return {
        name: answer._replace(text=re.sub(r"((?:\S+\s+){9})\S+", r"\1something", answer.text))
        for name, answer in work.items()
        if not answer.is_code
    }


WHOLE_COPIES = {
    "all code, with other names": partial(copy_code, [rename]),
    "also without comments, and laid out anew": partial(copy_code, [rename, strip]),
    "also reordered and padded": partial(copy_code, [rename, strip, shuffle_and_pad]),
    "also with a new variable in each function": partial(
        copy_code, [rename, strip, add_variables, shuffle_and_pad]
    ),
}
PARTIAL_COPIES = {
    "only the longest answer, with other names and no comments": copy_longest_answer,
    "only the written answer, with every tenth word changed": copy_wording,
}
