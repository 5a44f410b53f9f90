"""The check of `pad_sequence`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import batches
from mytorch_lite.checks.exercises.shared.padding import (
    ANY_PADDED_RESULT,
    DTYPES,
    SHAPES,
    reordered,
    tokens,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import sequences, tensor


def _torch_pad(
    sequences: list[torch.Tensor], batch_first: bool = False, padding_value: float = 0.0
) -> torch.Tensor:
    return rnn.pad_sequence(sequences, batch_first, padding_value)


def _pad_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in [*batches(rng), [2, 0, 1], [3, 0]]:
        yield Case(sequences(rng, lengths))
    for lengths, features in SHAPES:
        yield Case(sequences(rng, lengths, *features), batch_first=True)
        yield Case(sequences(rng, lengths, *features), padding_value=-9.5)
    yield Case(tuple(sequences(rng, [0, 3], 2)), batch_first=True, padding_value=9.0)
    yield Case([Tensor([0.5, 1.5]), tensor(rng, 3)])  # the first needs no gradient
    for batch_first in (False, True):
        yield Case(sequences(rng, [3, 1]), batch_first=batch_first, padding_value=-np.inf)
    twice = tensor(rng, 1)
    yield Case([twice, tensor(rng, 2), twice])
    for dtype in DTYPES:
        rows = [tokens(row, dtype) for row in ([7], [4, 0, -1])]
        yield Case(rows)
        yield Case(rows, batch_first=True, padding_value=-1)
        yield Case([tokens(row, dtype) for row in ([5, 8, 0], [0])], padding_value=9)


def _padded_in_front(
    sequences: list[torch.Tensor], batch_first: bool = False, padding_value: float = 0.0
) -> torch.Tensor:
    backwards = [sequence.flip(0) for sequence in sequences]
    return rnn.pad_sequence(backwards, batch_first, padding_value).flip(int(batch_first))


def _lengths_of_list(failure: Failure) -> list[int]:
    return [len(sequence) for sequence in failure["sequences"]]


PAD_MISTAKES = (
    *ANY_PADDED_RESULT,
    Mistake(
        "pads in front",
        "Every sequence starts at step 0, and its padding comes after it.",
        like=_padded_in_front,
    ),
    Mistake(
        "the batch is sorted",
        "Only a packed batch is sorted. A padded one keeps the caller's order.",
        when=lambda f: reordered(f, np.argsort(np.negative(_lengths_of_list(f)), kind="stable")),
    ),
    Mistake(
        "fails only when the first is not the longest",
        "The longest sequence may stand anywhere.",
        only_if=lambda f: np.argmax(_lengths_of_list(f)) > 0,
    ),
)


EXERCISE = Exercise("pad_sequence", _torch_pad, _pad_cases, PAD_MISTAKES)
