"""The capstone's `collate` and `training_step`. Its model is in lesson_11_model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor, nn
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation, declare
from mytorch_lite.checks.exercises.lesson_11_model import LESSON, packed_words, tokens_of, words
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.nn.util import PackedSequence, unpack_sequence
from mytorch_lite.optim import SGD

_RATE = 0.5


def _batch(examples: list[tuple[str, int]]) -> dict[str, Any]:
    return {
        "words": [torch.tensor(tokens_of(word)) for word, _ in examples],
        "stresses": torch.tensor([stress for _, stress in examples]),
    }


def _longest_first(examples: list[tuple[str, int]]) -> dict[str, Any]:
    return _batch(sorted(examples, key=lambda example: -len(example[0])))


def _unpacked(collate: Callable[..., Any], examples: list[tuple[str, int]]) -> Any:
    """Unpacked words read the same whichever way ties were packed."""
    match batch := collate(examples):
        case None:
            return batch
        case (PackedSequence() as letters, stresses):
            return {"words": unpack_sequence(letters), "stresses": stresses}
    advice = "Return two things: first the PackedSequence, and then the Tensor of stresses."
    raise Violation(
        "it must return a pair that begins with a PackedSequence",
        Mistake("not the pair (letters, stresses)", advice),
    )


def _collate_cases(rng: np.random.Generator) -> Iterator[Case]:
    edges = [
        [("a", 0)],
        [("a", 0), ("ago", 0)],
        [("a", 0), ("zebra", 1)],
        [("to", 0), ("to", 0)],
        [("any", 1), ("ago", 0)],
        [("go", 0), ("animal", 2), ("city", 1)],
    ]
    invented = [
        [(word, int(rng.integers(4))) for word in words(rng, rng.integers(1, 9, size).tolist())]
        for size in (5, 18)
    ]
    for examples in edges + invented:
        call = f"letters, stresses = collate({examples})"
        result = "result = {'words': unpack_sequence(letters), 'stresses': stresses}"
        yield Case(examples, shown_as=f"{call}\n{result}")


declare(
    Exercise(
        "collate",
        _batch,
        _collate_cases,
        [
            Mistake(
                "sorts the batch itself",
                "`pack_sequence` sorts, and remembers how to undo that. Words that you sort "
                "beforehand come back in your order, and no longer match the caller's.",
                like=_longest_first,
            ),
            Mistake(
                "stresses in sorted order",
                "The GRU returns its last states in the caller's order, so that is the order in "
                "which the stresses meet them. Leave the stresses as they came.",
                when=lambda f: (
                    f.label == "result['stresses']"
                    and f.problem == "values"
                    and sorted(f.yours) == sorted(f.expected)
                ),
            ),
            Mistake(
                "pads the words",
                "Packing needs no padding. Each word keeps its own length.",
                when=lambda f: "words" in f.label and len(f.yours) > len(f.expected),
            ),
            Mistake(
                "tokens of its own",
                "The model and the pictures rely on the numbers that `encode` gives: a is 1.",
                when=lambda f: "words" in f.label and f.yours_is(f.expected - 1),
            ),
        ],
        drive=_unpacked,
        lesson=LESSON,
    )
)


class _FirstLetterModel(nn.Module):
    """Stands in for the learner's model, so that each exercise earns its own points."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.data.copy())

    def forward(self, letters: PackedSequence) -> Tensor:
        return self.weight[letters.data.data[letters.unsorted_indices]]


def _take_steps(
    training_step: Callable[..., Any], weight: Tensor, batches: list[Any], max_norm: float
) -> dict[str, Any]:
    model = _FirstLetterModel(weight)
    optimizer = SGD(model.parameters(), lr=_RATE)
    losses = [training_step(model, optimizer, *batch, max_norm) for batch in batches]
    return {"weight": model.weight.detach()} | _numbered(losses)


def _numbered(losses: list[Any]) -> dict[str, Any]:
    return {f"loss {number}": loss for number, loss in enumerate(losses, 1)}


def _descend(
    weight: torch.Tensor, batches: list[Any], max_norm: float, slip: str = ""
) -> dict[str, Any]:
    """Clipped gradient descent by hand, with at most one `slip` in it."""
    losses, grad = [], torch.zeros_like(weight)
    for letters, stresses in batches:

        def loss_at(weight: torch.Tensor, letters: Any = letters, stresses: Any = stresses) -> Any:
            scores = weight[letters.data[letters.unsorted_indices]]
            return torch.nn.functional.cross_entropy(scores, stresses)

        loss, fresh = torch.autograd.functional.vjp(loss_at, weight)
        grad = fresh + grad if slip == "piles up" else fresh
        if slip != "unclipped":
            grad = grad * (max_norm / (grad.norm() + 1e-6)).clamp(max=1)
        if slip != "stays":
            weight = weight - _RATE * grad
        losses.append((loss_at(weight) if slip == "late loss" else loss).item())
    return {"weight": weight} | _numbered(losses)


def _step_cases(rng: np.random.Generator) -> Iterator[Case]:
    first, second = [("a", 0), ("cabbage", 1), ("be", 0)], [("cinema", 2), ("ago", 0)]
    for steps in ([first], [first, second], [second, first, first]):
        for max_norm in (100.0, 0.05):
            batches = [
                (packed_words([word for word, _ in step]), Tensor([stress for _, stress in step]))
                for step in steps
            ]
            lines = [f"optimizer = SGD(model.parameters(), lr={_RATE})  # a model of one matrix"]
            lines += [
                f"training_step(model, optimizer, *collate({step}), max_norm={max_norm})"
                for step in steps
            ]
            lines.append("result = the weight afterwards, and the loss that each step returned")
            weight = Tensor(numbers(rng, 4, 4) / 5)
            yield Case(weight, batches, max_norm, shown_as="\n".join(lines))


declare(
    Exercise(
        "training_step",
        _descend,
        _step_cases,
        [
            Mistake(
                "a Tensor where a float belongs",
                "Return a plain number: `.item()` takes it out of a Tensor.",
                when=lambda f: "loss" in f.label and f.differences[0].yours.kind == "a Tensor",
            ),
            Mistake(
                "does not return the loss",
                "The training loop draws its curve from the number that each step returns.",
                when=lambda f: "loss" in f.label and f.differences[0].yours.kind == "None",
            ),
            Mistake(
                "the weights never move",
                "`optimizer.step()` must run, and at that moment `.grad` must hold this batch's "
                "gradients: after `backward`, with no `zero_grad` in between.",
                like=partial(_descend, slip="stays"),
            ),
            Mistake(
                "gradients pile up",
                "The first step is right, and later ones are not. `backward` adds to `.grad`, "
                "which still holds the gradients of the batch before.",
                like=partial(_descend, slip="piles up"),
            ),
            Mistake(
                "gradients not clipped",
                "Clipping changes what is in `.grad`. It counts only after the gradients are "
                "there, and before the optimiser uses them. Its limit is the argument `max_norm`.",
                like=partial(_descend, slip="unclipped"),
            ),
            Mistake(
                "the loss after the move",
                "Return the loss that you called `backward` on. No second forward pass is needed.",
                like=partial(_descend, slip="late loss"),
            ),
        ],
        drive=_take_steps,
        lesson=LESSON,
    )
)
