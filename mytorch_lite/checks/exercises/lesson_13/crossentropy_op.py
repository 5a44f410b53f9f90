"""The check of `CrossEntropy`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import with_slope
from mytorch_lite.checks.inputs import leaf, numbers, tensor
from mytorch_lite.nn.validation import IGNORE


def _losses(logits: Any, targets: np.ndarray) -> Any:
    return functional.cross_entropy(logits, torch.from_numpy(targets), reduction="none")


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    plain = [[1], [0], [2, 0], [1, 1], [2, 0, 1], [0, 2, 2, 1]]
    ignoring = [[IGNORE], [IGNORE, 1], [2, IGNORE], [1, IGNORE, 0, IGNORE]]
    for targets in plain + ignoring:
        yield Case(tensor(rng, len(targets), 3), np.array(targets))
    yield Case(tensor(rng, 2, 1), np.array([0, 0]))
    yield Case(tensor(rng, 2, 120), np.array([IGNORE, 110]))  # here -100 is a valid index
    yield Case(leaf(numbers(rng, 2, 3) + np.array([[997], [-997]])), np.array([1, 2]))
    yield Case(leaf([[1000, -1000, 0], [0, -40, 1]]), np.array([1, 1]))


def _of(log_probabilities: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda logits, targets: functional.nll_loss(
        log_probabilities(logits), torch.from_numpy(targets), reduction="none"
    )


def _backward(slope: Callable[..., Any]) -> Callable[..., Any]:
    """Make a version whose backward is `slope(probabilities, targets, counted, grad)`.

    `targets` has 1 at each target, and `counted` has 1 in each row that counts.
    """

    def losses(logits: Any, targets: np.ndarray) -> Any:
        hot = torch.from_numpy(targets[:, None] == np.arange(logits.shape[1])).double()
        parts = logits.softmax(1), hot, hot.sum(1, keepdim=True)
        return with_slope(_losses(logits, targets), logits, lambda g: slope(*parts, g[:, None]))

    return losses


def _steps(logits: Any, targets: np.ndarray) -> dict[str, Any]:
    shifted = logits - logits.amax(1, keepdim=True)
    return {"the shifted logits": shifted, "the sum of the exponentials": shifted.exp().sum(1)}


EXERCISE = Exercise(
    "CrossEntropy",
    _losses,
    _cases,
    [
        Mistake(
            "the logarithm of a rounded probability",
            "A tiny probability rounds to 0, and its logarithm is -inf. Use the formula that "
            "takes the logarithm of the sum only.",
            like=_of(lambda logits: logits.softmax(1).log()),
        ),
        Mistake(
            "overflow",
            "e^1000 is inf, and e^-1000 is 0. Subtract each row's largest logit first.",
            like=_of(lambda logits: logits - logits.exp().sum(1, keepdim=True).log()),
        ),
        Mistake(
            "one loss for the whole batch",
            "Return a loss for each row. The caller takes the mean.",
            when=lambda f: f.stage == "forward" and f.problem == "shape" and f.yours.shape == (),
        ),
        Mistake(
            "ignored rows get a gradient",
            "The loss of a row with target IGNORE is 0 whatever its logits are. So its whole row "
            "of the gradient is 0.",
            like=_backward(lambda p, hot, counted, g: (p - hot) * g),
        ),
        Mistake(
            "forgets the arriving gradient",
            "These are the slopes. Row i must still be multiplied by entry i of `grad`.",
            like=_backward(lambda p, hot, counted, g: (p - hot) * counted),
        ),
        Mistake(
            "forgets the target's -1",
            "The target's logit also stands outside the logarithm, so its slope is p - 1.",
            like=_backward(lambda p, hot, counted, g: p * counted * g),
        ),
    ],
    by_hand=True,
    repeatable=True,
    steps=_steps,
    backward_steps=lambda grad, logits, targets: {"the probabilities": logits.softmax(1)},
)
