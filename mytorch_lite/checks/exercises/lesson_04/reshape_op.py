"""The check of `Reshape`."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.shapes import (
    NOT_MOVED_BACK,
    TRANSPOSED,
    without_gradients,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor


def _reshape_cases(rng: np.random.Generator) -> Iterator[Case]:
    for before, after in [
        ((2,), (2, 1)),
        ((2, 2), (4,)),
        ((2, 2), (-1,)),
        ((2, 2), (2, 2)),
        ((6,), (2, 3)),
        ((2, 3), (3, 2)),
        ((2, 3, 2), (-1, 4)),
        ((3, 4), (2, -1, 3)),
        ((), (1, 1)),
        ((1,), ()),
        ((0, 3), (3, 0)),
        ((0, 3), (-1, 2)),
        ((2, 1, 3), (1, 6, -1)),
        *(((2, 3, 2), after) for after in permutations((3, 2, -1))),
    ]:
        yield Case(tensor(rng, *before), after)
    yield Case(Tensor(numbers(rng, 3, 2).T, requires_grad=True), (6,))
    yield from (Case(a, (3, 2)) for a in without_gradients(rng))


def _by_columns(f: Failure) -> bool:
    if f.grad is None:
        return f.yours_is(f["a"].reshape(f["shape"], order="F"))
    return f.yours_is(f.grad.reshape(f["a"].shape, order="F"))


EXERCISE = Exercise(
    "Reshape",
    lambda a, shape: torch.reshape(a, shape),
    _reshape_cases,
    [
        NOT_MOVED_BACK,
        Mistake(
            "the gradient is grad, transposed",
            "A transpose changes the order of the elements. A reshape keeps it, in both "
            "directions.",
            when=lambda f: f.yours_is(f.grad.T),
        ),
        Mistake(
            "the entries are read by columns",
            "Both directions keep row-major order, in which the last index moves fastest.",
            when=_by_columns,
        ),
        TRANSPOSED,
    ],
    by_hand=True,
)
