"""Finds the lines from which a wrong value or an error may come, and what their variables held."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import product
from types import CodeType
from typing import Any

import numpy as np

from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.origin import (
    BRANCHING,
    Part,
    feeding,
    may_jump,
    meaning_of,
    names_set_by,
    object_of,
    read_by,
    sources_of,
    whole,
)
from mytorch_lite.checks.locating.source import MAX_VARIABLES, Lines, name_of, quote, sentences
from mytorch_lite.checks.locating.steps import Arrays, first_wrong_step, is_equal, right_values
from mytorch_lite.checks.locating.trace import Computed, Statement, Tracer
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import MAX_INTEGERS
from mytorch_lite.checks.values import snapshot, value_of

MAX_SHOWN = 8  # lines that do more than give a thing another name
FEW = 5  # such lines are worth showing even if they are all that there are

WRONG_OR_MISSING = "Something may be wrong or missing in"
MAY_ALSO = "The cause may also be in"
IN_YOUR_CODE = "In your code, on the input below:"

_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.IfExp, ast.comprehension)
_KEEPING = ("Tensor", "save_for_backward")


class Suspects:
    """Holds the `statements` on which the failure depends, the nearest first."""

    def __init__(self, tracer: Tracer, names: Mapping[float, str]) -> None:
        self._tracer, self._trace, self._example = tracer, tracer.trace, tracer.example
        self._names, self._step = names, ""
        self._parts: list[Part] = []
        self._inputs, self._right = right_values(tracer.trials, self._example)
        if self._trace.is_whole and self._trace.statements:
            self._parts = self._behind_error() if self._example.lines else self._behind_value()
        self.statements = list(dict.fromkeys(part.statement for part in self._parts))

    def _behind_error(self) -> list[Part]:
        running = (
            statement
            for line in reversed(self._example.lines)
            for statement in reversed(self._trace.statements)
            if name_of(statement.code) == line.function and _covers(statement, line.number)
        )
        last = next(running, None)
        sources = sources_of(self._trace, [whole(last)], self._right) if last else []
        return [part for part in sources if part.statement is not last]

    def _behind_value(self) -> list[Part]:
        with self._tracer.installed():
            step = first_wrong_step(self._tracer, self._inputs | self._right)
        if step:
            wrong, starts = step[1].array, [_part_of(step[1])]
            other = meaning_of(wrong, self._right)
            self._step = f"The first wrong step that we recognise is {step[0]}."
            self._step += f" In its place you have {other}." if other else ""
            is_right = any(is_equal(wrong, x) for x in self._right.values())
            if is_right or self._is_of_forward(step[1].statement):  # the step may be left out
                starts += [Part(x, ()) for x in self._trace.statements if _reads(whole(x), wrong)]
        else:
            wrong, starts = self._example.yours, self._giving(self._example.yours)
        if not starts:
            return []
        # The wrong value may be what something else must be, and is no less wrong for that.
        return self._sources(
            starts, {k: x for k, x in self._right.items() if not is_equal(x, wrong)}
        )

    def _sources(self, starts: list[Part], right: Arrays) -> list[Part]:
        found = sources_of(self._trace, starts, right, self._settled)
        idle = {x for x in self._settled if _branches(x) and not may_jump(x.node)}
        return [x for x in found if x.statement not in idle]

    @cached_property
    def _settled(self) -> set[Statement]:
        """What went into a right result of `forward`, and so needs no further search."""
        returns = [x for x in self._returns() if self._is_of_forward(x)]
        sources = {x.statement for x in sources_of(self._trace, [*map(whole, returns)], {})}
        # A helper may give more than went into the result.
        callers = {x.caller for x in self._trace.statements}
        return {x for x in sources if not x.caller and x not in callers}

    @cached_property
    def _all_working(self) -> Lines:
        """The lines that ran, and do more than give a thing another name."""
        return _lines_of(filter(_works, self._trace.statements))

    def _returns(self) -> list[Statement]:
        return [x for x in self._trace.statements if type(x.node) is ast.Return and not x.caller]

    def _is_of_forward(self, statement: Statement) -> bool:
        """Whether it is in the `forward` of an op whose `backward` fails."""
        return self._example.stage == "backward" and statement.code.co_name == "forward"

    def _giving(self, yours: np.ndarray | None) -> list[Part]:
        """Find the part of the last `return` that gives the wrong result, or else what made it."""
        if yours is None or self._example.problem not in ("values", "shape", "dtype"):
            return []
        made = [computed for computed in self._trace.computed if _is_same(computed.array, yours)]
        for last in self._returns()[-1:]:
            value: Any = getattr(last.node, "value", None)
            here = {computed.node for computed in made if computed.statement is last}
            giving = [
                item
                for item in getattr(value, "elts", [value] if value else [])
                if here.intersection(ast.walk(item)) or _reads(Part(last, (item,)), yours)
            ]
            if giving:
                return [Part(last, tuple(giving))]
        is_unique = yours.dtype.kind == "f" and yours.any()  # others may be the same by chance
        return [_part_of(computed) for computed in made[-1:] if is_unique]

    def lines(self) -> Lines:
        """List the lines in which an edit is likeliest to help."""
        return _lines_of(x.statement for x in self._parts if x.nodes and _works(x.statement))

    def behind(self, line: tuple[CodeType, int]) -> Lines:
        """List the other lines on which this one depends, the nearest first."""
        runs = [x for x in self._trace.statements if x.code is line[0] and _covers(x, line[1])]
        parts = self._sources([*map(whole, runs[:1] + runs[1:][-1:])], self._right)
        return _lines_of(x.statement for x in parts if x.nodes and x.statement not in runs)

    def got_round(self, line: tuple[CodeType, int], edit: Edit) -> Lines:
        """List the lines whose slip this edit may only hide.

        They no longer run, make a variable that is not needed now, or use what it converts.
        """
        tree = next(draft.tree for draft in self._tracer.drafts if draft.original is line[0])
        runs = [x for x in self._trace.statements if x.code is line[0] and _covers(x, line[1])]
        unread = tuple(ast.Name(x, ast.Load()) for x in sorted(edit.names_left_unread(tree)))
        makers = [x.statement for run in runs for x in feeding(self._trace, Part(run, unread), {})]
        helper = edit.helper_served()
        called = [x for x in self._trace.statements if x.caller in runs]
        called = [x for x in called if helper and helper.endswith(x.frame.f_code.co_name)]
        needless = [x for x in makers + called if _computes(x)]
        skipped = self._skipped(edit) if any(type(x.node) is ast.If for x in runs) else []
        return _lines_of(x for x in skipped + needless if x not in runs)

    def _skipped(self, edit: Edit) -> list[Statement]:
        """List the statements that gave a value, and do not run after the edit."""
        with edit.made(), self._tracer.installed():
            running = _lines_of(self._tracer.run({}).statements)
        giving = (x for x in self._trace.statements if getattr(x.node, "value", None))
        return [x for x in giving if (x.code, x.node.lineno) not in running]

    def as_place(self) -> Place | None:
        """Show all the lines or none, since a list that lacks the faulty one would mislead."""
        nearest = next((x for x in self._parts if x.nodes and _computes(x.statement)), None)
        lines, working = _lines_of(self.statements), _lines_of(filter(_works, self.statements))
        is_telling = len(working) <= min(MAX_SHOWN, max(len(self._all_working) - 1, FEW))
        surprise = next(self._surprises(), None)
        notes = [surprise[1]] if surprise else []
        if nearest and not self._example.lines and (told := self._told(nearest)):
            notes += [f"Before line {nearest.statement.node.lineno}:"] * (len(lines) > 1) + told
        if lines and is_telling:
            title = MAY_ALSO if self._example.lines else WRONG_OR_MISSING
            return quote(f"{self._step} {title}".strip(), lines, variables=notes)
        if self._step:
            own = [line for line in lines if line[0] is lines[0][0]]
            title = f"{self._step} {WRONG_OR_MISSING} what is done or used in"
            is_short = len(set(own) & set(working)) <= MAX_SHOWN
            return quote(title, own, variables=notes) if is_short else Place(self._step)
        if surprise:
            return quote("See", _lines_of(surprise[:1]), variables=notes[:1])
        return None if self._example.lines else self._indices()

    def _indices(self) -> Place | None:
        """Give the counts, indices and masks behind the result, where the lines are too many."""
        runs = Counter(statement.node for statement in self._trace.statements)
        made: dict[tuple[int, str], np.ndarray] = {}
        for part in self._parts:
            for name, thing in read_by(part).items():
                maker = self._trace.maker_of(object_of(name, part.statement))
                is_small = isinstance(thing, np.ndarray) and thing.size <= MAX_INTEGERS
                if is_small and thing.dtype.kind in "biu" and maker and runs[maker.node] == 1:
                    made.setdefault((maker.node.lineno, name), thing)
        nearest = sorted(list(made)[:MAX_VARIABLES])
        told = [f"`{name}` is {made[line, name].tolist()}" for line, name in nearest]
        return Place(IN_YOUR_CODE, variables=told) if told else None

    def _told(self, part: Part) -> list[str]:
        """Say which variables hold a right value, and show the arrays that a reader can follow."""
        told: list[str] = []
        others: dict[str, Any] = {}
        floats_tell = self._names or self._example.problem != "values"
        here = (x for x in self._trace.computed if x.statement is part.statement)
        entries = {ast.unparse(x.node): x.array for x in here if _is_looked_up_by_name(x.node)}
        for name, thing in (read_by(part) | entries).items():
            array, words = value_of(thing).array, re.findall(r"\w+", name)
            # That a variable holds an argument is news only if it has another argument's name.
            is_taken = any(word in self._example.arguments for word in words)
            argument = meaning_of(thing, self._inputs)
            if meaning := (is_taken and argument) if argument else meaning_of(thing, self._right):
                is_plain = meaning.strip("`").removeprefix("the ") in (name, *words)
                told += [] if is_plain else [f"`{name}` holds {meaning}"]
            elif array is not None and array.ndim and (array.dtype.kind != "f" or floats_tell):
                is_made = self._trace.maker_of(object_of(name, part.statement))
                others |= {name: thing} if is_made else {}
        return (told + sentences(others, self._names))[:MAX_VARIABLES]

    def _surprises(self) -> Iterator[tuple[Statement, str]]:
        """Say what the lines do that one cannot see in them."""
        read = {name for part in self._parts for name in read_by(part)}
        ran = {statement.node for statement in self._trace.statements}
        for each in self.statements:
            own, line = read_by(whole(each)), f"line {each.node.lineno}"
            for target, name in product(names_set_by(each.node), sorted(read - own.keys())):
                thing = each.held.get(target)
                if id(thing) in each.changed and each.held.get(name) is thing:
                    yield each, f"{line} also changes `{name}`, the same object as `{target}`"
            if isinstance(each.node, ast.For) and each.node.body[0] not in ran:
                for name in (name for name, thing in own.items() if isinstance(thing, Iterator)):
                    yield each, f"the loop of {line} never runs: `{name}` can be read only once"


def _part_of(computed: Computed) -> Part:
    # A comprehension gives an expression its variables.
    is_inside = any(isinstance(x, ast.comprehension) for x in ast.walk(computed.statement.node))
    return whole(computed.statement) if is_inside else Part(computed.statement, (computed.node,))


def _is_looked_up_by_name(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(getattr(node.slice, "value", 0), str)


def _is_same(one: np.ndarray | None, other: np.ndarray) -> bool:
    return one is not None and one.shape == other.shape and is_equal(one, other)


def _reads(part: Part, array: np.ndarray) -> bool:
    return any(_is_same(value.array, array) for value in snapshot(read_by(part)).values())


def _covers(statement: Statement, number: int) -> bool:
    """Whether this line belongs to the statement, and not to a block inside it."""
    node = statement.node
    last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
    return node.lineno <= number <= max(last or 0, node.lineno)


def _branches(statement: Statement) -> bool:
    return isinstance(statement.node, BRANCHING)


def _computes(statement: Statement) -> bool:
    nodes = () if _branches(statement) else ast.walk(statement.node)
    return any(
        isinstance(node, (ast.AugAssign, *_COMPUTING))
        or (isinstance(node, ast.Call) and not ast.unparse(node.func).endswith(_KEEPING))
        for node in nodes
    )


def _works(statement: Statement) -> bool:
    return _branches(statement) or _computes(statement)


def _lines_of(statements: Iterable[Statement]) -> Lines:
    return list(dict.fromkeys((each.code, each.node.lineno) for each in statements))
