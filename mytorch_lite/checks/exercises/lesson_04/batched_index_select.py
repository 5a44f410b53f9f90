"""The check of `batched_index_select`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.failure import Failure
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
        ((3, 4, 2), rng.integers(4, size=(3, 2, 1, 2))),
    ]:
        yield Case(tensor(rng, *shape), np.array(steps))
        yield Case(tensor(rng, *shape), Tensor(np.array(steps)))


def _reads_from(owners: Callable[[np.ndarray], Any]) -> Callable[[Failure], bool]:
    """The symptom that `owners(indices)` chose the sequence for each step."""
    return lambda f: f.yours_is(f["target"][owners(f["indices"]), f["indices"]])


def _offset_by_batch_size(f: Failure) -> bool:
    batch, _, features = f["target"].shape
    rows = (f["indices"].T + batch * np.arange(batch)).T
    return f.yours_is(f["target"].reshape(-1, features)[rows])


EXERCISE = Exercise(
    "batched_index_select",
    _gather,
    _select_cases,
    [
        Mistake(
            "takes only one kind of indices",
            "They come as a Tensor or as an ndarray. `np.asarray` turns both into an ndarray.",
            only_if=lambda f: isinstance(f.case.args[1], Tensor),
        ),
        Mistake(
            "takes only one kind of indices",
            "They come as a Tensor or as an ndarray, whose `.data` is raw memory. "
            "`np.asarray` turns both into an ndarray.",
            only_if=lambda f: isinstance(f.case.args[1], np.ndarray),
        ),
        Mistake(
            "a list where a tuple belongs",
            "A tuple of arrays gives one index for each axis. A list is read as one array, "
            "which picks along the first axis only.",
            when=lambda f: (
                f.raised(ValueError, "inhomogeneous")
                or f.yours.shape == (2, *f["indices"].shape, *f["target"].shape[1:])
            ),
        ),
        Mistake(
            "picks from every sequence",
            "A `:` on the batch axis applies all the indices to every sequence. Each step "
            "needs the number of its own sequence beside it.",
            when=_reads_from(lambda steps: slice(None)),
        ),
        Mistake(
            "picks from the first sequence only",
            "`indices[b]` counts steps within sequence `b`, so the index must say `b` too.",
            when=_reads_from(lambda steps: 0),
        ),
        Mistake(
            "sequence numbers on the wrong axis",
            "Broadcasting lines shapes up from the right, so numbers of shape (B,) run along "
            "the last axis of `indices`. They must run along the first.",
            when=_reads_from(lambda steps: np.arange(len(steps))),
        ),
        Mistake(
            "steps by B where T belongs",
            "In the flattened batch each sequence starts T rows after the one before it.",
            when=_offset_by_batch_size,
        ),
        Mistake(
            "takes only 2-D indices",
            "`indices` may be (B,), (B, S), (B, S, 2) and so on. Let its `ndim` decide the "
            "shape of what you pair it with.",
            only_if=lambda f: f["indices"].ndim != 2,
        ),
    ],
)
