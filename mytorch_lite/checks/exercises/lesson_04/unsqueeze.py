"""The check of `unsqueeze`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.shapes import without_gradients
from mytorch_lite.checks.inputs import dims_of, tensor


def _unsqueeze_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2,), (), (2, 3), (2, 3, 2)]:
        for dim in dims_of(len(shape) + 1):
            yield Case(tensor(rng, *shape), dim)
    for shape, dim in [((2, 1, 3), -2), ((1, 3), 0), ((3, 1), 0), ((1,), 1), ((0, 3), 1)]:
        yield Case(tensor(rng, *shape), dim)
    yield from (Case(a, 1) for a in without_gradients(rng))


EXERCISE = Exercise(
    "unsqueeze",
    lambda a, dim: torch.unsqueeze(a, dim),
    _unsqueeze_cases,
    [
        Mistake(
            "fails only for a negative dim",
            "It counts from the end of the result, which has one dim more than `a`: -1 puts the "
            "new dim last.",
            hints={
                r"^(?!.*(dim [<>%]|dim \+)).*(insert\(dim|\[:dim\])": (
                    "A list or a tuple counts from its own end."
                )
            },
            only_if=lambda f: f["dim"] < 0,
        ),
        Mistake(
            "ignores dim",
            "The new dim goes at position `dim` of the result, wherever that is.",
            like=lambda a, dim: a[None],
        ),
        Mistake(
            "puts the new dim after dim",
            "The new dim takes position `dim` itself: `result.shape[dim]` is 1.",
            like=lambda a, dim: a.unsqueeze(min(dim % (a.ndim + 1) + 1, a.ndim)),
        ),
    ],
)
