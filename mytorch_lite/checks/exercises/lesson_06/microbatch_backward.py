"""The check of `microbatch_backward`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.exercises.shared.losses import (
    BATCHES,
    TOKEN_WEIGHTS,
    backward,
    data,
    squared_error,
    wrong_means,
)
from mytorch_lite.checks.exercises.shared.watching import watch_microbatches
from mytorch_lite.checks.inputs import numbers


def _squared_error_of(part: dict[str, Any], **settings: Any) -> tuple[Any, float]:
    return squared_error(part["x"], part["targets"], **settings)


def _masked_error_of(part: dict[str, Any], w: Any) -> tuple[Any, float]:
    return squared_error(part["inputs"], part["labels"] * part["mask"], w)


def _microbatch_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(real: list[Any], parts: int, **expected: Any) -> Case:
        x, targets, w = data(rng, real)
        batch = {"x": x if np.ndim(real) > 1 else x.detach(), "targets": targets}
        return Case(partial(_squared_error_of, w=w), batch, parts, **expected)

    yield from (case(real, parts) for real, parts, _ in BATCHES)
    yield case([0, 0], 2, raises=ValueError)
    x, targets, w = data(rng, [1, 1, 1, 1, 0])
    batch = {"x": x.detach(), "targets": targets}
    for token_weight in TOKEN_WEIGHTS:
        yield Case(partial(_squared_error_of, w=w, token_weight=token_weight), batch, 2)
    x, targets, w = data(rng, [1, 1, 1, 1])
    batch = {"inputs": x.detach(), "labels": targets, "mask": Tensor([1, 0, 1, 1])}
    yield Case(partial(_masked_error_of, w=w), batch, 2)
    x, targets, w = data(rng, [[1, 1], [1, 0], [1, 1]])
    x.grad, w.grad = (Tensor(numbers(rng, *leaf.shape)) for leaf in (x, w))
    shown = (
        "microbatch_backward(loss_fn, batch, parts=2)\n"
        "# batch['x'] and the parameter of loss_fn already have a .grad"
    )
    yield Case(partial(_squared_error_of, w=w), {"x": x, "targets": targets}, 2, shown_as=shown)


def _of_parts(loss_fn: Any, batch: dict[str, torch.Tensor], parts: int) -> Iterator[Any]:
    for rows in torch.arange(len(next(iter(batch.values())))).tensor_split(parts):
        yield *loss_fn({key: column[rows] for key, column in batch.items()}), len(rows)


EXERCISE = Exercise(
    "microbatch_backward",
    lambda loss_fn, batch, parts: backward(*loss_fn(batch)),
    _microbatch_cases,
    wrong_means(_of_parts),
    drive=watch_microbatches,
)
