"""The check of `packed_causal_mask`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import LEAK, as_one, batches_of_offsets


def _blocks(keep: Callable[[Any], Any]) -> Callable[..., np.ndarray]:
    return lambda cu_seqlens: torch.block_diag(
        *(keep(torch.ones(length, length, dtype=torch.bool)) for length in np.diff(cu_seqlens))
    ).numpy()


_mask = _blocks(torch.tril)

EXERCISE = Exercise(
    "packed_causal_mask",
    _mask,
    lambda rng: map(Case, batches_of_offsets(rng)),
    [
        Mistake(
            LEAK,
            "This mask hides only the later rows. It must also hide the rows of earlier sequences.",
            like=lambda cu_seqlens: _mask(as_one(cu_seqlens)),
        ),
        Mistake(
            "looks at later tokens",
            "The sequences are apart, but inside each one a row must not see the rows after it.",
            like=_blocks(lambda block: block),
        ),
        Mistake(
            "a token cannot see itself",
            "The diagonal is True. Without it, a first token has nothing at all to look at.",
            like=_blocks(lambda block: block.tril(-1)),
        ),
        Mistake(
            "rows and columns swapped",
            "Entry [i, j] says whether row i may look at row j. So the True entries lie on and "
            "below the diagonal.",
            like=_blocks(torch.triu),
        ),
        Mistake(
            "True where hidden",
            "Every entry is the opposite. True means that a row may look.",
            like=lambda cu_seqlens: ~_mask(cu_seqlens),
        ),
    ],
)
