"""The check of `microbatch_backward`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.exercises.shared.losses import (
    LossFn,
    backward,
    data,
    problems,
    squared_error,
    wrong_means,
)
from mytorch_lite.checks.exercises.shared.watching import watch_microbatches


def _squared_error_of(part: dict[str, Any], **settings: Any) -> tuple[Any, float]:
    return squared_error(part["x"], part["targets"], **settings)


def _masked_error_of(part: dict[str, Any], w: Any) -> tuple[Any, float]:
    return squared_error(part["inputs"], part["labels"] * part["mask"], w)


def _microbatch_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(batch: dict[str, Tensor], parts: int, function: Any, **settings: Any) -> Case:
        cuts = np.array_split(range(len(next(iter(batch.values())))), parts)
        pieces = [[{key: column[rows] for key, column in batch.items()}] for rows in cuts]
        call = f"microbatch_backward(loss_fn, batch, {parts=})"
        shown = {f"batch[{key!r}]": column for key, column in batch.items()}
        loss_fn = LossFn.on("part", pieces, function, **settings)
        return loss_fn.case(call, shown, loss_fn, batch, parts)

    for x, targets, settings, parts, _ in problems(rng):
        batch = {"x": x if targets.ndim > 1 else x.detach(), "targets": targets}
        yield case(batch, parts, _squared_error_of, **settings)
    x, targets, w = data(rng, [1, 1, 1, 1])
    batch = {"labels": targets, "inputs": x.detach(), "mask": Tensor([1, 0, 1, 1])}
    yield case(batch, 2, _masked_error_of, w=w)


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
