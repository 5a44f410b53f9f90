"""Makes a learner's answers in an export return a view or a copy, whichever torch returns.

The checks accept both, since the values are equal. But a later change in place would differ.
Outside an export, this file changes nothing.
"""

import sys
from functools import wraps
from typing import Any

import numpy as np

from mytorch_lite.ops import arithmetic, concat, elementwise, extras, shapes
from mytorch_lite.safety.saved_data import data_in
from mytorch_lite.tensor import Tensor

_VIEWS: dict[Any, Any] = {
    shapes.Reshape: np.reshape,
    shapes.Transpose: np.swapaxes,
    shapes.Slice: lambda array, index: array[index],
    concat.Split: lambda array, sizes, dim: np.split(array, np.cumsum(sizes)[:-1], dim),
}


def _viewing(forward: Any, by_numpy: Any) -> Any:
    """Replace each result of `forward` by NumPy's view, if the two are equal."""

    def view_results(ctx: Any, a: Tensor, *args: Any) -> Any:
        result, views = forward(ctx, a, *args), by_numpy(a.data, *args)
        if isinstance(result, Tensor):
            return _or_view(result, views)
        return tuple(map(_or_view, result, views))

    return view_results


def _or_view(result: Tensor, view: np.ndarray) -> Tensor:
    return Tensor(view) if np.array_equal(result.data, view, equal_nan=True) else result


def copying(function: Any) -> Any:
    """In an export, make `function` copy each result that shares memory with an argument."""

    def copy_results(*args: Any, **options: Any) -> Any:
        given = data_in([*args, *options.values()], [])  # now, since `ctx` may save the result
        return _or_copy(function(*args, **options), given)

    return wraps(function)(copy_results) if "mytorch_lite.answers" in sys.modules else function


def _or_copy(result: Any, given: list[Any]) -> Any:
    if isinstance(result, list | tuple):  # `_make` makes a PackedSequence
        return getattr(result, "_make", type(result))(_or_copy(each, given) for each in result)
    if isinstance(result, Tensor) and any(np.may_share_memory(result.data, x.data) for x in given):
        return extras.ByNumPy.apply(result, result.data.copy(), np.asarray)
    return result


for _module in arithmetic, elementwise, shapes, concat:
    for _op in vars(_module).values():
        if hasattr(_op, "forward") and ".answers." in _op.__module__:  # a learner wrote it
            _forward = _viewing(_op.forward, _VIEWS[_op]) if _op in _VIEWS else copying(_op.forward)
            _op.forward = staticmethod(_forward)
cat, stack = copying(concat.cat), copying(concat.stack)
