"""The check of `unbroadcast`."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import Shape, summed_to
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers

# The shape of a result, and the shapes that broadcast to it.
BROADCASTS: dict[Shape, list[Shape]] = {
    (): [()],
    (2,): [(2,), (1,), ()],
    (1, 2): [(2,), (1, 2)],
    (2, 2): [(2,), (2, 1), (1, 2), (1, 1), (1,), ()],
    (2, 3): [(2, 3), (3,), (2, 1), (1, 3)],
    (0, 2): [(1, 2), (2,), (0, 1)],
    (2, 2, 2): [(2,), (2, 1), (1, 2, 1)],
    (2, 3, 1, 4): [(3, 1, 1), (2, 1, 1, 4)],
}


def unbroadcast_cases(rng: np.random.Generator) -> Iterator[Case]:
    for result, shapes in BROADCASTS.items():
        # Positive numbers, so that no sum is 0 and none equals one of its terms.
        yield from (Case(abs(numbers(rng, *result)), shape) for shape in shapes)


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


MISTAKES = (
    Mistake(
        "averages the copies",
        "Each copy moved the loss in full, so their gradients add up. Nothing is divided.",
        when=lambda f: f.yours_is(f.expected * math.prod(f["shape"]) / f["grad"].size),
    ),
    Mistake(
        "keeps one copy",
        "Every copy of an entry has a gradient of its own, and all of them count.",
        when=lambda f: f.problem == "values" and np.isin(f.yours, f["grad"]).all(),
    ),
    Mistake(
        "guesses the axis from its size",
        "Two axes can have the same size, so a size does not tell which was added. Shapes line up "
        "at the right: the added axes are always the first.",
        when=lambda f: added_axes(f) and sums_other_axes(f),
    ),
    Mistake(
        "drops an axis of size 1",
        "An axis that `shape` has with size 1 must still be there after its sum: see `keepdims`. "
        "Dropping it also renumbers the axes after it.",
        when=lambda f: f.yours.ndim < f.expected.ndim and f.yours.size == f.expected.size,
    ),
    Mistake(
        "fails on an empty axis",
        "A size of 1 can be stretched to 0. Ask whether two sizes differ, not which is larger.",
        only_if=lambda f: f["grad"].size == 0,
    ),
    Mistake(
        "undoes only one added axis",
        "Broadcasting adds as many axes in front as it needs, and each must be summed away.",
        only_if=lambda f: added_axes(f) > 1,
    ),
    Mistake(
        "undoes only one stretched axis",
        "`shape` can hold several sizes of 1, and each may have been stretched.",
        only_if=lambda f: stretched_axes(f) > 1,
    ),
    Mistake(
        "leaves the added axes",
        "Where `grad` has more axes than `shape`, the extra ones are in front. Sum them away "
        "first, so that the two shapes line up.",
        when=lambda f: f.yours.ndim > f.expected.ndim,
        only_if=added_axes,
    ),
    Mistake(
        "counts axes before the shapes line up",
        "Added axes alone work, and so do stretched ones. With both, axis i of `shape` is not "
        "axis i of `grad`: shapes line up at the right. Sum the added axes away first.",
        only_if=lambda f: added_axes(f) and 1 in f["shape"],
    ),
    Mistake(
        "leaves the stretched axes",
        "Broadcasting does two things: it adds axes in front, and it stretches sizes of 1. Undo "
        "the second as well.",
        when=lambda f: f.yours.ndim == f.expected.ndim and f.yours.size > f.expected.size,
        only_if=stretched_axes,
    ),
)


EXERCISE = Exercise("unbroadcast", summed_to, unbroadcast_cases, MISTAKES)
