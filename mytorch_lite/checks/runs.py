"""Runs one case forward and then backward: on torch, through the graph, or by hand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks.copies import for_learner, for_torch
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.guard import Guard
from mytorch_lite.checks.values import Value, snapshot, value_of, walk

Upstream = dict[str, np.ndarray]  # the gradient that arrives at each output, by its label

_MISALIGNED = Mistake(
    "not one gradient for each argument",
    "`backward` returns one entry for each argument that `forward` got after `ctx`, in the same "
    "order, with None for each that is not a Tensor. "
    "If your gradients are in a list, spread it with `*`.",
)


def parts_of(named: dict[str, Any]) -> dict[str, Any]:
    return dict(part for name, thing in named.items() for part in walk(thing, name))


def leaves_of(named: dict[str, Any]) -> dict[str, Any]:
    return {
        label: part
        for label, part in parts_of(named).items()
        if isinstance(part, Tensor | torch.Tensor) and part.requires_grad
    }


def gradients_on(leaves: dict[str, Any]) -> dict[str, Value]:
    return {f"the gradient of {label}": value_of(leaf.grad) for label, leaf in leaves.items()}


class TorchRun:
    """What `reference` does with a case."""

    def __init__(self, exercise: Exercise, reference: Callable[..., Any], case: Case) -> None:
        args, kwargs = for_torch((case.args, case.kwargs))
        self._leaves = leaves_of(exercise.bind(args, kwargs).arguments)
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
        self._answer: Any = partial(exercise.drive, answer) if exercise.drive else answer
        self._args, self._kwargs = for_learner((case.args, case.kwargs))
        self.inputs = dict(exercise.bind(self._args, self._kwargs).arguments)
        self._leaves = leaves_of(self.inputs)
        self.inputs_before = snapshot(self.inputs)

    def forward(self) -> None:
        self.result = self.guard.run(self._answer, *self._args, **self._kwargs)

    def backward(self, upstream: Upstream) -> dict[str, Value]:
        for label, output in leaves_of({"result": self.result}).items():
            if label in upstream:
                self.guard.run(output.backward, Tensor(upstream[label].copy()), retain_graph=True)
        return gradients_on(self._leaves)


class ByHandRun(GraphRun):
    """The learner's Function, with no graph: the lessons on ops come before the engine."""

    def forward(self) -> None:
        if not (isinstance(self._answer, type) and issubclass(self._answer, Function)):
            raise Violation("it must be a subclass of Function, as in the stub")
        self._ctx = ContextManager()
        self.result = self.guard.run(self._answer.forward, self._ctx, *self._args)

    def backward(self, upstream: Upstream) -> dict[str, Value]:
        grads = {gradient_name(label): Tensor(grad.copy()) for label, grad in upstream.items()}
        # In a graph, other nodes go on to read the result and the arriving gradients.
        shared = {"result": self.result, **grads}
        self.inputs |= shared
        self.inputs_before |= snapshot(shared)
        with no_grad():  # as in the engine
            returned = self.guard.run(self._answer.backward, self._ctx, *grads.values())
        return self._gradients_in(returned if isinstance(returned, tuple | list) else (returned,))

    def _gradients_in(self, returned: tuple[Any, ...] | list[Any]) -> dict[str, Value]:
        if len(returned) != len(self._args):
            raise Violation(
                f"forward got {len(self._args)} argument(s) after ctx, but backward returned "
                f"{len(returned)} value(s): {'; '.join(map(_summary, returned))}",
                _MISALIGNED,
            )
        for position, (argument, grad) in enumerate(zip(self._args, returned, strict=True), 1):
            if not isinstance(argument, Tensor) and grad is not None:
                raise Violation(
                    f"forward's argument {position} is no Tensor, so its gradient must be None",
                    _MISALIGNED,
                )
        grad_of = {id(argument): grad for argument, grad in zip(self._args, returned, strict=True)}
        return {
            f"the gradient of {label}": value_of(grad_of[id(leaf)])
            for label, leaf in self._leaves.items()
        }


def _summary(returned: Any) -> str:
    value = value_of(returned)
    return value.kind if value.array is None else f"{value.kind} of shape {value.array.shape}"


def gradient_name(output_label: str) -> str:
    return output_label.replace("result", "grad", 1)
