"""The judge: compares what the runner saw with the expected results."""

from collections.abc import Iterator
from dataclasses import replace

from mytorch_lite.checks.declaration import Violation
from mytorch_lite.checks.failure import Failure, Problem
from mytorch_lite.checks.running.expected import Expected
from mytorch_lite.checks.running.runner import Observation
from mytorch_lite.checks.values import Difference, Value, Values, differences


def judge(
    blank: Failure, stages: Iterator[Observation], expected: Expected, part: str | None
) -> Failure | None:
    """Fill in `blank` with the first thing that is wrong, or return None if nothing is.

    `stages` gives what forward did, and then what backward did. At home backward runs only when
    it is asked for, which is after a right forward.
    """
    seen = next(stages)
    failure = replace(blank, result=seen.result)
    if blank.case.raises:
        return _judge_refusal(failure, seen, blank.case.raises)
    if blank.exercise.any_tie_order:
        expected = expected.with_ties_as_in(seen.values)
    found = differences(seen.values, expected.outputs)
    if part == "backward":  # wrong values cost forward's points, not backward's
        found = [difference for difference in found if difference.aspect != "values"]
    if blank.exercise.verify and not seen.error:
        seen, found = replace(seen, error=_error_of_verify(blank, seen.values)), []
    if failed := _judge_stage(failure, seen, found, expected.outputs):
        return failed
    if expected.backward is None:
        return None
    seen = next(stages)
    failure = replace(failure, stage="backward", upstream=expected.upstream)
    found = gradient_differences(seen.values, expected.gradients)
    return _judge_stage(failure, seen, found, expected.gradients)


def gradient_differences(yours: Values, expected: Values) -> list[Difference]:
    """Like `differences`, but a gradient of None equals one of zeros."""

    def is_nothing(value: Value) -> bool:
        is_zeros = value.array is not None and value.array.dtype.kind in "biuf"
        return value.kind == "None" or (is_zeros and not value.array.any())  # type: ignore[union-attr]

    return [
        found
        for found in differences(yours, expected)
        if not (found.aspect == "kind" and "None" in (found.yours.kind, found.expected.kind))
        or not (is_nothing(found.yours) and is_nothing(found.expected))
    ]


def _judge_stage(
    failure: Failure, seen: Observation, found: list[Difference], wanted: Values
) -> Failure | None:
    if seen.error:
        return _failed(replace(failure, error=seen.error), seen, "raised")
    if seen.changes:
        return _failed(replace(failure, differences=seen.changes), seen, "changed input")
    if found:
        failure = replace(failure, differences=found, observed=seen.values, wanted=wanted)
        return _failed(failure, seen, found[0].aspect)
    return None


def _judge_refusal(failure: Failure, seen: Observation, kind: type[Exception]) -> Failure | None:
    if seen.error is None:
        return _failed(failure, seen, "no error")
    if not isinstance(seen.error, kind):
        return _failed(replace(failure, error=seen.error), seen, "raised")
    for word in failure.case.mentioning:
        if word not in str(seen.error):
            violation = Violation(f"its {kind.__name__} must mention {word!r}")
            return _failed(replace(failure, error=violation), replace(seen, lines=[]), "raised")
    return None


def _error_of_verify(failure: Failure, values: Values) -> Exception | None:
    try:
        failure.exercise.verify(values, *failure.case.args, **failure.case.kwargs)  # type: ignore[misc]
    except Exception as error:  # values that it cannot even read are wrong too
        return error
    return None


def _failed(failure: Failure, seen: Observation, problem: Problem) -> Failure:
    noted = {name: getattr(seen, name) for name in ("lines", "printed", "met_breakpoint", "called")}
    return replace(failure, problem=problem, **noted)
