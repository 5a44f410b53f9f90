"""The check of `batch_sizes_from_lengths`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    LIST_AS_ARRAY,
    has_wrong_count,
    is_longest_first,
    torch_batch_sizes,
)
from mytorch_lite.checks.inputs import batches_of_lengths


def _length_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(np.array(lengths))
    yield Case([1, 4, 2])


EXERCISE = Exercise(
    "batch_sizes_from_lengths",
    torch_batch_sizes,
    _length_cases,
    [
        LIST_AS_ARRAY,
        Mistake(
            "lengths taken for batch sizes",
            "These are the lengths, one for each sequence. There is one batch size for each "
            "time step: the number of sequences that reach it.",
            when=lambda f: (
                f.yours_is(f["lengths"]) or f.yours_is(sorted(f["lengths"], reverse=True))
            ),
        ),
        Mistake(
            "counts a sequence after its end",
            "Steps count from 0, so a sequence of length 2 runs at steps 0 and 1, and not at "
            "step 2.",
            when=lambda f: any(
                f.yours_is(np.r_[f.expected[0], rest]) for rest in (f.expected, f.expected[:-1])
            ),
        ),
        Mistake(
            "skips step 0",
            "Steps count from 0, and every sequence runs at step 0. So the first batch size "
            "is the number of sequences.",
            when=lambda f: f.yours_is(f.expected[1:]) or f.yours_is(np.r_[f.expected[1:], 0]),
        ),
        Mistake(
            "assumes sorted lengths",
            "This works when the longest comes first, but the lengths may be in any order.",
            only_if=lambda f: not is_longest_first(f["lengths"]),
        ),
        Mistake(
            "the wrong number of steps",
            "There are as many batch sizes as the longest sequence has steps, wherever in the "
            "batch it stands. None of them is 0.",
            when=has_wrong_count,
        ),
        Mistake(
            "counts only the sequences that end",
            "A step's batch size counts every sequence that is still running there, also "
            "those that go on afterwards.",
            when=lambda f: f.yours_is(np.bincount(f["lengths"])[1:]),
        ),
    ],
)
