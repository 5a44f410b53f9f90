"""The check of `split_batch`."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import tensor

Batch = dict[str, torch.Tensor]


def _cut_by(cut: Callable[[torch.Tensor, int], Any]) -> Callable[[Batch, int], list[Batch]]:
    def split_batch(batch: Batch, parts: int) -> list[Batch]:
        columns = [cut(column, parts) for column in batch.values()]
        return [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]

    return split_batch


def _split_batch_cases(rng: np.random.Generator) -> Iterator[Case]:
    for parts, rows in combinations_with_replacement(range(1, 8), 2):
        yield Case({"x": tensor(rng, rows)}, parts)
    for rows, parts in [(3, 2), (int(rng.integers(6, 12)), 4)]:
        yield Case({"images": tensor(rng, rows, 3), "labels": Tensor(rng.permutation(rows))}, parts)
    # The first tensor needs no gradient, and the rows are not the longest axis.
    mask, lengths = Tensor(np.zeros((3, 4), bool)), Tensor([2, 0, 1])
    yield Case({"mask": mask, "x": tensor(rng, 3, 1, 2), "lengths": lengths}, 2)
    twice = tensor(rng, 3)
    yield Case({"x": twice, "targets": twice}, 2)
    unequal = {"x": tensor(rng, 3), "targets": tensor(rng, 2)}
    yield Case(unequal, 2, raises=ValueError, mentioning=["targets", "2", "3"])
    yield Case(unequal, 1, raises=ValueError)
    yield Case({"x": tensor(rng, 2)}, 3, raises=ValueError)


def _smaller_first(x: torch.Tensor, parts: int) -> Any:
    return x.split([len(piece) for piece in x.tensor_split(parts)][::-1])


def _rest_in_last(x: torch.Tensor, parts: int) -> Any:
    return x.tensor_split([i * (len(x) // parts) for i in range(1, parts)])


def _rest_in_first(x: torch.Tensor, parts: int) -> Any:
    return x.split([len(piece) for piece in _rest_in_last(x, parts)][::-1])


_CHUNKED = (
    "cuts as chunk does",
    "`chunk` gives every piece but the last one size, and may give too few. Here there are "
    "exactly `parts`, and their sizes differ by at most 1.",
)


EXERCISE = Exercise(
    "split_batch",
    _cut_by(torch.tensor_split),
    _split_batch_cases,
    [
        Mistake(*_CHUNKED, like=_cut_by(torch.chunk)),
        Mistake(
            *_CHUNKED, like=_cut_by(lambda x, parts: [x.chunk(parts)[i] for i in range(parts)])
        ),
        Mistake(
            "takes the count for a size",
            "`parts` is the number of parts, and not the size of each.",
            like=_cut_by(torch.split),
        ),
        Mistake(
            "drops the remainder",
            "When `parts` does not divide the rows, the first parts take one more each.",
            like=_cut_by(lambda x, parts: x[: len(x) - len(x) % parts].chunk(parts)),
        ),
        Mistake(
            "the larger parts come last",
            "The rows that are left over go to the first parts, one each.",
            like=_cut_by(_smaller_first),
        ),
        Mistake(
            "the last part takes the rest",
            "The rows that are left over go to the first parts, one each.",
            like=_cut_by(_rest_in_last),
        ),
        Mistake(
            "the first part takes the rest",
            "The rows that are left over go to the first parts, one each.",
            like=_cut_by(_rest_in_first),
        ),
        Mistake(
            "a key is looked up that is not there",
            "A batch may have any keys, and a new dict has none.",
            when=lambda f: f.raised(KeyError),
        ),
        Mistake(
            "deals the rows out in turn",
            "Each part is a run of neighbouring rows: joining the parts gives the batch.",
            like=_cut_by(lambda x, parts: [x[i::parts] for i in range(parts)]),
        ),
        Mistake(
            "the result is a dict",
            "The result is a list with a dict for each part, and each dict has every key.",
            when=lambda f: isinstance(f.result, dict),
        ),
        Mistake(
            "the parts are one and the same dict",
            "Each part needs a new dict.",
            hints={r"(\}|dict\(\w*\))\] \* ": "`[x] * n` holds one and the same `x` n times."},
            when=lambda f: f.result[0] is f.result[1],
        ),
    ],
)
