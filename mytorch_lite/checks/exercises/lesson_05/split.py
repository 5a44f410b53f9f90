"""The check of `split`."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    cuts,
    empty_dim,
    tokens,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import tensor


def _sized(sizes_of: Callable[[int, int], list[int]]) -> Callable[..., object]:
    """A split whose sizes come from the axis's length and the number that the caller gave."""

    def cut(a: torch.Tensor, number: Any, dim: int = 0) -> object:
        sizes = sizes_of(a.shape[dim], int(number)) if np.ndim(number) == 0 else number
        return _split(a, sizes, dim)

    return cut


def _asks_for(sizes_of: Callable[[int, int], list[int]]) -> Callable[[Failure], bool]:
    """The symptom that Split refused these sizes, which do not add up."""

    def symptom(f: Failure) -> bool:
        sizes = sizes_of(f["tensor"].shape[f["dim"]], int(f["split_size_or_sections"]))
        return f.raised(ValueError, f"but got {sizes}")

    return symptom


def _split(tensor: torch.Tensor, split_size_or_sections: Any, dim: int = 0) -> object:
    return torch.split(tensor, np.array(split_size_or_sections).tolist(), dim)


def _split_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, size in [(1, 1), (2, 1), (2, 2), (3, 2), (2, 5), (4, 2), (5, 3), (7, 3), (8, 3)]:
        yield Case(tensor(rng, length), size)
    for shape, size, dim in [((2, 3), 2, 1), ((2, 5), 2, -1), ((2, 4, 3), 3, -2), ((3, 2), 2, 0)]:
        yield Case(tensor(rng, *shape), size, dim=dim)
    for shape, sizes, dim in cuts(rng)[2::2]:
        yield Case(tensor(rng, *shape), sizes, dim)
    yield Case(tensor(rng, 3, 2), 1)
    yield Case(tensor(rng, 4), (1, 0, 3))
    yield Case(tensor(rng, 5), np.array([3, 2]))
    yield Case(tensor(rng, 5), np.int64(2))
    yield Case(tensor(rng, 2, 0), 2, dim=1)
    yield Case(tensor(rng, 0, 3), 2, dim=1)
    yield Case(tokens(4, 7, 1, 2, 9), 2)


EXERCISE = Exercise(
    "split",
    _split,
    _split_cases,
    [
        empty_dim("tensor"),
        Mistake(
            "takes only a list of sizes",
            "The sizes may come as a list, a tuple or an array. Test for the single number "
            "instead, and pass anything else on.",
            only_if=lambda f: isinstance(f["split_size_or_sections"], tuple | np.ndarray),
        ),
        Mistake(
            "takes only a Python int",
            "A size that NumPy worked out is an `np.integer`, and no `int`. Accept both.",
            only_if=lambda f: isinstance(f["split_size_or_sections"], np.integer),
        ),
        Mistake(
            "drops the remainder",
            "When the size does not divide the axis, what is left makes a last, smaller piece.",
            when=_asks_for(lambda length, size: [size] * (length // size)),
        ),
        Mistake(
            "a full last piece",
            "The sizes must add up to the length of the axis, so the last may be smaller.",
            when=_asks_for(lambda length, size: [size] * math.ceil(length / size)),
        ),
        Mistake(
            "an empty last piece",
            "When the size divides the axis, nothing is left, and there is no extra piece.",
            like=_sized(lambda length, size: [size] * (length // size) + [length % size]),
        ),
        Mistake(
            "takes the size for a count",
            "One number is the size of each piece. It is `np.split` and `chunk` that take the "
            "number of pieces.",
            like=_sized(lambda length, n: [len(p) for p in np.array_split(range(length), n)]),
        ),
        NEGATIVE_DIM,
        IGNORES_DIM,
    ],
)
