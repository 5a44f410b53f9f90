"""Copies a case's arguments, so that no run can change those of another."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence


def for_learner(thing: Any) -> Any:
    return copy_with(thing, _copy_tensor, PackedSequence)


def as_arrays(thing: Any) -> Any:
    """Return the same nesting with ndarrays for Tensors. PackedSequences stay as they are."""
    return copy_with(
        thing, lambda tensor: tensor.data, lambda data, *rest: PackedSequence(Tensor(data), *rest)
    )


def _copy_tensor(tensor: Tensor) -> Tensor:
    # An unpickled array has a dtype object of its own, with which every op would be slower.
    twin = Tensor(tensor.data.astype(tensor.dtype.type), requires_grad=tensor.requires_grad)
    twin.grad = None if tensor.grad is None else _copy_tensor(tensor.grad)
    return twin


def copy_with(thing: Any, new_tensor: Callable[..., Any], new_packed: Callable[..., Any]) -> Any:
    """Copy nested arguments, with these functions for the Tensors and PackedSequences."""
    twins: dict[int, Any] = {}  # a Tensor passed twice stays one Tensor

    def copy(part: Any) -> Any:
        if isinstance(part, Tensor):
            return twins.setdefault(id(part), new_tensor(part))
        if isinstance(part, PackedSequence):
            return new_packed(*map(copy, part))
        if isinstance(part, partial):
            return partial(part.func, *part.args, **copy(part.keywords))
        if isinstance(part, dict):
            return {key: copy(item) for key, item in part.items()}
        if type(part) in (list, tuple):
            return type(part)(map(copy, part))
        return part.copy(order="K") if isinstance(part, np.ndarray) else part

    return copy(thing)
