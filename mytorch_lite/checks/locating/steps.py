"""In an answer of several steps, finds the first step whose value is wrong.

The exercise names its steps, and torch computes them. The answer runs again with every expression
noted, and a step is right if some expression has its value. Nothing is assumed about the names of
the learner's variables, or about their order.
"""

import ast
from contextlib import ExitStack
from copy import deepcopy
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.syntax import NOTE, is_given, placed_at
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.values import mismatches


def first_wrong_step(evidence: Evidence, example: Failure, drafts: list[Draft]) -> str | None:
    exercise = example.exercise
    version = exercise.backward_steps if example.stage == "backward" else exercise.steps
    if version is None or example.problem != "values" or not drafts:
        return None
    steps = evidence.trials.expected(example.case, version)
    if not steps.forward:
        return None
    seen = _expressions(evidence, example, drafts)
    values = {step: np.asarray(value.array) for step, value in steps.outputs.items()}
    right = [step for step, value in values.items() if any(_equal(x, value) for x in seen)]
    # A learner may fold one step into the next, or hold it in another layout or scale.
    excused = {earlier for step in right for earlier in steps.needs[step]}
    excused |= {step for step, value in values.items() if any(_akin(x, value) for x in seen)}
    wrong = next((step for step in values if step not in {*right, *excused}), None)
    if wrong is None:
        return f"Your code is right as far as {right[-1]}. Look after that." if right else None
    before = [step for step in right if step in steps.needs[wrong]]
    start = f"Your code is right as far as {before[-1]}. " if before else ""
    return f"{start}The first step for which it has no right value is {wrong}."


def _equal(yours: np.ndarray, step: np.ndarray) -> bool:
    return yours.size == step.size and not mismatches(yours.ravel(), step.ravel()).any()


def _akin(yours: np.ndarray, step: np.ndarray) -> bool:
    """Whether it has the step's numbers in other places, or is a multiple of the step."""
    if yours.size != step.size or step.size < 2:
        return False
    with np.errstate(all="ignore"):
        scaled = yours * (step.sum() / yours.sum())
        return _equal(np.sort(yours, axis=None), np.sort(step, axis=None)) or _equal(scaled, step)


def _expressions(evidence: Evidence, example: Failure, drafts: list[Draft]) -> list[np.ndarray]:
    """Run the example again, and return the floats of every call and operator of the answer."""
    seen = []

    def note(thing: Any) -> Any:
        for part in thing if isinstance(thing, tuple | list) else [thing]:
            array = part.data if isinstance(part, Tensor) else part
            if isinstance(array, np.ndarray | np.floating) and array.dtype.kind == "f":
                seen.append(np.array(array))
        return thing

    namespace = drafts[0].function.__globals__
    with ExitStack() as stack:
        namespace[NOTE] = note
        stack.callback(namespace.pop, NOTE)
        for draft in drafts:
            body = _Noting().visit(deepcopy(draft.tree)).body
            stack.enter_context(draft.edited(Edit(0, 0, draft.tree, "body", None, body)))
        evidence.trials.run(evidence.answer, example.case)
    return seen


class _Noting(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        computes = isinstance(node, ast.BinOp | ast.Call) and not is_given(node)
        if computes or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)):
            return placed_at(node, ast.Call(ast.Name(NOTE, ast.Load()), [node], []))
        return node
