"""The check of `lengths_from_batch_sizes`."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    LIST_AS_ARRAY,
    LONG,
    STEPS_FOR_LONG,
    has_wrong_count,
    torch_lengths,
)
from mytorch_lite.checks.inputs import batch_sizes_for, batches_of_lengths


def _batch_size_cases(rng: np.random.Generator) -> Iterator[Case]:
    # Every way in which up to three sequences can end within four steps.
    for steps in range(1, 5):
        yield from (
            Case(np.array(sizes)) for sizes in combinations_with_replacement((3, 2, 1), steps)
        )
    for lengths in [*batches_of_lengths(rng)[-5:], [2, LONG], [1, 2] * (LONG // 2)]:
        yield Case(batch_sizes_for(lengths))
    yield Case([3, 3, 1])


def _changed(change: Callable[[np.ndarray], Any]) -> Callable[[Any], Any]:
    return lambda batch_sizes: change(torch_lengths(batch_sizes))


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
            like=lambda batch_sizes: np.array(batch_sizes),
        ),
        Mistake(
            "shortest first",
            "These are the right lengths, but a packed batch has its longest sequence first.",
            like=_changed(np.flip),
        ),
        Mistake(
            "every length is off by one",
            "A sequence whose last step is t has length t + 1, since steps count from 0.",
            when=lambda f: f.yours_is(f.expected - 1) or f.yours_is(f.expected + 1),
        ),
        Mistake(
            "the lengths are shifted by one sequence",
            "Sorted sequences count from 0, so a step with batch size 2 holds sequences 0 and "
            "1, and not sequence 2.",
            when=lambda f: (
                f.yours_is(np.r_[f.expected[0], f.expected[:-1]])
                or f.yours_is(np.r_[f.expected[1:], 0])
            ),
        ),
        Mistake(
            "the longest sequences are missing",
            "The sequences that are still running at the last step need their lengths too.",
            when=lambda f: np.array_equal(f.yours, f.expected[f.expected < f.expected[0]]),
        ),
        Mistake(
            "equal lengths are listed once",
            "When the batch size drops by two, two sequences have ended, and each needs its "
            "own entry.",
            like=_changed(lambda lengths: np.unique(lengths)[::-1]),
        ),
        Mistake(
            "the wrong number of sequences",
            "There is one length for each sequence, and every sequence runs at step 0. The "
            "number of batch sizes is the number of steps.",
            when=has_wrong_count,
        ),
    ],
    max_steps=STEPS_FOR_LONG,
)
