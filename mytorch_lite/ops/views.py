"""Where torch gives a view, so do we, even if a learner's op gives a copy with the same values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.tensor import Tensor


def keep_views(op: Any, by_numpy: Callable[..., Any]) -> None:
    """Replace each result of `op` by NumPy's view, if the two are equal."""
    forward = op.forward

    def viewing(ctx: Any, a: Tensor, *args: Any) -> Any:
        result, views = forward(ctx, a, *args), by_numpy(a.data, *args)
        if isinstance(result, Tensor):
            return _or_view(result, views)
        return tuple(map(_or_view, result, views))

    if not op.__module__.startswith(__package__):  # ours give views already
        op.forward = staticmethod(viewing)


def _or_view(result: Tensor, view: np.ndarray) -> Tensor:
    return Tensor(view) if np.array_equal(result.data, view, equal_nan=True) else result
