"""The check of `packed_rows`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import batches_of_offsets, offsets, pieces


def _rows_of(cu_seqlens: np.ndarray, order: np.ndarray) -> list[torch.Tensor]:
    rows = pieces(torch.arange(int(cu_seqlens[-1])), cu_seqlens)
    return [rows[i] for i in order]


def _torch_rows(cu_seqlens: np.ndarray, sorted_indices: np.ndarray) -> np.ndarray:
    return rnn.pack_sequence(_rows_of(cu_seqlens, sorted_indices)).data.numpy()


def _unsorted(cu_seqlens: np.ndarray, sorted_indices: np.ndarray) -> np.ndarray:
    table = rnn.pad_sequence(_rows_of(cu_seqlens, np.sort(sorted_indices)), padding_value=-1)
    return table[table >= 0].numpy()


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for cu_seqlens in batches_of_offsets(rng):
        lengths = np.diff(cu_seqlens)
        yield Case(cu_seqlens, np.argsort(-lengths, kind="stable"))
        if len(set(lengths)) < len(lengths):  # the ties the other way round
            yield Case(cu_seqlens, np.argsort(lengths, kind="stable")[::-1].copy())
    yield Case(offsets(2, 2, 2), np.array([1, 2, 0]))  # and ties that neither rise nor fall
    yield Case(offsets(1, 2, 1, 2, 1), np.array([1, 3, 4, 0, 2]))
    yield Case(offsets(70, 130, 60), np.array([1, 0, 2]))


EXERCISE = Exercise(
    "packed_rows",
    _torch_rows,
    _cases,
    [
        Mistake(
            "the inverse where the permutation belongs",
            "This says where each end-to-end row goes. Entry k must say where packed row k "
            "comes from.",
            like=lambda cu_seqlens, sorted_indices: _torch_rows(
                cu_seqlens, sorted_indices
            ).argsort(),
        ),
        Mistake(
            "not sorted",
            "In each step, the sequences come in the order of `sorted_indices`.",
            like=_unsorted,
        ),
        Mistake(
            "sequence by sequence",
            "Packed data goes step by step: first step 0 of every sequence, then step 1.",
            like=lambda cu_seqlens, sorted_indices: np.concatenate(
                _rows_of(cu_seqlens, sorted_indices)
            ),
        ),
        Mistake(
            "sorts the ties in its own way",
            "Equal lengths must come in the order that `sorted_indices` gives them.",
            like=lambda cu_seqlens, sorted_indices: _torch_rows(
                cu_seqlens, np.argsort(-np.diff(cu_seqlens), kind="stable")
            ),
        ),
    ],
)
