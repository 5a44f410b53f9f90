"""The check of `chunked_backward`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.losses import (
    BATCHES,
    backward,
    data,
    squared_error,
    wrong_means,
)
from mytorch_lite.checks.exercises.shared.watching import DECODER_EACH_TIME, watch_chunks
from mytorch_lite.checks.failure import Failure


def _chunked_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(real: list[Any], size: int, **expected: Any) -> Case:
        outputs, targets, w = data(rng, real)
        return Case(outputs, targets, partial(squared_error, w=w), size, **expected)

    yield from (case(real, size) for real, _, size in BATCHES)
    yield case([0, 0], 1, raises=ValueError)
    outputs, targets, w = data(rng, [1, 1, 1, 1, 0])
    yield Case(outputs, targets, partial(squared_error, w=w, token_weight=0.2), 3)


def _of_chunks(outputs: torch.Tensor, targets: Any, loss_fn: Any, size: int) -> Iterator[Any]:
    for rows in torch.arange(len(outputs)).split(size):
        yield *loss_fn(outputs[rows], targets[rows]), len(rows)


def _only_outputs_are_divided(f: Failure) -> bool:
    [found] = f.differences
    return "loss_fn" in found.label and f.yours_is(f.expected * np.count_nonzero(f["targets"]))


EXERCISE = Exercise(
    "chunked_backward",
    lambda outputs, targets, loss_fn, chunk_size: backward(*loss_fn(outputs, targets)),
    _chunked_cases,
    [
        replace(DECODER_EACH_TIME, when=lambda f: f.raised(RuntimeError, "a second time")),
        Mistake(
            "a chunk has no gradient",
            "Every chunk needs a `.grad`, even one that weighs 0, and only a leaf that "
            "requires grad gets one. A piece of `outputs` is no leaf, and what `detach()` "
            "gives does not require grad.",
            when=lambda f: (
                f.raised(TypeError, "must be a Tensor, but got NoneType")
                or f.raised(AttributeError, "'NoneType' object has no attribute 'data'")
            ),
        ),
        Mistake(
            "divides only the decoder's gradient",
            "`loss_fn` has parameters too, and each chunk's backward has already reached "
            "them. Divide the loss by the total weight before that backward.",
            when=_only_outputs_are_divided,
        ),
        *wrong_means(_of_chunks),
    ],
    drive=watch_chunks,
)
