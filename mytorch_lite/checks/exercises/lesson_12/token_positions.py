"""The check of `token_positions`."""

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import (
    NO_RESTART,
    as_one,
    batches_of_offsets,
    offsets,
    torch_positions,
)

EXERCISE = Exercise(
    "token_positions",
    torch_positions,
    lambda rng: map(Case, [*batches_of_offsets(rng), offsets(260, 2)]),
    [
        Mistake(
            NO_RESTART,
            "These are the numbers of the rows. The first row of every sequence has position 0.",
            like=lambda cu_seqlens: torch_positions(as_one(cu_seqlens)),
        ),
        Mistake(
            "counts from 1",
            "The first row of a sequence has position 0.",
            like=lambda cu_seqlens: torch_positions(cu_seqlens) + 1,
        ),
        Mistake(
            "offsets where lengths belong",
            "Each count runs up to an offset. It must stop at the sequence's length, which is "
            "the distance between two offsets.",
            like=lambda cu_seqlens: np.concatenate([np.arange(end) for end in cu_seqlens]),
        ),
    ],
)
