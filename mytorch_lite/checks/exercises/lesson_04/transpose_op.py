"""The check of `Transpose`."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.shapes import NOT_MOVED_BACK, without_gradients
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import dims_of, tensor


def _transpose_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(tensor(rng, 1, 2), 0, 1)
    for shape in [(2, 3), (2, 2, 2)]:
        yield from (
            Case(tensor(rng, *shape), *dims) for dims in product(dims_of(len(shape)), repeat=2)
        )
    for shape in [(2, 3, 4), (1, 2, 3), (3, 2, 1), (2, 2, 2, 2), (0, 2, 3)]:
        yield from (Case(tensor(rng, *shape), *dims) for dims in [(-1, 0), (1, 2)])
    yield Case(tensor(rng, 3, 3), 1, 0)
    yield Case(tensor(rng, 2, 3, 1, 2), 1, -1)
    yield Case(tensor(rng, 3), 0, -1)
    yield from (Case(a, 0, 1) for a in without_gradients(rng))


def _moved_by(move: Callable[[np.ndarray, Failure], np.ndarray]) -> Callable[[Failure], bool]:
    """The symptom that `move` was applied: to `a` in forward, or to `grad` in backward."""
    return lambda f: f.yours_is(move(f["a"] if f.grad is None else f.grad, f))


EXERCISE = Exercise(
    "Transpose",
    lambda a, dim0, dim1: torch.transpose(a, dim0, dim1),
    _transpose_cases,
    [
        NOT_MOVED_BACK,
        Mistake(
            "all the dims are reversed",
            "Only `dim0` and `dim1` change places, and the others stay.",
            hints={r"\.T\b": "`.T` reverses them all."},
            when=_moved_by(lambda x, f: x.T),
        ),
        Mistake(
            "the entries keep their order, as in a reshape",
            "The shape is right, but each entry must move too: its indices on the two dims swap.",
            when=_moved_by(lambda x, f: x.reshape(f.expected.shape)),
        ),
        Mistake(
            "one dim is moved, and others shift",
            "Two dims change places, and those between them stay.",
            when=_moved_by(lambda x, f: np.moveaxis(x, f["dim0"], f["dim1"])),
        ),
        Mistake(
            "the two dims are taken for an order of all the axes",
            "`dim0` and `dim1` change places, whichever comes first and however many dims there "
            "are.",
            hints={r"\.transpose\(": "NumPy's `transpose`, unlike torch's, takes such an order."},
            like=lambda a, dim0, dim1: a.permute(dim0, dim1),
        ),
    ],
    by_hand=True,
)
