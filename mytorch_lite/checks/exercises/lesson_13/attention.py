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
    yield Case(*(tensor(rng, 1, 2, 1, rows, 2) for rows in (3, 2, 2)), scattered.T)
    yield Case(*[tensor(rng, 3, 2)] * 3, ~np.eye(3, dtype=bool))
    # A score of 0 is not hidden, and a key of zeros is no padding.
    yield Case(leaf([[0], [1.5]]), leaf([[0], [0.7], [-1.2]]), tensor(rng, 3, 1), scattered)
    # The hidden key has by far the highest score.
    yield Case(leaf([[40]]), leaf([[-25], [25]]), tensor(rng, 2, 1), np.array([[True, False]]))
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
    masked = scores.masked_fill(~torch.tensor(True if mask is None else mask), -torch.inf)
    return {"the scores": scores, "the weights": masked.softmax(-1)}


EXERCISE = Exercise(
    "attention",
    _torch_attention,
    _cases,
    [
        Mistake(
            "scores not scaled",
            "The weights are those of plain dot products. A score must be sqrt(D) times smaller.",
            like=_with(divisor=lambda size: 1),
        ),
        Mistake(
            "divides by D",
            "The weights are those of dot products divided by D. The divisor must be sqrt(D).",
            like=_with(divisor=float),
        ),
        Mistake(
            "fails only if a hidden score is far above the others",
            "Where `mask` is False, the weight must be 0 however large the score is.",
            only_if=lambda f: f["mask"] is not None and np.ptp(f["query"] @ f["key"].mT) > 1900,
        ),
        Mistake(
            "ignores the mask",
            "This is the result with no mask. Where `mask` is False, the weight must be 0.",
            like=_with(lambda scores, mask: scores.softmax(-1)),
        ),
        Mistake(
            "a hidden key counts as a score of 0",
            "A hidden key gets the weight of a score of 0, and e^0 is 1. It must get no weight.",
            like=_with(lambda scores, mask: (scores * mask).softmax(-1)),
        ),
        Mistake(
            "the weights add up to less than 1",
            "Hidden keys get weight 0, but they still count in the softmax's sum. The weights of "
            "the other keys must add up to 1.",
            like=_with(lambda scores, mask: scores.softmax(-1) * mask),
        ),
    ],
    steps=_steps,
)
