"""The check of `split_heads`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import tensor


def _split_heads(qkv: Any, heads: int) -> Any:
    return qkv.reshape(len(qkv), 3, heads, -1).unbind(1)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, heads, size in [(1, 1, 1), (1, 2, 2), (2, 1, 2), (2, 2, 1), (3, 4, 3), (4, 3, 2)]:
        yield Case(tensor(rng, rows, 3 * heads * size), heads)


EXERCISE = Exercise(
    "split_heads",
    _split_heads,
    _cases,
    [
        Mistake(
            "takes each head's three parts together",
            "This reads the columns as query, key and value of head 0, then of head 1. But all "
            "the heads' queries come first, then all their keys, then all their values.",
            like=lambda qkv, heads: qkv.reshape(len(qkv), heads, 3, -1).unbind(2),
        ),
        Mistake(
            "heads and D swapped",
            "Each result is (N, D, heads). It must be (N, heads, D): a head is D adjacent columns.",
            like=lambda qkv, heads: qkv.reshape(len(qkv), 3, -1, heads).unbind(1),
        ),
        Mistake(
            "the heads in front",
            "Each result is (heads, N, D). It must be (N, heads, D).",
            like=lambda qkv, heads: [x.transpose(0, 1) for x in _split_heads(qkv, heads)],
        ),
    ],
)
