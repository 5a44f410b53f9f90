"""`torch.nn.functional`, on the exercises of lessons 13 and 14 wherever their contracts allow."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from mytorch_lite.as_torch import functions as fn
from mytorch_lite.as_torch.dtypes import Absent, cast
from mytorch_lite.as_torch.generator import default_generator
from mytorch_lite.as_torch.layout import contiguous, filled_like, rearranged
from mytorch_lite.nn import functional as framework
from mytorch_lite.nn import layers, transformer
from mytorch_lite.nn.attention import attention
from mytorch_lite.nn.softmax import CrossEntropy, Softmax
from mytorch_lite.nn.validation import IGNORE
from mytorch_lite.ops.extras import ByNumPy
from mytorch_lite.safety import in_place
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_between, require_choice, require_indices, require_shape


def _applied(op: Callable[[Tensor], Tensor], input: Tensor, inplace: bool) -> Tensor:
    return in_place.update(input, lambda x, _: op(x), None) if inplace else op(input)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(Tensor.relu, input, inplace)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return _applied(lambda x: x * x.sigmoid(), input, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return _applied(lambda x: fn.where(x > 0, x, x * negative_slope), input, inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _applied(lambda x: x.relu() + alpha * (fn.clamp(x, max=0).exp() - 1), input, inplace)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    values, gates = input.split([input.size(dim) // 2] * 2, dim)
    return values * gates.sigmoid()


def softplus(input: Tensor, beta: float = 1.0) -> Tensor:
    return -logsigmoid(-beta * input) / beta


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    require_choice("approximate", approximate, ("none", "tanh"))
    if approximate == "tanh":  # lesson 14's formula, which differs from the exact one by 0.0005
        return transformer.GELU.apply(input)
    return input * 0.5 * (1 + fn.erf(input / math.sqrt(2)))


def logsigmoid(input: Tensor) -> Tensor:
    values = -np.logaddexp(0, -input.data)
    return ByNumPy.apply(input, values, lambda grad: grad * np.exp(-np.logaddexp(0, input.data)))


def _softmax_dim(input: Tensor, dim: int | None) -> int:
    return (0 if input.ndim in (1, 3) else 1) if dim is None else dim  # torch's old guess


def softmax(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    input, dim = cast(input, dtype), _softmax_dim(input, dim)
    with suppress(NotImplementedError):  # a class's handout may withhold lesson 13
        return contiguous(Softmax.apply(input.transpose(dim, -1)).transpose(dim, -1))
    return contiguous(framework.softmax(input, dim))


def log_softmax(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    return contiguous(framework.log_softmax(cast(input, dtype), _softmax_dim(input, dim)))


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    require_between("p", p, 0, 1)
    if not training or p == 0:
        return input
    count = input.data.size
    kept = (default_generator.uniform(count) < 1 - p) / (1 - p) if p < 1 else np.zeros(count)
    scale = Tensor(filled_like(input.data, kept.astype(input.dtype)))
    return _applied(lambda x: fn.mul(x, scale), input, inplace)


def dropout2d(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    channels = Tensor(np.ones(input.shape[:2] + (1,) * (input.ndim - 2), input.dtype))
    return _applied(lambda x: x * dropout(channels, p), input, inplace) if training else input


def dropout1d(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    batch = input if input.ndim == 3 else input.unsqueeze(0)
    return dropout2d(batch, p, training, inplace).reshape(input.shape)


def embedding(input: Tensor, weight: Any, padding_idx: Any = None, max_norm: Any = None) -> Tensor:
    if max_norm is not None:  # as in torch, the rows that are looked up shrink in place
        norms = np.linalg.norm(weight.data[input.data], axis=-1, keepdims=True)
        weight.data[input.data] *= np.where(norms > max_norm, max_norm / (norms + 1e-7), 1)
    return layers.embedding(input, weight, padding_idx and padding_idx % len(weight))


def layer_norm(
    input: Tensor, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Tensor:
    shape = tuple(normalized_shape)
    require_shape("input", input, (*input.shape[: -len(shape)], *shape))
    rows = input.reshape(-1, math.prod(shape))
    if eps != 1e-5:  # the exercise's eps is fixed, but scaling the input has the same effect
        rows = rows * math.sqrt(1e-5 / eps)
    ones = Tensor(np.ones(rows.shape[1], input.dtype))
    weight = ones if weight is None else weight.reshape(-1)
    bias = ones * 0 if bias is None else bias.reshape(-1)
    return contiguous(transformer.layer_norm(rows, weight, bias).reshape(input.shape))


def rms_norm(input: Tensor, normalized_shape: Any, weight: Any = None, eps: Any = None) -> Tensor:
    mean_square = (input * input).mean(tuple(range(-len(normalized_shape), 0)), True)
    result = input * (mean_square + (np.finfo(input.dtype).eps if eps is None else eps)) ** -0.5
    return contiguous(result if weight is None else result * weight)


def normalize(input: Tensor, p: float = 2.0, dim: int = 1, eps: float = 1e-12) -> Tensor:
    return input / fn.clamp(fn.norm(input, p, dim, True), eps)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    x1, x2 = fn.broadcast_tensors(x1, x2)
    return (normalize(x1, 2, dim, eps) * normalize(x2, 2, dim, eps)).sum(dim)


def one_hot(tensor: Tensor, num_classes: int = -1) -> np.ndarray:
    count = int(tensor.max()) + 1 if num_classes == -1 else num_classes
    require_indices("tensor", tensor, count)
    return (tensor.data[..., None] == np.arange(count)).astype(np.int64)


def pad(input: Tensor, pad: Any, mode: str = "constant", value: float | None = None) -> Tensor:
    if mode != "constant":
        raise Absent(f"pad with mode={mode!r}")
    widths = np.reshape([*map(int, pad), *[0] * (2 * input.ndim - len(pad))], (-1, 2))[::-1]
    kept = input[tuple(slice(max(-a, 0), b if b < 0 else None) for a, b in widths)]
    return rearranged(kept, lambda x: np.pad(x, widths.clip(0)), value or 0)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        heads = np.arange(query.size(-3)) * key.size(-3) // query.size(-3)
        key, value = key[..., heads, :, :], value[..., heads, :, :]
    size = query.shape[-1]
    causal = np.tri(query.shape[-2], key.shape[-2], dtype=bool) if is_causal else None
    fits = query.shape[:-2] == key.shape[:-2] and key.shape == value.shape
    if fits and attn_mask is None and not dropout_p:
        return attention(query if scale is None else query * scale * size**0.5, key, value, causal)
    scores = query @ key.transpose(-2, -1) * (size**-0.5 if scale is None else scale)
    for mask in (cast(x, x.dtype) for x in (attn_mask, causal) if x is not None):
        scores = fn.where(mask, scores, -math.inf) if mask.dtype == bool else fn.add(scores, mask)
    return dropout(_weights(scores), dropout_p) @ value


def _weights(scores: Tensor) -> Tensor:
    """Return the softmax, but zeros and not nan for a query that may look at no key."""
    sees_nothing = Tensor((scores.data == -math.inf).all(-1, keepdims=True))
    return fn.masked_fill(softmax(fn.masked_fill(scores, sees_nothing, 0), -1), sees_nothing, 0)


# Losses


def _loss(losses_of: fn.Op) -> fn.Op:
    """Add the option `reduction`. `losses_of` returns losses, or (losses, divisor of the mean)."""

    @wraps(losses_of)
    def loss(input: Tensor, *args: Any, reduction: str = "mean", **options: Any) -> Tensor:
        result = losses_of(input, *args, **options)
        losses, count = result if isinstance(result, tuple) else (result, result.data.size)
        if reduction == "batchmean":
            return losses.sum() / len(input)
        return framework.reduce_losses(losses, reduction, count)

    return loss


def _by_class(input: Tensor, target: Tensor, weight: Any, ignore_index: int) -> tuple[Any, ...]:
    """Return the scores as rows (N, C), the N targets or IGNORE, and how much each one counts."""
    input = fn.movedim(input, min(1, input.ndim - 1), -1)
    require_shape("target", target, input.shape[:-1])
    counted = target.data != ignore_index
    require_indices("target", target.data[counted], input.shape[-1])
    targets = np.where(counted, target.data.astype(np.int64), IGNORE).reshape(-1)
    shares = counted * (1 if weight is None else weight.data[target.data * counted])
    return input.reshape(-1, input.shape[-1]), targets, shares.astype(input.dtype)


@_loss
def nll_loss(input: Tensor, target: Tensor, weight: Any = None, *, ignore_index: int = -100) -> Any:
    rows, targets, shares = _by_class(input, target, weight, ignore_index)
    picked = rows[np.arange(len(rows)), targets.clip(0)].reshape(target.shape)
    return fn.where(target != ignore_index, -picked, 0) * shares, shares.sum()


def _cross_entropies(rows: Tensor, targets: np.ndarray) -> Tensor:
    if np.isfinite(rows.data).all():
        with suppress(NotImplementedError):  # a class's handout may withhold lesson 13
            return CrossEntropy.apply(rows, targets)
    return framework.cross_entropy(rows, targets, reduction="none")


@_loss
def cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    *,
    ignore_index: int = -100,
    label_smoothing: Any = 0,
) -> Any:
    dim = min(1, input.ndim - 1)
    per_class = 1 if weight is None else weight.reshape(-1, *[1] * (input.ndim - 2))
    spread = label_smoothing / input.shape[dim]
    if target.dtype.kind == "f":  # probabilities
        require_shape("a target of floats", target, input.shape)
        mixed = target * (1 - label_smoothing) + spread
        return -(log_softmax(input, dim) * mixed * per_class).sum(dim)
    rows, targets, shares = _by_class(input, target, weight, ignore_index)
    losses = _cross_entropies(rows, targets).reshape(target.shape) * shares
    if label_smoothing:
        of_all = -(log_softmax(input, dim) * per_class).sum(dim)
        losses = losses * (1 - label_smoothing) + of_all * (target != ignore_index) * spread
    return losses, shares.sum()


@_loss
def mse_loss(input: Tensor, target: Tensor) -> Tensor:
    return fn.sub(input, target) ** 2


@_loss
def kl_div(input: Tensor, target: Tensor, *, log_target: bool = False) -> Tensor:
    logs = target if log_target else fn.masked_fill(target, target == 0, 1).log()
    return (target.exp() if log_target else target) * (logs - input)


@_loss
def binary_cross_entropy(input: Tensor, target: Tensor, weight: Any = None) -> Tensor:
    require_shape("target", target, input.shape)
    if not ((input.data >= 0) & (input.data <= 1)).all():
        raise RuntimeError("input must hold probabilities, from 0 to 1")
    yes, no = target * _bounded_log(input), (1 - target) * _bounded_log(1 - input)
    return -(yes + no) * (1 if weight is None else weight)


def _bounded_log(p: Tensor) -> Tensor:
    """Take the logarithm with torch's limits: it is at least -100, and its slope at most 1e12."""
    slope = (1 - p.data) / np.maximum(p.data * (1 - p.data), 1e-12)
    with np.errstate(divide="ignore"):
        return ByNumPy.apply(p, np.maximum(np.log(p.data), -100), lambda grad: grad * slope)


@_loss
def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Any = None, *, pos_weight: Any = None
) -> Tensor:
    require_shape("target", target, input.shape)
    yes = fn.mul(target, logsigmoid(input)) * (1 if pos_weight is None else pos_weight)
    return -(yes + fn.mul(1 - target, logsigmoid(-input))) * (1 if weight is None else weight)
