"""Lesson 07, the bookkeeping: batch sizes, lengths and permutations."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import batches_of_lengths


def has_ties(lengths: Sequence[int] | np.ndarray) -> bool:
    return len(set(lengths)) < len(lengths)


def is_longest_first(lengths: Sequence[int] | np.ndarray) -> bool:
    return list(lengths) == sorted(lengths, reverse=True)


def torch_batch_sizes(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    blanks = [torch.zeros(length) for length in lengths]
    return rnn.pack_sequence(blanks, enforce_sorted=False).batch_sizes.numpy()


def torch_lengths(batch_sizes: np.ndarray) -> np.ndarray:
    packed = rnn.PackedSequence(torch.zeros(sum(batch_sizes)), torch.tensor(batch_sizes))
    return rnn.pad_packed_sequence(packed)[1].numpy()


def _torch_inverse(permutation: np.ndarray) -> np.ndarray:
    return np.asarray(rnn.invert_permutation(torch.tensor(permutation)))


def _length_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(np.array(lengths))
    yield Case([1, 4, 2])


def _batch_size_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(torch_batch_sizes(lengths))
    yield Case([3, 3, 1])


def _permutation_cases(rng: np.random.Generator) -> Iterator[Case]:
    edges = [[0], [0, 1], [1, 0], [1, 2, 0], [2, 0, 1], [1, 2, 3, 0], [3, 0, 4, 2, 5, 1]]
    for permutation in [*edges, rng.permutation(7), rng.permutation(20)]:
        yield Case(np.array(permutation))
    yield Case([3, 0, 1, 2])


def _has_wrong_count(failure: Failure) -> bool:
    """Whether the result is right but for entries cut off its end, or zeros added to it."""
    count = len(failure.yours)
    return failure.problem == "shape" and failure.yours_is(
        np.pad(failure.expected, (0, count))[:count]
    )


_LIST_AS_ARRAY = Mistake(
    "a list used as an ndarray",
    "This works for an ndarray, but the argument may be a plain list. `np.asarray` takes both.",
    only_if=lambda f: isinstance(f.case.args[0], list),
)

declare(
    Exercise(
        "batch_sizes_from_lengths",
        torch_batch_sizes,
        _length_cases,
        [
            _LIST_AS_ARRAY,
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
                when=_has_wrong_count,
            ),
            Mistake(
                "counts only the sequences that end",
                "A step's batch size counts every sequence that is still running there, also "
                "those that go on afterwards.",
                when=lambda f: f.yours_is(np.bincount(f["lengths"])[1:]),
            ),
        ],
    )
)

declare(
    Exercise(
        "lengths_from_batch_sizes",
        torch_lengths,
        _batch_size_cases,
        [
            _LIST_AS_ARRAY,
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
                when=_has_wrong_count,
            ),
        ],
    )
)

declare(
    Exercise(
        "invert_permutation",
        _torch_inverse,
        _permutation_cases,
        [
            _LIST_AS_ARRAY,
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
)
