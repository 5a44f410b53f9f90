"""The check of `next_token_targets`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import (
    CROSSING,
    as_one,
    batches_of_offsets,
    offsets,
    torch_targets,
)
from mytorch_lite.nn.validation import IGNORE


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for cu_seqlens in batches_of_offsets(rng):
        rows = cu_seqlens[-1]
        yield Case(rng.permutation(max(rows, 90))[:rows] + 10, cu_seqlens)
    yield Case(np.array([7, 0, 7, 7, 0, 0]), offsets(4, 2))  # no token marks an end
    yield Case(np.array([3, 50256, 50256, 50256, 3]), offsets(2, 3))  # nor does GPT-2's last


def _ignoring(targets: np.ndarray, rows: Any) -> np.ndarray:
    return np.where(np.isin(np.arange(len(targets)), rows), IGNORE, targets)


_ENDS = "The last row of every sequence must get IGNORE: no token of its own text comes next."

EXERCISE = Exercise(
    "next_token_targets",
    torch_targets,
    _cases,
    [
        Mistake(
            CROSSING,
            _ENDS,
            like=lambda tokens, cu_seqlens: torch_targets(tokens, as_one(cu_seqlens)),
        ),
        Mistake(CROSSING, _ENDS, like=lambda tokens, cu_seqlens: np.roll(tokens, -1)),
        Mistake(
            "IGNORE one row too late",
            "IGNORE stands in the first row of the next sequence. It belongs in the last row of "
            "each.",
            like=lambda tokens, cu_seqlens: _ignoring(
                np.roll(tokens, -1), [*cu_seqlens[1:], len(tokens) - 1]
            ),
        ),
        Mistake(
            "each token is its own target",
            "A row's target is the token of the row after it.",
            like=lambda tokens, cu_seqlens: _ignoring(tokens, cu_seqlens[1:] - 1),
        ),
        Mistake(
            "shifted the wrong way",
            "Yours moves the tokens one row on. A row's target is the token after it.",
            like=lambda tokens, cu_seqlens: _ignoring(np.roll(tokens, 1), cu_seqlens[1:] - 1),
        ),
    ],
)
