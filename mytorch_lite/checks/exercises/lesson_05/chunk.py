"""The check of `chunk`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import IGNORES_DIM, NEGATIVE_DIM, empty_dim, tokens
from mytorch_lite.checks.inputs import tensor


def _chunk_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, chunks in [(1, 1), (2, 1), (2, 2), (3, 2), (2, 3), (4, 2), (5, 4), (6, 2), (7, 3)]:
        yield Case(tensor(rng, length), chunks)
    for shape, chunks, dim in [((2, 5), 2, 1), ((2, 6), 3, -1), ((2, 4, 3), 3, -2)]:
        yield Case(tensor(rng, *shape), chunks, dim=dim)
    yield Case(tensor(rng, 5, 2), 2)
    yield Case(tensor(rng, int(rng.integers(9, 20))), int(rng.integers(2, 8)))
    yield Case(tensor(rng, 2, 0), 3, dim=1)
    yield Case(tokens(4, 7, 1, 2, 9), 3)


EXERCISE = Exercise(
    "chunk",
    lambda input, chunks, dim=0: torch.chunk(input, chunks, dim),
    _chunk_cases,
    [
        empty_dim("input"),
        Mistake(
            "a float for a size",
            "`np.ceil` and `/` give floats. `math.ceil` and `//` give integers.",
            when=lambda f: f.raised(TypeError, "must be an integer"),
        ),
        Mistake(
            "takes the count for a size",
            "`chunks` says how many pieces there may be. Work out their size from it.",
            like=lambda a, chunks, dim=0: a.split(chunks, dim),
        ),
        Mistake(
            "rounds the size down",
            "That makes too many pieces when `chunks` does not divide the axis. Round up.",
            like=lambda a, chunks, dim=0: a.split(a.shape[dim] // chunks, dim),
        ),
        Mistake(
            "adds 1 to round up",
            "That is one too many when `chunks` divides the axis: 4 entries in 2 chunks have "
            "size 2. Use a true ceiling.",
            like=lambda a, chunks, dim=0: a.split(a.shape[dim] // chunks + 1, dim),
        ),
        Mistake(
            "evens out the pieces",
            "That is `np.array_split`. In `chunk` all pieces but the last have one size, even "
            "if that makes fewer than `chunks`: 5 entries in 4 give 2, 2 and 1.",
            like=lambda a, chunks, dim=0: a.tensor_split(chunks, dim),
        ),
        NEGATIVE_DIM,
        Mistake(
            IGNORES_DIM.name,
            "This works along the first axis only. Both the length that you measure and the "
            "cut must follow `dim`.",
            only_if=IGNORES_DIM.only_if,
        ),
    ],
)
