"""Changes in place: `x += y` and `x[index] = y`.

The new values always go into the tensor's own memory, so every alias sees them. If gradients are
involved, the change also becomes a Node. The tensor, and each view that shares the changed memory,
then gets a new `grad_fn`. Older Nodes still send their gradients to the tensor as it was before.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.modes import thread
from mytorch_lite.ops.extras import Overwritten
from mytorch_lite.safety import aliases
from mytorch_lite.safety.aliases import ViewLink
from mytorch_lite.safety.saved_data import owner_of
from mytorch_lite.tensor import Tensor

RANK_OF_KIND = {"b": 0, "u": 1, "i": 1, "f": 2}  # booleans, then integers, then floats


def update(tensor: Tensor, operation: Callable[[Any, Any], Tensor], other: Any) -> Tensor:
    """Put the result of `operation(tensor, other)` into `tensor`, and return `tensor`."""
    before = tensor
    if _is_recorded(tensor, other):
        before = _twin(tensor)
        before.data = tensor.data.copy()  # the op may save it
    result = operation(before, other)
    is_higher_kind = RANK_OF_KIND[result.dtype.kind] > RANK_OF_KIND[tensor.dtype.kind]
    if result.shape != tensor.shape or is_higher_kind:
        raise RuntimeError(
            f"a result of shape {result.shape} and dtype {result.dtype} does not fit in place into "
            f"shape {tensor.shape} and dtype {tensor.dtype}: write `x = x + y`, not `x += y`"
        )
    assign(tensor, ..., result)
    return tensor


def assign(tensor: Tensor, index: Any, value: Tensor) -> None:
    """Do `tensor[index] = value`, and record it if gradients are involved."""
    if not _is_recorded(tensor, value):
        tensor.data[index] = value.data
        return
    base = tensor if tensor._link is None else tensor._link.base
    if owner_of(base) is not owner_of(tensor):  # one of them was given other `.data`
        base = tensor
    if base.requires_grad and base.is_leaf:
        raise RuntimeError(
            "a leaf that requires grad, or a view of one, cannot be changed in place while ops are "
            "recorded: update a weight under `with no_grad():`, or write `x = x + y`"
        )
    if base.dtype.kind != "f":
        raise RuntimeError(f"a tensor of dtype {base.dtype} cannot hold values that require grad")

    positions_of = _positions_in(base.data)
    changed = np.array(positions_of(tensor.data)[index])
    tensor.data[index] = value.data
    _continue_as(base, Overwritten.apply(_twin(base), changed, value))
    for link in weakref.getweakrefs(base):
        view = link.view() if isinstance(link, ViewLink) else None
        if view is not None and np.shares_memory(view.data, tensor.data):
            positions = positions_of(view.data)
            if np.isin(positions, changed).any():
                _continue_as(view, _twin(base).reshape(-1)[positions])


def _is_recorded(tensor: Tensor, other: Any) -> bool:
    return thread.mode.recording and (
        tensor.requires_grad or getattr(other, "requires_grad", False)
    )


def _twin(tensor: Tensor) -> Tensor:
    """Return another Tensor with the same data and the same place in the graph."""
    twin = tensor.detach()
    _copy_place(tensor, twin)
    return twin


def _continue_as(tensor: Tensor, successor: Tensor) -> None:
    """Give `tensor` the place of `successor` in the graph, and remember its old place."""
    if not tensor._past:
        tensor._past = []
    aliases.changes += 1
    tensor._past.append((aliases.changes, _twin(tensor)))
    _copy_place(successor, tensor)


def _copy_place(source: Tensor, target: Tensor) -> None:
    target.grad_fn, target.output_index = source.grad_fn, source.output_index
    target._requires_grad = source._requires_grad


def _positions_in(base: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that says where each element of a view lies in `base`, once flattened."""
    addresses = _addresses(base).ravel()
    order = addresses.argsort(kind="stable")
    return lambda view: np.asarray(order[addresses.searchsorted(_addresses(view), sorter=order)])


def _addresses(array: np.ndarray) -> np.ndarray:
    indices: Any = np.indices(array.shape, np.int64, sparse=True)
    steps = (index * stride for index, stride in zip(indices, array.strides, strict=True))
    return np.asarray(sum(steps, np.int64(array.ctypes.data)))
