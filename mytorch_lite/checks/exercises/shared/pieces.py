"""Inputs and mistakes for joining and cutting."""

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.inputs import numbers

NOT_SPREAD = Mistake(
    "passes the tensors as one argument",
    "The engine finds a node's inputs among the arguments of `apply`, and does not look inside a "
    "list or a tuple. Spread the tensors with `*`.",
    when=lambda f: any(
        f.raised(TypeError, f"Tensor, but got {kind}") for kind in ("list", "tuple")
    ),
)
TUPLE = Mistake(
    "mishandles a tuple of tensors",
    "A list works, and a tuple does not. Treat both alike, with no test of the type: each tensor "
    "must reach `apply` as an argument of its own, or it gets no gradient.",
    only_if=lambda f: isinstance(f["tensors"], tuple),
)


def empty_dim(argument: str) -> Mistake:
    return Mistake(
        "mishandles an empty dim",
        "Only a dim of size 0 fails. The docstring says which pieces it gives.",
        only_if=lambda f: f[argument].shape[f["dim"]] == 0,
    )


Shape = tuple[int, ...]


def cuts(rng: np.random.Generator) -> list[tuple[Shape, list[int], int]]:
    """The shape of a whole, the sizes of its pieces, and the dim along which they lie."""
    sizes = rng.integers(1, 4, 5).tolist()
    return [
        ((2,), [2], 0),
        ((2,), [1, 1], 0),
        ((3,), [2, 1], 0),
        ((3,), [1, 1, 1], 0),
        ((1, 3), [1, 2], -1),
        ((2, 2), [1, 1], 0),
        ((2, 2), [1, 1], 1),
        ((6,), [1, 3, 2], 0),
        ((3, 2), [2, 1], -2),
        ((3, 2), [0, 2, 0, 1], 0),
        ((2, 3), [1, 2, 0], 1),
        ((2, 6), [3, 1, 2], 1),
        ((2, 2, 3), [2, 1], 2),
        ((2, 2, 3), [1, 2], -1),
        ((2, 3, 2), [1, 2], -2),
        ((sum(sizes), 2, 2), sizes, 0),
    ]


def pieces(rng: np.random.Generator, shape: Shape, sizes: list[int], dim: int) -> list[Tensor]:
    whole = torch.from_numpy(numbers(rng, *shape))
    return [Tensor(piece.numpy(), requires_grad=True) for piece in whole.split(sizes, dim)]


def tokens(*values: int) -> Tensor:
    return Tensor(np.array(values))


def single(rng: np.random.Generator, *shape: int) -> Tensor:
    return Tensor(numbers(rng, *shape).astype(np.float32))


NEGATIVE_DIM = Mistake(
    "mishandles a negative dim",
    "Only negative dims fail. They count from the end, as in NumPy: -1 is the last axis. "
    "Code that compares `dim` with a position, or repeats something `dim` times, must first "
    "turn it into the axis that it means.",
    only_if=lambda f: f["dim"] < 0,
)
IGNORES_DIM = Mistake(
    "ignores dim",
    "This works along the first axis only. Pass `dim` on to every call that joins or cuts: "
    "left out, it is 0.",
    only_if=lambda f: f["dim"] != 0,
)
SIZES_FOR_CUTS = (
    "sizes where cut points belong",
    "NumPy cuts at positions, and a slice ends at one. A piece ends at the running total of "
    "the sizes so far: sizes 1, 3 and 2 are cut at 1 and 4.",
)
WRONG_ORDER = "pieces of the gradient in the wrong order"
