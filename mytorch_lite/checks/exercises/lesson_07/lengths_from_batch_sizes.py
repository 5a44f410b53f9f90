"""The check of `lengths_from_batch_sizes`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    LIST_AS_ARRAY,
    has_wrong_count,
    torch_batch_sizes,
    torch_lengths,
)
from mytorch_lite.checks.inputs import batches_of_lengths


def _batch_size_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(torch_batch_sizes(lengths))
    yield Case([3, 3, 1])


EXERCISE = Exercise(
    "lengths_from_batch_sizes",
    torch_lengths,
    _batch_size_cases,
    [
        LIST_AS_ARRAY,
        Mistake(
            "batch sizes taken for lengths",
            "These are the batch sizes, one for each time step. There is one length for each "
            "sequence: the number of steps that it reaches.",
            when=lambda f: f.yours_is(f["batch_sizes"]),
        ),
        Mistake(
            "shortest first",
            "These are the right lengths, but a packed batch has its longest sequence first.",
            when=lambda f: f.yours_is(f.expected[::-1]),
        ),
        Mistake(
            "lengths off by one",
            "A sequence whose last step is t has length t + 1, since steps count from 0.",
            when=lambda f: f.yours_is(f.expected - 1) or f.yours_is(f.expected + 1),
        ),
        Mistake(
            "sequences counted from 1",
            "Sorted sequences count from 0, so a step with batch size 2 holds sequences 0 and "
            "1, and not sequence 2.",
            when=lambda f: (
                f.yours_is(np.r_[f.expected[0], f.expected[:-1]])
                or f.yours_is(np.r_[f.expected[1:], 0])
            ),
        ),
        Mistake(
            "forgets the longest sequences",
            "The batch size does not drop after the last step, because the array ends there. "
            "The sequences that are still running need their lengths too.",
            when=lambda f: f.yours_is(f.expected[f.expected < f.expected[0]]),
        ),
        Mistake(
            "miscounts ties",
            "When the batch size drops by two, two sequences have ended, and each needs its "
            "own entry.",
            when=lambda f: f.yours_is(np.unique(f.expected)[::-1]),
        ),
        Mistake(
            "the wrong number of sequences",
            "There is one length for each sequence, and every sequence runs at step 0. The "
            "number of batch sizes is the number of steps.",
            when=has_wrong_count,
        ),
    ],
)
