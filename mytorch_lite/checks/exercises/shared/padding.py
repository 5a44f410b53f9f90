"""Inputs and mistakes for the functions that pad."""

from collections.abc import Sequence
from typing import Any

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure

# Lengths and the shape of a step. With T = B, swapped axes keep the shape.
SHAPES: Sequence[tuple[list[int], list[int]]] = [
    ([1, 2], []),
    ([3, 1], []),
    ([1, 3, 2], []),
    ([1, 3], [2]),
    ([2, 1, 2], [1]),
    ([1, 2], [2, 3]),
    ([2, 2], []),  # nothing to pad
    ([3], [2]),
]


def reordered(failure: Failure, order: Any) -> bool:
    """Whether the padded batch is right, but for its sequences coming in `order`."""
    axis = 0 if failure["batch_first"] else 1
    return failure.expected.ndim > 1 and failure.yours_is(failure.expected.take(order, axis))


def _has_zeros_for_padding(failure: Failure) -> bool:
    wrong = failure.yours != failure.expected
    return (failure.expected[wrong] == failure["padding_value"]).all() and not failure.yours[
        wrong
    ].any()


ANY_PADDED_RESULT = (
    Mistake(
        "the time and batch axes are swapped",
        "The result is (T, B, ...) by default, and (B, T, ...) only if `batch_first`.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1)),
    ),
    Mistake(
        "all the axes are reversed",
        "That is what `.T` does, to the features too. Only time and batch change places.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).T),
    ),
    Mistake(
        "the entries keep the other layout's order",
        "That is what `reshape` does: it only cuts the rows elsewhere. The time and batch axes "
        "must change places.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).reshape(f.expected.shape)),
    ),
    Mistake(
        "some padding is 0",
        "The caller asked for another value.",
        when=lambda f: f.problem == "values" and _has_zeros_for_padding(f),
    ),
    Mistake(
        "the padded batch has another dtype",
        "One way to get this is padding made in another dtype than the data: joining two gives "
        "the wider one.",
        when=lambda f: f.problem == "dtype" and f.expected.ndim > 1,
    ),
)
