"""The check of `chunked_backward`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.autograd_engine import Node
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.frames import variables_of
from mytorch_lite.checks.exercises.shared.losses import (
    LossFn,
    backward,
    problems,
    squared_error,
    wrong_means,
)
from mytorch_lite.checks.exercises.shared.watching import watch_chunks
from mytorch_lite.checks.failure import Failure
from mytorch_lite.ops.concat import cat


def _chunked_cases(rng: np.random.Generator) -> Iterator[Case]:
    for outputs, targets, settings, _, size in problems(rng):
        shown = {"outputs": outputs, "targets": targets}
        pieces = [[x[t : t + size] for x in shown.values()] for t in range(0, len(outputs), size)]
        call = f"chunked_backward(outputs, targets, loss_fn, chunk_size={size})"
        loss_fn = LossFn.on("chunk", pieces, squared_error, **settings)
        yield loss_fn.case(call, shown, outputs, targets, loss_fn, size)


def _of_chunks(outputs: torch.Tensor, targets: Any, loss_fn: Any, size: int) -> Iterator[Any]:
    for rows in torch.arange(len(outputs)).split(size):
        yield *loss_fn(outputs[rows], targets[rows]), len(rows)


def _trips_over_none(f: Failure) -> bool:
    """Whether None was asked for an attribute, or was among the pieces to be joined."""
    if isinstance(f.error, AttributeError):
        return "'NoneType' object" in str(f.error)
    return any(piece is None for piece in variables_of(cat, f)["tensors"])


def _dividing_only_outputs(outputs: Any, targets: Any, loss_fn: Any, chunk_size: int) -> Any:
    loss, weight = loss_fn(outputs, targets)
    loss_fn(outputs.detach(), targets)[0].backward()
    (loss / weight).backward(inputs=[outputs])
    return loss.detach() / weight


EXERCISE = Exercise(
    "chunked_backward",
    lambda outputs, targets, loss_fn, chunk_size: backward(*loss_fn(outputs, targets)),
    _chunked_cases,
    [
        Mistake(
            "None where a Tensor is needed",
            "A `.grad` is None, except on a leaf that requires grad and that a `backward` reached.",
            hints={
                "^(?!.*requires_grad)": "A piece of `outputs` is no leaf, and what `detach()` "
                "gives does not require grad.",
                r"if [^\n]*:\s+continue": "The decoder needs a gradient for a skipped chunk too.",
            },
            when=_trips_over_none,
        ),
        Mistake(
            "divides only the decoder's gradient",
            "`loss_fn` has parameters too, and each chunk's backward reaches them. They need the "
            "gradient of the mean, as the decoder does.",
            like=_dividing_only_outputs,
        ),
        Mistake(
            "backward comes to a graph that was freed",
            "A `backward` frees the Nodes that it goes through. So only one may go through each "
            "chunk's loss, and only one through the decoder.",
            when=lambda f: variables_of(Node.backward, f)["self"].ctx is None,
        ),
        *wrong_means(_of_chunks),
    ],
    drive=watch_chunks,
)
