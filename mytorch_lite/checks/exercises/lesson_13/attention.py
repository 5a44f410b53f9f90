"""The check of `attention`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import leaf, tensor


def _torch_attention(query: Any, key: Any, value: Any, mask: Any = None) -> Any:
    allowed = None if mask is None else torch.from_numpy(mask)
    return functional.scaled_dot_product_attention(query, key, value, attn_mask=allowed)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for leading in [(), (2,), (2, 3)]:
        for queries, keys, size in [(1, 2, 2), (2, 2, 1), (2, 2, 2), (2, 3, 4), (3, 1, 2)]:
            inputs = [tensor(rng, *leading, rows, size) for rows in (queries, keys, keys)]
            yield Case(*inputs)
            yield Case(*inputs, np.tri(queries, keys, dtype=bool))
    scattered = np.array([[False, True, True], [True, False, True]])
    yield Case(tensor(rng, 2, 2), tensor(rng, 3, 2), tensor(rng, 3, 2), scattered)
    # The hidden key has by far the highest score.
    yield Case(leaf([[30]]), leaf([[-30], [30]]), tensor(rng, 2, 1), np.array([[True, False]]))
    # One query's scores are far below the other's.
    yield Case(leaf([[30], [-30]]), leaf([[30], [30.01]]), tensor(rng, 2, 1))


def _with(
    weigh: Callable[[Any, Any], Any] = lambda s, m: s.masked_fill(~m, -torch.inf).softmax(-1),
    divisor: Callable[[int], float] = np.sqrt,
) -> Callable[..., Any]:
    def attention(query: Any, key: Any, value: Any, mask: Any = None) -> Any:
        scores = query @ key.mT / divisor(query.shape[-1])
        allowed = torch.tensor(True if mask is None else mask)
        return weigh(scores, allowed) @ value

    return attention


def _steps(query: Any, key: Any, value: Any, mask: Any = None) -> dict[str, Any]:
    scores = query @ key.mT / np.sqrt(query.shape[-1])
    weights = scores.masked_fill(~torch.tensor(True if mask is None else mask), -torch.inf).softmax(
        -1
    )
    return {"the scores": scores, "the weights": weights}


EXERCISE = Exercise(
    "attention",
    _torch_attention,
    _cases,
    [
        Mistake(
            "scores not scaled",
            "The scores are divided by the square root of D before the softmax.",
            like=_with(divisor=lambda size: 1),
        ),
        Mistake(
            "divides by D",
            "The scores are divided by the square root of D, and not by D.",
            like=_with(divisor=float),
        ),
        Mistake(
            "ignores the mask",
            "Where `mask` is False, the weight must be 0.",
            like=_with(lambda scores, mask: scores.softmax(-1)),
        ),
        Mistake(
            "hidden scores set to 0",
            "A score of 0 still gets weight, because e^0 is 1. A hidden score must be -inf.",
            like=_with(lambda scores, mask: (scores * mask).softmax(-1)),
        ),
        Mistake(
            "masks after the softmax",
            "The weights that are left no longer add up to 1. Hide the scores before the softmax.",
            like=_with(lambda scores, mask: scores.softmax(-1) * mask),
        ),
    ],
    steps=_steps,
)
