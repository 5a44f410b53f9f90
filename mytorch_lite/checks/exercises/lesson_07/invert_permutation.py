"""The check of `invert_permutation`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import LIST_AS_ARRAY


def _torch_inverse(permutation: np.ndarray) -> np.ndarray:
    return np.asarray(rnn.invert_permutation(torch.tensor(permutation)))


def _permutation_cases(rng: np.random.Generator) -> Iterator[Case]:
    edges = [[0], [0, 1], [1, 0], [1, 2, 0], [2, 0, 1], [1, 2, 3, 0], [3, 0, 4, 2, 5, 1]]
    for permutation in [*edges, rng.permutation(7), rng.permutation(20)]:
        yield Case(np.array(permutation))
    yield Case([3, 0, 1, 2])


EXERCISE = Exercise(
    "invert_permutation",
    _torch_inverse,
    _permutation_cases,
    [
        LIST_AS_ARRAY,
        Mistake(
            "the permutation where its inverse belongs",
            "This is the permutation itself, which undoes only swaps of pairs. If place i "
            "holds v, the inverse holds i in place v.",
            when=lambda f: f.yours_is(f["permutation"]),
        ),
        Mistake(
            "reversed, not inverted",
            "The inverse is not the permutation backwards. It says in which place each of 0, "
            "1, 2, ... stands.",
            when=lambda f: f.yours_is(f["permutation"][::-1]),
        ),
        Mistake(
            "applies the permutation to itself",
            "Applying a permutation twice does not undo it. The inverse says in which place "
            "each of 0, 1, 2, ... stands.",
            when=lambda f: f.yours_is(np.take(f["permutation"], f["permutation"])),
        ),
    ],
)
