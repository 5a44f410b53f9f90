"""The check of `chunk`."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    EMPTY_DIM,
    IGNORES_DIM,
    NEGATIVE_DIM,
    tokens,
    wrong_sizes,
)
from mytorch_lite.checks.inputs import dims_of, tensor


def _chunk_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, chunks in product(range(1, 8), range(1, 5)):
        yield Case(tensor(rng, length), chunks)
    for shape in [(5, 6), (2, 4, 7)]:
        yield from (Case(tensor(rng, *shape), 3, dim=dim) for dim in dims_of(len(shape)))
    yield Case(tensor(rng, 5, 2), 2)
    yield Case(tensor(rng, int(rng.integers(10, 20))), int(rng.integers(5, 8)))
    for shape in [(2, 0), (0, 2)]:  # the empty dim is cut, or the other
        yield Case(tensor(rng, *shape), 3, dim=1)
    yield Case(tokens(4, 7, 1, 2, 9), 3)


_ROUNDS_DOWN = (
    "rounds the size down",
    "That makes too many pieces when `chunks` does not divide the axis. Round up.",
)

EXERCISE = Exercise(
    "chunk",
    lambda input, chunks, dim=0: torch.chunk(input, chunks, dim),
    _chunk_cases,
    [
        *wrong_sizes(
            torch.chunk,
            "takes the count for a size",
            "`chunks` says how many pieces there may be. Work out their size from it.",
            lambda length, chunks: chunks,
        ),
        *wrong_sizes(torch.chunk, *_ROUNDS_DOWN, lambda length, chunks: length // chunks),
        *wrong_sizes(torch.chunk, *_ROUNDS_DOWN, lambda length, chunks: max(length // chunks, 1)),
        *wrong_sizes(
            torch.chunk,
            "adds 1 to round up",
            "That is one too many when `chunks` divides the axis: 4 entries in 2 chunks have size "
            "2.",
            lambda length, chunks: length // chunks + 1,
        ),
        Mistake(
            "evens out the pieces",
            "That is what `np.array_split` does. In `chunk` all pieces but the last have one "
            "size, even if that makes fewer than `chunks`: 5 entries in 4 give 2, 2 and 1.",
            like=lambda a, chunks, dim=0: a.tensor_split(chunks, dim),
        ),
        EMPTY_DIM,
        NEGATIVE_DIM,
        IGNORES_DIM,
    ],
)
