"""Tensor: an ndarray that remembers which op made it. The ops do the work of its methods."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from mytorch_lite.modes import generator, no_grad

__all__ = ["Tensor", "cat", "chunk", "split", "stack"]

Dims = int | Sequence[int] | None
FLOAT64, FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)  # these two need no checking
_allocate = object.__new__


class Maximum(NamedTuple):
    values: Tensor
    indices: Tensor


class Tensor:
    """An array of numbers that can take part in a graph. An ndarray is wrapped, not copied.

    data:          the ndarray
    grad:          on a leaf, the gradient so far: a Tensor, or None before the first backward
    grad_fn:       the Node that made this tensor, or None for a leaf
    output_index:  which of that Node's outputs this tensor is
    """

    __slots__ = (
        "__weakref__",
        "_link",  # this and `_past` belong to `safety`
        "_past",
        "_requires_grad",
        "data",
        "grad",
        "grad_fn",
        "output_index",
    )
    __hash__ = object.__hash__

    def __init__(self, data: Any, requires_grad: bool = False) -> None:
        if type(data) is not ndarray or (data.dtype is not FLOAT64 and data.dtype is not FLOAT32):
            data = _as_numbers(data)
        self.data: ndarray = data
        self.grad: Tensor | None = None
        self.grad_fn: engine.Node | None = None
        self.output_index = 0
        self._requires_grad = False
        self._link: aliases.ViewLink | None = None
        self._past: Any = ()
        if requires_grad:
            self.requires_grad = True

    def __getstate__(self) -> Any:
        state: Any = super().__getstate__()
        return state[0], state[1] | {"_link": None}  # the copy of a view is not a view

    def __setstate__(self, state: Any) -> None:
        self._link, self._past = None, ()
        for name, value in ((state[0] or {}) | state[1]).items():
            setattr(self, name, value)

    @staticmethod
    def zeros(*shape: Any, requires_grad: bool = False) -> Tensor:
        return Tensor(np.zeros(_as_tuple(shape)), requires_grad)

    @staticmethod
    def ones(*shape: Any, requires_grad: bool = False) -> Tensor:
        return Tensor(np.ones(_as_tuple(shape)), requires_grad)

    @staticmethod
    def randn(*shape: Any, requires_grad: bool = False) -> Tensor:
        return Tensor(generator.standard_normal(_as_tuple(shape)), requires_grad)

    # The graph

    def _set_requires_grad(self, wanted: bool) -> None:
        if not wanted:
            if self.grad_fn is not None:
                raise RuntimeError("requires_grad can be switched off on a leaf only: use detach()")
        elif not self._requires_grad:
            self._link = None  # a new leaf is outside the graph of the tensor that it views
            if self.data.dtype is not FLOAT64 and self.data.dtype.kind != "f":
                self.data = self.data.astype(np.float64)
        self._requires_grad = wanted

    requires_grad = property(operator.attrgetter("_requires_grad"), _set_requires_grad)

    @property
    def is_leaf(self) -> bool:
        return self.grad_fn is None

    def detach(self) -> Tensor:
        """Return a Tensor with the same data, outside any graph."""
        twin = _allocate(Tensor)  # every op comes through here, so skip __init__'s checks
        twin.data = self.data
        twin.output_index = 0
        twin._requires_grad = False
        twin.grad = twin.grad_fn = twin._link = None
        twin._past = ()
        return twin

    def backward(self, gradient: Any = None, retain_graph: bool = False) -> None:
        """Add to the `.grad` of every leaf behind this tensor. `gradient` defaults to ones."""
        if not self.requires_grad:
            raise RuntimeError(
                "backward needs a tensor that requires grad, but this one does not: "
                "either no input required grad, or the tensor was made under no_grad, "
                "by detach() or from .data"
            )
        seed = np.ones_like(self.data) if gradient is None else _as_numbers(gradient)
        validation.require_shape("gradient", seed, self.shape)
        with no_grad():
            engine.run_backward(self, seed.astype(self.dtype, copy=False))
        if not retain_graph:
            engine.free_graph(self)

    # Looking at the data

    shape = property(operator.attrgetter("data.shape"))  # quicker than a method, and ops need it

    @property
    def ndim(self) -> int:
        return self.data.ndim

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    def size(self, dim: int | None = None) -> Any:
        validation.require_dims("dim", dim, self.ndim)
        return self.shape if dim is None else self.shape[dim]

    def item(self) -> Any:
        if self.data.size != 1:
            raise ValueError(f"expected a tensor of one element, but its shape is {self.shape}")
        return self.data.item()

    def tolist(self) -> Any:
        return self.data.tolist()

    def numpy(self) -> ndarray:
        return self.data

    def __len__(self) -> int:
        return len(self.data)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        return self.data.__index__()

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __repr__(self) -> str:
        opening = f"{type(self).__name__}("
        parts = [np.array2string(self.data, precision=4, separator=", ", prefix=opening)]
        if not 0 < self.data.size <= np.get_printoptions()["threshold"]:
            parts.append(f"shape={self.shape}")
        if self.dtype not in (np.float64, np.int64, np.bool_):
            parts.append(f"dtype={self.dtype}")
        if self.requires_grad:
            parts.append(f"grad_fn={self.grad_fn}" if self.grad_fn else "requires_grad=True")
        return f"{opening}{', '.join(parts)})"

    # Operators

    def _operand(self, other: Any) -> Tensor:
        if isinstance(other, Tensor):
            return other
        if isinstance(other, np.generic):
            other = other.item()
        if isinstance(other, (int, float)):  # `float32_tensor * 0.5` must stay float32
            return Tensor(np.array(other, np.result_type(self.data, other)))
        return Tensor(other)

    def __add__(self, other: Any) -> Tensor:
        return arithmetic.Add.apply(self, self._operand(other))

    def __sub__(self, other: Any) -> Tensor:
        return arithmetic.Sub.apply(self, self._operand(other))

    def __mul__(self, other: Any) -> Tensor:
        return arithmetic.Mul.apply(self, self._operand(other))

    def __truediv__(self, other: Any) -> Tensor:
        return arithmetic.Div.apply(self, self._operand(other))

    def __matmul__(self, other: Any) -> Tensor:
        return arithmetic.MatMul.apply(self, self._operand(other))

    def __pow__(self, other: Any) -> Tensor:
        if isinstance(other, (int, float, np.number)):
            return elementwise.Pow.apply(self, np.asarray(other).item())
        return extras.TensorPow.apply(self, self._operand(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Any) -> Tensor:
        return self._operand(other) - self

    def __rtruediv__(self, other: Any) -> Tensor:
        return self._operand(other) / self

    def __rmatmul__(self, other: Any) -> Tensor:
        return self._operand(other) @ self

    def __rpow__(self, other: Any) -> Tensor:
        return self._operand(other) ** self

    def __neg__(self) -> Tensor:
        return self * -1

    def __iadd__(self, other: Any) -> Tensor:
        return in_place.update(self, operator.add, other)

    def __isub__(self, other: Any) -> Tensor:
        return in_place.update(self, operator.sub, other)

    def __imul__(self, other: Any) -> Tensor:
        return in_place.update(self, operator.mul, other)

    def __itruediv__(self, other: Any) -> Tensor:
        return in_place.update(self, operator.truediv, other)

    def __ipow__(self, other: Any) -> Tensor:
        return in_place.update(self, operator.pow, other)

    def _compare(self, comparison: Callable[..., Any], other: Any) -> Any:
        if not isinstance(other, (Tensor, ndarray, np.generic, int, float)):
            return NotImplemented
        return Tensor(comparison(self.data, self._operand(other).data))

    def __eq__(self, other: Any) -> Any:
        return self._compare(np.equal, other)

    def __ne__(self, other: Any) -> Any:
        return self._compare(np.not_equal, other)

    def __lt__(self, other: Any) -> Tensor:
        return self._compare(np.less, other)

    def __le__(self, other: Any) -> Tensor:
        return self._compare(np.less_equal, other)

    def __gt__(self, other: Any) -> Tensor:
        return self._compare(np.greater, other)

    def __ge__(self, other: Any) -> Tensor:
        return self._compare(np.greater_equal, other)

    # Element by element

    def _as_floats(self) -> Tensor:
        """Turn integers into float64. NumPy would use float16 for small ones."""
        return self if self.data.dtype.kind == "f" else Tensor(self.data.astype(np.float64))

    def exp(self) -> Tensor:
        return elementwise.Exp.apply(self._as_floats())

    def log(self) -> Tensor:
        return elementwise.Log.apply(self._as_floats())

    def relu(self) -> Tensor:
        return elementwise.ReLU.apply(self)

    def sigmoid(self) -> Tensor:
        return elementwise.Sigmoid.apply(self._as_floats())

    def tanh(self) -> Tensor:
        return elementwise.Tanh.apply(self._as_floats())

    def sqrt(self) -> Tensor:
        return self**0.5

    def abs(self) -> Tensor:
        return self * np.sign(self.data)

    __abs__ = abs
    pow = __pow__

    # Reductions

    def sum(
        self, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool = False
    ) -> Tensor:
        dims = _either(dim, axis)
        if self.ndim == 0 and dims in (0, -1):  # torch treats a 0-d tensor as having one dim
            dims = None
        return arithmetic.Sum.apply(self, dims, keepdim or keepdims)

    def mean(
        self, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool = False
    ) -> Tensor:
        total = self.sum(dim, keepdim, axis=axis, keepdims=keepdims)
        return total / (self.data.size // (total.data.size or 1))

    def max(self, dim: int | None = None, keepdim: bool = False) -> Any:
        """Return the largest element. With a `dim`, return the pair (values, indices) along it."""
        if dim is None:
            return extras.Max.apply(self, None, False)
        if self.ndim == 0:
            return self.unsqueeze(0).max(dim)
        indices = self.argmax(dim, keepdim=True)
        where = list(np.indices(indices.shape, sparse=True))
        where[dim] = indices.data
        pair = self[tuple(where)], indices
        return Maximum(*(part if keepdim else part.squeeze(dim) for part in pair))

    def argmax(self, dim: int | None = None, keepdim: bool = False) -> Tensor:
        if dim is not None:
            validation.require_dim("dim", dim, self.ndim)
        return Tensor(np.argmax(self.data, dim, keepdims=keepdim))

    # Shapes and indexing

    def reshape(self, *shape: Any) -> Tensor:
        return shapes.Reshape.apply(self, _as_tuple(shape))

    def transpose(self, dim0: int, dim1: int) -> Tensor:
        return shapes.Transpose.apply(self, dim0, dim1)

    def permute(self, *dims: Any) -> Tensor:
        return extras.Permute.apply(self, _as_tuple(dims))

    @property
    def T(self) -> Tensor:
        """Return the tensor with its dims in reverse order."""
        if self.data.ndim == 2:
            return shapes.Transpose.apply(self, 0, 1)
        return self.permute(range(self.ndim)[::-1])

    def unsqueeze(self, dim: int) -> Tensor:
        return shapes.unsqueeze(self, dim)

    def squeeze(self, dim: Dims = None) -> Tensor:
        """Drop the dims of size 1: all of them, or those among `dim`."""
        validation.require_dims("dim", dim, self.ndim or 1)
        chosen = range(self.ndim) if dim is None else np.mod(dim, self.ndim or 1).reshape(-1)
        return self.reshape([n for i, n in enumerate(self.shape) if n != 1 or i not in chosen])

    def flatten(self, start_dim: int = 0) -> Tensor:
        validation.require_dim("start_dim", start_dim, self.ndim or 1)
        return self.reshape(*self.shape[:start_dim], math.prod(self.shape[start_dim:]))

    def split(self, split_size: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
        return split(self, split_size, dim)

    def chunk(self, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
        return chunk(self, chunks, dim)

    def __getitem__(self, index: Any) -> Tensor:
        index = _numpy_index(index)
        parts = index if isinstance(index, tuple) else (index,)
        if len(parts) == self.data.ndim and all(type(part) is int for part in parts):
            index = (*parts, ...)  # or NumPy would copy the one element, where torch gives a view
        return shapes.Slice.apply(self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        in_place.assign(self, _numpy_index(index), self._operand(value))

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    # NumPy's functions

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> ndarray:
        return numpy_calls.as_array(self, dtype, copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return numpy_calls.call_ufunc(self, ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return numpy_calls.call_function(function, args, options)


def _as_numbers(data: Any) -> ndarray:
    array = np.asarray(data.data if isinstance(data, Tensor) else data)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"data must hold real numbers, but got {data!r:.60}")
    return array


def _as_tuple(numbers: tuple[Any, ...]) -> tuple[int, ...]:
    """Let `f(2, 3)` and `f((2, 3))` mean the same."""
    return tuple(numbers[0]) if len(numbers) == 1 and np.ndim(numbers[0]) else numbers


def _either(dim: Dims, axis: Dims) -> int | tuple[int, ...] | None:
    if dim is not None and axis is not None:
        raise TypeError(f"give dim or axis, but not both: got dim={dim} and axis={axis}")
    dims = axis if dim is None else dim
    if not isinstance(dims, Sequence):
        return dims
    if not dims:
        raise ValueError(
            "dim must not be empty: NumPy would then sum nothing, and torch everything"
        )
    return tuple(dims)


def _numpy_index(index: Any) -> Any:
    """Return a copy of the index without Tensors. The original may change before backward."""
    if isinstance(index, tuple):
        return tuple(map(_numpy_index, index))
    if isinstance(index, list):
        return list(map(_numpy_index, index))
    if isinstance(index, slice):
        return slice(*map(_numpy_index, (index.start, index.stop, index.step)))
    if isinstance(index, (Tensor, ndarray, np.integer)):
        array = np.array(index)
        return array.item() if array.ndim == 0 and array.dtype.kind in "iu" else array
    return index


# These need Tensor, and Tensor's methods need them, so they come last.
from mytorch_lite import autograd_engine as engine  # noqa: E402
from mytorch_lite import validation  # noqa: E402
from mytorch_lite.ops import arithmetic, elementwise, extras, shapes  # noqa: E402
from mytorch_lite.ops.concat import chunk, split  # noqa: E402
from mytorch_lite.safety import aliases, in_place, numpy_calls  # noqa: E402
from mytorch_lite.safety.views_and_copies import cat, stack  # noqa: E402
