"""A weighted loss to compute in pieces, and the wrong ways to average it."""

from collections.abc import Callable, Iterator
from functools import partial
from textwrap import fill
from typing import Any, Self

import numpy as np
import torch

from mytorch_lite import Tensor, no_grad
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.inputs import leaf, numbers, tensor

# Which targets are real, and not padding. Then the number of parts, and the size of a chunk.
BATCHES: list[tuple[list[Any], int, int]] = [
    ([1, 1, 1], 2, 2),
    ([1, 1, 1], 1, 3),
    ([1, 1, 1], 3, 1),
    ([1, 0, 1], 3, 1),
    ([[1, 1, 0]], 1, 1),
    ([[1], [1], [1]], 2, 2),
    ([1, 1, 1, 0], 2, 9),
    ([1, 1, 1, 0, 0], 3, 2),
    ([0, 0, 1, 1, 1], 4, 2),
    ([[1, 1], [1, 1], [1, 0], [1, 0]], 2, 2),
    ([[1, 1], [1, 0], [1, 1], [1, 1], [1, 0], [1, 0], [1, 0]], 3, 3),
    ([1] * 11, 11, 1),
    ([[1, 0], [0, 0], [0, 0]], 2, 2),
    ([0, 0], 2, 1),
    ([0, 0], 1, 2),
    ([[0, 0]], 1, 3),
]


def squared_error(
    x: Any, targets: Any, w: Any, token_weight: float = 1, padding: int = 0
) -> tuple[Any, float]:
    real = targets != padding
    errors = (x.reshape(*targets.shape, -1) @ w - targets) * real
    return (errors * errors).sum() * token_weight, real.sum().item() * token_weight


def data(rng: np.random.Generator, real: list[Any]) -> tuple[Tensor, Tensor, Tensor]:
    """Return x, targets and w. Short batches have one feature, to be followed by hand."""
    shape, features = np.shape(real), np.ndim(real)
    targets = Tensor(np.where(real, numbers(rng, *shape), 0))
    return tensor(rng, *shape, features), targets, tensor(rng, features)


def problems(rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor, dict[str, Any], int, int]]:
    """Yield x, targets, the settings of loss_fn, the number of parts and the size of a chunk."""
    for real, parts, size in BATCHES:
        x, targets, w = data(rng, real)
        yield x, targets, {"w": w}, parts, size
    x, targets, w = data(rng, [1, 1, 1, 1, 0])
    for token_weight in (0.2, 1e-12):  # the total is less than 1, and then an epsilon shows
        yield x, targets, {"w": w, "token_weight": token_weight}, 2, 3
    # A row may be one number, a target an integer, and 0 a real target or a real loss.
    yield tensor(rng, 5), Tensor([2, 1, 3, 0, 2]), {"w": w}, 3, 2
    yield x, Tensor([0, 0, 2, -1, 1]), {"w": w, "padding": -1}, 3, 2
    yield leaf(np.zeros((3, 1))), Tensor([0, 0, 0]), {"w": w, "padding": -1}, 2, 2
    x, targets, w = data(rng, [[1, 1], [1, 0], [1, 1]])
    x.grad, w.grad = (Tensor(numbers(rng, *each.shape)) for each in (x, w))
    yield x, targets, {"w": w}, 2, 2


class LossFn(partial[tuple[Any, float]]):
    """A loss_fn that belongs to one case, so that a report can tell what it returns there."""

    noun: str  # what a piece is called
    losses: list[float]
    weights: list[float]

    @classmethod
    def on(cls, noun: str, pieces: list[Any], function: Any, /, **settings: Any) -> Self:
        """Make it from `function`. `pieces` has the arguments of that for each piece."""
        loss_fn = cls(function, **settings)
        with no_grad():
            losses, weights = zip(*(loss_fn(*piece) for piece in pieces), strict=True)
        loss_fn.noun, loss_fn.losses, loss_fn.weights = noun, [x.item() for x in losses], [*weights]
        return loss_fn

    def case(self, call: str, shown: dict[str, Tensor], *args: Any) -> Case:
        lines = [f"result = {call}"]
        for name, each in {**shown, "loss_fn.w": self.keywords["w"]}.items():
            earlier = "" if each.grad is None else f", with the .grad {each.grad.data.tolist()}"
            lines.append(f"{name}, shape {each.shape}: {each.data.tolist()}{earlier}")
        pairs = (f"({x:.4g}, {n:g})" for x, n in zip(self.losses, self.weights, strict=True))
        lines += [
            f"To loss_fn, a target of {self.keywords.get('padding', 0)} is padding.",
            f"Its (summed loss, weight) for each {self.noun}: {', '.join(pairs)}",
        ]
        text = "\n".join(fill(line, 84, subsequent_indent="    ") for line in lines)
        return Case(*args, shown_as=text, raises=None if any(self.weights) else ValueError)

    def traits(self) -> dict[str, bool]:
        return {
            f"there is just one {self.noun}": len(self.weights) == 1,
            f"a {self.noun} weighs 0": 0 in self.weights,
            f"the first {self.noun} weighs 0": self.weights[0] == 0,
            f"the last {self.noun} weighs 0": self.weights[-1] == 0,
            f"the {self.noun}s differ in weight": len(set(self.weights)) > 1,
        }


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

    total = "A piece's share is its summed loss over the total weight of all the pieces."
    return [
        Mistake(
            "no ValueError when nothing has weight",
            "If the weights add up to 0 there is no mean. Say so with a ValueError.",
            when=lambda f: f.case.raises and f.problem == "no error",
        ),
        Mistake(
            "fails only with a fractional or tiny weight",
            "A piece's weight is exactly what `loss_fn` returns. It may be a fraction, and the "
            "total may be far less than 1.",
            only_if=lambda f: "token_weight" in f["loss_fn"].keywords,
        ),
        Mistake(
            "fails only when a weight is not the number of targets other than 0",
            "Only `loss_fn` knows which targets count, and what a piece weighs.",
            only_if=lambda f: f["loss_fn"].keywords.keys() & {"token_weight", "padding"},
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
            f"Each piece counts as its loss over its own weight. {total}",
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
        *(
            Mistake(
                "each loss is multiplied by its weight",
                f"`loss_fn` returns a sum, and not a mean. {total}",
                like=like(combine),
            )
            for combine in (
                lambda loss, weight, rows: (loss * weight).sum() / weight.sum(),
                lambda loss, weight, rows: (  # only on the way back
                    (loss.detach() + (loss - loss.detach()) * weight).sum() / weight.sum()
                ),
            )
        ),
        *by_own_weight(
            "divides by the weight so far",
            "Every piece, the first too, needs the total weight of all the pieces.",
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
            "A piece may weigh 0, and then has no mean of its own.",
            hints={"^(?!.*ValueError)": "If all do, a ValueError is due."},
            when=lambda f: (
                0 in f.arguments["loss_fn"].weights
                and (f.raised(ZeroDivisionError) or np.isnan(f.yours).any())
            ),
        ),
    ]
