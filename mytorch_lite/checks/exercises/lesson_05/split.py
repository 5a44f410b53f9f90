"""The check of `split`."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    cuts,
    empty_dim,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import dims_of, tensor


def _sized(name: str, advice: str, sizes_of: Callable[[int, int], list[int]]) -> Iterator[Mistake]:
    """Yield the mistake of cutting by `sizes_of(length, number)`.

    It comes twice: with and without a special case for length 0.
    """

    def careless(a: torch.Tensor, number: Any, dim: int = 0) -> object:
        sizes = sizes_of(a.shape[dim], int(number)) if np.ndim(number) == 0 else number
        return _split(a, sizes, dim)

    def careful(a: torch.Tensor, number: Any, dim: int = 0) -> object:
        return (careless if a.shape[dim] else _split)(a, number, dim)

    return (Mistake(name, advice, like=version) for version in (careful, careless))


def _split(tensor: torch.Tensor, split_size_or_sections: Any, dim: int = 0) -> object:
    return torch.split(tensor, np.array(split_size_or_sections).tolist(), dim)


def _split_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, size in [*product(range(1, 6), range(1, 4)), (6, 3), (8, 3), (11, 5)]:
        yield Case(tensor(rng, length), size)
    for shape in [(3, 5), (2, 4, 3)]:
        yield from (Case(tensor(rng, *shape), 2, dim=dim) for dim in dims_of(len(shape)))
    for shape, sizes, dim in cuts(rng)[2::3]:
        yield Case(tensor(rng, *shape), sizes, dim)
    yield Case(tensor(rng, 3, 2), 1)
    yield Case(tensor(rng, 4), (1, 0, 3))
    yield Case(tensor(rng, 5), np.array([3, 0, 2]))
    yield Case(tensor(rng, 5), np.int32(2))
    for sections in [(2, 1), np.array([1, 2]), np.int64(2)]:
        yield Case(tensor(rng, 2, 3), sections, dim=-1)
    for shape, dim in [((2, 0), 1), ((2, 0), -1), ((0, 3), -2), ((0, 3), 1), ((3, 1), 1)]:
        yield Case(tensor(rng, *shape), 2, dim=dim)
    yield from (
        Case(tensor(rng, sum(sizes)), sizes) for sizes in ([0], [0, 0], [2, 2, 0], [1, 1, 2])
    )
    yield Case(Tensor([4, 7, 0, 0, 9]), 2)


def _leaves_a_remainder(f: Failure) -> bool:
    size = f["split_size_or_sections"]
    return np.ndim(size) == 0 and f["tensor"].shape[f["dim"]] % size > 0


EXERCISE = Exercise(
    "split",
    _split,
    _split_cases,
    [
        empty_dim("tensor"),
        Mistake(
            "fails only for sizes that are no list",
            "A tuple or an array of sizes must give the same pieces as a list.",
            only_if=lambda f: isinstance(f["split_size_or_sections"], tuple | np.ndarray),
        ),
        Mistake(
            "fails only for a NumPy integer",
            "It is one size, and must give the same pieces as an `int`.",
            only_if=lambda f: isinstance(f["split_size_or_sections"], np.integer),
        ),
        Mistake(
            "fails only when the size does not divide the axis",
            "What is left then makes a last, smaller piece, so that the sizes add up to the "
            "length of the axis.",
            only_if=_leaves_a_remainder,
        ),
        *_sized(
            "an empty last piece",
            "When the size divides the axis, nothing is left, and there is no extra piece.",
            lambda length, size: [size] * (length // size) + [length % size],
        ),
        *_sized(
            "takes the size for a count",
            "One number is the size of each piece, and not the number of pieces.",
            lambda length, n: [len(p) for p in np.array_split(range(length), n)],
        ),
        NEGATIVE_DIM,
        IGNORES_DIM,
    ],
)
