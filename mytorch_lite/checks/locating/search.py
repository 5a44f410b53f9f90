"""Tries small edits of the learner's own code, to find a line in which one mends everything.

The search is bounded by a count of calls and turns of loops, so every machine finds the same.
"""

import math
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from types import CodeType
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.locating.drafts import UNWATCHED, Draft
from mytorch_lite.checks.locating.edits import Edit, edits_of
from mytorch_lite.checks.locating.scope import Scope
from mytorch_lite.checks.locating.suspects import Suspects
from mytorch_lite.checks.locating.syntax import ITEMS, TEST
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.running.trials import Evidence

MAX_LINES = 3

# In calls, of which a million take about a second.
BUDGET = 500_000
TRIAL = 1500  # one that is too long to count
SYNTAX_NODE = 3  # to compile it
TURN = 25
LONG_RUN = 200_000

EXAMPLE_TURNS = 150  # about all that loops get on the example; in these their growth is watched
COUNTED_TURNS = 1000  # more make a long run
MAX_SIZE = 100_000


class Search:
    def __init__(self, evidence: Evidence, tracer: Tracer, suspects: Suspects) -> None:
        lines, self._behind = suspects.lines(), suspects.behind
        self._sooner = {line: 3 if i < 1 else 2 if i < 4 else 1 for i, line in enumerate(lines)}
        self._example, self._drafts, self._trace = tracer.example, tracer.drafts, tracer.trace
        self._tester = _Tester(evidence, self._example)

    def lines_that_mend_all(self, budget: int) -> dict[tuple[CodeType, int], Edit]:
        found: dict[tuple[CodeType, int], Edit] = {}
        waiting, limit = self._likeliest_first(), budget
        while waiting and self._tester.spent <= limit and len(found) < MAX_LINES:
            draft, edit = waiting.pop(0)
            if (draft.original, edit.line) in found:
                continue
            self._tester.spent += SYNTAX_NODE * draft.size
            with draft.edited(edit) as runnable:
                if not (runnable and self._tester.passes_all()):
                    continue
            found[draft.original, edit.line] = edit
            # The edit may only make up for a slip behind its line, so look there next.
            lines = self._behind((draft.original, edit.line))
            behind = [x for x in waiting if (x[0].original, x[1].line) in lines]
            others = [x for x in waiting if (x[0].original, x[1].line) not in lines]
            waiting = behind + others if len(found) == 1 else behind
            # A further line is worth less than the first, and costs another whole check.
            limit = max(budget // 2, self._tester.spent + budget // 5 if behind else 0)
        return found

    def _likeliest_first(self) -> list[tuple[Draft, Edit]]:
        example, trees = self._example, [draft.tree for draft in self._drafts]
        raised = {(line.function, line.number) for line in example.lines}

        def unlikeliness(candidate: tuple[Draft, Edit]) -> int:
            draft, edit = candidate
            elsewhere = example.exercise.by_hand and not draft.name.endswith(example.stage)
            if (draft.name, edit.line) in raised:
                return edit.rank - 2
            return edit.rank - self._sooner.get((draft.original, edit.line), -elsewhere)

        edits = []
        for draft in self._drafts:
            scope = Scope(draft.tree, trees, self._trace.variables[draft.original])
            edits += [(draft, edit) for edit in edits_of(draft.tree, scope)]
        return sorted(edits, key=unlikeliness)


def _calls_in_a_trial(evidence: Evidence, example: Failure) -> int:
    if isinstance(example.error, FINAL):
        return TRIAL
    events: list[str] = []
    profiler = sys.getprofile()
    sys.setprofile(lambda _frame, event, _argument: events.append(event))
    try:
        evidence.trials.run(evidence.answer, example.case)
    finally:
        sys.setprofile(profiler)
    return events.count("call") + events.count("c_call")


class _Runaway(Exception):
    """An edit made a loop that does not end, or one that doubles something at every turn."""


class _Tester:
    """Tells whether the answer passes as it stands now, and keeps count of what that costs."""

    def __init__(self, evidence: Evidence, example: Failure) -> None:
        self._evidence, self._trial_cost = evidence, _calls_in_a_trial(evidence, example)
        self._namespace, self._trials = namespace_of(evidence.answer), evidence.trials
        if part := self._trials.part:  # an edit must not break the part that passes
            other = self._trials.with_part("forward" if part == "backward" else "backward")
            if not other.run_all(evidence.answer, stop_at_first=True).failures:
                self._trials = self._trials.with_part(None)
        failed = [example.case, *(failure.case for failure in evidence.failures)]
        self._cases = list(dict.fromkeys([*failed, *evidence.trials.cases]))
        self._turns, self._on_example = 0, True
        self.spent = 0

    def passes_all(self) -> bool:
        for position, case in enumerate(self._cases):
            if self._fails(case):
                if position:  # it is likely to refute the next near miss too
                    self._cases.insert(1, self._cases.pop(position))
                return False
        return True

    def _fails(self, case: Case) -> bool:
        self._turns, self._on_example = 0, case is self._cases[0]
        self._namespace.update({TEST: self._test, ITEMS: self._items})
        failure = self._trials.run(self._evidence.answer, case)
        self.spent += self._trial_cost + TURN * self._turns
        if self._turns >= COUNTED_TURNS or (failure and failure.raised(RecursionError)):
            self.spent += LONG_RUN
        return failure is not None

    def _test(self, condition: Any) -> Any:
        self._turn()
        return condition

    def _items(self, items: Iterable[Any]) -> Iterator[Any]:
        def counted() -> Iterator[Any]:
            for item in rest:
                self._turn()
                yield item
                if self._turns >= COUNTED_TURNS:
                    return

        rest = iter(items)
        return chain(counted(), rest)

    def _turn(self) -> None:
        self._turns += 1
        if self._on_example and self._turns > EXAMPLE_TURNS + self._trial_cost / 20:
            raise _Runaway
        if self._turns == COUNTED_TURNS:  # counting takes steps, which a long input cannot spare
            self._namespace.update(UNWATCHED)
        watched = self._turns < EXAMPLE_TURNS and self._turns % 4 == 0
        if watched and any(map(_is_huge, sys._getframe(2).f_locals.values())):
            raise _Runaway


def _is_huge(thing: Any) -> bool:
    if isinstance(thing, Tensor | np.ndarray):
        return math.prod(thing.shape) > MAX_SIZE
    size = thing.bit_length() if isinstance(thing, int) else 0
    return (len(thing) if isinstance(thing, list | tuple | str) else size) > MAX_SIZE
