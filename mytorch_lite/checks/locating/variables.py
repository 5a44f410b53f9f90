"""Tells what the variables of the suspect lines held."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mytorch_lite.checks.locating.origin import (
    Part,
    meaning_of,
    names_set_by,
    object_of,
    read_by,
    whole,
)
from mytorch_lite.checks.locating.source import MAX_VARIABLES, sentences
from mytorch_lite.checks.locating.steps import Arrays
from mytorch_lite.checks.locating.trace import Statement, Trace, Tracer
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import MAX_INTEGERS
from mytorch_lite.checks.values import value_of

IN_YOUR_CODE = "In your code, on the input below:"


@dataclass(frozen=True)
class Variables:
    """Knows the `inputs`, the `right` values on the way, and the `names` to show for numbers."""

    tracer: Tracer
    inputs: Arrays
    right: Arrays
    names: Mapping[float, str]

    def read_by(self, part: Part) -> list[str]:
        """Say which variables hold a right value, and show the arrays that a reader can follow."""
        trace, example = self.tracer.trace, self.tracer.example
        told: list[str] = []
        others: dict[str, Any] = {}
        floats_tell = self.names or example.problem != "values"
        here = (x for x in trace.computed if x.statement is part.statement)
        entries = {ast.unparse(x.node): x.array for x in here if _is_looked_up_by_name(x.node)}
        for name, thing in (read_by(part) | entries).items():
            array, words = value_of(thing).array, re.findall(r"\w+", name)
            # That a variable holds an argument is news only if it has another argument's name.
            is_taken = any(word in example.arguments for word in words)
            argument = meaning_of(thing, self.inputs)
            if meaning := (is_taken and argument) if argument else meaning_of(thing, self.right):
                is_plain = meaning.strip("`").removeprefix("the ") in (name, *words)
                told += [] if is_plain else [f"`{name}` holds {meaning}"]
            elif array is not None and array.ndim and (array.dtype.kind != "f" or floats_tell):
                others |= {name: thing} if trace.maker_of(object_of(name, part.statement)) else {}
        return (told + sentences(others, self.names))[:MAX_VARIABLES]


def _is_looked_up_by_name(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(getattr(node.slice, "value", 0), str)


def indices_behind(trace: Trace, parts: list[Part]) -> Place | None:
    """Give the counts, indices and masks that these parts read, and that were made just once."""
    runs = Counter(statement.node for statement in trace.statements)
    made: dict[tuple[int, str], np.ndarray] = {}
    for part in parts:
        for name, thing in read_by(part).items():
            maker = trace.maker_of(object_of(name, part.statement))
            is_small = isinstance(thing, np.ndarray) and thing.size <= MAX_INTEGERS
            if is_small and thing.dtype.kind in "biu" and maker and runs[maker.node] == 1:
                made.setdefault((maker.node.lineno, name), thing)
    nearest = sorted(list(made)[:MAX_VARIABLES])
    told = [f"`{name}` is {made[line, name].tolist()}" for line, name in nearest]
    return Place(IN_YOUR_CODE, variables=told) if told else None


def surprises(trace: Trace, parts: list[Part]) -> Iterator[tuple[Statement, str]]:
    """Say what the lines do that one cannot see in them."""
    read = {name for part in parts for name in read_by(part)}
    ran = {statement.node for statement in trace.statements}
    for each in dict.fromkeys(part.statement for part in parts):
        own, line = read_by(whole(each)), f"line {each.node.lineno}"
        for target, name in product(names_set_by(each.node), sorted(read - own.keys())):
            thing = each.held.get(target)
            if id(thing) in each.changed and each.held.get(name) is thing:
                yield each, f"{line} also changes `{name}`, the same object as `{target}`"
        if isinstance(each.node, ast.For) and each.node.body[0] not in ran:
            for name in (name for name, thing in own.items() if isinstance(thing, Iterator)):
                yield each, f"the loop of {line} never runs: `{name}` can be read only once"
