"""Argument checks for sequences that lie end to end. They work like `mytorch_lite.validation`."""

from typing import Any

import numpy as np

from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import (
    require_indices,
    require_integer,
    require_integers,
    require_lengths,
    require_permutation,
    require_shape,
    require_tensor,
    require_type,
)

IGNORE = -100  # the target of a token that has nothing to predict; torch uses the same number


def require_cu_seqlens(cu_seqlens: Any, rows: int | None = None, may_repeat: bool = False) -> None:
    """Require two or more integers that rise from 0, and end at `rows` if that is given."""
    require_shape("cu_seqlens", cu_seqlens, ("B + 1",))
    offsets = np.asarray(cu_seqlens)
    if len(offsets) < 2:
        problem = "hold at least two offsets, a start and an end"
    else:
        require_integers("cu_seqlens", offsets)
        if offsets[0] != 0:
            problem = "begin with 0 (it holds offsets, not lengths)"
        elif (offsets[1:] < offsets[:-1]).any():
            problem = "never fall"
        elif offsets[-1] == 0 or (not may_repeat and (offsets[1:] == offsets[:-1]).any()):
            problem = "rise (an empty sequence cannot be packed)"
        elif rows is not None and offsets[-1] != rows:
            problem = f"end with {rows}, the number of rows"
        else:
            return
    raise ValueError(f"cu_seqlens must {problem}, but got {offsets}")


def require_tokens(tokens: Any, cu_seqlens: Any) -> None:
    require_shape("tokens", tokens, ("N",))
    require_cu_seqlens(cu_seqlens, len(tokens))
    require_integers("tokens", tokens)


def require_rows(values: Tensor, cu_seqlens: Any) -> None:
    require_type("values", values, Tensor)
    require_shape("values", values, ("N", *values.shape[1:]))
    require_cu_seqlens(cu_seqlens, len(values))


def require_within_budget(lengths: Any, budget: int) -> None:
    require_lengths("lengths", lengths)
    require_integer("budget", budget, at_least=1)
    if (longest := np.max(lengths)) > budget:
        raise ValueError(
            f"sequence {np.argmax(lengths)} has {longest} tokens, so it fits in no batch with a "
            f"budget of {budget}: cut it, or raise the budget"
        )


def require_longest_first(cu_seqlens: Any, sorted_indices: Any) -> None:
    require_cu_seqlens(cu_seqlens)
    require_permutation("sorted_indices", sorted_indices, len(cu_seqlens) - 1)
    lengths = np.diff(cu_seqlens)[sorted_indices]
    if (lengths[1:] > lengths[:-1]).any():
        raise ValueError(f"sorted_indices must put the longest first, but gives lengths {lengths}")


def require_targets(logits: Tensor, targets: Any) -> None:
    require_tensor("logits", logits, ("N", "V"))
    require_type("targets", targets, np.ndarray)
    require_shape("targets", targets, (len(logits),))
    require_indices("targets", targets[targets != IGNORE], logits.shape[1])


def require_attention(query: Tensor, key: Tensor, value: Tensor, mask: Any) -> None:
    require_type("query", query, Tensor)
    require_shape("query", query, (*query.shape[:-2], "Q", "D"))
    *leading, queries, size = query.shape
    require_tensor("key", key, (*leading, "K", size))
    require_tensor("value", value, key.shape)
    if mask is not None:
        require_type("mask", mask, np.ndarray)
        require_shape("mask", mask, (queries, key.shape[-2]))
        if mask.dtype != bool:
            raise TypeError(f"mask must hold True and False, but holds {mask.dtype}")
        if not mask.any(axis=1).all():
            raise ValueError(f"row {mask.any(axis=1).argmin()} of mask allows no key at all")


def require_heads(query: Tensor, key: Tensor, value: Tensor, rows: int | str = "N") -> None:
    require_tensor("query", query, (rows, "heads", "D"))
    require_tensor("key", key, query.shape)
    require_tensor("value", value, query.shape)


def require_qkv(qkv: Tensor, heads: int) -> None:
    require_tensor("qkv", qkv, ("N", "3E"))
    require_integer("heads", heads, at_least=1)
    if qkv.shape[1] % (3 * heads):
        raise ValueError(f"the {qkv.shape[1]} columns of qkv cannot be cut into 3 x {heads} heads")


def require_embeddable(tokens: Any, cu_seqlens: Any, table: Tensor, positions: Tensor) -> None:
    require_tokens(tokens, cu_seqlens)
    require_indices("tokens", tokens, len(table))
    if (longest := np.diff(cu_seqlens).max()) > len(positions):
        raise ValueError(
            f"a sequence has {longest} tokens, but the model knows only {len(positions)} positions"
        )


def require_some_target(tokens: Any, cu_seqlens: Any) -> None:
    require_tokens(tokens, cu_seqlens)
    if len(tokens) == len(cu_seqlens) - 1:
        raise ValueError("every sequence has only one token, so there is nothing to predict")
