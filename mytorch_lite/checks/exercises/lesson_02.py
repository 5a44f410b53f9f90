"""Undoing a broadcast, and the four operators that need it."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers, tensor

Shape = tuple[int, ...]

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

PAIRS: list[tuple[Shape, Shape]] = [
    ((), ()),
    ((2,), (2,)),
    ((2,), (1,)),
    ((1,), (2,)),
    ((), (2,)),
    ((2,), ()),
    ((2, 1), (2,)),
    ((2,), (2, 2)),
    ((2, 3), (2, 3)),
    ((2, 3), (3,)),
    ((0, 2), (2,)),
    ((3, 1), (2, 1, 4)),
]


def summed_to(grad: np.ndarray, shape: Shape) -> np.ndarray:
    return torch.tensor(grad).sum_to_size(shape).numpy()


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


UNBROADCAST = (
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

declare(Exercise("unbroadcast", summed_to, unbroadcast_cases, UNBROADCAST))


def operator_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(tensor(rng, *a), tensor(rng, *b)) for a, b in PAIRS)
    yield Case(leaf([0.0, numbers(rng)]), tensor(rng, 2))
    # `2 * x` and `x * 2` make a constant of the number.
    yield Case(Tensor(numbers(rng)), tensor(rng, 3))
    yield Case(tensor(rng, 3), Tensor(numbers(rng)))


def gradient_is(name: str, slope: Callable[..., object]) -> Callable[[Failure], bool]:
    """The symptom that the gradient of `name` comes from this slope, a function of a and b."""
    return lambda f: (
        f.label == f"the gradient of {name}"
        and f.yours_is(summed_to(f.grad * slope(f["a"], f["b"]), f[name].shape))
    )


def has_the_other_shape(f: Failure) -> bool:
    return f.problem == "shape" and f.yours.shape in (f["a"].shape, f["b"].shape)


IN_ANY_OPERATOR = (
    Mistake(
        "saves in two calls",
        "A second `save_for_backward` replaces the first. Give one call all that you need.",
        when=lambda f: f.stage == "backward" and f.raised(ValueError, "unpack (expected 2, got 1)"),
    ),
    Mistake(
        "no unbroadcast",
        "This gradient still has the shape of the result. Each gradient must go back to the shape "
        "of its own input, and either input may have been broadcast.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.shape == f.grad.shape
        ),
    ),
    Mistake(
        "the other input's shape",
        "The first gradient is for `a` and has its shape. The second is for `b`.",
        when=lambda f: f.stage == "backward" and has_the_other_shape(f),
    ),
)


def too_early(slope_a: Callable[..., object], slope_b: Callable[..., object]) -> Mistake:
    def symptom(f: Failure) -> bool:
        name, slope = ("a", slope_a) if f.label == "the gradient of a" else ("b", slope_b)
        return f.yours_is(summed_to(f.grad, f[name].shape) * slope(f["a"], f["b"]))

    return Mistake(
        "unbroadcasts too early",
        "Each copy of an entry met a different entry of the other input. Multiply `grad` by the "
        "slope first, at the result's shape, and sum last.",
        when=symptom,
    )


DIVIDES_BY_INPUT = Mistake(
    "divides by a",
    "The result over `a` is 0 / 0 where `a` is 0. Write the slope without that division.",
    when=lambda f: f.problem == "values" and np.isnan(f.yours).any(),
    only_if=lambda f: (f["a"] == 0).any(),
)

ADD = (
    Mistake(
        "shares the gradient out",
        "Raise either input by 1, and the sum rises by 1. So each gets the whole of `grad`.",
        when=gradient_is("a", lambda a, b: 0.5),
    ),
)

SUB = (
    Mistake(
        "no minus for b",
        "Raise `b`, and `a - b` falls.",
        when=gradient_is("b", lambda a, b: 1),
    ),
)

MUL = (
    Mistake(
        "each input times itself",
        "Raise `a` by 1, and `a * b` rises by `b`. Each gradient uses the other input.",
        when=gradient_is("a", lambda a, b: a),
    ),
    too_early(lambda a, b: b, lambda a, b: a),
    DIVIDES_BY_INPUT,
)

DIV = (
    Mistake(
        "no minus for b",
        "`a / b` is `a` times `b ** -1`, and the power rule brings that -1 down.",
        when=gradient_is("b", lambda a, b: a / b**2),
    ),
    Mistake(
        "a missing square",
        "`a / b` is `a` times `b ** -1`, and the power rule lowers that exponent to -2.",
        when=gradient_is("b", lambda a, b: -a / b),
    ),
    Mistake(
        "a missing numerator",
        "This is the gradient of `1 / b`. The factor `a` belongs in it too.",
        when=gradient_is("b", lambda a, b: -1 / b**2),
    ),
    too_early(lambda a, b: 1 / b, lambda a, b: -a / b**2),
    DIVIDES_BY_INPUT,
)

for name, reference, mistakes in [
    ("Add", lambda a, b: a + b, (*ADD, *IN_ANY_OPERATOR)),
    ("Sub", lambda a, b: a - b, (*SUB, *IN_ANY_OPERATOR)),
    ("Mul", lambda a, b: a * b, (*MUL, *IN_ANY_OPERATOR)),
    ("Div", lambda a, b: a / b, (*DIV, *IN_ANY_OPERATOR)),
]:
    declare(Exercise(name, reference, operator_cases, mistakes, by_hand=True))
