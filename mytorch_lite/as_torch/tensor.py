"""torch's Tensor, as a wrapper around the framework's. `methods` adds most of its methods."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import wraps
from types import ModuleType
from typing import Any

import numpy as np

import mytorch_lite as framework
from mytorch_lite.as_torch.dtypes import DTYPES, Absent, Size, default, device, without_tensors

_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


class Tensor:
    """`core` is the framework's Tensor, which does all the work."""

    core: framework.Tensor
    device, is_cuda = device("cpu"), False
    __array_priority__ = 1000  # NumPy then leaves `number * tensor` to us
    __hash__ = object.__hash__

    def __init__(self, *data: Any, dtype: Any = None) -> None:
        """Take the elements, or the sizes of a tensor whose elements come later."""
        if len(data) != 1 or isinstance(data[0], int | np.integer | Size):
            elements = np.zeros(sizes_in(data) or 0)
        else:
            elements = without_tensors(unwrap(data[0]), [])
        self.core = framework.Tensor(np.array(elements, dtype or default.float))

    def __getattr__(self, name: str) -> Any:
        raise Absent(f"Tensor.{name}")

    @property
    def data(self) -> Tensor:
        return wrap(self.core.detach())

    @data.setter
    def data(self, value: Tensor) -> None:
        self.core.data = value.core.data

    @property
    def grad(self) -> Tensor | None:
        return wrap(self.core.grad)

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        self.core.grad = unwrap(value)

    @property
    def requires_grad(self) -> bool:
        return self.core.requires_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and self.core.dtype.kind != "f":
            raise RuntimeError(f"only floats can require grad, but the dtype is {self.dtype}")
        self.core.requires_grad = wanted

    shape = property(lambda self: Size(self.core.shape))
    dtype = property(lambda self: DTYPES[self.core.dtype.name])
    ndim = property(lambda self: self.core.ndim)
    grad_fn = property(lambda self: self.core.grad_fn)
    is_leaf = property(lambda self: self.core.is_leaf)
    T = property(lambda self: wrap(self.core.T))
    mT = property(lambda self: self.transpose(-2, -1))

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.core.size(dim)

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        self.requires_grad = requires_grad
        return self

    def backward(self, gradient: Tensor | None = None, retain_graph: bool | None = None) -> None:
        if gradient is None and self.numel() != 1:
            raise RuntimeError(f"backward needs a gradient for a tensor of {self.shape}")
        self.core.backward(unwrap(gradient), bool(retain_graph))

    def retain_grad(self) -> None:
        """Keep the gradient in `.grad`, as a leaf does."""
        core, node = self.core, self.core.grad_fn
        if node is None or "_retains_grad" in vars(self):
            return
        self._retains_grad, backward, index = True, node.backward, core.output_index

        def keep_and_go_on(grads: dict[int, np.ndarray]) -> Any:
            if index in grads:
                so_far = 0 if core.grad is None else core.grad.data
                core.grad = framework.Tensor(so_far + grads[index])
            return backward(grads)

        vars(node)["backward"] = keep_and_go_on

    def numpy(self) -> np.ndarray:
        if self.requires_grad:
            raise RuntimeError("numpy() would drop the gradient: call detach().numpy()")
        return self.core.data

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.core.__array__(dtype, copy)

    def __iter__(self) -> Iterator[Tensor]:
        return map(wrap, self.core)

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __format__(self, spec: str) -> str:
        return format(self.core.item(), spec) if self.ndim == 0 else object.__format__(self, spec)

    def __repr__(self) -> str:
        array = self.core.data
        style: Any = {"float_kind": _float_format(array)} if array.dtype.kind == "f" else None
        parts = [np.array2string(array, 80, separator=", ", prefix="tensor(", formatter=style)]
        if array.dtype not in (default.float, np.int64, np.bool_):
            parts.append(f"dtype={self.dtype}")
        if self.requires_grad:
            parts.append(f"grad_fn={self.grad_fn}" if self.grad_fn else "requires_grad=True")
        return f"tensor({', '.join(parts)})"


class Parameter(Tensor):
    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        self.core = data.core.detach()
        self.requires_grad = requires_grad


def _float_format(array: np.ndarray) -> Callable[[float], str]:
    """Choose one notation and one width for all the elements, by torch's rules."""
    values = array[np.isfinite(array) & (array != 0)].astype(float)
    low, high = abs(values).min(initial=np.inf), abs(values).max(initial=0)
    spec = f".{default.digits if (values % 1).any() else 0}f"
    if high > 1000 * low or high > 1e8 or low < 1e-4:
        spec = f".{default.digits}e"
    width = max(len(f"{x:#{spec}}") for x in (values.min(initial=0), values.max(initial=0)))
    return lambda x: f"{x:#{width}{spec}}"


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
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(unwrap, value))
    return value


def lift(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function of the framework's Tensors take and return torch's."""

    @wraps(function)
    def lifted(*args: Any, **options: Any) -> Any:
        named = {_KEYWORDS.get(name, name): unwrap(value) for name, value in options.items()}
        result = function(*map(unwrap, args), **named)
        is_first = args and isinstance(args[0], Tensor) and result is args[0].core
        return args[0] if is_first else wrap(result)

    return lifted


def defined_in(module: ModuleType) -> dict[str, Any]:
    """Return the public names that `module` defines itself."""
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    }


def lifted_from(module: ModuleType) -> dict[str, Any]:
    return {name: lift(function) for name, function in defined_in(module).items()}


def sizes_in(sizes: Any) -> tuple[int, ...]:
    """Let `f(2, 3)` and `f((2, 3))` mean the same. A size may be a tensor."""
    if len(sizes) == 1 and isinstance(sizes[0], list | tuple):
        sizes = sizes[0]
    return tuple(map(operator.index, sizes))
