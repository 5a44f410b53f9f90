"""The check of `stack`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    TUPLE,
    single,
)
from mytorch_lite.checks.inputs import dims_of, leaf, numbers, tensor


def _stack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for count, shape in [(1, (2,)), (2, (1,)), (4, ()), (2, (2,)), (2, (2, 1))]:
        yield Case([tensor(rng, *shape) for _ in range(count)])
    for shape in [(), (2,), (2, 2)]:
        for dim in dims_of(len(shape) + 1)[1:]:
            yield Case([tensor(rng, *shape) for _ in range(2)], dim=dim)
    for count, shape, dim in [(1, (2, 3), -1), (3, (2, 4), 1), (2, (0, 2), 2), (2, (3, 1, 2), -2)]:
        yield Case([tensor(rng, *shape) for _ in range(count)], dim=dim)
    twice = tensor(rng, 2)
    yield Case((tensor(rng, 3), leaf([0, 0, 0])), 1)
    yield Case([twice, Tensor(numbers(rng, 2)), twice], 1)
    yield Case([Tensor([4, 7, 1]), Tensor([2, 9, 5])])
    yield Case([single(rng, 3), single(rng, 3)])


EXERCISE = Exercise(
    "stack",
    lambda tensors, dim=0: torch.stack(tensors, dim),
    _stack_cases,
    [
        Mistake(
            "adds no new axis",
            "The result has one axis more than each tensor. Its size is the number of tensors.",
            like=lambda tensors, dim=0: torch.cat(tensors, dim),
        ),
        TUPLE,
        Mistake(
            NEGATIVE_DIM.name,
            "`dim` counts the axes of the result, which has one more than each tensor: -1 "
            "puts the new axis last.",
            only_if=NEGATIVE_DIM.only_if,
        ),
        Mistake(
            "the tensors' own axes change order",
            "The new axis is in its place, but the tensors' own axes must keep their order.",
            like=lambda tensors, dim=0: torch.stack(tensors).transpose(0, dim),
        ),
        Mistake(
            IGNORES_DIM.name,
            "The new axis stands at `dim`, and position i along it holds `tensors[i]`.",
            only_if=IGNORES_DIM.only_if,
        ),
    ],
)
