"""Gives each side its own copy of a case's arguments: Tensors for ours, tensors for torch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence as TorchPacked

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence


def for_learner(thing: Any) -> Any:
    return _copy(thing, _our_tensor, PackedSequence)


def for_torch(thing: Any) -> Any:
    return _copy(thing, _torch_tensor, _torch_packed)


def as_arrays(thing: Any) -> Any:
    """The same nesting with ndarrays for Tensors. PackedSequences stay as they are."""
    return _copy(
        thing, lambda tensor: tensor.data, lambda data, *rest: PackedSequence(Tensor(data), *rest)
    )


def _our_tensor(tensor: Tensor) -> Tensor:
    twin = Tensor(tensor.data.copy(order="K"), requires_grad=tensor.requires_grad)
    twin.grad = None if tensor.grad is None else _our_tensor(tensor.grad)
    return twin


def _torch_tensor(tensor: Tensor) -> torch.Tensor:
    twin = torch.from_numpy(tensor.data.copy()).requires_grad_(tensor.requires_grad)
    twin.grad = None if tensor.grad is None else _torch_tensor(tensor.grad)
    return twin


def _torch_packed(data: torch.Tensor, *indices: np.ndarray) -> TorchPacked:
    return TorchPacked(data, *map(torch.from_numpy, indices))


def _copy(thing: Any, new_tensor: Callable[[Tensor], Any], new_packed: Callable[..., Any]) -> Any:
    twins: dict[int, Any] = {}  # a Tensor passed twice stays one Tensor

    def copy(part: Any) -> Any:
        if isinstance(part, Tensor):
            return twins.setdefault(id(part), new_tensor(part))
        if isinstance(part, PackedSequence):
            return new_packed(*(copy(getattr(part, name)) for name in TorchPacked._fields))
        if isinstance(part, partial):
            return partial(part.func, *part.args, **copy(part.keywords))
        if isinstance(part, dict):
            return {key: copy(item) for key, item in part.items()}
        if type(part) in (list, tuple):
            return type(part)(map(copy, part))
        return part.copy(order="K") if isinstance(part, np.ndarray) else part

    return copy(thing)
