"""The check of `MatMul`."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from operator import ne

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers, tensor

# Sizes of 1, and vectors that would fit on either side.
EDGES = [
    ((1, 4), (4, 1)),
    ((4, 1), (1, 4)),
    ((9, 1), (1,)),
    ((1,), (1, 9)),
    ((3, 3), (3,)),
    ((3,), (3, 3)),
    ((2,), (2, 2, 2, 2)),
    ((2, 3, 2, 2), (2,)),
    ((2, 1, 3), (3,)),
    ((3,), (2, 3, 1)),
    ((1,), (2, 1, 4)),
    ((2, 3, 1), (2, 1, 2)),
    ((2, 2, 1, 3), (2, 3, 1)),
    ((1, 2, 2, 2), (3, 2, 2, 2)),
]


def matmul_cases(rng: np.random.Generator) -> Iterator[Case]:
    # No case is smaller than two square matrices, so a wrong formula shows before a missed edge.
    stacks = [(), (2,), (1,), (3, 1)]
    squares = [(*stack, 2, 2) for stack in stacks]
    lefts = [*((*stack, 2, 5) for stack in stacks), (5,)]
    rights = [*((*stack, 5, 3) for stack in stacks), (5,)]
    for a, b in [*product(squares, squares), *product(lefts, rights), *EDGES]:
        yield Case(tensor(rng, *a), tensor(rng, *b))
    twice = tensor(rng, 2, 2)
    yield Case(twice, twice)
    yield Case(leaf(np.zeros((3, 2))), tensor(rng, 2, 2))
    yield Case(tensor(rng, 2, 2), leaf(np.zeros((2, 3))))
    yield Case(Tensor(numbers(rng, 3, 2)), tensor(rng, 2, 4))
    yield Case(tensor(rng, 3, 2), Tensor(numbers(rng, 2, 4)))


def has_vector(f: Failure) -> bool:
    return 1 in (f["a"].ndim, f["b"].ndim)


def has_stack(f: Failure) -> bool:
    return max(f["a"].ndim, f["b"].ndim) > 2


def has_stack_and_vector(sides: str, f: Failure) -> bool:
    return has_stack(f) and any(f[side].ndim == 1 for side in sides)


MISTAKES = (
    Mistake(
        "multiplies entry by entry",
        "Each entry of a matrix product is a sum over a row of `a` and a column of `b`.",
        like=lambda a, b: a * b,
    ),
    Mistake(
        "every matrix of a meets every matrix of b",
        "The axes of two stacks broadcast: they are not put one after the other.",
        hints={r"\.dot\(": "On stacks, `np.dot` is not the matrix product."},
        like=lambda a, b: torch.tensordot(a, b, ([-1], [max(b.ndim - 2, 0)])),
    ),
    Mistake(
        "the gradient of a vector of size 1 has no axis",
        "A gradient has its own argument's shape.",
        hints={r"squeeze\([a-zA-Z_]*\)": "With no axis, `squeeze` removes all axes of size 1."},
        when=lambda f: f.problem == "shape" and f.yours.shape == () and f.expected.shape == (1,),
    ),
    Mistake(
        "fails only with two vectors",
        "Their product is one number, in which each entry of `a` meets only its partner in `b`.",
        only_if=lambda f: f["a"].ndim == f["b"].ndim == 1,
    ),
    *(
        Mistake(
            "fails only with a vector and a stack together",
            "The result and `grad` have the stack's axes first, and then only one more. The vector "
            "meets every matrix.",
            only_if=partial(has_stack_and_vector, sides),
        )
        for sides in ("a", "b", "ab")
    ),
    Mistake(
        "fails only when a stack's axis of size 1 is stretched",
        "Either stack may be stretched. Its one matrix then meets several of the other's.",
        only_if=lambda f: any(map(ne, f["a"].shape[-3::-1], f["b"].shape[-3::-1])),
    ),
    Mistake(
        "fails only with a vector",
        "A vector counts as one row on the left and as one column on the right. The result, and "
        "so `grad`, lacks that axis, and so must the vector's gradient.",
        only_if=has_vector,
    ),
    Mistake(
        "fails only with a stack",
        "Each pair of matrices is a product of its own, with its own part of `grad`.",
        hints={
            r"^(?!.*\b(for|mT|swapaxes)\b).*\.T\b": "`.T` reverses all the axes.",
            "^(?!.*(unbroadcast|sum))": "A matrix in several products gets all their gradients.",
        },
        only_if=has_stack,
    ),
    Mistake(
        "fails only with a vector or a stack",
        "In a stack only the last two axes are the matrix, and the others broadcast. A vector "
        "counts as a row on the left and a column on the right, and `grad` lacks that axis.",
        only_if=lambda f: has_vector(f) or has_stack(f),
    ),
)


EXERCISE = Exercise("MatMul", lambda a, b: a @ b, matmul_cases, MISTAKES, by_hand=True)
