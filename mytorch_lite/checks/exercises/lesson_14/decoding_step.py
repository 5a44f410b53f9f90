"""The check of `decoding_step`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import with_heads
from mytorch_lite.checks.inputs import leaf, tensor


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
    for past, heads, size in [(1, 1, 2), (0, 1, 2), (0, 2, 3), (1, 2, 2), (2, 2, 3), (5, 3, 1)]:
        yield Case(*(tensor(rng, rows, heads, size) for rows in (1, 1, 1, past, past)))
    query, value, past_values = (tensor(rng, rows, 1, 2) for rows in (1, 1, 2))
    yield Case(query, leaf([[[0, 0]]]), value, leaf(np.zeros((2, 1, 2))), past_values)  # no padding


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
                "The cache comes back as it was. The next token must find this one in it.",
            ),
            ("in front", "the new row in front", "The new key and value go at the end."),
            (
                "heads first",
                "the cache has its heads in front",
                "The cache comes back as (heads, T + 1, D). It must be (T + 1, heads, D).",
            ),
            (
                "only itself",
                "sees only the new token",
                "The result is the new token's own value. The cached keys must get weight too.",
            ),
            (
                "only the first",
                "sees only the first token",
                "The result is the first token's value. The one query is the last token of its "
                "text, so no key is later than it, and none is hidden.",
            ),
        ]
    ],
)
