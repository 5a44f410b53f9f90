"""In an answer of several steps, finds the first step that is wrong, and its expression.

The exercise names its steps, and torch computes them. A step is blamed only after an experiment:
with torch's value in the place of the learner's, something later becomes right. So nothing is
assumed about the learner's names, or about which steps they write out.
"""

import ast
import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np

from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.trace import Computed, Trace, Tracer
from mytorch_lite.checks.running.trials import Trials
from mytorch_lite.checks.values import Values, gradient_name, mismatches, snapshot

MAX_EXPERIMENTS = 120
MAX_LATER = 4  # expressions that are tried after the first that stands for the step

Arrays = dict[str, np.ndarray]  # by the words that describe them
Experiment = tuple[str, Computed, np.ndarray]  # a step, what may stand for it, and its value


def is_equal(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether they have the same numbers in the same order, whatever their shapes."""
    return one.size == other.size and not mismatches(one.ravel(), other.ravel()).any()


def right_values(trials: Trials, example: Failure) -> tuple[Arrays, Arrays]:
    """Collect the floats that are known to be right: the inputs, and the steps and results."""
    given = example.arguments | {gradient_name(k): grad for k, grad in example.upstream.items()}
    inputs = {} if example.case.shown_as else {f"`{k}`": v for k, v in snapshot(given).items()}
    outputs = {} if example.case.raises else trials.expected(example.case).outputs
    results = {label.replace("result", "the result", 1): v for label, v in outputs.items()}
    steps = _steps(trials, example, "forward") | _steps(trials, example, example.stage)
    return _floats(inputs), _floats(results | example.wanted) | steps


def first_wrong_step(tracer: Tracer, right: Arrays) -> tuple[str, Computed] | None:
    trace, example = tracer.trace, tracer.example
    is_finite = example.problem == "values" and np.isfinite(example.yours).all()
    if example.stage == "backward" and not is_finite:
        return None  # where a slope is 0, any number in place of a nan seems to mend it
    steps = _steps(tracer.trials, example, example.stage)
    before = _right_in(trace, steps, example)
    results = _floats(example.wanted).values()
    # A backward's factors commute, so a later step may turn up by chance: its result must improve.
    most_wrong = _wrong_entries(example) - (example.stage == "backward")

    def mends(step: str, computed: Computed, array: np.ndarray) -> bool:
        run = tracer.run({computed: array})
        after = _right_in(run, steps, example)
        replaced = {name for name, value in steps.items() if is_equal(value, computed.array)}
        is_good_enough = _wrong_entries(run.failure) <= most_wrong
        return bool(after - before - {step}) and before - after <= replaced and is_good_enough

    def first_that_mends(experiments: Iterator[Experiment]) -> Experiment | None:
        return next((each for each in islice(experiments, MAX_EXPERIMENTS) if mends(*each)), None)

    found = first_that_mends(_recomputed(tracer, right)) or first_that_mends(
        (step, computed, array)
        for step, value in steps.items()
        if step not in before and not any(is_equal(value, x) for x in results)
        for computed, array in _candidates(trace, value, right)
    )
    if found is None:
        return None
    step, first, array = found
    # Later lines may belong to the step too, and leave torch's value as it is.
    rest = trace.computed[trace.computed.index(first) :]
    alike = [c for c in rest if c.array.shape == first.array.shape and c.array.dtype.kind == "f"]
    later = [c for c in alike if not is_equal(c.array, first.array)][:MAX_LATER]
    return step, next((c for c in later[::-1] if mends(step, c, array)), first)


def _wrong_entries(failure: Failure | None) -> float:
    """Count them. Anything worse than wrong entries counts as infinitely many."""
    if failure is None:
        return 0
    pairs = [(d.yours.array, d.expected.array) for d in failure.differences if d.aspect == "values"]
    if failure.problem != "values" or len(pairs) < len(failure.differences):
        return math.inf
    return sum(mismatches(np.asarray(yours), np.asarray(right)).sum() for yours, right in pairs)


def _recomputed(tracer: Tracer, right: Arrays) -> Iterator[Experiment]:
    """Yield the variables of a backward that may be meant to hold a step of forward."""
    is_backward = tracer.example.stage == "backward"
    steps = _steps(tracer.trials, tracer.example, "forward") if is_backward else {}
    for step, value in steps.items():
        for computed, array in _candidates(tracer.trace, value, right):
            statement = computed.statement
            is_stored = type(statement.node) is ast.Assign and statement.node.value is computed.node
            is_wrong = not any(is_equal(computed.array, x) for x in right.values())
            if statement.code.co_name == "backward" and is_stored and is_wrong:
                yield f"{step}, computed again in `backward`", computed, array


def _steps(trials: Trials, example: Failure, stage: str) -> Arrays:
    version = example.exercise.backward_steps if stage == "backward" else example.exercise.steps
    if version is None or example.problem != "values":
        return {}
    return _floats(trials.expected(example.case, version).outputs)


def _floats(values: Values) -> Arrays:
    arrays = {name: value.array for name, value in values.items()}
    return {name: a for name, a in arrays.items() if a is not None and a.dtype.kind == "f"}


def _right_in(trace: Trace, steps: Arrays, example: Failure) -> set[str]:
    """Name the steps and the results that this run got right."""
    if trace.failure and not (trace.failure.wanted and trace.failure.stage == example.stage):
        return set()  # it did not get as far as the example did
    wrong = {found.label for found in trace.failure.differences} if trace.failure else set()
    found = {k for k, step in steps.items() if any(is_equal(c.array, step) for c in trace.computed)}
    return found | (example.wanted.keys() - wrong)


def _candidates(
    trace: Trace, step: np.ndarray, right: Arrays
) -> Iterator[tuple[Computed, np.ndarray]]:
    """Yield the expressions that may stand for the step, each with the step in its layout."""
    counts = Counter(computed.node for computed in trace.computed)
    floats = [c for c in trace.computed if counts[c.node] == 1 and c.array.dtype.kind == "f"]
    known = [c for c in floats if any(is_equal(c.array, x) for x in right.values())]
    # A right value may stand for this step too, if the step was left out.
    for computed in [*(c for c in floats if c not in known), *known[::-1]]:
        if computed.array.size == step.size:
            layouts = [step.transpose(axes) for axes in permutations(range(step.ndim))]
            fitting = [layout for layout in layouts if layout.shape == computed.array.shape]
            yield computed, fitting[0] if fitting else step.reshape(computed.array.shape)
        elif computed.array.ndim == step.ndim and computed not in known:
            yield computed, step
