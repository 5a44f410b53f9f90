"""Finds the variable that goes wrong, by lending it a value from the model answer.

That finds slips of any size, where the learner and the model answer take a step in common. A
class's handout lacks the model answer, so there it finds nothing.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.edits import transplants_of
from mytorch_lite.checks.locating.source import Lines
from mytorch_lite.checks.locating.syntax import VALUE
from mytorch_lite.checks.locating.watch import Watch
from mytorch_lite.checks.running.trials import Evidence, spread
from mytorch_lite.checks.values import value_of
from mytorch_lite.course.syllabus import MODEL_ANSWERS

CONFIRMATIONS = 3  # other failures, and as many passes, lest a value fit by chance
SMALL_PASSES = 12
MAX_TRIALS = 40


def wrong_variable(
    evidence: Evidence, example: Failure, drafts: list[Draft], watch: Watch
) -> tuple[str, Lines] | None:
    """The first variable with whose right value the failing inputs pass, and its line."""
    if example.exercise.name not in MODEL_ANSWERS or example.left_the_graph:
        return None
    model = replace(evidence, answer=MODEL_ANSWERS[example.exercise.name].load())
    trials = copy(evidence.trials)
    if example.stage == "forward":  # a lent Tensor has no history
        trials.with_gradients = set()
    others = [f.case for f in evidence.failures if f.stage == example.stage and not f.case.raises]
    cases = [example.case, *spread(others, CONFIRMATIONS)]
    cases += spread(evidence.comparable_passes[:SMALL_PASSES], CONFIRMATIONS)
    steps_on = cache(lambda case: dict(_steps_of(model, case)))

    def passes_with(step: tuple[str, str], yours: Any, namespace: dict[str, Any]) -> bool:
        def passes(case: Case) -> bool:
            if step not in steps_on(case):  # the model answer took another path
                return case in evidence.passed
            namespace[VALUE] = _in_the_form_of(yours, steps_on(case)[step])
            return trials.run(evidence.answer, case) is None

        return all(map(passes, cases))

    # Any answer passes if it is lent the result itself.
    results = [value.array for value in example.wanted.values() if value.array is not None]
    results = [array for array in results if len(results) == 1 or array.dtype.kind == "f"]
    candidates = [
        (draft, edit, name, step)
        for draft in drafts
        for name, edit in transplants_of(draft.tree)
        for step, right in steps_on(example.case).items()
        if _could_stand_for(right, watch.variables[draft.name].get(name))
        and not any(np.array_equal(right, result) for result in results)
    ]
    for draft, edit, name, step in candidates[:MAX_TRIALS]:
        with draft.edited(edit) as runnable:
            yours = watch.variables[draft.name][name]
            if runnable and passes_with(step, yours, draft.function.__globals__):
                return name, [(draft.original, edit.line)]
    return None


def _steps_of(model: Evidence, case: Case) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """What the model answer's variables held, by function and name."""
    for function, variables in Watch(model, case).variables.items():
        for name, thing in variables.items():
            if (array := value_of(thing).array) is not None:
                yield (function, name), array


def _could_stand_for(right: np.ndarray, thing: Any) -> bool:
    yours = value_of(thing).array
    # A single number fits by chance too easily.
    if yours is None or yours.ndim != right.ndim or not yours.ndim or np.array_equal(yours, right):
        return False
    if right.dtype.kind == "f":
        return yours.dtype.kind == "f" and yours.shape == right.shape
    return yours.dtype.kind == right.dtype.kind


def _in_the_form_of(yours: Any, right: np.ndarray) -> Any:
    if isinstance(yours, Tensor):
        return Tensor(right.copy())
    return right.copy() if isinstance(yours, np.ndarray) else right.tolist()
