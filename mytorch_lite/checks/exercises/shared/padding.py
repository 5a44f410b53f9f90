"""Inputs and mistakes for the functions that pad."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor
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
    ([3, 3], [2, 1]),
    ([1, 1, 1], [2]),
    ([3], [2]),
]

DTYPES = (np.int64, np.float32, np.float64)


def tokens(values: Any, dtype: type) -> Tensor:
    """Make whole numbers, which may look like padding. As float64 they require grad."""
    return Tensor(np.array(values, dtype), requires_grad=dtype is np.float64)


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
        "Only time and batch change places. The axes of a step stay last, in their order.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).T),
    ),
    Mistake(
        "the entries keep the other layout's order",
        "The shape is right, but step t of sequence b must stand at [t, b], or at [b, t] if "
        "`batch_first`.",
        hints={r"\.reshape\(": "A `reshape` never changes the order of the entries."},
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).reshape(f.expected.shape)),
    ),
    Mistake(
        "some padding is 0",
        "All of it must be `padding_value`.",
        when=lambda f: f.problem == "values" and _has_zeros_for_padding(f),
    ),
    Mistake(
        "the padded batch has another dtype",
        "Both its real entries and its padding must have the dtype of the data.",
        hints={r"np\.full\((?![^\n]*dtype)[^\n]*padding_value\)": "`np.full` takes a `dtype`."},
        when=lambda f: f.problem == "dtype" and f.expected.ndim > 1,
    ),
)
