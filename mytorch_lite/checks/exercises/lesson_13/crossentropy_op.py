"""The check of `CrossEntropy`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import with_slope
from mytorch_lite.checks.failure import Failure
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
    yield Case(leaf([[-1000, 1000, -1000], [1000, -1000, 999]]), np.array([1, IGNORE]))
    yield Case(leaf([[0, 0, 0], [1.5, -0.4, 1.5]]), np.array([1, 2]))


def _unshifted(logits: Any, targets: np.ndarray) -> Any:
    logs = logits - logits.exp().sum(1, keepdim=True).log()
    return functional.nll_loss(logs, torch.from_numpy(targets), reduction="none")


def _backward(slope: Callable[..., Any]) -> Callable[..., Any]:
    """Make a version whose backward is `slope(probabilities, targets, counted, grad)`.

    `targets` has 1 at each target, and `counted` has 1 in each row that counts.
    """

    def losses(logits: Any, targets: np.ndarray) -> Any:
        hot = torch.from_numpy(targets[:, None] == np.arange(logits.shape[1])).double()
        parts = logits.softmax(1), hot, hot.sum(1, keepdim=True)
        return with_slope(_losses(logits, targets), logits, lambda g: slope(*parts, g[:, None]))

    return losses


def _is_off_by_the_shift(f: Failure) -> bool:
    shift = f["logits"].max(1) * (f["targets"] != IGNORE)
    return f.yours_is(f.expected + shift) or f.yours_is(f.expected - shift)


def _is_wrong_only_at_targets(f: Failure) -> bool:
    is_target = f["targets"][:, None] == np.arange(f["logits"].shape[1])
    return f.stage == "backward" and f.yours_is(np.where(is_target, f.yours, f.expected))


def _steps(logits: Any, targets: np.ndarray) -> dict[str, Any]:
    shifted = logits - logits.amax(1, keepdim=True)
    return {"the shifted logits": shifted, "the sum of the exponentials": shifted.exp().sum(1)}


EXERCISE = Exercise(
    "CrossEntropy",
    _losses,
    _cases,
    [
        Mistake(
            "fails only for a very unlikely target",
            "A target's logit is so far below its row's largest that e to their difference is 0 or "
            "inf. The loss must still be about their distance, and the gradient finite.",
            when=lambda f: f.problem == "values" or f.raised(ValueError, "domain"),
            only_if=lambda f: any(
                t != IGNORE and row.max() - row[t] > 700
                for row, t in zip(f["logits"], f["targets"], strict=True)
            ),
        ),
        Mistake(
            "not finite for logits far from 0",
            "A float cannot hold e^1000 or e^-1000. The loss must be right even so: it depends "
            "only on how far each logit is below its row's largest.",
            like=_unshifted,
        ),
        Mistake(
            "each loss is off by its row's largest logit",
            "A shift cancels only if the target's logit gets it just as those in the sum do.",
            when=_is_off_by_the_shift,
        ),
        Mistake(
            "only the targets' entries of the gradient are wrong",
            "There the slope is p - 1, and the row's entry of `grad` multiplies all of it.",
            when=_is_wrong_only_at_targets,
        ),
        Mistake(
            "the result has no axis",
            "It must have a loss for each row, however many there are.",
            hints={r"mean\(|/ (len|[nN]\b)": "The caller takes the mean."},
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
            "These are the slopes alone. Row i must be entry i of `grad` times its slopes.",
            like=_backward(lambda p, hot, counted, g: (p - hot) * counted),
        ),
        Mistake(
            "the gradient lacks the target's -1",
            "The target's logit gets the slope p, as the others do. But it also stands outside "
            "the logarithm, so its slope is p - 1.",
            like=_backward(lambda p, hot, counted, g: p * counted * g),
        ),
    ],
    by_hand=True,
    repeatable=True,
    steps=_steps,
    backward_steps=lambda grad, logits, targets: {"the probabilities": logits.softmax(1)},
)
