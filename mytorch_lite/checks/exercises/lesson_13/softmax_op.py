"""The check of `Softmax`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.end_to_end import with_slope
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2,), (3,), (1,), (1, 2), (2, 1), (2, 2), (2, 3), (2, 2, 2), (2, 3, 4)]:
        yield Case(tensor(rng, *shape))
    for shift in ([997, 997], [-997, -997], [997, -997]):
        yield Case(leaf(numbers(rng, 2, 3) + np.array(shift)[:, None]))
    # Along every axis but the last, neighbours are far apart.
    yield Case(leaf(numbers(rng, 2, 2, 2) + np.array([[997, -997], [-997, 997]])[..., None]))
    yield Case(leaf([[1000, -1000, 999], [-1000, 0, -30], [-1000, 1000, -1000]]))
    yield Case(leaf([[0, 0, 0], [1.5, -0.4, 1.5]]))
    yield Case(leaf([[-np.inf, -1000, -999], [1000, -np.inf, 998]]))
    yield Case(leaf(np.where(np.tri(3, dtype=bool), numbers(rng, 3, 3), -np.inf)))


def _hiding_fully(forward: Callable[..., Any], ctx: Any, scores: Tensor) -> Any:
    """Notice a weight that is too small for the comparison with torch, and yet lets a row leak."""
    hidden, result = np.isneginf(scores.data), forward(ctx, scores)
    is_whole = isinstance(result, Tensor) and result.shape == hidden.shape
    if is_whole and 0 < (weight := result.data[hidden].max(initial=0)) < 1e-9:
        raise Violation(f"a score of -inf gets the weight {weight:.2g}, and must get exactly 0")
    return result


def _shifted_by(shift: Callable[[Any], Any]) -> Callable[..., Any]:
    def softmax(scores: Any) -> Any:
        exps = (scores - shift(scores.detach())).exp()
        return exps / exps.sum(-1, keepdim=True)

    return softmax


def _backward(slope: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda scores: with_slope(
        scores.softmax(-1), scores, lambda grad: slope(scores.softmax(-1), grad)
    )


EXERCISE = Exercise(
    "Softmax",
    lambda scores: torch.softmax(scores, -1),
    _cases,
    [
        Mistake(
            "nan for scores far from 0",
            "A float cannot hold e^1000 or e^-1000. The weights must be right even so: they "
            "depend only on how far each score is below its row's largest.",
            like=_shifted_by(lambda scores: 0),
        ),
        Mistake(
            "nan in a row far below another",
            "A row turns into nan if another row has far larger scores. Its weights must depend "
            "on its own scores alone.",
            like=_shifted_by(torch.max),
        ),
        Mistake(
            "one softmax for all rows",
            "The whole array adds up to 1. Each row must do so by itself.",
            like=lambda scores: scores.flatten().softmax(0).reshape(scores.shape),
        ),
        Mistake(
            "only each weight's own slope",
            "This is p (1 - p) g. A score also changes the other weights of its row, so their "
            "gradients reach it too.",
            like=_backward(lambda p, g: p * (1 - p) * g),
        ),
        Mistake(
            "one sum for all rows, in backward",
            "Here the sum of p g runs over all the rows. Each row needs its own sum.",
            like=_backward(lambda p, g: p * (g - (p * g).sum())),
        ),
        Mistake(
            "sums the gradients without their weights",
            "This is what a plain sum of a row's g gives. Each g must count by its weight p.",
            like=_backward(lambda p, g: p * (g - g.sum(-1, keepdim=True))),
        ),
    ],
    by_hand=True,
    repeatable=True,
    drive=_hiding_fully,
)
