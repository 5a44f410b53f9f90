"""torch's Tensor, as a wrapper around the framework's. `methods` adds most of its methods."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

import numpy as np

import mytorch_lite as framework
from mytorch_lite.as_torch import dtypes
from mytorch_lite.as_torch.dtypes import DTYPES, Absent, Size, cast, default, without_tensors
from mytorch_lite.as_torch.options import respelled
from mytorch_lite.as_torch.printing import tensor_text
from mytorch_lite.modes import thread


class Tensor:
    """`core` is the framework's Tensor, which does all the work."""

    core: framework.Tensor
    device, is_cuda = dtypes.device("cpu"), False
    __array_priority__ = 1000  # NumPy then leaves `number * tensor` to us
    __hash__, __repr__, __module__ = object.__hash__, tensor_text, "torch"

    def __init__(self, *data: Any, dtype: Any = None) -> None:
        """Take the elements, or the sizes of a new tensor. Memory is shared where it can be."""
        given = unwrap(data[0]) if len(data) == 1 else None
        if isinstance(given, framework.Tensor):
            self.core = cast(given[...], dtype)
            return
        is_sizes = given is None or isinstance(given, int | np.integer | Size)
        elements = np.zeros(sizes_in(data) or 0) if is_sizes else without_tensors(given, [])
        self.core = framework.Tensor(np.asarray(elements, dtype or default.float))

    def __getattr__(self, name: str) -> Any:
        raise Absent(f"Tensor.{name}")

    def _set_data(self, value: Tensor) -> None:
        self.core.data = value.core.data

    def _set_grad(self, value: Tensor | None) -> None:
        self.core.grad = unwrap(value)
        vars(self).pop("_looked_up", None)  # the rows of a sparse gradient: see `Embedding`

    def requires_grad_(self, requires_grad: bool = True) -> Any:
        if requires_grad and self.core.dtype.kind != "f":
            raise RuntimeError(f"only floats can require grad, but the dtype is {self.dtype}")
        self.core.requires_grad = requires_grad
        return self

    data = property(lambda self: wrap(self.core.detach()), _set_data)
    grad = property(lambda self: wrap(self.core.grad), _set_grad)
    requires_grad = property(lambda self: self.core.requires_grad, requires_grad_)
    shape = property(lambda self: Size(self.core.shape))
    dtype = property(lambda self: DTYPES[self.core.dtype.name])
    ndim = property(lambda self: self.core.ndim)
    grad_fn = property(lambda self: self.core.grad_fn)
    is_leaf = property(lambda self: self.core.is_leaf)
    T = property(lambda self: wrap(self.core.T))
    mT = property(lambda self: self.transpose(-2, -1))

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.core.size(dim)

    def numpy(self, *, force: bool = False) -> np.ndarray:
        if self.requires_grad and thread.mode.recording and not force:
            raise RuntimeError("numpy() would drop the gradient: call detach().numpy()")
        return self.core.data

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.core.__array__(dtype, copy)

    def __format__(self, spec: str) -> str:
        return format(self.core.item(), spec) if self.ndim == 0 else object.__format__(self, spec)


class Parameter(Tensor):
    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        self.core = data.core.detach()
        self.requires_grad = requires_grad

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        """Copy the values but not the gradient, as torch does."""
        return type(self)(self.data.clone(), self.requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{tensor_text(self)}"


class Buffer(Tensor):
    def __init__(self, data: Tensor, *, persistent: bool = True) -> None:
        self.core, self.persistent = data.core.detach(), persistent
        self.requires_grad = data.requires_grad


def wrap(value: Any) -> Any:
    """Turn the framework's Tensors and NumPy's arrays into torch's Tensors, also in a tuple."""
    if isinstance(value, framework.Tensor | np.ndarray | np.generic):
        tensor = object.__new__(Tensor)
        tensor.core = value if isinstance(value, framework.Tensor) else framework.Tensor(value)
        return tensor
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(map(wrap, value))
    return value


def unwrap(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.core
    if isinstance(value, slice):
        return slice(*unwrap((value.start, value.stop, value.step)))
    if isinstance(value, list | tuple) and not isinstance(value, Size):
        return (list if isinstance(value, list) else tuple)(map(unwrap, value))
    return value


def lift(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Make a function of the framework's Tensors take and return torch's."""

    @wraps(function)
    def lifted(*args: Any, **options: Any) -> Any:
        args = (options.pop("input"),) if not args and "input" in options else args
        named = {option: unwrap(value) for option, value in respelled(options).items()}
        result = function(*map(unwrap, args), **named)
        if args and isinstance(args[0], Tensor) and result is args[0].core:
            return args[0]
        if isinstance(result := wrap(result), Tensor):
            vars(result)["_made_by"] = name
        return result

    return lifted


def defined_in(module: ModuleType) -> dict[str, Any]:
    """Return the public names that `module` defines itself."""
    public = ((name, value) for name, value in vars(module).items() if not name.startswith("_"))
    return {name: x for name, x in public if getattr(x, "__module__", None) == module.__name__}


def lifted_from(module: ModuleType) -> dict[str, Any]:
    return {name: lift(function, name) for name, function in defined_in(module).items()}


def sizes_in(sizes: Any) -> tuple[int, ...]:
    """Let `f(2, 3)` and `f((2, 3))` mean the same. A size may be a tensor."""
    if len(sizes) == 1 and isinstance(sizes[0], list | tuple):
        sizes = sizes[0]
    return tuple(map(operator.index, sizes))


def listed(tensors: Any) -> list[Any]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)
