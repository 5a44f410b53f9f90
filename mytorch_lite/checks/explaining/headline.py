"""What is wrong, in one line."""

from mytorch_lite.autograd_engine import Node
from mytorch_lite.checks.declaration import Violation
from mytorch_lite.checks.explaining.common_mistakes import tensor_method_called
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import OutOfBounds, ReachedFramework, message_of
from mytorch_lite.checks.showing.panels import nested_lists
from mytorch_lite.checks.step_limit import TooManySteps
from mytorch_lite.checks.values import Difference, mismatches

MAX_ERROR_LENGTH = 300

_OPERATORS = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "truediv": "/", "matmul": "@"}
_OPERATORS |= {"pow": "**", "getitem": "[...]"}


def headline(failure: Failure) -> str:
    exercise, error, wanted = failure.exercise, failure.error, failure.case.raises
    who = f"`{exercise.name}.{failure.stage}`" if exercise.by_hand else f"`{exercise.name}`"
    if isinstance(error, Violation):
        return f"{who}: {' '.join(str(error).split())}."
    if isinstance(error, ReachedFramework) and (method := tensor_method_called(failure)):
        return f"{who} {_use_of(method)} a Tensor, and so runs code that is out of bounds here."
    if isinstance(error, OutOfBounds):
        return f"{who} calls {error}."
    if isinstance(error, TooManySteps):
        return f"{who} was stopped: it was {error}."
    if error is not None:
        if failure.stage == "backward" and not exercise.by_hand:
            who = f"Backward through the result of {who}"
        instead = f", in place of a {wanted.__name__}," if wanted else ""
        return f"{who} raised{instead} {error_in_words(error)}"
    if wanted:
        return f"{who} must raise a {wanted.__name__} for this input, and did not."
    if failure.problem == "changed input":
        return f"{who} changed `{failure.label}`, which must stay as it was."
    if failure.detached:
        return (
            f"{who}: `{failure.detached[0]}` has left the graph, so no gradient flows back from it."
        )
    if lists := nested_lists(failure):
        return f"{who}: the result is {lists[0]}, but must be {lists[1]}."
    return f"{who}: {_describe(failure.differences[0], exercise.judge)}."


def error_in_words(error: BaseException) -> str:
    text = " ".join(message_of(error).split())
    for stand_in in Node.__subclasses__():  # a check's own, of which no lesson speaks
        text = text.replace(stand_in.__name__, Node.__name__)
    return f"{type(error).__name__}: {text[:MAX_ERROR_LENGTH]}".removesuffix(": ")


def _use_of(method: str) -> str:
    if method == "__iter__":
        return "unpacks or loops over"
    name = method.strip("_")
    operator = _OPERATORS.get(name) or (name[0] in "ri" and _OPERATORS.get(name[1:]))
    return f"uses `{operator or f'.{name}'}` on"


def _describe(found: Difference, judge: str) -> str:
    what = "the result" if found.label == "result" else found.label
    yours, expected = found.yours.array, found.expected.array
    if found.aspect == "kind" or yours is None or expected is None:
        return f"{what} is {found.yours.kind}, but must be {found.expected.kind}"
    if found.aspect == "shape":
        return f"{what} has shape {yours.shape}, but must have shape {expected.shape}"
    if found.aspect == "dtype":
        return f"{what} has dtype {yours.dtype}, but must have dtype {expected.dtype}"
    if yours.shape == () and yours.dtype == bool:
        return f"{what} is {yours}, but must be {expected}"
    wrong = mismatches(yours, expected)
    where = f" in {wrong.sum()} of {wrong.size} entries" if wrong.size > 1 else ""
    return f"{what} differs from {judge}{where}"
