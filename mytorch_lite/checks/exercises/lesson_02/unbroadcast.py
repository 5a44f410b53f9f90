"""The check of `unbroadcast`."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import shapes_that_broadcast_to
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers


def unbroadcast_cases(rng: np.random.Generator) -> Iterator[Case]:
    # Equal sizes hide a wrong axis from the shape, and unequal ones from nothing.
    for result in [
        (),
        (2,),
        (1, 2),
        (2, 1),
        (1, 1),
        (2, 2),
        (2, 3),
        (0, 2),
        (2, 2, 2),
        (2, 3, 1, 4),
    ]:
        for shape in shapes_that_broadcast_to(result):
            # Positive numbers, so that no sum is 0 and none equals one of its terms.
            yield Case(abs(numbers(rng, *result)), shape)
    for shape in shapes_that_broadcast_to((3, 2)):  # negative numbers, zeros and equal rows
        yield from (Case(np.tile(abs(numbers(rng, 2)) * [n, 0], (3, 1)), shape) for n in (-1, 0))


def added_axes(f: Failure) -> int:
    return f["grad"].ndim - len(f["shape"])


def stretched_axes(f: Failure) -> int:
    sizes = zip(f["grad"].shape[added_axes(f) :], f["shape"], strict=True)
    return sum(size != wanted for size, wanted in sizes)


def sums_other_axes(f: Failure) -> bool:
    grad = f["grad"]
    sums = (grad.sum(axes) for n in (1, 2, 3) for axes in combinations(range(grad.ndim), n))
    return f.problem == "values" and any(
        total.size == f.yours.size and f.yours_is(total.reshape(f.yours.shape)) for total in sums
    )


def is_the_mean(f: Failure) -> bool:
    with_copies = f.expected * math.prod(f["shape"])
    return f.yours_is(with_copies / np.float64(f["grad"].size))


MISTAKES = (
    Mistake(
        "the mean of the copies",
        "Each copy moved the loss in full, so their gradients add up.",
        when=is_the_mean,
    ),
    Mistake(
        "the sum is over other axes",
        "Shapes line up at the right. The sum is over the axes that `shape` lacks or has with "
        "size 1, whatever the other sizes are.",
        when=sums_other_axes,
    ),
    Mistake(
        "an axis of size 1 is missing",
        "The result has exactly `shape`, with every axis of size 1.",
        hints={r"^(?!.*(keepdims|reshape|expand_dims))": "See the option `keepdims` of `sum`."},
        when=lambda f: f.yours.ndim < f.expected.ndim and f.yours.size == f.expected.size,
    ),
    Mistake(
        "only an empty grad fails",
        "A size can be 0, in `shape` or where a 1 was stretched. The result still has `shape`.",
        hints={r"reshape\(\(?-1": "With no entries, `reshape` cannot work out a -1."},
        when=lambda f: f["grad"].size == 0,
    ),
    Mistake(
        "fails only with several added axes",
        "They are the first axes of `grad` as it was given, and the result has none of them.",
        only_if=lambda f: added_axes(f) > 1,
    ),
    Mistake(
        "fails only with several stretched axes",
        "`shape` can hold several sizes of 1, and each may have been stretched.",
        only_if=lambda f: stretched_axes(f) > 1,
    ),
    Mistake(
        "the result has too many axes",
        "The result has exactly `shape`, so it lacks the axes that broadcasting added in front.",
        when=lambda f: f.yours.ndim > f.expected.ndim,
    ),
    Mistake(
        "fails only with both added axes and sizes of 1",
        "One `grad` can have both. Its first axes were added, and `shape` lines up with its last.",
        only_if=lambda f: added_axes(f) and 1 in f["shape"],
    ),
    Mistake(
        "a stretched axis is still there",
        "Wherever `shape` has size 1, so has the result: it holds the sum along that axis.",
        when=lambda f: (
            f.yours.ndim == f.expected.ndim
            and any(
                yours != right == 1 for yours, right in zip(f.yours.shape, f["shape"], strict=True)
            )
            and stretched_axes(f)
        ),
    ),
)


def _torch_unbroadcast(grad: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return torch.tensor(grad).sum_to_size(shape).numpy()


EXERCISE = Exercise("unbroadcast", _torch_unbroadcast, unbroadcast_cases, MISTAKES)
