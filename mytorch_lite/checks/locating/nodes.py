"""Tells what the learner's code did with the Nodes that a broken rule is about."""

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from mytorch_lite.autograd_engine import Node
from mytorch_lite.checks.locating.origin import names_set_by
from mytorch_lite.checks.locating.trace import Trace
from mytorch_lite.checks.locating.variables import IN_YOUR_CODE
from mytorch_lite.checks.showing.report import Place

MAX_EVENTS = 10  # of one container or number

Events = list[tuple[int, Any]]  # each a line, and what came of it


def history_of(nodes: Sequence[str], trace: Trace) -> list[Place]:
    """Say in which order Nodes joined each container, and how the numbers of `nodes` changed."""
    stories: dict[str, Events] = defaultdict(list)
    inside: dict[str, Counter[str]] = defaultdict(Counter)
    for last, following in pairwise(trace.statements if trace.is_whole else ()):
        if not following.caller and following.frame is not trace.statements[0].frame:
            break  # the check calls the answer a second time
        for name, container in following.scope.items():
            is_set = last.frame is following.frame and name in names_set_by(last.node)
            is_changed = is_set or id(following.held[name]) in last.changed
            if isinstance(container, dict) and {*map(type, container.values())} == {int}:
                for key in (key for key in container if is_changed and _name_in(key) in nodes):
                    events = stories[f"`{name}[{_name_in(key)}]` becomes"]
                    if not events or events[-1][1] != container[key]:
                        events.append((last.node.lineno, container[key]))
            elif isinstance(container, list | set | deque | dict):
                now = Counter(filter(None, map(_name_in, container)))
                joined = [*(now - inside[name]).elements()]
                if is_changed and joined and not isinstance(last.node, ast.For):
                    names = sorted(joined) if isinstance(container, set) else joined
                    stories[f"`{name}` gets"] += [(last.node.lineno, x) for x in names]
                inside[name] = now
    told = [f"{subject} {_in_order(events)}" for subject, events in stories.items()]
    return [Place(IN_YOUR_CODE, variables=told)] if told else []


def _in_order(events: Events) -> str:
    lines = groupby(events[:MAX_EVENTS], key=lambda event: event[0])
    steps = [f"{', '.join(str(x) for _, x in same)} in line {line}" for line, same in lines]
    return ", then ".join(steps) + ", ..." * (len(events) > MAX_EVENTS)


def _name_in(item: Any) -> str:
    """Name the Nodes that an item is or holds, without a flag or a depth beside them."""
    parts = item if isinstance(item, tuple | list) else [item]
    names = [repr(part) for part in parts if isinstance(part, Node)]
    return f"[{', '.join(names)}]" if len(names) > 1 else "".join(names)
