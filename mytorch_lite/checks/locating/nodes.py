"""Tells what the learner's code did with the Nodes that a broken rule is about."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from mytorch_lite.checks.locating.trace import Trace
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import describe, listed


def history_of(nodes: Sequence[str], trace: Trace) -> list[Place]:
    """Say in which line each Node joined a container, and how the number under its key changed."""
    joined: dict[str, dict[str, None]] = defaultdict(dict)
    numbers: dict[str, list[tuple[int, int]]] = defaultdict(list)
    inside: set[tuple[str, str]] = set()
    for last, following in pairwise(trace.statements if trace.is_whole else ()):
        if not following.caller and following.frame is not trace.statements[0].frame:
            break  # the check calls the answer a second time
        for name, container in following.scope.items():
            for node in nodes if isinstance(container, list | set | deque | dict) else ():
                keys = [item for item in container if node in _names_in(item)]
                value = container[keys[0]] if keys and isinstance(container, dict) else None
                if type(value) is int:
                    history = numbers[f"{name}[{node}]"]
                    is_new = not history or history[-1][1] != value
                    history += [(last.node.lineno, value)] if is_new else []
                elif keys and (name, node) not in inside:
                    joined[node][f"`{name}` in line {last.node.lineno}"] = None
                inside = inside | {(name, node)} if keys else inside - {(name, node)}
    told = [f"`{node}` joins {listed(places)}" for node, places in joined.items()]
    for entry, history in numbers.items():
        lines = groupby(history, key=lambda change: change[0])
        changes = [f"{', '.join(str(x) for _, x in same)} in line {line}" for line, same in lines]
        told.append(f"`{entry}` becomes {', then '.join(changes)}")
    return [Place("In your code, on the input below:", variables=told)] if told else []


def _names_in(item: Any) -> list[str]:
    parts = item if isinstance(item, tuple | list) else [item]
    return [describe(part).removeprefix("the Node ") for part in parts]
