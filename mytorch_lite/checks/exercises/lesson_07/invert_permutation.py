"""The check of `invert_permutation`."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import LIST_AS_ARRAY, LONG, STEPS_FOR_LONG


def _torch_inverse(permutation: np.ndarray) -> np.ndarray:
    return np.asarray(rnn.invert_permutation(torch.tensor(permutation)))


def _permutation_cases(rng: np.random.Generator) -> Iterator[Case]:
    for size in range(1, 5):
        yield from (Case(np.array(permutation)) for permutation in permutations(range(size)))
    yield from (Case(rng.permutation(size)) for size in (7, 20, LONG))
    yield Case([3, 0, 1, 2])


EXERCISE = Exercise(
    "invert_permutation",
    _torch_inverse,
    _permutation_cases,
    [
        LIST_AS_ARRAY,
        Mistake(
            "the permutation where its inverse belongs",
            "This is the permutation itself, which undoes only swaps of pairs. The inverse says "
            "in which place each of 0, 1, 2, ... stands.",
            like=lambda permutation: np.array(permutation),
        ),
        Mistake(
            "reversed, not inverted",
            "The inverse is not the permutation backwards. It says in which place each of 0, "
            "1, 2, ... stands.",
            like=lambda permutation: np.flip(permutation),
        ),
        Mistake(
            "applies the permutation to itself",
            "Applying a permutation twice does not undo it. The inverse says in which place "
            "each of 0, 1, 2, ... stands.",
            like=lambda permutation: np.take(permutation, permutation),
        ),
    ],
    max_steps=STEPS_FOR_LONG,
)
