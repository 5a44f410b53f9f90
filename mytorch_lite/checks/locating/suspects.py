"""Finds the lines from which a wrong value or an error comes, and what their variables held."""

import ast
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from mytorch_lite.checks.locating import origin
from mytorch_lite.checks.locating.integers import mending_integers
from mytorch_lite.checks.locating.origin import interest_of
from mytorch_lite.checks.locating.source import MAX_VARIABLES, Lines, name_of, quote, sentences
from mytorch_lite.checks.locating.steps import first_wrong_step, is_equal, right_values
from mytorch_lite.checks.locating.trace import Statement, Trace, Tracer
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.values import value_of

MAX_SHOWN = 6  # lines
MAX_ALONE = 9  # lines, in a report that names no mistake


class Suspects:
    """Holds the `statements` on which the failure depends, the nearest first."""

    def __init__(self, tracer: Tracer, names: Mapping[float, str]) -> None:
        self._tracer, self._example, self._names = tracer, tracer.example, names
        self._trace = Trace(tracer, {})
        self._title, self._has_wrong_step = "", False
        self._expression: dict[Statement, ast.expr] = {}  # the one whose value is wrong
        self.statements: list[Statement] = []
        if isinstance(self._example.error, FINAL):
            return
        self._right = right_values(tracer.trials, self._example)
        # One of several tensors in an argument may be the wrong one to take.
        self._sure = {name: x for name, x in self._right.items() if not name.endswith("]`")}
        with tracer.installed():
            self._trace = tracer.run()
            if self._trace.is_whole and not self._example.lines:
                self._follow_value()
        if self._trace.is_whole and self._example.lines:
            self._follow_error()

    def _follow_error(self) -> None:
        last, raised = self._trace.statements[-1], self._example.lines[-1]
        self.statements = origin.sources_of(self._trace, {last: last.node}, self._sure)[1:]
        if raised.function != name_of(last.code):
            self._title = f"The call in line {last.node.lineno} depends on"
        elif last.node.lineno <= raised.number <= (last.node.end_lineno or 0):
            self._title = "That line depends on"  # and not if it is in an inner function

    def _follow_value(self) -> None:
        if step := first_wrong_step(self._tracer, self._trace, self._right):
            first, passed_on, self._has_wrong_step = step[1], [], True
            other = origin.meaning_of(first.array, self._right)
            yours = f"In its place you have {other}," if other else "Your value for it comes"
            self._title = f"The first wrong step is {step[0]}. {yours} from"
        elif results := origin.wrong_results(self._trace, self._example):
            self._title = "The wrong value comes from"
            first, *passed_on = results
        else:
            return
        starts: dict[Statement, ast.AST] = {first.statement: first.node}
        if any(isinstance(x, ast.comprehension) for x in ast.walk(first.statement.node)):
            starts[first.statement] = first.statement.node  # which gives it its variables
        last = self._trace.statements[-1]
        # Data is judged by the indices beside it. And a later line may have failed to change it.
        is_handed_on = isinstance(getattr(last.node, "value", None), ast.Name) and not step
        if self._example.exercise.any_tie_order or is_handed_on:
            starts[last] = last.node
        # The wrong value may be what something else must be, and is no less wrong for that.
        sure = {name: x for name, x in self._sure.items() if not is_equal(x, first.array)}
        nearest, *rest = origin.sources_of(self._trace, starts, sure)
        self.statements = [nearest, *(computed.statement for computed in passed_on), *rest]
        self._expression = {nearest: first.node}

    def lines(self) -> Lines:
        return _lines_of(self.statements)

    def as_place(self, is_beside_a_mistake: bool) -> Place | None:
        ranked = [each for rank in (2, 1) for each in self.statements if interest_of(each) == rank]
        computing = [x for x in self.statements if interest_of(x) and not origin.blocks_of(x.node)]
        nearest = next(iter(computing or ranked), None)
        if nearest is None or not self._title:
            return None
        ranked += [x for x in self.statements if origin.is_a_choice(x.node, self.statements)]
        lines = _lines_of([nearest, *ranked])
        # A list that may lack the faulty line would mislead.
        most = MAX_SHOWN if is_beside_a_mistake else MAX_ALONE
        if len(lines) > most or any(map(_uses_an_inner_function, self.statements)):
            if not self._has_wrong_step:
                return None
            lines = _lines_of([nearest])
        read = origin.read_by(nearest, self._expression.get(nearest, nearest.node))
        told = self._told(read) if self._expression else []
        return quote(self._title, lines, variables=[*_changed_unnamed(self.statements), *told])

    def _told(self, variables: dict[str, Any]) -> list[str]:
        """Say which variables hold a right value, and show the arrays that a reader can follow."""
        told, others = [], {}
        floats_tell = self._names or self._example.problem != "values"
        for name, thing in variables.items():
            array = value_of(thing).array
            if meaning := origin.meaning_of(thing, self._right):
                is_plain = meaning.strip("`").removeprefix("the ") in name.split(".")
                told += [] if is_plain else [f"`{name}` holds {meaning}"]
            elif array is not None and array.ndim and (array.dtype.kind != "f" or floats_tell):
                others[name] = thing
        return (told + sentences(others, self._names))[:MAX_VARIABLES]

    def with_other_integers(self) -> Place | None:
        if np.asarray(self._example.expected).dtype == bool:  # half of all changes would pass
            return None
        suspects = self.statements or self._trace.statements
        with self._tracer.installed():
            values = mending_integers(self._tracer, self._trace, suspects)
        if not values:
            return None
        setter = next(iter(values)).statement
        new = ", ".join(str(array.tolist()) for array in values.values())
        old = ", ".join(str(computed.array.tolist()) for computed in values)
        # The line may be right, and be put to a wrong use.
        names = {*origin.names_set_by(setter.node)}
        users = [s for s in self.statements[::-1] if names & origin.read_by(s, s.node).keys()]
        users = [s for s in users if s.node is not setter.node and interest_of(s)]
        title = f"This input would pass if line {setter.node.lineno} gave {new}, and not {old}. See"
        return quote(title, _lines_of([setter, *users[:1]]))


def _uses_an_inner_function(statement: Statement) -> bool:
    """Whether it names an inner function of the learner's, which is not traced."""
    nodes = () if origin.blocks_of(statement.node) else ast.walk(statement.node)
    named = (statement.scope.get(node.id) for node in nodes if isinstance(node, ast.Name))
    return any(
        "<locals>" in thing.__qualname__
        and thing.__code__.co_filename == statement.code.co_filename
        for thing in named
        if inspect.isfunction(thing)
    )


def _changed_unnamed(statements: list[Statement]) -> list[str]:
    """Say where a variable that is read was changed through another name."""
    reads = {each: origin.read_by(each, each.node).keys() for each in statements}
    return [
        f"line {each.node.lineno} also changes `{name}`, which shares its memory with `{target}`"
        for each in statements
        for target in each.changed.intersection(origin.names_set_by(each.node))
        for name in sorted(each.changed - reads[each])
        if any(name in names for names in reads.values())
    ][:1]


def _lines_of(statements: list[Statement]) -> Lines:
    return list(dict.fromkeys((each.code, each.node.lineno) for each in statements))
