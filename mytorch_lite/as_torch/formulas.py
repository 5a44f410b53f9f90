"""The functions and methods of torch that are one expression each, and that nothing here calls."""

import math
import operator

import numpy as np

from mytorch_lite.as_torch import functions as fn
from mytorch_lite.as_torch.dtypes import as_floats, contiguous, rearranged
from mytorch_lite.as_torch.tensor import sizes_in

FORMULAS: dict[str, fn.Op] = {
    # Element by element
    "neg": lambda input: -input,
    "square": lambda input: input**2,
    "rsqrt": lambda input: as_floats(input) ** -0.5,
    "reciprocal": lambda input: 1 / as_floats(input),
    "log2": lambda input: fn.log(input) / math.log(2),
    "log10": lambda input: fn.log(input) / math.log(10),
    "remainder": lambda input, other: fn.sub(input, fn.mul(other, fn.floor_divide(input, other))),
    "addcmul": lambda input, a, b, value=1: fn.add(input, fn.mul(a, b), alpha=value),
    "addcdiv": lambda input, a, b, value=1: fn.add(input, fn.div(a, b), alpha=value),
    "lerp": lambda input, end, weight: input + (end - input) * weight,
    "clamp_min": lambda input, min: fn.clamp(input, min=min),
    "clamp_max": lambda input, max: fn.clamp(input, max=max),
    # Products and distances
    "addmm": lambda input, a, b, *, beta=1, alpha=1: a @ b * alpha + (input * beta if beta else 0),
    "dist": lambda input, other, p=2: fn.norm(input - other, p),
    "cdist": lambda x1, x2, p=2: fn.norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), p, -1),
    "amin": lambda input, dim=None, keepdim=False: -fn.amax(-input, dim, keepdim),
    "outer": lambda input, vec2: fn.mul(input.unsqueeze(1), vec2),
    # Results without a gradient
    "numel": lambda input: input.data.size,
    "is_floating_point": lambda input: input.dtype.kind == "f",
    "equal": lambda input, other: np.array_equal(input.data, other.data),
    "allclose": lambda a, b, rtol=1e-5, atol=1e-8: np.allclose(a.data, b.data, rtol, atol),
    "isclose": lambda a, b, rtol=1e-5, atol=1e-8: np.isclose(a.data, b.data, rtol, atol),
    "count_nonzero": lambda input, dim=None: fn.sum(input != 0, dim),
    "bincount": lambda input, *, minlength=0: np.bincount(input.data, minlength=minlength),
    "unique": lambda input, sorted=True, **wanted: np.unique(input.data, **wanted),
    # Picking elements
    "index_select": lambda input, dim, index: contiguous(fn.select(input, dim, index.data.ravel())),
    "masked_select": lambda input, mask: rearranged(
        input, lambda x: operator.getitem(*np.broadcast_arrays(x, mask.data))
    ),
    "index_fill": lambda x, dim, index, value: fn.masked_fill(
        x, fn.isin(np.indices(x.shape)[dim], index.data % x.size(dim)), value
    ),
    # Shapes
    "t": lambda input: input.T,
    "reshape": lambda input, *sizes, shape=None: input.reshape(sizes_in(sizes or [shape])),
    "permute": lambda input, *sizes, dims=None: input.permute(sizes_in(sizes or [dims])),
    "unbind": lambda input, dim=0: tuple(piece.squeeze(dim) for piece in input.split(1, dim)),
    "vstack": lambda tensors: fn.cat([x if x.ndim > 1 else x.reshape(1, -1) for x in tensors]),
    "hstack": lambda tensors: fn.cat(tensors, min(1, tensors[0].ndim - 1)),
}
