"""Inputs, torch's version and mistakes for a step run over a packed batch."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake, Violation
from mytorch_lite.checks.exercises.shared.lengths import packed_batches
from mytorch_lite.checks.inputs import numbers, packed, tensor
from mytorch_lite.nn.util import PackedSequence


# The steps are linear, so that a learner can follow a report by hand. The lesson states them.
def _vector_step(x: Any, h: Any, weight: Any) -> Any:
    return h / 2 + x @ weight


def _token_step(x: Any, h: Any, weight: Any) -> Any:
    return h / 2 + x[:, None] * weight


def run_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch in packed_batches(rng, 1):
        step = partial(_vector_step, weight=tensor(rng, 1, 1))
        yield Case(step, batch, tensor(rng, batch.batch_sizes[0], 1))
    for lengths in ([2], [1, 1], [3, 3], [1, 3, 2], [2, 5, 5, 1, 2]):
        step = partial(_vector_step, weight=tensor(rng, 3, 2))
        yield Case(step, packed(rng, lengths, 3), tensor(rng, len(lengths), 2))
    step = partial(_vector_step, weight=tensor(rng, 3))
    yield Case(step, packed(rng, [1, 3], 2, 3), tensor(rng, 2, 2))
    step, batch = partial(_vector_step, weight=tensor(rng, 1, 2)), packed(rng, [1, 3, 2], 1)
    yield Case(step, batch, Tensor.zeros(3, 2))
    yield Case(step, batch._replace(data=Tensor.zeros(6, 1)), tensor(rng, 3, 2))
    constant = batch._replace(data=Tensor(batch.data.data))
    yield Case(step, constant, Tensor(numbers(rng, 3, 2)))  # only the step needs a gradient
    tokens = PackedSequence(Tensor([4, 7, 0, 5, 2, 9]), [2, 2, 1, 1], [1, 0])
    yield Case(partial(_token_step, weight=tensor(rng, 2)), tokens, tensor(rng, 2, 2))


def torch_run(step: Any, packed: Any, hidden: torch.Tensor) -> tuple[Any, torch.Tensor]:
    """Run each sequence alone, from its own first state. A packed run must equal that."""
    sequences = rnn.unpack_sequence(rnn.PackedSequence(packed.data, packed.batch_sizes))
    histories = [
        torch.cat(list(accumulate(rows.split(1), lambda h, x: step(x, h), initial=first))[1:])
        for rows, first in zip(sequences, hidden.split(1), strict=True)
    ]
    states = packed._replace(data=rnn.pack_sequence(histories).data)
    return states, torch.stack([history[-1] for history in histories])


def run_between(before: str | None, after: str | None) -> Callable[..., Any]:
    """A run whose first and last states go through the index arrays of these names."""

    def run(step: Any, packed: Any, hidden: torch.Tensor) -> tuple[Any, torch.Tensor]:
        def through(name: str | None, rows: torch.Tensor) -> torch.Tensor:
            return rows.index_select(0, getattr(packed, name)) if name else rows

        states, last = torch_run(step, packed, through(before, hidden))
        return states, through(after, last)

    return run


SORT, UNSORT = "sorted_indices", "unsorted_indices"

_NOT_BY_STEP = Mistake(
    "not one call for each time step",
    "Call `step` once for each entry of `batch_sizes`, on all the sequences that run at that step "
    "together.",
)
_ON_PADDING = Mistake(
    "step gets the state of a sequence that has ended",
    "Such a sequence takes no further step. Only the first `batch_sizes[t]` states go on.",
)
WRONG_SLICE = Mistake(
    "step gets the wrong rows of the state",
    "The sequences that are still running are always the state's first `batch_sizes[t]` rows.",
)
WRONG_BLOCK = Mistake(
    "step gets the wrong block of data",
    "The input of step t is `batch_sizes[t]` rows of `packed.data`. They begin where the block of "
    "the step before ended.",
)


def watch_steps(
    answer: Callable[..., Any], step: Callable[..., Tensor], packed: PackedSequence, hidden: Tensor
) -> Any:
    """Run `answer`, and see that it calls `step` once a time step on the shrinking batch."""
    sizes = packed.batch_sizes.tolist()
    calls = 0

    def watched(x_t: Tensor, h: Tensor) -> Tensor:
        nonlocal calls
        if calls == len(sizes):
            raise Violation(f"it called `step` again after all {calls} time step(s)", _NOT_BY_STEP)
        shapes = np.shape(x_t), np.shape(h)
        wanted = (sizes[calls], *packed.data.shape[1:]), (sizes[calls], *hidden.shape[1:])
        if shapes != wanted:
            raise Violation(
                f"at time step {calls}, `step` got shapes {shapes[0]} and {shapes[1]}, "
                f"but must get {wanted[0]} and {wanted[1]}",
                _cause_of(*shapes, sizes, calls, packed.data.ndim),
            )
        calls += 1
        return step(x_t, h)

    result = answer(watched, packed, hidden)
    if result is not None and calls < len(sizes):
        raise Violation(f"it called `step` {calls} time(s) for {len(sizes)} step(s)", _NOT_BY_STEP)
    return result


def _cause_of(x: Any, h: Any, sizes: list[int], t: int, ndim: int) -> Mistake | None:
    if (len(x) < ndim) != (len(h) < 2):  # only one of them has lost its axis of sequences
        return WRONG_SLICE if len(h) < 2 else WRONG_BLOCK
    if len(h) < 2 or x[0] == h[0] == 1 < sizes[0] == sizes[t]:  # a single sequence's row
        return _NOT_BY_STEP
    if h[0] > sizes[t] and h[0] in sizes[:t]:
        return _ON_PADDING
    if x[0] == sizes[t]:
        return WRONG_SLICE if h[0] != sizes[t] else None
    return WRONG_BLOCK if h[0] == sizes[t] else None
