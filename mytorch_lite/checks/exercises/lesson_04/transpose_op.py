"""The check of `Transpose`."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.shapes import NOT_MOVED_BACK, without_gradients
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import tensor


def _transpose_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, dim0, dim1 in [
        ((1, 2), 0, 1),
        ((2, 2), 0, 1),
        ((2, 2), 1, 1),
        ((2, 3), 1, 0),
        ((2, 3), -1, 0),
        ((2, 2, 2), 0, 1),
        ((2, 2, 2), 0, 2),
        ((2, 1, 3), -2, -1),
        ((2, 3, 2), 2, -1),
        ((2, 3, 4), 2, 0),
        ((2, 3, 1, 2), 1, -1),
        ((3,), 0, -1),
    ]:
        yield Case(tensor(rng, *shape), dim0, dim1)
    yield from (Case(a, 0, 1) for a in without_gradients(rng))


def _moved_by(move: Callable[[np.ndarray, Failure], np.ndarray]) -> Callable[[Failure], bool]:
    """The symptom that `move` was applied: to `a` in forward, or to `grad` in backward."""
    return lambda f: f.yours_is(move(f["a"] if f.grad is None else f.grad, f))


EXERCISE = Exercise(
    "Transpose",
    lambda a, dim0, dim1: torch.transpose(a, dim0, dim1),
    _transpose_cases,
    [
        Mistake(
            "mishandles a negative dim",
            "Only negative dims fail. They count from the end, as in NumPy: -1 is the last.",
            only_if=lambda f: min(f["dim0"], f["dim1"]) < 0,
        ),
        NOT_MOVED_BACK,
        Mistake(
            "reverses all dims",
            "`.T` reverses every axis, whichever dims were asked for. Exchange only those two.",
            when=_moved_by(lambda x, f: x.T),
        ),
        Mistake(
            "reshapes where it should transpose",
            "The shape is right, but a reshape keeps the elements' order and a transpose "
            "changes it. A swap of two dims is undone by a swap.",
            when=_moved_by(lambda x, f: x.reshape(f.expected.shape)),
        ),
        Mistake(
            "moves one dim",
            "`np.moveaxis` takes one axis out and shifts those in between. Here two axes "
            "change places, and the others stay.",
            when=_moved_by(lambda x, f: np.moveaxis(x, f["dim0"], f["dim1"])),
        ),
        Mistake(
            "takes the two dims for an order",
            "NumPy's `transpose` wants the new order of all the axes, unlike torch's. NumPy "
            "has another function that swaps two.",
            when=lambda f: (
                f.raised(ValueError, "axes don't match")
                or f.raised(ValueError, "repeated axis")
                or _moved_by(lambda x, f: x.transpose(f["dim0"], f["dim1"]))(f)
            ),
        ),
    ],
    by_hand=True,
)
