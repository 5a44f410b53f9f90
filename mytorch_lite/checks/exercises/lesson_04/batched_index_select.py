"""The check of `batched_index_select`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import leaf, tensor


def _gather(target: torch.Tensor, indices: Any) -> torch.Tensor:
    steps = torch.as_tensor(indices)
    picked = target.take_along_dim(steps.reshape(len(target), -1, 1), dim=1)
    return picked.reshape(*steps.shape, target.shape[2])


def _select_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, steps in [
        ((2, 2, 1), [[1], [0]]),
        ((2, 2, 1), [[1, 0], [1, 1]]),
        ((2, 2, 1), [1, 0]),
        ((3, 4, 2), [2, 3, 0]),
        ((1, 3, 2), [1]),
        ((1, 3, 2), [[2, 2]]),
        ((2, 1, 2), [[0, 0, 0], [0, 0, 0]]),
        ((2, 3, 2), [[2, 0, 1], [1, 2, 0]]),
        ((2, 3, 2), [[2, 0, 2], [1, 2, 0]]),
        ((3, 2, 2), [[0, 1], [1, 1], [1, 0]]),
        ((2, 3, 1), [[[0, 2], [1, 1]], [[2, 1], [0, 2]]]),
        ((2, 3, 2), [[[1], [2], [1]], [[0], [0], [2]]]),
        ((3, 4, 2), rng.integers(4, size=(3, 2, 1, 2))),
    ]:
        yield Case(tensor(rng, *shape), np.array(steps))
        yield Case(tensor(rng, *shape), Tensor(np.array(steps)))
    yield Case(leaf(np.zeros((2, 3, 2))), np.array([[0, 2], [1, 2]]))


def _reading_from(owners: Callable[[np.ndarray], Any]) -> Callable[..., torch.Tensor]:
    """A version in which `owners(indices)` chooses the sequence for each step."""
    return lambda target, indices: target[owners(np.asarray(indices)), np.asarray(indices)]


def _offset_by_batch_size(target: torch.Tensor, indices: Any) -> torch.Tensor:
    rows = (np.asarray(indices).T + len(target) * np.arange(len(target))).T
    return target.flatten(0, 1)[rows]


EXERCISE = Exercise(
    "batched_index_select",
    _gather,
    _select_cases,
    [
        Mistake(
            "picks from every sequence",
            "All the indices are applied to every sequence. `indices[b]` is for sequence `b` "
            "alone.",
            like=_reading_from(lambda steps: slice(None)),
        ),
        Mistake(
            "picks from the first sequence only",
            "`indices[b]` counts steps within sequence `b`.",
            like=_reading_from(lambda steps: 0),
        ),
        Mistake(
            "sequence numbers on the wrong axis",
            "In yours, the last axis of `indices` chooses the sequence. It must be the first.",
            hints={
                r"\(np\.arange\([\w.\[\]()]+\), ": ("Broadcasting lines shapes up at the right.")
            },
            like=_reading_from(lambda steps: np.arange(len(steps))),
        ),
        Mistake(
            "reads rows of another sequence",
            "In yours, each sequence starts B rows after the one before it, but each has T rows.",
            like=_offset_by_batch_size,
        ),
        Mistake(
            "fails only when indices has more than two axes",
            "The first axis of `indices` says which sequence, however many axes follow it.",
            only_if=lambda f: f["indices"].ndim > 2,
        ),
        Mistake(
            "fails only when indices is not 2-D",
            "`indices` may be (B,), (B, S, 2) and so on. Its first axis always says which "
            "sequence.",
            only_if=lambda f: f["indices"].ndim != 2,
        ),
    ],
)
