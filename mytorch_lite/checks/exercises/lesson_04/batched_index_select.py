"""The check of `batched_index_select`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import tensor


def _gather(target: torch.Tensor, indices: Any) -> torch.Tensor:
    steps = torch.as_tensor(indices)
    picked = target.take_along_dim(steps.reshape(len(target), -1, 1), dim=1)
    return picked.reshape(*steps.shape, target.shape[2])


def _select_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, steps in [
        ((2, 2, 1), [[1], [0]]),
        ((2, 2, 1), [[1, 0], [1, 1]]),
        ((2, 2, 1), [1, 0]),
        ((1, 3, 2), [[2, 2]]),
        ((2, 3, 2), [[2, 0, 2], [1, 2, 0]]),
        ((3, 2, 2), [[0, 1], [1, 1], [1, 0]]),
        ((2, 3, 1), [[[0, 2], [1, 1]], [[2, 1], [0, 2]]]),
        ((2, 3, 2), [[[1], [2], [1]], [[0], [0], [2]]]),
        ((3, 4, 2), rng.integers(4, size=(3, 2, 1, 2))),
    ]:
        yield Case(tensor(rng, *shape), np.array(steps))
        yield Case(tensor(rng, *shape), Tensor(np.array(steps)))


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
            "All the indices are applied to every sequence, as with a `:` on the batch axis. Each "
            "step needs the number of its own sequence beside it.",
            like=_reading_from(lambda steps: slice(None)),
        ),
        Mistake(
            "picks from the first sequence only",
            "`indices[b]` counts steps within sequence `b`, so the index must say `b` too.",
            like=_reading_from(lambda steps: 0),
        ),
        Mistake(
            "sequence numbers on the wrong axis",
            "Broadcasting lines shapes up from the right, so numbers of shape (B,) run along "
            "the last axis of `indices`. They must run along the first.",
            like=_reading_from(lambda steps: np.arange(len(steps))),
        ),
        Mistake(
            "steps by B where T belongs",
            "In the flattened batch each sequence starts T rows after the one before it.",
            like=_offset_by_batch_size,
        ),
        Mistake(
            "fails only when indices is not 2-D",
            "`indices` may be (B,), (B, S), (B, S, 2) and so on. Whatever is paired with it must "
            "run along its first axis in each case.",
            only_if=lambda f: f["indices"].ndim != 2,
        ),
    ],
)
