"""What the checks of lessons 12 to 14 share: batches of offsets, torch's versions, three bugs."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.inputs import batches_of_lengths
from mytorch_lite.nn.validation import IGNORE

# The three bugs have the same names wherever they are made.
NO_RESTART = "positions do not restart"
CROSSING = "a target crosses a boundary"
LEAK = "attention leaks between sequences"


def offsets(*lengths: int) -> np.ndarray:
    return np.array([0, *accumulate(lengths)])


def batches_of_offsets(rng: np.random.Generator) -> Iterator[np.ndarray]:
    return (offsets(*lengths) for lengths in batches_of_lengths(rng))


def as_one(cu_seqlens: np.ndarray) -> np.ndarray:
    """The offsets of the same rows, taken for one long sequence."""
    return cu_seqlens[[0, -1]]


def pieces(rows: Any, cu_seqlens: np.ndarray) -> tuple[torch.Tensor, ...]:
    return torch.as_tensor(rows).tensor_split(cu_seqlens[1:-1].tolist())


def torch_positions(cu_seqlens: np.ndarray) -> np.ndarray:
    rows = pieces(torch.arange(int(cu_seqlens[-1])), cu_seqlens)
    return torch.cat([piece - piece[0] for piece in rows]).numpy()


def torch_targets(tokens: np.ndarray, cu_seqlens: np.ndarray) -> np.ndarray:
    shifted = [functional.pad(p[1:], (0, 1), value=IGNORE) for p in pieces(tokens, cu_seqlens)]
    return torch.cat(shifted).numpy()


def with_heads(query: Any, key: Any, value: Any, **options: Any) -> torch.Tensor:
    """torch's attention on tensors of shape (rows, heads, D)."""
    heads_first = (x.transpose(0, 1) for x in (query, key, value))
    return functional.scaled_dot_product_attention(*heads_first, **options).transpose(0, 1)


def with_slope(value: Any, x: Any, slope: Callable[[Any], Any]) -> Any:
    """Return `value`, with a backward that gives `x` the gradient `slope(grad)`."""

    class Sloped(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: value.detach().clone())
        backward = staticmethod(lambda ctx, grad: slope(grad).detach())

    return Sloped.apply(x)
