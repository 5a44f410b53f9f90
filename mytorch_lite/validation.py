"""Argument checks. Each raises an error that says what it expected and what it got.

An exercise's stub already holds its calls to them. None of them uses an exercise.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from mytorch_lite.tensor import Tensor

# Any argument


def require_type(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, but got {type(value).__name__}")


def require_integer(name: str, value: Any, at_least: int | None = None) -> None:
    if not isinstance(value, (int, np.integer)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, but got {value!r}")
    if at_least is not None and value < at_least:
        raise ValueError(f"{name} must be at least {at_least}, but got {value}")


def require_between(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        raise ValueError(f"{name} must be between {low} and {high}, but got {value}")


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, but got {value!r}")


def require_shape(name: str, array: Any, expected: Sequence[int | str]) -> None:
    """Require the shape `expected`. A string in it names a dim that may have any size."""
    shape = array.data.shape if isinstance(array, Tensor) else np.shape(array)
    if shape == expected:
        return
    fits = (size == x or isinstance(x, str) for size, x in zip(shape, expected, strict=True))
    if len(shape) != len(expected) or not all(fits):
        wanted = str(tuple(expected)).replace("'", "")
        raise ValueError(f"{name} must have shape {wanted}, but has shape {shape}")


def require_tensor(name: str, tensor: Any, shape: Sequence[int | str]) -> None:
    if not (isinstance(tensor, Tensor) and tensor.data.shape == shape):  # a shortcut, for speed
        require_type(name, tensor, Tensor)
        require_shape(name, tensor, shape)


def require_integers(name: str, values: Any) -> None:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, but holds {array.dtype}: {values!r:.60}")


def require_whole_numbers(name: str, values: Any) -> None:
    """Require integers, or whole floats such as 3.0. The sum of a mask may give those."""
    array = np.asarray(values)
    if not (array.dtype.kind == "f" and np.isfinite(array).all() and (array % 1 == 0).all()):
        require_integers(name, array)


def require_indices(name: str, indices: Any, size: int) -> None:
    require_integers(name, indices)
    array = np.asarray(indices)
    outside = array[(array < 0) | (array >= size)]
    if outside.size:
        raise IndexError(f"{name} must be from 0 to {size - 1}, but got {outside[0]}")


# Dims and shapes


def require_dim(name: str, dim: Any, ndim: int) -> None:
    require_integer(name, dim)
    if not -ndim <= dim < ndim:
        expected = f"must be from {-ndim} to {ndim - 1}" if ndim else "needs a tensor with dims"
        raise IndexError(f"{name} {expected}, but got {dim}")


def require_dims(name: str, dims: Any, ndim: int) -> None:
    """Require None, one dim, or several different ones."""
    if isinstance(dims, Sequence):
        for dim in dims:
            require_dim(name, dim, ndim)
        if len({dim % ndim for dim in dims}) != len(dims):
            raise ValueError(f"{name} must name each dim once, but got {dims}")
    elif dims is not None:
        require_dim(name, dims, ndim)


def _broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    """Say whether each size, counted from the end, is 1 or equal to the other shape's."""
    for dim in range(-min(len(a), len(b)), 0):
        if a[dim] != b[dim] and a[dim] != 1 and b[dim] != 1:
            return False
    return True


def require_broadcastable(a: Tensor, b: Tensor) -> None:
    if isinstance(a, Tensor) and isinstance(b, Tensor) and a.data.shape == b.data.shape:
        return
    require_type("a", a, Tensor)
    require_type("b", b, Tensor)
    if not _broadcast(a.shape, b.shape):
        raise ValueError(
            f"a of shape {a.shape} and b of shape {b.shape} do not broadcast: "
            "counted from the last dim, their sizes must be equal or 1"
        )


def require_multipliable(a: Tensor, b: Tensor) -> None:
    left, right = a.shape, b.shape
    if not left or not right:
        problem = "each needs at least one dim"
    elif left[-1] != (rows := right[-2:][0]):
        problem = f"a has {left[-1]} columns, so b must have {left[-1]} rows, not {rows}"
    elif not _broadcast(left[:-2], right[:-2]):
        problem = f"their batch dims {left[:-2]} and {right[:-2]} must broadcast"
    else:
        return
    raise ValueError(f"cannot multiply a of shape {left} by b of shape {right}: {problem}")


def require_reshapable(a: Tensor, shape: Sequence[int]) -> None:
    for size in shape:
        require_integer("each size in shape", size, at_least=-1)
    known = math.prod(size for size in shape if size != -1)
    unknowns, count = list(shape).count(-1), a.data.size
    if not (known == count if unknowns == 0 else unknowns == 1 and known and count % known == 0):
        raise ValueError(
            f"shape must hold the {count} elements of a tensor of shape {a.shape}, "
            f"with at most one -1, but got {tuple(shape)}"
        )


# Joining and splitting


def require_tensors(name: str, tensors: Any) -> None:
    if not isinstance(tensors, (list, tuple)):
        raise TypeError(f"{name} must be a list or tuple, but got {type(tensors).__name__}")
    if not tensors:
        raise ValueError(f"{name} must hold at least one Tensor, but is empty")
    for i, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name}[{i}] must be a Tensor, but got {type(tensor).__name__}")


def require_joinable(
    name: str, tensors: Sequence[Tensor], dim: int, padding_value: float | None = None
) -> None:
    """Require shapes that agree on every dim but `dim`, and dtypes that hold `padding_value`.

    If `tensors` is a single Tensor, its rows are taken as the tensors.
    """
    if isinstance(tensors, Tensor) and tensors.ndim > 0:
        tensors = [Tensor(row) for row in tensors.data]
    require_tensors(name, tensors)
    first = tensors[0].shape
    if not first:
        raise ValueError(f"{name}[0] must have at least one dim, but has shape ()")
    require_dim("dim", dim, len(first))
    dim %= len(first)
    before, after = first[:dim], first[dim + 1 :]
    for i, tensor in enumerate(tensors):
        shape = tensor.shape
        if len(shape) != len(first) or shape[dim + 1 :] != after or shape[:dim] != before:
            raise ValueError(
                f"{name}[{i}] must match {name}[0], of shape {first}, on every dim but {dim}, "
                f"but has shape {shape}"
            )
        if padding_value is not None and tensor.dtype.kind in "iu":
            limits = np.iinfo(tensor.dtype)
            about = f"padding_value, for {name} of dtype {tensor.dtype},"
            require_between(about, padding_value, limits.min, limits.max)


def require_stackable(tensors: Sequence[Tensor], dim: int) -> None:
    require_tensors("tensors", tensors)
    require_dim("dim", dim, tensors[0].ndim + 1)
    for i, tensor in enumerate(tensors):
        require_shape(f"tensors[{i}]", tensor, tensors[0].shape)


def require_sizes(a: Tensor, sizes: Sequence[int], dim: int) -> None:
    require_dim("dim", dim, a.ndim)
    for size in sizes:
        if type(size) is not int or size < 0:
            require_integer("each of sizes", size, at_least=0)
    if len(sizes) == 0 or sum(sizes) != a.shape[dim]:
        raise ValueError(
            f"sizes must be one or more numbers that add up to {a.shape[dim]}, the size of dim "
            f"{dim} in shape {a.shape}, but got {list(sizes)}"
        )


def require_splittable(tensor: Tensor, size_or_sizes: Any, dim: int) -> None:
    """Check a split into pieces of one size. `require_sizes` checks a list of sizes."""
    require_type("tensor", tensor, Tensor)
    if not isinstance(size_or_sizes, (list, tuple, np.ndarray)):
        require_dim("dim", dim, tensor.ndim)
        require_integer("the size of a piece", size_or_sizes, at_least=min(1, tensor.shape[dim]))


def require_batch(batch: Mapping[str, Tensor], parts: int) -> None:
    require_type("batch", batch, Mapping)
    require_integer("parts", parts, at_least=1)
    if not batch:
        raise ValueError("batch must hold at least one Tensor, but is empty")
    first = next(iter(batch))
    for key, tensor in batch.items():
        require_type(f"batch[{key!r}]", tensor, Tensor)
        if tensor.ndim == 0:
            raise ValueError(f"batch[{key!r}] must have rows, but has shape ()")
        if len(tensor) != len(batch[first]):
            raise ValueError(
                f"batch[{key!r}] has {len(tensor)} rows, "
                f"but must have {len(batch[first])}, as batch[{first!r}] has"
            )
    if parts > len(batch[first]):
        raise ValueError(f"parts must be at most the {len(batch[first])} rows, but got {parts}")


def require_same_steps(outputs: Tensor, targets: Tensor) -> None:
    require_type("outputs", outputs, Tensor)
    require_type("targets", targets, Tensor)
    if outputs.ndim == 0 or targets.shape[:1] != outputs.shape[:1]:
        raise ValueError(
            "outputs and targets must have the same number of steps on axis 0, "
            f"but have shapes {outputs.shape} and {targets.shape}"
        )


# Sequences


def require_lengths(name: str, lengths: Any, enforce_sorted: bool = False) -> None:
    """Require one or more positive integers."""
    require_shape(name, lengths, ("n",))
    array = np.asarray(lengths)
    if array.size == 0:
        raise ValueError(f"{name} must hold at least one number, but is empty")
    require_integers(name, array)
    if array.min() < 1:
        raise ValueError(
            f"{name} must all be at least 1, but got {array.min()} at position {array.argmin()}: "
            "an empty sequence cannot be packed"
        )
    if enforce_sorted and (array[1:] > array[:-1]).any():
        raise ValueError(
            f"with enforce_sorted=True, {name} must be longest first, but got {array.tolist()}"
        )


def require_batch_sizes(batch_sizes: Any) -> None:
    require_lengths("batch_sizes", batch_sizes)
    array = np.asarray(batch_sizes)
    if (array[1:] > array[:-1]).any():
        raise ValueError(
            f"batch_sizes must never grow, but got {array.tolist()}: "
            "it counts the sequences at each time step, and is not their lengths"
        )


def require_permutation(name: str, indices: Any, size: int | None = None) -> None:
    require_shape(name, indices, ("n" if size is None else size,))
    array = np.asarray(indices)
    if array.size:
        require_integers(name, array)
    if (np.sort(array) != np.arange(array.size)).any():
        raise ValueError(
            f"{name} must hold each of 0 to {array.size - 1} once, but got {array.tolist()}"
        )


def require_packable(sequences: Sequence[Tensor], enforce_sorted: bool) -> None:
    require_joinable("sequences", sequences, 0)
    lengths = np.array([len(sequence) for sequence in sequences])
    require_lengths("the lengths of sequences", lengths, enforce_sorted)


def require_padded(padded: Tensor, lengths: Any, batch_first: bool, enforce_sorted: bool) -> None:
    require_type("the padded batch", padded, Tensor)
    require_whole_numbers("lengths", lengths)
    lengths = np.asarray(lengths, dtype=int)
    require_lengths("lengths", lengths, enforce_sorted)
    layout = "(B, T, ...)" if batch_first else "(T, B, ...)"
    reading = f"batch_first={batch_first} reads shape {padded.shape} as {layout}"
    if padded.ndim < 2:
        raise ValueError(f"the padded batch must have at least 2 dims: {reading}")
    batch, steps = padded.shape[:2] if batch_first else padded.shape[1::-1]
    if len(lengths) != batch:
        raise ValueError(f"lengths must have {batch} entries, but has {len(lengths)}: {reading}")
    if (longest := lengths.max()) > steps:
        raise ValueError(f"lengths must be at most {steps}, but got {longest}: {reading}")


def require_total_length(total_length: int | None, batch_sizes: np.ndarray) -> None:
    if total_length is not None:
        require_integer("total_length", total_length, at_least=len(batch_sizes))


def require_step(projected: Tensor, hidden: Tensor, weight_hh: Tensor, gates: int) -> None:
    """Require that the shapes of one recurrent step agree."""
    if not (isinstance(hidden, Tensor) and hidden.data.ndim == 2):
        require_tensor("hidden", hidden, ("B", "H"))
    batch, size = hidden.data.shape
    require_tensor("weight_hh", weight_hh, (gates * size, size))
    require_tensor("projected", projected, (batch, gates * size))


def require_spans(
    states: Tensor, spans: Any, start_sentinel: Tensor, end_sentinel: Tensor, lengths: Any
) -> None:
    require_tensor("states", states, ("B", "T", "2H"))
    batch, steps, width = states.shape
    if width % 2:
        raise ValueError(f"states must have two halves on the last dim, but its size is {width}")
    require_tensor("start_sentinel", start_sentinel, (width // 2,))
    require_tensor("end_sentinel", end_sentinel, (width // 2,))
    require_shape("spans", spans, (batch, "S", 2))
    require_integers("spans", spans)
    if lengths is not None:
        require_shape("lengths", lengths, (batch,))
        require_whole_numbers("lengths", lengths)
    limits = np.full(batch, steps) if lengths is None else np.asarray(lengths)
    if (limits > steps).any():
        raise ValueError(f"lengths must be at most {steps}, but got {limits.max()}")
    starts, ends = np.moveaxis(np.asarray(spans), -1, 0)
    for b, s in np.argwhere((starts < 0) | (starts > ends) | (ends >= limits[:, None])):
        raise ValueError(
            f"spans[{b}, {s}] must have 0 <= start <= end < {limits[b]}, its sequence's length, "
            f"but is ({starts[b, s]}, {ends[b, s]})"
        )
