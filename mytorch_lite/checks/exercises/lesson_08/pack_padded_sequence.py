"""The check of `pack_padded_sequence`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import LONG, batches
from mytorch_lite.checks.exercises.shared.packing import PACKING_MISTAKES
from mytorch_lite.checks.exercises.shared.padding import DTYPES, SHAPES, tokens
from mytorch_lite.checks.inputs import leaf, tensor


def _torch_pack_padded(
    input: torch.Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = False
) -> rnn.PackedSequence:
    return rnn.pack_padded_sequence(input, lengths, batch_first, enforce_sorted)


def _pack_padded_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in [*batches(rng), [2, LONG]]:
        yield Case(tensor(rng, max(lengths), len(lengths)), lengths)
    for lengths, features in SHAPES:
        steps, batch = max(lengths), len(lengths)
        yield Case(tensor(rng, batch, steps, *features), lengths, batch_first=True)
        yield Case(tensor(rng, steps + 1, batch, *features), lengths)
    for lengths in ([2, 1], [3, 3]):
        yield Case(tensor(rng, 2, 4), lengths, batch_first=True)
    for given in (np.array([2, 3, 1]), Tensor([2, 3, 1])):
        yield Case(tensor(rng, 3, 3), given)
        yield Case(tensor(rng, 3, 3), given, batch_first=True)
    for length in (1, 2):  # the same 0 as padding, and as data
        yield Case(Tensor([[7], [0]]), [length])
    for dtype in DTYPES:
        yield Case(tokens([[7, 0, 0], [0, -1, 9]], dtype), [2, 3], batch_first=True)
    for padding in (np.nan, -np.inf):  # multiplying by 0 does not remove these
        padded = tensor(rng, 3, 2)
        padded.data[1:, 0] = padding
        yield Case(padded, [1, 3])
        yield Case(leaf(padded.data.T), [1, 3], batch_first=True)
    yield Case(tensor(rng, 2, 3, 2), Tensor([2, 1, 1]), enforce_sorted=True)
    for batch_first in (False, True):
        yield Case(tensor(rng, 3, 3), [2, 2, 1], batch_first=batch_first, enforce_sorted=True)
    yield Case(tensor(rng, 2, 2), [1, 2], enforce_sorted=True, raises=ValueError)
    yield Case(tensor(rng, 2, 2), [3, 1], raises=ValueError)


PACK_PADDED_MISTAKES = (
    Mistake(
        "fails only with batch_first",
        "Then axis 0 counts the sequences and axis 1 the steps. Any other axes stay as they are.",
        hints={r"\binput\.T\b": "`.T` reverses them all."},
        only_if=lambda f: f["batch_first"],
    ),
    Mistake(
        "every sequence is packed with all T steps",
        "Only the first `lengths[b]` steps of sequence b are real.",
        when=lambda f: (
            f.label == "result.batch_sizes"
            and f.yours_is([len(f["lengths"])] * f["input"].shape[int(f["batch_first"])])
        ),
    ),
    Mistake(
        "fails only when T exceeds every length",
        "The batch may be padded beyond its longest sequence. Those steps must change nothing.",
        only_if=lambda f: f["input"].shape[int(f["batch_first"])] > max(f["lengths"]),
    ),
    Mistake(
        "fails only without batch_first",
        "By default, axis 0 counts the steps and axis 1 the sequences.",
        only_if=lambda f: not f["batch_first"],
    ),
)


EXERCISE = Exercise(
    "pack_padded_sequence",
    _torch_pack_padded,
    _pack_padded_cases,
    (*PACK_PADDED_MISTAKES, *PACKING_MISTAKES),
    any_tie_order=True,
)
