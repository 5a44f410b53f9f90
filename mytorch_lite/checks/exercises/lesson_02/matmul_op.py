"""The check of `MatMul`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor

# No case is smaller than two square matrices, so a wrong formula shows before a missed edge.
MATRICES = [((2, 2), (2, 2)), ((2, 3), (3, 4)), ((1, 4), (4, 1)), ((4, 1), (1, 4))]
VECTORS = [((2, 3), (3,)), ((3,), (3, 2)), ((5,), (5,)), ((3, 3), (3,)), ((3,), (3, 3))]
STACKS = [
    ((2, 2, 2), (2, 2, 2)),
    ((2, 2, 3), (3, 2)),
    ((2, 3), (4, 3, 2)),
    ((2, 1, 2, 3), (3, 3, 4)),
    ((2, 2, 3), (1, 3, 4)),
]
STACKS_AND_VECTORS = [((3, 2, 4), (4,)), ((4,), (3, 4, 2)), ((2,), (2, 2, 2, 2))]
VECTORS_OF_ONE = [((9, 1), (1,)), ((1,), (1, 9))]


def matmul_cases(rng: np.random.Generator) -> Iterator[Case]:
    for a, b in MATRICES + VECTORS + STACKS + STACKS_AND_VECTORS + VECTORS_OF_ONE:
        yield Case(tensor(rng, *a), tensor(rng, *b))
    yield Case(Tensor(numbers(rng, 3, 2)), tensor(rng, 2, 4))
    yield Case(tensor(rng, 3, 2), Tensor(numbers(rng, 2, 4)))


def has_vector(f: Failure) -> bool:
    return 1 in (f["a"].ndim, f["b"].ndim)


def has_stack(f: Failure) -> bool:
    return max(f["a"].ndim, f["b"].ndim) > 2


def other_input(f: Failure) -> np.ndarray:
    return f["b" if f.label == "the gradient of a" else "a"]


def multiplies_grad_by(f: Failure, matrix: np.ndarray) -> bool:
    return f.yours_is(f.grad @ matrix) or f.yours_is(matrix @ f.grad)


MISTAKES = (
    Mistake(
        "multiplies entry by entry",
        "`*` pairs the entries up. The matrix product is `@`.",
        when=lambda f: f.yours_is(
            f["a"] * f["b"] if f.stage == "forward" else f.grad * other_input(f)
        ),
    ),
    Mistake(
        "np.dot in place of @",
        "On stacks, `np.dot` pairs every matrix of `a` with every matrix of `b`. `@` broadcasts.",
        when=lambda f: f.stage == "forward" and f.yours_is(np.dot(f["a"], f["b"])),
    ),
    Mistake(
        "a missing transpose",
        "Write out the shapes for (2, 3) @ (3, 4). Only one product of `grad` and the other input "
        "has the shape that you need, and it uses a transpose.",
        when=lambda f: not has_vector(f) and multiplies_grad_by(f, other_input(f)),
    ),
    Mistake(
        "the factors in the wrong order",
        "Matrix products don't commute. In each gradient, `grad` stands on the side where that "
        "input stood in `a @ b`.",
        when=lambda f: not has_vector(f) and multiplies_grad_by(f, other_input(f).mT),
    ),
    Mistake(
        "no unbroadcast",
        "One matrix used against a whole stack was copied, so its gradients add up.",
        when=lambda f: f.problem == "shape" and f.yours.shape[:-2] == f.grad.shape[:-2],
        only_if=has_stack,
    ),
    Mistake(
        "squeezes every axis",
        "`squeeze()` removes all axes of size 1, a vector's own too. Name the axis that you added.",
        when=lambda f: f.problem == "shape" and f.yours.shape == (),
        only_if=lambda f: (1,) in (f["a"].shape, f["b"].shape),
    ),
    Mistake(
        "fails on vectors",
        "A vector counts as one row on the left and as one column on the right, and `grad` lacks "
        "that axis too. Put it into both, and take it out of the gradient at the end.",
        only_if=has_vector,
    ),
    Mistake(
        "fails on stacks",
        "Only the last two axes are the matrix, and `.T` reverses all of them. The axes before "
        "those two broadcast, so each gradient needs `unbroadcast`.",
        only_if=has_stack,
    ),
    Mistake(
        "2-D only",
        "Two matrices work. For stacks, transpose only the last two axes, and unbroadcast. For a "
        "vector, first give it and `grad` the axis that makes it a row or a column.",
        only_if=lambda f: has_vector(f) or has_stack(f),
    ),
)


EXERCISE = Exercise("MatMul", lambda a, b: a @ b, matmul_cases, MISTAKES, by_hand=True)
