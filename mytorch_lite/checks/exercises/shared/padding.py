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
        "time and batch axes swapped",
        "The result is (T, B, ...) by default, and (B, T, ...) only if `batch_first`.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1)),
    ),
    Mistake(
        "reverses all the axes",
        "`.T` reverses every axis, the features' too. `transpose(0, 1)` swaps only time and batch.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).T),
    ),
    Mistake(
        "reshapes where it should transpose",
        "`reshape` keeps the entries in their order and only cuts the rows elsewhere. To swap "
        "the time and batch axes, use `transpose`.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).reshape(f.expected.shape)),
    ),
    Mistake(
        "ignores padding_value",
        "Some of your padding is 0, though the caller asked for another value.",
        when=lambda f: f.problem == "values" and _has_zeros_for_padding(f),
    ),
    Mistake(
        "the padding changes the dtype",
        "Joining two dtypes gives the wider one. Make the padding in the dtype of the data.",
        when=lambda f: f.problem == "dtype" and f.expected.ndim > 1,
    ),
)
