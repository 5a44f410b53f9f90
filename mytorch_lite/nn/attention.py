"""Attention: from ops with a mask, and fused for sequences that lie end to end."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.nn.softmax import Softmax
from mytorch_lite.nn.validation import require_attention, require_cu_seqlens, require_heads
from mytorch_lite.tensor import Tensor


def attention(query: Tensor, key: Tensor, value: Tensor, mask: np.ndarray | None = None) -> Tensor:
    """Return softmax(query key^T / sqrt(D)) value, from Tensor ops, so gradients flow to all three.

    `query` is (..., Q, D), and `key` and `value` are (..., K, D). The leading dims are the same,
    and there may be none. The result is (..., Q, D).

    `mask` is a boolean ndarray (Q, K). Query i may look at key j only where `mask[i, j]` is True,
    and gives weight 0 to the others. Each row has a True. With None, every key may be looked at.
    """
    require_attention(query, key, value, mask)
    scores = query @ key.transpose(-2, -1) / math.sqrt(query.shape[-1])
    if mask is not None:
        scores = scores + np.where(mask, 0, -np.inf).astype(scores.dtype)
    return Softmax.apply(scores) @ value


def packed_causal_mask(cu_seqlens: np.ndarray) -> np.ndarray:
    """Return a boolean ndarray (N, N), whose entry [i, j] says whether row i may look at row j.

    It may if both rows are in the same sequence, and j is not after i. So it may look at itself.
    """
    require_cu_seqlens(cu_seqlens)
    lengths = np.diff(cu_seqlens)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return (owners[:, None] == owners) & np.tri(len(owners), dtype=bool)


class VarlenAttention(Function):
    """Attention inside each sequence of a batch that lies end to end, as one node of the graph."""

    @staticmethod
    def forward(
        ctx: ContextManager,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        cu_seqlens: np.ndarray,
        is_causal: bool,
    ) -> Tensor:
        """Take three Tensors (N, heads, D) and return one, computed on `.data`.

        Each head of each sequence gets its own attention, with scores divided by sqrt(D). If
        `is_causal`, a row looks at no later row; if not, it looks at its whole sequence. Scores
        may be as large as 1000. Make no array of N x N entries.
        """
        require_heads(query, key, value)
        require_cu_seqlens(cu_seqlens, len(query))
        ctx.scale = 1 / math.sqrt(query.shape[-1])
        # Each is (heads, N, D). Scaling the queries scales all the scores at once.
        q, k, v = (x.swapaxes(0, 1) for x in (query.data * ctx.scale, key.data, value.data))
        allowed = np.tri(np.diff(cu_seqlens).max(), dtype=bool)  # its corner fits any sequence
        out = np.empty_like(q)
        ctx.inputs, ctx.sequences = (q, k, v), []
        for start, end in pairwise(cu_seqlens):
            rows = slice(start, end)
            scores = q[:, rows] @ k[:, rows].mT
            if is_causal:
                scores = np.where(allowed[: end - start, : end - start], scores, -np.inf)
            weights = Softmax.apply(Tensor(scores)).data
            out[:, rows] = weights @ v[:, rows]
            ctx.sequences.append((rows, weights))
        return Tensor(out.swapaxes(0, 1))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        """Return the gradients of `query`, `key` and `value`, and None for the other two."""
        q, k, v = ctx.inputs
        g = grad.data.swapaxes(0, 1)
        d_q, d_k, d_v = (np.empty_like(g) for _ in ctx.inputs)
        for rows, weights in ctx.sequences:
            d_weights = g[:, rows] @ v[:, rows].mT
            d_scores = weights * (d_weights - np.vecdot(weights, d_weights)[..., None])
            d_q[:, rows] = d_scores @ k[:, rows]
            d_k[:, rows] = d_scores.mT @ q[:, rows]
            d_v[:, rows] = weights.mT @ g[:, rows]
        d_q *= ctx.scale
        grad_q, grad_k, grad_v = (Tensor(d.swapaxes(0, 1)) for d in (d_q, d_k, d_v))
        return grad_q, grad_k, grad_v, None, None


def varlen_attention(
    query: Tensor, key: Tensor, value: Tensor, cu_seqlens: Any, is_causal: bool = False
) -> Tensor:
    """Run attention inside each sequence. It takes three Tensors (N, heads, D) and returns one.

    `cu_seqlens` holds B + 1 offsets from 0 to N, as a list, an ndarray or a Tensor. A sequence
    may be empty. Time and memory grow with the sum of the squared lengths.
    """
    require_heads(query, key, value)
    return VarlenAttention.apply(query, key, value, as_offsets(cu_seqlens, len(query)), is_causal)


def as_offsets(cu_seqlens: Any, rows: int) -> np.ndarray:
    """Return `cu_seqlens` as the exercises take it: an ndarray, without the empty sequences."""
    require_cu_seqlens(cu_seqlens, rows, may_repeat=True)
    return np.unique(np.asarray(cu_seqlens, np.int64))
