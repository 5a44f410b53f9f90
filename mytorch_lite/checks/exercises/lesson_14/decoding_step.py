"""The check of `decoding_step`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import with_heads
from mytorch_lite.checks.inputs import tensor


def _step(
    query: Any, key: Any, value: Any, past_keys: Any, past_values: Any, slip: str = ""
) -> Any:
    """One step in torch, with at most one `slip` in it."""
    keys, values = torch.cat([past_keys, key]), torch.cat([past_values, value])
    seen = {"only itself": slice(-1, None), "only the first": slice(1)}.get(slip, slice(None))
    mixed = with_heads(query, keys[seen], values[seen])
    if slip == "in front":
        return mixed, torch.cat([key, past_keys]), torch.cat([value, past_values])
    if slip == "heads first":
        return mixed, keys.transpose(0, 1), values.transpose(0, 1)
    return (mixed, past_keys, past_values) if slip == "no growth" else (mixed, keys, values)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for past, heads, size in [(1, 1, 2), (0, 1, 2), (0, 2, 3), (1, 2, 2), (2, 2, 3), (4, 3, 2)]:
        yield Case(*(tensor(rng, rows, heads, size) for rows in (1, 1, 1, past, past)))


EXERCISE = Exercise(
    "decoding_step",
    _step,
    _cases,
    [
        Mistake(name, advice, like=partial(_step, slip=slip))
        for slip, name, advice in [
            (
                "no growth",
                "the cache does not grow",
                "The next token must find this one in the cache. Return the keys and the values "
                "with the new row.",
            ),
            ("in front", "the new row in front", "The new key and value go at the end."),
            (
                "heads first",
                "the cache has its heads in front",
                "The keys and values that you return are (T + 1, heads, D).",
            ),
            (
                "only itself",
                "ignores the cache",
                "The new token looks at all the cached keys, and at its own.",
            ),
            (
                "only the first",
                "sees only the first token",
                "The one query is the last token of its text, so no key is later than it, and "
                "none is hidden.",
            ),
        ]
    ],
)
