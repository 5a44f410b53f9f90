"""Lesson 06: the loss and gradients of a whole batch, from its pieces."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.exercises.lesson_06_watching import (
    DECODER_EACH_TIME,
    watch_chunks,
    watch_microbatches,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor

# Which targets are real, and not padding. Then the number of parts, and the size of a chunk.
_BATCHES: list[tuple[list[Any], int, int]] = [
    ([1, 1, 1], 2, 2),
    ([1, 1, 1], 1, 3),
    ([1, 1, 1], 3, 1),
    ([1, 1, 1, 0], 2, 9),
    ([1, 1, 1, 0, 0], 3, 2),
    ([0, 0, 1, 1, 1], 4, 2),
    ([[1, 1], [1, 1], [1, 0], [1, 0]], 2, 2),
    ([[1, 1], [1, 0], [1, 1], [1, 1], [1, 0], [1, 0], [1, 0]], 3, 3),
    ([[1, 0], [0, 0], [0, 0]], 2, 2),
]


def _squared_error(x: Any, targets: Any, w: Any, token_weight: float = 1) -> tuple[Any, float]:
    real = targets != 0
    errors = (x @ w - targets) * real
    return (errors * errors).sum(), real.sum().item() * token_weight


def _squared_error_of(part: dict[str, Any], **settings: Any) -> tuple[Any, float]:
    return _squared_error(part["x"], part["targets"], **settings)


def _data(rng: np.random.Generator, real: list[Any]) -> tuple[Tensor, Tensor, Tensor]:
    """x, targets and w. Short batches have one feature, so that they can be followed by hand."""
    shape, features = np.shape(real), np.ndim(real)
    targets = Tensor(np.where(real, numbers(rng, *shape), 0))
    return tensor(rng, *shape, features), targets, tensor(rng, features)


def _microbatch_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(real: list[Any], parts: int, **expected: Any) -> Case:
        x, targets, w = _data(rng, real)
        batch = {"x": x if np.ndim(real) > 1 else x.detach(), "targets": targets}
        return Case(partial(_squared_error_of, w=w), batch, parts, **expected)

    yield from (case(real, parts) for real, parts, _ in _BATCHES)
    yield case([0, 0], 2, raises=ValueError)
    x, targets, w = _data(rng, [1, 1, 1, 1, 0])
    batch = {"x": x.detach(), "targets": targets}
    yield Case(partial(_squared_error_of, w=w, token_weight=0.2), batch, 2)


def _chunked_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(real: list[Any], size: int, **expected: Any) -> Case:
        outputs, targets, w = _data(rng, real)
        return Case(outputs, targets, partial(_squared_error, w=w), size, **expected)

    yield from (case(real, size) for real, _, size in _BATCHES)
    yield case([0, 0], 1, raises=ValueError)
    outputs, targets, w = _data(rng, [1, 1, 1, 1, 0])
    yield Case(outputs, targets, partial(_squared_error, w=w, token_weight=0.2), 3)


def _backward(loss: torch.Tensor, weight: float = 1) -> torch.Tensor:
    mean = loss / weight
    mean.backward()
    return mean.detach()


def _of_parts(loss_fn: Any, batch: dict[str, torch.Tensor], parts: int) -> Iterator[Any]:
    for rows in torch.arange(len(batch["x"])).tensor_split(parts):
        yield *loss_fn({key: column[rows] for key, column in batch.items()}), len(rows)


def _of_chunks(outputs: torch.Tensor, targets: Any, loss_fn: Any, size: int) -> Iterator[Any]:
    for rows in torch.arange(len(outputs)).split(size):
        yield *loss_fn(outputs[rows], targets[rows]), len(rows)


def _wrong_means(pieces_of: Callable[..., Iterator[Any]]) -> list[Mistake]:
    """`pieces_of` gives each piece's summed loss, weight and number of rows."""

    def like(combine: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        def version(*args: Any) -> torch.Tensor:
            losses, weights, rows = zip(*pieces_of(*args), strict=True)
            counts = torch.tensor([weights, rows], dtype=torch.float64)
            return _backward(combine(torch.stack(losses), *counts))

        return version

    total = "Divide each summed loss by the total weight of all the pieces, before its backward."
    return [
        Mistake(
            "no ValueError when nothing has weight",
            "If the weights add up to 0 there is no mean. Say so with a ValueError.",
            only_if=lambda f: f.case.raises,
        ),
        Mistake(
            "takes the weight for a count",
            "Only `loss_fn` knows a piece's weight. It need not be the number of real targets, "
            "nor a whole number.",
            only_if=lambda f: "token_weight" in f["loss_fn"].keywords,
        ),
        Mistake(
            "the plain mean of the means",
            f"That is right only when all the pieces weigh the same. {total}",
            like=like(lambda loss, weight, rows: (loss / weight).mean()),
        ),
        Mistake(
            "adds up the means",
            f"Each piece was divided by its own weight. {total}",
            like=like(lambda loss, weight, rows: (loss / weight).sum()),
        ),
        Mistake(
            "a sum where the mean belongs",
            f"The loss and its gradients must both be those of the mean. {total}",
            like=like(lambda loss, weight, rows: loss.sum()),
        ),
        Mistake(
            "divides by the number of pieces",
            f"`loss_fn` returns a sum, and not a mean. {total}",
            like=like(lambda loss, weight, rows: loss.mean()),
        ),
        Mistake(
            "divides by the weight so far",
            "The first piece already needs the total weight, so find that in a pass of its own.",
            like=like(lambda loss, weight, rows: (loss / weight.cumsum(0)).sum()),
        ),
        Mistake(
            "counts rows, and not weights",
            "Padding takes up rows and weighs nothing. Only `loss_fn` knows a piece's weight.",
            like=like(lambda loss, weight, rows: loss.sum() / rows.sum()),
        ),
        Mistake(
            "returns only the last piece's loss",
            "The mean loss is the sum of all the pieces' shares.",
            like=like(lambda loss, weight, rows: loss[-1] / weight.sum()),
            when=lambda f: f.label == "result",
        ),
        Mistake(
            "divides by a weight of 0",
            f"A piece of nothing but padding has no mean of its own. {total}",
            when=lambda f: f.raised(ZeroDivisionError) or np.isnan(f.yours).any(),
        ),
    ]


def _only_outputs_are_divided(f: Failure) -> bool:
    [found] = f.differences
    return "loss_fn" in found.label and f.yours_is(f.expected * np.count_nonzero(f["targets"]))


declare(
    Exercise(
        "microbatch_backward",
        lambda loss_fn, batch, parts: _backward(*loss_fn(batch)),
        _microbatch_cases,
        _wrong_means(_of_parts),
        drive=watch_microbatches,
    )
)

declare(
    Exercise(
        "chunked_backward",
        lambda outputs, targets, loss_fn, chunk_size: _backward(*loss_fn(outputs, targets)),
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
            *_wrong_means(_of_chunks),
        ],
        drive=watch_chunks,
    )
)
