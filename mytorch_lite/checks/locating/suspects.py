"""Finds the lines from which a wrong value or an error may come."""

import ast
from collections.abc import Mapping
from functools import cached_property
from types import CodeType
from typing import Any

import numpy as np

from mytorch_lite.checks.locating.origin import (
    Part,
    may_jump,
    meaning_of,
    read_by,
    sources_of,
    whole,
)
from mytorch_lite.checks.locating.source import Lines, name_of, quote
from mytorch_lite.checks.locating.statements import (
    branches,
    computes,
    covers,
    lines_of,
    runs_of,
    works,
)
from mytorch_lite.checks.locating.steps import Arrays, first_wrong_step, is_equal, right_values
from mytorch_lite.checks.locating.trace import Computed, Statement, Tracer
from mytorch_lite.checks.locating.variables import Variables, indices_behind, surprises
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.values import snapshot

MAX_SHOWN = 8  # lines that do more than give a thing another name
FEW = 5  # such lines are worth showing even if they are all that there are

WRONG_OR_MISSING = "Something may be wrong or missing in"
MAY_ALSO = "The cause may also be in"


class Suspects:
    """Holds the `statements` on which the failure depends, the nearest first."""

    def __init__(self, tracer: Tracer, names: Mapping[float, str]) -> None:
        self._tracer, self._trace, self._example = tracer, tracer.trace, tracer.example
        self._step = ""
        self._parts: list[Part] = []
        self._inputs, self._right = right_values(tracer.trials, self._example)
        self._variables = Variables(tracer, self._inputs, self._right, names)
        if self._trace.is_whole and self._trace.statements:
            self._parts = self._behind_error() if self._example.lines else self._behind_value()
        self.statements = list(dict.fromkeys(part.statement for part in self._parts))

    def _behind_error(self) -> list[Part]:
        running = (
            statement
            for line in reversed(self._example.lines)
            for statement in reversed(self._trace.statements)
            if name_of(statement.code) == line.function and covers(statement, line.number)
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
        idle = {x for x in self._settled if branches(x) and not may_jump(x.node)}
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
        return lines_of(filter(works, self._trace.statements))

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
        return lines_of(x.statement for x in self._parts if x.nodes and works(x.statement))

    def behind(self, line: tuple[CodeType, int]) -> Lines:
        """List the other lines on which this one depends, the nearest first."""
        runs = runs_of(self._trace, line)
        parts = self._sources([*map(whole, runs[:1] + runs[1:][-1:])], self._right)
        return lines_of(x.statement for x in parts if x.nodes and x.statement not in runs)

    def as_place(self) -> Place | None:
        """Show all the lines or none, since a list that lacks the faulty one would mislead."""
        nearest = next((x for x in self._parts if x.nodes and computes(x.statement)), None)
        lines, working = lines_of(self.statements), lines_of(filter(works, self.statements))
        is_telling = len(working) <= min(MAX_SHOWN, max(len(self._all_working) - 1, FEW))
        surprise = next(surprises(self._trace, self._parts), None)
        notes = [surprise[1]] if surprise else []
        if nearest and not self._example.lines and (told := self._variables.read_by(nearest)):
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
            return quote("See", lines_of(surprise[:1]), variables=notes[:1])
        return None if self._example.lines else indices_behind(self._trace, self._parts)


def _part_of(computed: Computed) -> Part:
    # A comprehension gives an expression its variables.
    is_inside = any(isinstance(x, ast.comprehension) for x in ast.walk(computed.statement.node))
    return whole(computed.statement) if is_inside else Part(computed.statement, (computed.node,))


def _is_same(one: np.ndarray | None, other: np.ndarray) -> bool:
    return one is not None and one.shape == other.shape and is_equal(one, other)


def _reads(part: Part, array: np.ndarray) -> bool:
    return any(_is_same(value.array, array) for value in snapshot(read_by(part)).values())
