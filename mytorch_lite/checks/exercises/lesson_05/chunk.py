"""The check of `chunk`."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import IGNORES_DIM, NEGATIVE_DIM, empty_dim
from mytorch_lite.checks.inputs import dims_of, tensor


def _chunk_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, chunks in [*product(range(1, 8), range(2, 5)), (1, 1), (3, 1)]:
        yield Case(tensor(rng, length), chunks)
    for shape in [(5, 6), (2, 4, 7)]:
        yield from (Case(tensor(rng, *shape), 3, dim=dim) for dim in dims_of(len(shape)))
    yield Case(tensor(rng, 5, 2), 2)
    yield Case(tensor(rng, int(rng.integers(10, 20))), int(rng.integers(5, 8)))
    for shape in [(2, 0), (0, 2)]:  # the empty dim is cut, or the other
        yield Case(tensor(rng, *shape), 3, dim=1)
    for shape, chunks in [((2, 0), 1), ((0,), 2), ((2, 0), 4), ((3, 2), 4), ((2, 3), 1)]:
        yield Case(tensor(rng, *shape), chunks, dim=-1)
    yield Case(Tensor([4, 7, 0, 0, 9]), 3)


def _sized(name: str, advice: str, size_of: Callable[[int, int], int]) -> Iterator[Mistake]:
    """Yield the mistake of cutting by `size_of(length, chunks)`.

    It comes twice: with and without a special case for length 0.
    """

    def careless(a: torch.Tensor, chunks: int, dim: int = 0) -> object:
        return a.split(size_of(a.shape[dim], chunks), dim)

    def careful(a: torch.Tensor, chunks: int, dim: int = 0) -> object:
        return careless(a, chunks, dim) if a.shape[dim] else a.chunk(chunks, dim)

    return (Mistake(name, advice, like=version) for version in (careful, careless))


_ROUNDS_DOWN = (
    "rounds the size down",
    "Pieces of that size are too small: `chunks` of them do not cover the dim.",
)

EXERCISE = Exercise(
    "chunk",
    lambda input, chunks, dim=0: torch.chunk(input, chunks, dim),
    _chunk_cases,
    [
        *_sized(
            "takes the count for a size",
            "`chunks` says how many pieces there may be, and not how large they are.",
            lambda length, chunks: chunks,
        ),
        *_sized(*_ROUNDS_DOWN, lambda length, chunks: length // chunks),
        *_sized(*_ROUNDS_DOWN, lambda length, chunks: max(length // chunks, 1)),
        *_sized(
            "the size is 1 too large when chunks divides the dim",
            "When `chunks` divides the dim, the pieces are equal: 4 entries in 2 chunks have size "
            "2.",
            lambda length, chunks: length // chunks + 1,
        ),
        *_sized(
            "the size is too large when 2 or more are left over",
            "The size is the smallest that covers the dim: 5 entries in 3 chunks have size 2.",
            lambda length, chunks: length // chunks + length % chunks,
        ),
        Mistake(
            "evens out the pieces",
            "All pieces but the last have one size, even if that makes fewer than `chunks`: 5 "
            "entries in 4 give 2, 2 and 1.",
            like=lambda a, chunks, dim=0: a.tensor_split(chunks, dim),
        ),
        empty_dim("input"),
        NEGATIVE_DIM,
        IGNORES_DIM,
    ],
)
