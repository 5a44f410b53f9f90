"""A weighted loss to compute in pieces, and the wrong ways to average it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.inputs import numbers, tensor

# Which targets are real, and not padding. Then the number of parts, and the size of a chunk.
BATCHES: list[tuple[list[Any], int, int]] = [
    ([1, 1, 1], 2, 2),
    ([1, 1, 1], 1, 3),
    ([1, 1, 1], 3, 1),
    ([1, 1, 1, 0], 2, 9),
    ([1, 1, 1, 0, 0], 3, 2),
    ([0, 0, 1, 1, 1], 4, 2),
    ([[1, 1], [1, 1], [1, 0], [1, 0]], 2, 2),
    ([[1, 1], [1, 0], [1, 1], [1, 1], [1, 0], [1, 0], [1, 0]], 3, 3),
    ([[1, 0], [0, 0], [0, 0]], 2, 2),
]

# The weights add up to less than 1, and then to so little that an epsilon shows.
TOKEN_WEIGHTS = (0.2, 1e-12)


def squared_error(x: Any, targets: Any, w: Any, token_weight: float = 1) -> tuple[Any, float]:
    real = targets != 0
    errors = (x @ w - targets) * real
    return (errors * errors).sum() * token_weight, real.sum().item() * token_weight


def data(rng: np.random.Generator, real: list[Any]) -> tuple[Tensor, Tensor, Tensor]:
    """Return x, targets and w. Short batches have one feature, to be followed by hand."""
    shape, features = np.shape(real), np.ndim(real)
    targets = Tensor(np.where(real, numbers(rng, *shape), 0))
    return tensor(rng, *shape, features), targets, tensor(rng, features)


def backward(loss: torch.Tensor, weight: float = 1) -> torch.Tensor:
    mean = loss / weight
    mean.backward()
    return mean.detach()


def wrong_means(pieces_of: Callable[..., Iterator[Any]]) -> list[Mistake]:
    """List the wrong ways to average. `pieces_of` gives each piece's loss, weight and rows."""

    def like(combine: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        def version(*args: Any) -> torch.Tensor:
            losses, weights, rows = zip(*pieces_of(*args), strict=True)
            counts = torch.tensor([weights, rows], dtype=torch.float64)
            return backward(combine(torch.stack(losses), *counts))

        return version

    def by_own_weight(name: str, advice: str, combine: Callable[..., Any]) -> Iterator[Mistake]:
        """Where such a mistake divides by 0, an answer may give nan, raise, or skip the piece."""

        def raising(loss: Any, weight: Any, rows: Any) -> Any:
            if not (mean := combine(loss, weight, rows)).isfinite():
                raise ZeroDivisionError
            return mean

        def skipping(loss: Any, weight: Any, rows: Any) -> Any:
            return combine(loss[weight > 0], weight[weight > 0], rows[weight > 0])

        return (Mistake(name, advice, like=like(way)) for way in (combine, raising, skipping))

    total = "Divide each summed loss by the total weight of all the pieces, before its backward."
    return [
        Mistake(
            "no ValueError when nothing has weight",
            "If the weights add up to 0 there is no mean. Say so with a ValueError.",
            when=lambda f: f.case.raises and f.problem == "no error",
        ),
        Mistake(
            "fails only when a weight is no whole number",
            "A piece's weight is exactly what `loss_fn` returns. It may be a fraction, and the "
            "total may be far less than 1.",
            hints={r"!= 0\)|count_nonzero": "It need not be the number of real targets."},
            only_if=lambda f: "token_weight" in f["loss_fn"].keywords,
        ),
        *by_own_weight(
            "the plain mean of the means",
            f"That is right only when all the pieces weigh the same. {total}",
            lambda loss, weight, rows: (loss / weight).mean(),
        ),
        *by_own_weight(
            "returns the plain mean of the means",
            "The gradients are right. The result must be the summed losses over the total weight.",
            lambda loss, weight, rows: (
                (loss / weight).mean().detach() + (loss - loss.detach()).sum() / weight.sum()
            ),
        ),
        *by_own_weight(
            "adds up the means",
            f"Each piece was divided by its own weight. {total}",
            lambda loss, weight, rows: (loss / weight).sum(),
        ),
        Mistake(
            "a sum where the mean belongs",
            f"The loss and its gradients must both be those of the mean. {total}",
            like=like(lambda loss, weight, rows: loss.sum()),
        ),
        Mistake(
            "the gradients of the sum",
            f"The result is the mean, but the gradients must be too. {total}",
            like=like(
                lambda loss, weight, rows: (
                    loss - loss.detach() + loss.detach() / weight.sum()
                ).sum()
            ),
        ),
        Mistake(
            "divides by the number of pieces",
            f"`loss_fn` returns a sum, and not a mean. {total}",
            like=like(lambda loss, weight, rows: loss.mean()),
        ),
        *by_own_weight(
            "divides by the weight so far",
            "The first piece already needs the total weight, so find that in a pass of its own.",
            lambda loss, weight, rows: (loss / weight.cumsum(0)).sum(),
        ),
        Mistake(
            "counts rows, and not weights",
            "Padding takes up rows and weighs nothing. Only `loss_fn` knows a piece's weight.",
            like=like(lambda loss, weight, rows: loss.sum() / rows.sum()),
        ),
        Mistake(
            "returns only the last piece's loss",
            "The mean loss is the sum of all the pieces' shares.",
            like=like(
                lambda loss, weight, rows: (loss.sum() - loss[:-1].sum().detach()) / weight.sum()
            ),
        ),
        Mistake(
            "nan, or a division by 0",
            "A piece of nothing but padding weighs 0, and has no mean of its own. Only the total "
            "weight is safe to divide by, and if that is 0, a ValueError is due.",
            when=lambda f: f.raised(ZeroDivisionError) or np.isnan(f.yours).any(),
        ),
    ]
