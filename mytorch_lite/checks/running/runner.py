"""The runner: calls an answer on one input, forward and then backward, and says what it saw.

It knows nothing of the expected results, and imports no torch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks.declaration import Exercise, Mistake, Violation
from mytorch_lite.checks.guard import Guard, Line, OutOfBounds
from mytorch_lite.checks.running.copies import for_learner
from mytorch_lite.checks.running.ties import stable_rows
from mytorch_lite.checks.step_limit import TooManySteps
from mytorch_lite.checks.values import (
    Difference,
    Upstream,
    Value,
    Values,
    differences,
    gradient_name,
    gradients_on,
    leaves_of,
    snapshot,
    value_of,
)

# After one of these, every further case would end the same way, and perhaps slowly.
FINAL = (NotImplementedError, OutOfBounds, TooManySteps, RecursionError)

NO_RETURN = Mistake(
    "returns nothing", "Python returns None from a function that ends without a `return`."
)
_MISALIGNED = Mistake(
    "the gradients do not match the arguments",
    "`backward` returns one flat tuple, with an entry for each argument that `forward` got after "
    "`ctx`, in the same order: a gradient for each Tensor, and None for anything else.",
)


class Inputs(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    upstream: Upstream | None = None  # None if backward is not wanted
    interrupting_args: tuple[Any, ...] | None = None  # of a second forward, before backward
    repeated: bool = False  # backward runs twice


@dataclass
class Observation:
    """What forward or backward did. Only the first three fields count for the verdict."""

    values: Values = field(default_factory=dict)  # the results, or the gradients
    changes: list[Difference] = field(default_factory=list)  # to what must stay as it was
    error: BaseException | None = None

    result: Any = None
    lines: list[Line] = field(default_factory=list)
    printed: str = ""
    met_breakpoint: bool = False
    called: set[str] = field(default_factory=set)


def run(guard: Guard, inputs: Inputs) -> Iterator[Observation]:
    """Yield what forward did. Then run backward, if it is wanted, and yield what that did."""
    call = start_call(guard.exercise, guard.answer, inputs, guard.run)
    for stage in (call.forward, call.backward):
        try:
            seen = Observation(stage(), call.changes())
        except (Exception, SystemExit, OutOfBounds, TooManySteps) as error:
            seen = Observation(error=error, lines=guard.lines_that_raised(error))
        seen.result, seen.printed = call.result, guard.printed
        seen.met_breakpoint, seen.called = guard.met_breakpoint, guard.called
        yield seen
        if seen.error or inputs.upstream is None:
            return


def start_call(
    exercise: Exercise, answer: Any, inputs: Inputs, invoke: Callable[..., Any]
) -> "GraphCall":
    """Prepare a call on copies of the inputs. `invoke(f, *args)` must call `f(*args)`."""
    return (ByHandCall if exercise.by_hand else GraphCall)(exercise, answer, inputs, invoke)


class GraphCall:
    """A call of the learner's function, with gradients sent through the graph that it built."""

    def __init__(
        self, exercise: Exercise, answer: Any, inputs: Inputs, invoke: Callable[..., Any]
    ) -> None:
        self.result: Any = None
        self._exercise, self._answer, self._inputs, self._invoke = exercise, answer, inputs, invoke
        self._args, self._kwargs = for_learner((inputs.args, inputs.kwargs))
        self._watched = dict(exercise.bind(self._args, self._kwargs).arguments)
        self._before = snapshot(self._watched)
        self._leaves = leaves_of(self._watched)

    def changes(self) -> list[Difference]:
        return differences(snapshot(self._watched), self._before)

    def forward(self) -> Values:
        self.result = self._invoke(self._driven(self._answer), *self._args, **self._kwargs)
        return snapshot({"result": self.result})

    def backward(self) -> Values:
        outputs, upstream = leaves_of({"result": self.result}), self._upstream()

        def send_back() -> None:
            for label in filter(upstream.__contains__, outputs):
                outputs[label].backward(upstream[label], retain_graph=True)

        self._invoke(send_back)
        return gradients_on(self._leaves)

    def _driven(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return partial(self._exercise.drive, function) if self._exercise.drive else function

    def _upstream(self) -> dict[str, Tensor]:
        upstream = self._inputs.upstream or {}
        if self._exercise.any_tie_order and upstream:
            rows = stable_rows(self.result.batch_sizes, self.result.sorted_indices)
            upstream = {label: grad[rows] for label, grad in upstream.items()}
        return {label: Tensor(grad.astype(np.float64)) for label, grad in upstream.items()}


class ByHandCall(GraphCall):
    """A call of the learner's Function, with no graph: lessons on ops come before the engine."""

    def forward(self) -> Values:
        if not (isinstance(self._answer, type) and issubclass(self._answer, Function)):
            raise Violation("it must be a subclass of Function, as in the stub")
        self._ctx = ContextManager()
        self.result = self._forward(self._ctx, *self._args)
        return snapshot({"result": self.result})

    def backward(self) -> Values:
        if (args := self._inputs.interrupting_args) is not None:
            self._forward(ContextManager(), *for_learner(args))
        if self._inputs.repeated:
            self._backward()
        return self._backward()

    def _forward(self, ctx: ContextManager, *args: Any) -> Any:
        with no_grad():  # as in the engine
            return self._invoke(self._driven(self._answer.forward), ctx, *args)

    def _backward(self) -> Values:
        grads = {gradient_name(label): grad for label, grad in self._upstream().items()}
        # In a graph, other nodes go on to read the result and the arriving gradients.
        shared = {"result": self.result, **grads}
        self._watched |= shared
        self._before |= snapshot(shared)
        with no_grad():  # as in the engine
            returned = self._invoke(self._answer.backward, self._ctx, *grads.values())
        if returned is None and len(self._args) > 1:
            raise Violation("it returned None, and no gradients", NO_RETURN)
        return self._gradients_in(returned if isinstance(returned, tuple | list) else (returned,))

    def _gradients_in(self, returned: tuple[Any, ...] | list[Any]) -> Values:
        if len(returned) != len(self._args):
            surplus = len(returned) - len(self._args)
            raise Violation(
                f"it returned {abs(surplus)} too {'many' if surplus > 0 else 'few'}: "
                f"({_summary(returned)}), for the arguments ({_summary(self._args)})",
                _MISALIGNED,
            )
        for position, (argument, grad) in enumerate(zip(self._args, returned, strict=True), 1):
            if not isinstance(argument, Tensor) and grad is not None:
                raise Violation(
                    f"it returned ({_summary(returned)}), but forward's argument {position} is "
                    "no Tensor, so its gradient must be None",
                    _MISALIGNED,
                )
        pairs = list(zip(self._args, returned, strict=True))
        return {
            f"the gradient of {label}": _total([grad for given, grad in pairs if given is leaf])
            for label, leaf in self._leaves.items()
        }


def _total(grads: list[Any]) -> Value:
    """Add up the gradients of a Tensor that was passed twice, as a graph would."""
    values = [value_of(grad) for grad in grads if grad is not None] or [value_of(None)]
    arrays = [v.array for v in values if v.kind == "a Tensor" and v.array is not None]
    if len(arrays) == len(values) > 1 and len({array.shape for array in arrays}) == 1:
        return Value("a Tensor", np.asarray(np.sum(arrays, axis=0)))
    return next((value for value in values if value.kind != "a Tensor"), values[-1])


def _summary(things: Sequence[Any]) -> str:
    def brief(thing: Any) -> str:
        if isinstance(thing, Tensor | np.ndarray):
            return f"{type(thing).__name__} of shape {thing.shape}"
        if isinstance(thing, list | tuple) and value_of(thing).array is None:
            return f"a {type(thing).__name__} of {len(thing)}"
        return (
            repr(thing) if isinstance(thing, int | float | list | tuple) else value_of(thing).kind
        )

    return ", ".join(map(brief, things))
