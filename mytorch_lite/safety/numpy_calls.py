"""What NumPy's functions do with a Tensor. None of them may drop its gradient in silence."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.modes import no_grad, thread
from mytorch_lite.tensor import Tensor

_OPERATORS: dict[np.ufunc, Callable[[Any, Any], Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.matmul: operator.matmul,
    np.power: operator.pow,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
}
_READ_ONLY_THE_SHAPE = {np.zeros_like, np.ones_like, np.empty_like, np.full_like}
_WAY_OUT = (
    "use the Tensor's own methods to stay in the graph, or give NumPy its `.data` to leave it"
)


def as_array(tensor: Tensor, dtype: Any, copy: bool | None) -> np.ndarray:
    """NumPy comes here for `np.asarray(x)`, and for a Tensor in a list, as in `np.sum([x, y])`."""
    if _is_in_graph(tensor):
        raise TypeError(f"an ndarray would drop the gradient of this Tensor: {_WAY_OUT}")
    return np.array(tensor.data, dtype, copy=copy)


def call_ufunc(tensor: Tensor, ufunc: np.ufunc, method: str, inputs: Any, options: Any) -> Any:
    """NumPy comes here for `ndarray + Tensor`, `ndarray += Tensor` and `np.exp(Tensor)`."""
    others = inputs[0], *options.get("out", ()), options.get("where")
    is_on_the_right = not any(isinstance(other, Tensor) for other in others)
    if ufunc in _OPERATORS and method == "__call__" and is_on_the_right:
        if not options:
            return _OPERATORS[ufunc](tensor._operand(inputs[0]), tensor)
        if not _is_in_graph(tensor):  # as in `p.data -= lr * p.grad`
            return ufunc(inputs[0], tensor.data, **options)
    raise TypeError(f"a Tensor does not support ufuncs such as np.{ufunc.__name__}: {_WAY_OUT}")


def call_function(function: Callable[..., Any], args: Any, options: dict[str, Any]) -> Any:
    """NumPy comes here for its other functions. Those that give integers drop no gradient."""
    tensors: list[Tensor] = []

    def unwrap(value: Any) -> Any:
        if isinstance(value, Tensor):
            tensors.append(value)
            return value.data
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(unwrap, value))
        return value

    with no_grad():
        result = function(*unwrap(args), **{name: unwrap(x) for name, x in options.items()})
    if function in _READ_ONLY_THE_SHAPE:
        tensors = tensors[1:]
    if any(map(_is_in_graph, tensors)) and not _is_discrete(result):
        raise TypeError(f"np.{function.__name__} would drop the gradient of a Tensor: {_WAY_OUT}")
    return result


def _is_in_graph(tensor: Tensor) -> bool:
    return tensor.requires_grad and thread.mode.recording


def _is_discrete(result: Any) -> bool:
    if isinstance(result, list | tuple):
        return all(map(_is_discrete, result))
    return np.asarray(result).dtype.kind in "biuU"
