"""Runs one case forward and then backward: on torch, through the graph, or by hand."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.guard import Guard
from mytorch_lite.checks.running.copies import for_learner, for_torch
from mytorch_lite.checks.values import Value, snapshot, value_of, walk

Upstream = dict[str, np.ndarray]  # the gradient that arrives at each output, by its label

NO_RETURN = Mistake(
    "returns nothing", "Python returns None from a function that ends without a `return`."
)
_MISALIGNED = Mistake(
    "the gradients do not match the arguments",
    "`backward` returns one flat tuple, with an entry for each argument that `forward` got after "
    "`ctx`, in the same order: a gradient for each Tensor, and None for anything else.",
)

_signature = cache(inspect.signature)


def parts_of(named: dict[str, Any]) -> dict[str, Any]:
    return dict(part for name, thing in named.items() for part in walk(thing, name))


def leaves_of(named: dict[str, Any]) -> dict[str, Any]:
    return {
        label: part
        for label, part in parts_of(named).items()
        if isinstance(part, Tensor | torch.Tensor) and part.requires_grad
    }


def _by_name(exercise: Exercise, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    return dict(_signature(exercise.reference).bind(*args, **kwargs).arguments)


def gradients_on(leaves: dict[str, Any]) -> dict[str, Value]:
    return {f"the gradient of {label}": value_of(leaf.grad) for label, leaf in leaves.items()}


class TorchRun:
    """What `reference` does with a case."""

    def __init__(self, exercise: Exercise, reference: Callable[..., Any], case: Case) -> None:
        args, kwargs = for_torch((case.args, case.kwargs))
        self._leaves = leaves_of(_by_name(exercise, args, kwargs))
        with torch.enable_grad():
            self.result = reference(*args, **kwargs)

    def backward(self, upstream: Upstream) -> dict[str, Value]:
        outputs = leaves_of({"result": self.result})
        with torch.enable_grad():
            terms = [
                (outputs[label] * torch.from_numpy(grad)).sum()
                for label, grad in upstream.items()
                if label in outputs
            ]
            if terms:
                torch.stack(terms).sum().backward()
        return gradients_on(self._leaves)


class GraphRun:
    """The learner's function, with gradients sent through the graph that it built."""

    def __init__(self, exercise: Exercise, answer: Any, case: Case) -> None:
        self.guard = Guard(exercise, answer)
        self.result: Any = None
        self._answer, self._drive = answer, exercise.drive
        self._args, self._kwargs = for_learner((case.args, case.kwargs))
        self.inputs = _by_name(exercise, self._args, self._kwargs)
        self._leaves = leaves_of(self.inputs)
        self.inputs_before = snapshot(self.inputs)

    def forward(self) -> None:
        self.result = self.guard.run(self._driven(self._answer), *self._args, **self._kwargs)

    def _driven(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return partial(self._drive, function) if self._drive else function

    def backward(self, upstream: Upstream) -> dict[str, Value]:
        outputs = leaves_of({"result": self.result})
        grads = {label: Tensor(upstream[label].copy()) for label in outputs if label in upstream}

        def send_back() -> None:
            for label, grad in grads.items():
                outputs[label].backward(grad, retain_graph=True)

        self.guard.run(send_back)
        return gradients_on(self._leaves)


class ByHandRun(GraphRun):
    """The learner's Function, with no graph: the lessons on ops come before the engine."""

    def forward(self) -> None:
        if not (isinstance(self._answer, type) and issubclass(self._answer, Function)):
            raise Violation("it must be a subclass of Function, as in the stub")
        self._ctx = ContextManager()
        self.result = self.guard.run(self._driven(self._answer.forward), self._ctx, *self._args)

    def backward(self, upstream: Upstream) -> dict[str, Value]:
        grads = {gradient_name(label): Tensor(grad.copy()) for label, grad in upstream.items()}
        # In a graph, other nodes go on to read the result and the arriving gradients.
        shared = {"result": self.result, **grads}
        self.inputs |= shared
        self.inputs_before |= snapshot(shared)
        with no_grad():  # as in the engine
            returned = self.guard.run(self._answer.backward, self._ctx, *grads.values())
        if returned is None and len(self._args) > 1:
            raise Violation("it returned None, and no gradients", NO_RETURN)
        return self._gradients_in(returned if isinstance(returned, tuple | list) else (returned,))

    def _gradients_in(self, returned: tuple[Any, ...] | list[Any]) -> dict[str, Value]:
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
    """A Tensor that was passed twice gets the sum, as in a graph, if the two can be added."""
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


def gradient_name(output_label: str) -> str:
    return output_label.replace("result", "grad", 1)
