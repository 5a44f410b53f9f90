"""The check of `batch_sizes_from_lengths`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    LIST_AS_ARRAY,
    LONG,
    STEPS_FOR_LONG,
    batches,
    has_wrong_count,
    torch_batch_sizes,
)


def _length_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches(rng):
        yield Case(np.array(lengths))
    yield Case([1, 4, 2])
    yield Case(np.array([2, LONG]))
    yield Case(np.resize([1, 2], LONG))


def _counting(runs: Callable[..., Any], first: int = 0, extra: int = 0) -> Callable[..., Any]:
    """Make a version that counts, for each step t, the lengths for which `runs(length, t)`.

    t goes from `first` to `extra` steps past the last step.
    """

    def count(lengths: Any) -> np.ndarray:
        steps = np.arange(first, max(lengths) + extra)
        return runs(np.asarray(lengths), steps[:, None]).sum(axis=1)

    return count


EXERCISE = Exercise(
    "batch_sizes_from_lengths",
    torch_batch_sizes,
    _length_cases,
    [
        *(
            Mistake(
                "lengths taken for batch sizes",
                "These are the lengths, one for each sequence. There is one batch size for each "
                "time step: the number of sequences that reach it.",
                like=version,
            )
            for version in (np.array, lambda lengths: np.sort(lengths)[::-1])
        ),
        *(
            Mistake(
                "counts a sequence after its end",
                "Steps count from 0, so a sequence of length 2 runs at steps 0 and 1, and not at "
                "step 2.",
                like=_counting(np.greater_equal, extra=extra),
            )
            for extra in (0, 1)
        ),
        *(
            Mistake(
                "skips step 0",
                "Steps count from 0, and every sequence runs at step 0. So the first batch size "
                "is the number of sequences.",
                like=_counting(np.greater, first=1, extra=extra),
            )
            for extra in (0, 1)
        ),
        *(
            Mistake(
                "counts the sequences that have ended",
                "A step's batch size counts those that are still running there.",
                like=_counting(ended),
            )
            for ended in (np.less, np.less_equal)
        ),
        Mistake(
            "counts only the sequences that end",
            "A step's batch size counts every sequence that is still running there, also those "
            "that go on afterwards.",
            like=_counting(np.equal, first=1, extra=1),
        ),
        LIST_AS_ARRAY,
        Mistake(
            "the wrong number of steps",
            "There are as many batch sizes as the longest sequence has steps, wherever in the "
            "batch it stands. None of them is 0.",
            when=has_wrong_count,
        ),
    ],
    max_steps=STEPS_FOR_LONG,
)
