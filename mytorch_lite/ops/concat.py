"""Joining and splitting. Each of Cat and Split is the other's backward."""

from collections.abc import Sequence

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.ops.shapes import unsqueeze
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import (
    require_integer,
    require_joinable,
    require_sizes,
    require_splittable,
    require_stackable,
    require_tensors,
)


class Cat(Function):
    """Joins tensors end to end along a dim that they already have."""

    @staticmethod
    def forward(ctx: ContextManager, dim: int, *tensors: Tensor) -> Tensor:
        """Join one or more tensors, in order, along `dim`, which may be negative.

        Their sizes along `dim` may differ, and may be 0. All their other sizes agree.
        """
        require_joinable("tensors", tensors, dim)
        ctx.dim, ctx.sizes = dim, [tensor.shape[dim] for tensor in tensors]
        return Tensor(np.concatenate([tensor.data for tensor in tensors], axis=dim))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor | None, ...]:
        """Return one flat tuple: None for `dim`, then each tensor's gradient, in its shape."""
        cuts = np.cumsum(ctx.sizes)[:-1]
        return None, *(Tensor(piece) for piece in np.split(grad.data, cuts, axis=ctx.dim))


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join a list or tuple of tensors along `dim`, so that gradients flow back to each of them."""
    require_tensors("tensors", tensors)
    return Cat.apply(dim, *tensors)


class Split(Function):
    """Cuts a tensor into consecutive pieces along a dim."""

    @staticmethod
    def forward(
        ctx: ContextManager, a: Tensor, sizes: Sequence[int], dim: int
    ) -> tuple[Tensor, ...]:
        """Return a tuple of pieces, in order, even if there is only one.

        Piece i has size `sizes[i]` along `dim`, which may be negative. A size may be 0, and the
        sizes add up to `a.shape[dim]`.
        """
        require_sizes(a, sizes, dim)
        ctx.dim = dim
        cuts = np.cumsum(sizes)[:-1]
        return tuple(Tensor(piece) for piece in np.split(a.data, cuts, axis=dim))

    @staticmethod
    def backward(ctx: ContextManager, *grads: Tensor) -> tuple[Tensor, None, None]:
        """Given a gradient for each piece, return that of `a`, and None for `sizes` and `dim`."""
        return Tensor(np.concatenate([grad.data for grad in grads], axis=ctx.dim)), None, None


def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0
) -> tuple[Tensor, ...]:
    """Cut `tensor` along `dim` into a tuple of pieces, through which gradients flow back.

    A list, tuple or ndarray gives the size of each piece. An integer, Python's or NumPy's, gives
    the size of every piece but the last, which is smaller if too little is left: 5 by 2 gives
    2, 2, 1, and 4 by 2 gives 2, 2. With an integer, a dim of size 0 gives one empty piece.
    `dim` may be negative.
    """
    require_splittable(tensor, split_size_or_sections, dim)
    if not isinstance(split_size_or_sections, (int, np.integer)):
        return Split.apply(tensor, split_size_or_sections, dim)
    size, length = split_size_or_sections, tensor.shape[dim]
    if length == 0:
        return Split.apply(tensor, [0], dim)
    full, rest = divmod(length, int(size))
    return Split.apply(tensor, [size] * full + ([rest] if rest else []), dim)


def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Cut `input` along `dim` into a tuple of at most `chunks` pieces, as torch does.

    Every piece but the last has the same size: the smallest with which `chunks` pieces would
    cover the dim. So there may be fewer than asked for: 5 in 4 chunks gives 2, 2, 1. A dim of size
    0 gives `chunks` empty pieces. `dim` may be negative. Gradients flow back to `input`.
    """
    require_integer("chunks", chunks, at_least=1)
    require_splittable(input, chunks, dim)
    total = input.shape[dim]
    if total == 0:
        return split(input, [0] * chunks, dim)
    return split(input, (total + chunks - 1) // chunks, dim)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join a list or tuple of tensors of one shape along a new dim: dim `dim` of the result.

    A negative `dim` counts from the end of the result: four tensors of shape (2, 3) give
    (4, 2, 3) on dim 0, and (2, 3, 4) on dim -1. Gradients flow back to each tensor.
    """
    require_stackable(tensors, dim)
    return cat([unsqueeze(tensor, dim) for tensor in tensors], dim)
