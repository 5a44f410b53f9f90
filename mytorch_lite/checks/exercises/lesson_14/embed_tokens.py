"""The check of `embed_tokens`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import (
    NO_RESTART,
    as_one,
    offsets,
    torch_positions,
)
from mytorch_lite.checks.inputs import tensor


def _with(positions: Callable[[np.ndarray], np.ndarray]) -> Callable[..., Any]:
    return lambda tokens, cu_seqlens, token_table, position_table: (
        token_table[tokens] + position_table[positions(cu_seqlens)]
    )


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for tokens, lengths in [
        ([2], [1]),
        ([2, 0], [2]),
        ([1, 2], [1, 1]),
        ([2, 2, 0], [1, 2]),
        ([1, 0, 2, 1, 1, 0], [2, 3, 1]),
    ]:
        tables = tensor(rng, 3, 2), tensor(rng, len(tokens) + 1, 2)
        yield Case(np.array(tokens), offsets(*lengths), *tables)
    # A batch may have more rows than the model has positions.
    yield Case(np.array([3, 1, 0, 2, 3, 3]), offsets(3, 3), tensor(rng, 4, 5), tensor(rng, 3, 5))
    yield Case(np.arange(7) % 2, offsets(4, 1, 2), tensor(rng, 2, 1), tensor(rng, 5, 1))


EXERCISE = Exercise(
    "embed_tokens",
    _with(torch_positions),
    _cases,
    [
        Mistake(
            NO_RESTART,
            "Each row got the vector of its place in the batch. The first token of every "
            "sequence has position 0.",
            like=_with(lambda cu_seqlens: torch_positions(as_one(cu_seqlens))),
        ),
        Mistake(
            "no positions",
            "Each row is its token's vector alone. It must also hold the vector of its position.",
            like=lambda tokens, cu_seqlens, token_table, position_table: token_table[tokens],
        ),
    ],
)
