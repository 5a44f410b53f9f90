"""Inputs and mistakes for joining and cutting."""

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.inputs import dims_of, numbers

TUPLE = Mistake(
    "fails only for a tuple of tensors",
    "A tuple must give the same result and the same gradients as a list.",
    only_if=lambda f: isinstance(f["tensors"], tuple),
)


def empty_dim(argument: str) -> Mistake:
    return Mistake(
        "fails only for a dim of size 0",
        "The docstring says which pieces that gives.",
        only_if=lambda f: f[argument].shape[f["dim"]] == 0,
    )


Shape = tuple[int, ...]


def cuts(rng: np.random.Generator) -> list[tuple[Shape, list[int], int]]:
    """The shape of a whole, the sizes of its pieces, and the dim along which they lie."""
    along_one_axis = [(2,), (1, 1), (2, 1), (1, 1, 1), (2, 1, 2), (1, 3, 2), (1, 2, 3), (3, 2, 1)]
    along_one_axis += [(2, 1, 3), (0, 2, 1), (2, 0, 1), (1, 2, 0), (0, 2, 0, 0, 1), (0, 0)]
    found: list[tuple[Shape, list[int], int]] = [
        ((sum(sizes),), list(sizes), 0) for sizes in along_one_axis
    ]
    # Equal sizes hide a wrong axis from the shape, and unequal ones make it an error.
    for shape in [(2, 2), (3, 4), (3, 3, 3)]:
        found += [(shape, [1, shape[dim] - 1], dim) for dim in dims_of(len(shape))]
    found += [((2, 3), [3], -1), ((0, 3), [1, 2], 1), ((2, 3), [2, 0, 1], -1)]
    found += [((2, 6), [2, 2, 2], 1)]
    sizes = rng.integers(1, 4, 5).tolist()
    return [*found, ((1, 3), [1, 2], -1), ((2, 3), [1, 2, 0], 1), ((2, sum(sizes), 1, 2), sizes, 1)]


def pieces(rng: np.random.Generator, shape: Shape, sizes: list[int], dim: int) -> list[Tensor]:
    cut = np.split(numbers(rng, *shape), np.cumsum(sizes)[:-1], dim)
    return [Tensor(piece, requires_grad=True) for piece in cut]


def single(rng: np.random.Generator, *shape: int) -> Tensor:
    return Tensor(numbers(rng, *shape).astype(np.float32))


NEGATIVE_DIM = Mistake(
    "fails only for a negative dim",
    "It counts from the end: -1 is the last axis, and must give the same as that axis's own "
    "number.",
    hints={
        r"^(?!.*dim [<>%]).*(\* (ctx\.)?dim\b|== (ctx\.)?dim\b)": (
            "A negative number equals no position, and repeats nothing."
        )
    },
    only_if=lambda f: f["dim"] < 0,
)
IGNORES_DIM = Mistake(
    "fails only when dim is not 0",
    "The pieces lie along `dim`, and their sizes count along it. The other axes stay whole.",
    only_if=lambda f: f["dim"] != 0,
)
SIZES_FOR_CUTS = (
    "sizes where cut points belong",
    "Yours cuts at positions that equal the sizes. A piece ends at the running total of the "
    "sizes: 1, 3 and 2 are cut at 1 and 4.",
)
WRONG_ORDER = "pieces of the gradient in the wrong order"
