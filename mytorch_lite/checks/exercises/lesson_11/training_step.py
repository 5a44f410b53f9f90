"""The check of `training_step`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor, cat, nn
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.words import packed_words
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.nn.util import PackedSequence
from mytorch_lite.optim import SGD

_RATE = 0.5


class _FirstLetterModel(nn.Module):
    """Stands in for the learner's model, so that each exercise earns its own points."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        # In two parts, which must be clipped together.
        self.left, self.right = (nn.Parameter(half.copy()) for half in np.hsplit(weight.data, 2))

    def weight(self) -> Tensor:
        return cat([self.left, self.right], 1)

    def forward(self, letters: PackedSequence) -> Tensor:
        return self.weight()[letters.data.data[letters.unsorted_indices]]


def _take_steps(
    training_step: Callable[..., Any],
    weight: Tensor,
    batches: list[Any],
    max_norm: float,
    momentum: float,
) -> dict[str, Any]:
    model = _FirstLetterModel(weight)
    optimizer = SGD(model.parameters(), lr=_RATE, momentum=momentum)
    losses = [training_step(model, optimizer, *batch, max_norm) for batch in batches]
    return {"weight": model.weight().detach()} | _numbered(losses)


def _numbered(losses: list[Any]) -> dict[str, Any]:
    return {f"loss {number}": loss for number, loss in enumerate(losses, 1)}


def _descend(
    weight: torch.Tensor, batches: list[Any], max_norm: float, momentum: float, slip: str = ""
) -> dict[str, Any]:
    """Clipped gradient descent by hand, with at most one `slip` in it."""
    losses, grad, velocity = [], torch.zeros_like(weight), torch.zeros_like(weight)
    for letters, stresses in batches:

        def loss_at(weight: torch.Tensor, letters: Any = letters, stresses: Any = stresses) -> Any:
            scores = weight[letters.data[letters.unsorted_indices]]
            return torch.nn.functional.cross_entropy(scores, stresses)

        loss, fresh = torch.autograd.functional.vjp(loss_at, weight)
        grad = fresh + grad if slip == "piles up" else fresh
        if slip != "unclipped":
            parts = grad.chunk(2 if slip == "apart" else 1, dim=1)
            grad = torch.cat([g * (max_norm / (g.norm() + 1e-6)).clamp(max=1) for g in parts], 1)
        if slip != "stays":
            velocity = momentum * velocity + grad
            weight = weight - _RATE * velocity
        losses.append((loss_at(weight) if slip == "late loss" else loss).item())
    return {"weight": weight} | _numbered(losses)


def _step_cases(rng: np.random.Generator) -> Iterator[Case]:
    first, second = [("a", 0), ("cabbage", 1), ("be", 0)], [("cinema", 2), ("ago", 3)]
    # With momentum, only the optimiser knows how to move the weights.
    for steps, momentum in [
        ([first], 0),
        ([first, second], 0),
        ([second, first, first], 0.5),
        ([first, [("be", 0)]], 0),
    ]:
        options = f"lr={_RATE}, momentum={momentum}" if momentum else f"lr={_RATE}"
        for max_norm in (99.5, 0.05):
            batches = [
                (packed_words([word for word, _ in step]), Tensor([stress for _, stress in step]))
                for step in steps
            ]
            lines = [f"optimizer = SGD(model.parameters(), {options})  # a model of two matrices"]
            lines += [
                f"training_step(model, optimizer, *collate({step}), max_norm={max_norm})"
                for step in steps
            ]
            lines.append("result = the weight afterwards, and the loss that each step returned")
            weight = Tensor(numbers(rng, 4, 4) / 5)
            yield Case(weight, batches, max_norm, momentum, shown_as="\n".join(lines))


EXERCISE = Exercise(
    "training_step",
    _descend,
    _step_cases,
    [
        Mistake(
            "the loss is a Tensor",
            "It must be a plain number, which keeps no graph alive.",
            when=lambda f: "loss" in f.label and f.differences[0].yours.kind == "a Tensor",
        ),
        Mistake(
            "the loss is None",
            "The training loop draws its curve from the number that each step returns.",
            when=lambda f: "loss" in f.label and f.differences[0].yours.kind == "None",
        ),
        Mistake(
            "the weights never move",
            "They move only in `optimizer.step()`, by what their `.grad` holds at that moment.",
            like=partial(_descend, slip="stays"),
        ),
        Mistake(
            "gradients pile up",
            "The first step is right. Each later one also moves by the gradients of the step "
            "before, which `backward` adds to if they are still in `.grad`.",
            like=partial(_descend, slip="piles up"),
        ),
        Mistake(
            "the step uses unclipped gradients",
            "The weights move by the full gradients. When the optimiser reads `.grad`, their joint "
            "length must be at most `max_norm`.",
            like=partial(_descend, slip="unclipped"),
        ),
        Mistake(
            "each gradient clipped alone",
            "All the gradients count as one long vector, which keeps its direction.",
            like=partial(_descend, slip="apart"),
        ),
        Mistake(
            "the loss after the move",
            "This is the loss of the new weights. It must be that of the weights before the move.",
            like=partial(_descend, slip="late loss"),
        ),
    ],
    drive=_take_steps,
)
