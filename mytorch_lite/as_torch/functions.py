"""What torch offers both as `torch.name(x, ...)` and as `x.name(...)`, made of the lessons' ops.

Several names here hide Python's own, such as `sum` and `max`.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mytorch_lite import tensor as framework
from mytorch_lite.as_torch.dtypes import Absent, as_floats, cast, promoted
from mytorch_lite.as_torch.layout import contiguous, copy_like, like_operands, rearranged
from mytorch_lite.as_torch.sorting import smallest, unstable_order
from mytorch_lite.as_torch.tensor import sizes_in
from mytorch_lite.ops.arithmetic import unbroadcast
from mytorch_lite.ops.extras import ByNumPy, Max, Where
from mytorch_lite.tensor import Maximum, Tensor
from mytorch_lite.validation import require_choice, require_dim, require_indices

Op = Callable[..., Any]


def _on_floats(op: Op) -> Op:
    return lambda input: op(as_floats(input))


def _with_slope(compute: Op, slope: Op) -> Op:
    return _on_floats(lambda x: ByNumPy.apply(x, compute(x.data), lambda g: g * slope(x.data)))


def _flat(compute: Any) -> Op:
    """Make an op whose slope is 0, such as `floor`."""
    return lambda input, **how: ByNumPy.apply(input, compute(input.data, **how), np.zeros_like)


def _without_gradient(compute: Any) -> Op:
    return lambda *inputs: Tensor(compute(*(each.data for each in promoted(*inputs))))


def _reducing(compute: Op) -> Op:
    """Make a reduction that has no gradient, such as `argmax`."""
    return lambda input, dim=None, keepdim=False: Tensor(compute(input.data, dim, keepdims=keepdim))


def _erf(x: np.ndarray) -> np.ndarray:
    result = np.empty_like(x)
    result[...] = np.fromiter(map(math.erf, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)
    return result


def _floor_divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if b.dtype.kind != "f" and not b.all():  # NumPy would give 0
        raise ZeroDivisionError("an integer tensor was divided by 0")
    return a // b


# Element by element

exp, log, tanh = _on_floats(Tensor.exp), _on_floats(Tensor.log), _on_floats(Tensor.tanh)
sigmoid, sqrt = _on_floats(Tensor.sigmoid), _on_floats(Tensor.sqrt)
log1p, expm1 = _with_slope(np.log1p, lambda x: 1 / (1 + x)), _with_slope(np.expm1, np.exp)
sin, cos = _with_slope(np.sin, np.cos), _with_slope(np.cos, lambda x: -np.sin(x))
erf = _with_slope(_erf, lambda x: 2 / math.sqrt(math.pi) * np.exp(-x * x))
floor, ceil, sign, round = map(_flat, (np.floor, np.ceil, np.sign, np.round))
eq, ne, lt = map(_without_gradient, (np.equal, np.not_equal, np.less))
le, gt, ge = map(_without_gradient, (np.less_equal, np.greater, np.greater_equal))
isnan, isinf, isfinite = map(_without_gradient, (np.isnan, np.isinf, np.isfinite))
logical_and, logical_or = map(_without_gradient, (np.logical_and, np.logical_or))
bitwise_and, bitwise_or = map(_without_gradient, (np.bitwise_and, np.bitwise_or))
bitwise_xor, bitwise_not = map(_without_gradient, (np.bitwise_xor, np.invert))
logical_not, floor_divide, isin = map(_without_gradient, (np.logical_not, _floor_divide, np.isin))


def _arithmetic(op: Op) -> Op:
    def apply(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
        operands = promoted(input, other if alpha == 1 else mul(other, alpha))
        return like_operands(op(*operands), *operands)

    return apply


add, sub, mul = map(_arithmetic, (operator.add, operator.sub, operator.mul))
true_divide = _arithmetic(lambda a, b: as_floats(a) / as_floats(b))


def matmul(input: Tensor, other: Tensor) -> Tensor:
    return contiguous(operator.matmul(*promoted(input, other)))


def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    require_choice("rounding_mode", rounding_mode, (None, "floor", "trunc"))
    if rounding_mode == "trunc":
        return mul(floor_divide(abs(input), abs(other)), sign(mul(input, other)))
    return floor_divide(input, other) if rounding_mode else true_divide(input, other)


def remainder(input: Any, other: Any) -> Tensor:
    a, b = promoted(input, other)
    rounded = a - b * floor_divide(a, b)  # it has the right gradient, but loses digits
    return ByNumPy.apply(rounded, a.data % b.data, np.asarray)


def pow(input: Any, exponent: Any) -> Tensor:
    base, power = promoted(input, exponent)
    return base ** (power if isinstance(exponent, Tensor) else exponent)


def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None:
        return condition.data.nonzero()
    return Where.apply(condition.data.astype(bool), *promoted(input, other))


def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    return contiguous(where(mask, cast(value, input.dtype), input))


def maximum(input: Tensor, other: Tensor) -> Tensor:
    a, b = promoted(input, other)
    tied = a / 2 + b / 2 if a.dtype.kind == "f" else a  # equal elements share the gradient
    return where(a > b, a, where(a < b, b, tied))


def _reversed(x: Tensor) -> Tensor:
    """Make the smallest element the largest. `-x` would not do that for unsigned integers."""
    return -x if x.dtype.kind == "f" else bitwise_not(x)


def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is not None:
        input = where(lt(input, min), min, input)
    return input if max is None else where(gt(input, max), max, input)


def einsum(equation: str, *operands: Any) -> Tensor:
    """Give every operand every letter's dim, multiply them all, and sum."""
    tensors = operands[0] if isinstance(operands[0], list | tuple) else operands
    terms, arrow, wanted = equation.replace(" ", "").partition("->")
    if "." in equation or not arrow:
        raise Absent("einsum with ... or without ->")
    letters = list(dict.fromkeys(wanted + terms.replace(",", "")))
    product: Any = 1
    for term, tensor in zip(terms.split(","), tensors, strict=True):
        aligned = tensor.permute([term.index(letter) for letter in letters if letter in term])
        product = mul(product, aligned[tuple(slice(None) if x in term else None for x in letters)])
    summed = tuple(range(len(wanted), len(letters)))
    return product.sum(summed) if summed else product


# Reductions

argmax, argmin = _reducing(np.argmax), _reducing(np.argmin)
all, any = _reducing(np.all), _reducing(np.any)


def _summable(input: Tensor, dtype: Any) -> Tensor:
    return cast(input, dtype or (None if input.dtype.kind == "f" else np.int64))


def _dims(dim: Any) -> Any:
    """Read an empty list of dims as all the dims, as torch does."""
    return (tuple(dim) or None) if isinstance(dim, list | tuple) else dim


def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return contiguous(_summable(input, dtype).sum(_dims(dim), keepdim))


def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return contiguous(as_floats(cast(input, dtype)).mean(_dims(dim), keepdim))


def var(input: Tensor, dim: Any = None, unbiased: float = True, keepdim: bool = False) -> Tensor:
    squares = sum((input - mean(input, dim, True)) ** 2, dim, keepdim)
    count = input.data.size // (squares.data.size or 1)
    return squares / (count - unbiased if count > unbiased else 0)


def norm(input: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Tensor:
    p = 2 if p in (None, "fro") else p
    if p == math.inf:
        return amax(input.abs(), dim, keepdim)
    if isinstance(p, str) or p <= 0:
        raise Absent(f"the norm p={p!r}")
    return _root(sum(input.abs() ** p, dim, keepdim), p)


def _root(x: Tensor, degree: float) -> Tensor:
    """Take the root. As in torch, its slope at 0 is 0 and not inf."""
    return where(x == 0, 0, where(x == 0, 1, x) ** (1 / degree))


def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    input = as_floats(input)
    shift = np.nan_to_num(input.data.max(dim, keepdims=True), posinf=0, neginf=0)
    result = (input - shift).exp().sum(dim, True).log() + shift
    return result if keepdim else result.squeeze(dim)


def cumsum(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    sums = _summable(input, dtype).data.cumsum(dim).copy()  # the copy is contiguous
    return ByNumPy.apply(input, sums, lambda grad: np.flip(np.flip(grad, dim).cumsum(dim), dim))


def amax(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return contiguous(Max.apply(input, _dims(dim), keepdim))


def max(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    return maximum(input, dim) if isinstance(dim, Tensor) else input.max(dim, keepdim)


def min(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    if isinstance(dim, Tensor):
        return _reversed(maximum(*map(_reversed, promoted(input, dim))))
    top = _reversed(input).max(dim, keepdim)
    return _reversed(top) if dim is None else Maximum(_reversed(top.values), top.indices)


# Picking elements


def _ranks(input: Tensor, descending: bool) -> np.ndarray:
    """Replace the elements by integers in the same order. As in torch, nan is the largest."""
    ranks = np.unique(input.data, return_inverse=True)[1].reshape(input.shape)
    return -ranks if descending else ranks


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    ranks = _ranks(input, descending)
    # torch has another sort for a long vector of integers, and that one is stable.
    by_radix = input.ndim == 1 and len(input) >= 2**15 and input.dtype.kind in "iu"
    has_ties = ranks.size and np.ptp(ranks) < ranks.size - 1
    if stable or not has_ties or (by_radix and not descending):
        return Tensor(np.argsort(ranks, dim, kind="stable"))
    return Tensor(np.apply_along_axis(lambda row: unstable_order(row.tolist()), dim, ranks))


def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Any:
    indices = argsort(input, dim, descending, stable)
    return Maximum(gather(input, dim, indices), indices)


def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    ranks = _ranks(input, largest)
    indices = narrow(Tensor(np.argsort(ranks, dim)), dim, 0, k)
    best = np.moveaxis(np.sort(ranks, dim), dim, 0)[: k + 1]
    if k and (not sorted or (best[1:] == best[:-1]).any()):  # torch's algorithm decides the order
        indices = Tensor(np.apply_along_axis(lambda x: smallest(x.tolist(), k, sorted), dim, ranks))
    indices = contiguous(indices)
    return Maximum(gather(input, dim, indices), indices)


def _along(input: Tensor, dim: int, index: Tensor) -> tuple[np.ndarray, ...]:
    require_indices("index", index, input.size(dim))
    if index.ndim != input.ndim:
        raise RuntimeError(f"index must have {input.ndim} dims, but has shape {index.shape}")
    places: list[np.ndarray] = list(np.indices(index.shape, sparse=True))
    places[dim] = index.data
    return tuple(places)


def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    return input[_along(input, dim, index)]


def clone(input: Tensor) -> Tensor:
    return copy_like(input, input.data, input.dtype)


def scatter(input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None) -> Any:
    result, src = clone(input), value if src is None else src
    is_tensor = isinstance(src, Tensor) and src.ndim
    result[_along(input, dim, index)] = src[tuple(map(slice, index.shape))] if is_tensor else src
    return result


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    places, values = _along(input, dim, index), src[tuple(map(slice, index.shape))]
    sums = np.zeros(input.shape, src.dtype)
    np.add.at(sums, places, values.data)
    return input + ByNumPy.apply(values, sums, lambda grad: grad[places])


def select(input: Tensor, dim: int, index: Any) -> Tensor:
    require_dim("dim", dim, input.ndim)
    return input[(*[slice(None)] * (dim % input.ndim), index)]


def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    first = int(start) + (input.size(dim) if start < 0 else 0)
    if not 0 <= first <= input.size(dim) - length:
        raise RuntimeError(f"dim {dim} of {input.shape} has no {length} elements from {start} on")
    return select(input, dim, slice(first, first + length))


def _rearranging(arrange: Op) -> Op:
    return lambda input, *args, **options: rearranged(input, lambda x: arrange(x, *args, **options))


tril = _rearranging(lambda x, diagonal=0: np.tril(x, diagonal))
triu = _rearranging(lambda x, diagonal=0: np.triu(x, diagonal))
diag = _rearranging(lambda x, diagonal=0: np.diag(x, diagonal))
roll = _rearranging(lambda x, shifts, dims=None: np.roll(x, shifts, dims))
repeat = _rearranging(lambda x, *repeats: np.tile(x, sizes_in(repeats)))
repeat_interleave = _rearranging(lambda x, repeats, dim=None: x.repeat(np.asarray(repeats), dim))


def flip(input: Tensor, *sizes: Any, dims: Any = None) -> Tensor:
    return like_operands(rearranged(input, lambda x: np.flip(x, sizes_in(sizes or [dims]))), input)


# Shapes


def expand(input: Tensor, *sizes: Any) -> Tensor:
    wanted = sizes_in(sizes)
    own = (1,) * (len(wanted) - input.ndim) + input.shape
    shape = tuple(old if new == -1 else new for old, new in zip(own, wanted, strict=True))
    view = np.broadcast_to(input.data, shape) if shape != input.shape else input.data
    return ByNumPy.apply(input, view, partial(unbroadcast, shape=input.shape))


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(expand(tensor, shape) for tensor in tensors)


def unfold(input: Tensor, dimension: int, size: int, step: int) -> np.ndarray:
    if input.requires_grad:
        raise Absent("unfold of a tensor that requires grad")
    windows = np.lib.stride_tricks.sliding_window_view(input.data, size, dimension)
    return windows[(*[slice(None)] * (dimension % input.ndim), slice(None, None, step))]


def movedim(input: Tensor, source: int, destination: int) -> Tensor:
    order = [*range(input.ndim)]
    order.insert(range(input.ndim)[destination], order.pop(source))
    return input.permute(order)


def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = input.shape or (1,)
    start, end = range(len(shape))[start_dim], range(len(shape))[end_dim] + 1
    return input.reshape((*shape[:start], math.prod(shape[start:end]), *shape[end:]))


def unflatten(input: Tensor, dim: int, sizes: Any) -> Tensor:
    return input.reshape((*input.shape[:dim], *sizes_in([sizes]), *input.shape[dim:][1:]))


def cat(tensors: Any, dim: int = 0) -> Tensor:
    tensors = promoted(*tensors)
    return contiguous(framework.cat([x for x in tensors if x.shape != (0,)] or tensors, dim))


def stack(tensors: Any, dim: int = 0) -> Tensor:
    return contiguous(framework.stack(promoted(*tensors), dim))


# These functions are one expression each, and no other function calls them.
FORMULAS: dict[str, Op] = {
    # Element by element
    "neg": lambda input: -input,
    "square": lambda input: input**2,
    "rsqrt": lambda input: as_floats(input) ** -0.5,
    "reciprocal": lambda input: 1 / as_floats(input),
    "log2": lambda input: log(input) / math.log(2),
    "log10": lambda input: log(input) / math.log(10),
    "addcmul": lambda input, a, b, *, value=1: add(input, mul(a, b), alpha=value),
    "addcdiv": lambda input, a, b, *, value=1: add(input, div(a, b), alpha=value),
    "lerp": lambda input, end, weight: input + (end - input) * weight,
    "minimum": lambda input, other: min(input, other),
    "clamp_min": lambda input, min: clamp(input, min=min),
    "clamp_max": lambda input, max: clamp(input, max=max),
    # Products, distances and reductions
    "addmm": lambda input, a, b, *, beta=1, alpha=1: a @ b * alpha + (input * beta if beta else 0),
    "cdist": lambda x1, x2, p=2: norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), p, -1),
    "std": lambda input, *args, **options: _root(var(input, *args, **options), 2),
    "outer": lambda input, vec2: mul(input.unsqueeze(1), vec2),
    # Results without a gradient
    "numel": lambda input: input.data.size,
    "is_floating_point": lambda input: input.dtype.kind == "f",
    "equal": lambda input, other: np.array_equal(input.data, other.data),
    "allclose": lambda a, b, rtol=1e-5, atol=1e-8: np.allclose(a.data, b.data, rtol, atol),
    "isclose": lambda a, b, rtol=1e-5, atol=1e-8: np.isclose(a.data, b.data, rtol, atol),
    "nonzero": lambda x, *, as_tuple=False: x.data.nonzero() if as_tuple else np.argwhere(x.data),
    "bincount": lambda input, *, minlength=0: np.bincount(input.data, minlength=minlength),
    "unique": lambda input, sorted=True, **wanted: np.unique(input.data, **wanted),
    # Picking elements
    "index_select": lambda input, dim, index: contiguous(select(input, dim, index.data.ravel())),
    "masked_select": lambda input, mask: operator.getitem(*broadcast_tensors(input, mask)),
    "index_fill": lambda x, dim, index, value: masked_fill(
        x, isin(np.indices(x.shape)[dim], index.data % x.size(dim)), value
    ),
    # Shapes
    "t": lambda input: input.T,
    "reshape": lambda input, *sizes, shape=None: input.reshape(sizes_in(sizes or [shape])),
    "permute": lambda input, *sizes, dims=None: input.permute(sizes_in(sizes or [dims])),
    "split": lambda tensor, split_size, dim=0: tensor.split(np.array(split_size).tolist(), dim),
    "unbind": lambda input, dim=0: tuple(piece.squeeze(dim) for piece in input.split(1, dim)),
    "vstack": lambda tensors: cat([x if x.ndim > 1 else x.reshape(1, -1) for x in tensors]),
    "hstack": lambda tensors: cat(tensors, int(tensors[0].ndim > 1)),
}
