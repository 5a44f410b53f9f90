"""The check of `chunked_backward`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Node
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.frames import variables_of
from mytorch_lite.checks.exercises.shared.losses import (
    BATCHES,
    TOKEN_WEIGHTS,
    backward,
    data,
    squared_error,
    wrong_means,
)
from mytorch_lite.checks.exercises.shared.watching import DECODER_EACH_TIME, watch_chunks
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import tensor
from mytorch_lite.ops.concat import cat


def _error_of_numbers(x: Any, targets: Any, w: Any) -> tuple[Any, float]:
    return squared_error(x.reshape(-1, 1), targets, w)


def _chunked_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(real: list[Any], size: int, **expected: Any) -> Case:
        outputs, targets, w = data(rng, real)
        return Case(outputs, targets, partial(squared_error, w=w), size, **expected)

    yield from (case(real, size) for real, _, size in BATCHES)
    yield case([0, 0], 1, raises=ValueError)
    outputs, targets, w = data(rng, [1, 1, 1, 1, 0])
    for token_weight in TOKEN_WEIGHTS:
        yield Case(outputs, targets, partial(squared_error, w=w, token_weight=token_weight), 3)
    # A step may be one number, and a target an integer.
    yield Case(tensor(rng, 5), Tensor([2, 1, 3, 0, 2]), partial(_error_of_numbers, w=w), 2)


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
    loss.backward()
    outputs.grad /= weight
    return loss.detach() / weight


EXERCISE = Exercise(
    "chunked_backward",
    lambda outputs, targets, loss_fn, chunk_size: backward(*loss_fn(outputs, targets)),
    _chunked_cases,
    [
        Mistake(
            "None where a Tensor is needed",
            "Every chunk needs a `.grad`, and only a leaf that requires grad gets one, from its "
            "`backward`.",
            hints={
                "^(?!.*requires_grad)": "A piece of `outputs` is no leaf, and what `detach()` "
                "gives does not require grad.",
                "continue|if [^\n]*(>|!=) 0": "That includes a chunk that weighs 0.",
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
            DECODER_EACH_TIME.advice,
            when=lambda f: variables_of(Node.backward, f)["self"].ctx is None,
        ),
        *wrong_means(_of_chunks),
    ],
    drive=watch_chunks,
)
