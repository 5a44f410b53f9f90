"""Lesson 09: one recurrent step, and a step run over a packed batch."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch.nn.functional import linear
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.exercises.lesson_09_mistakes import RUN_MISTAKES, watch_steps
from mytorch_lite.checks.inputs import batches_of_lengths, leaf, numbers, packed, tensor
from mytorch_lite.nn.util import PackedSequence


def _torch_step(
    projected: torch.Tensor,
    hidden: torch.Tensor,
    weight_hh: torch.Tensor,
    nonlinearity: str = "tanh",
) -> torch.Tensor:
    cell = torch.rnn_relu_cell if nonlinearity == "relu" else torch.rnn_tanh_cell
    return cell(projected, hidden, torch.eye(len(weight_hh), dtype=hidden.dtype), weight_hh)


def _step_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, size in [(1, 1), (1, 2), (2, 2), (3, 1), (2, 3), (5, 4)]:
        # Small weights keep tanh off its flat ends; the third decimal keeps relu off its corner.
        projected, weight = (
            numbers(rng, batch, size) + 0.005,
            (numbers(rng, size, size) / 3).round(1),
        )
        arguments = leaf(projected), tensor(rng, batch, size), leaf(weight)
        yield Case(*arguments)
        yield Case(*arguments, nonlinearity="relu")
    for nonlinearity in ("tanh", "relu"):
        weight = leaf([[0.5, -0.2], [0.3, 0.4]])
        yield Case(leaf([[0.7, -2.0]]), leaf([[0.6, 1.5]]), weight, nonlinearity=nonlinearity)


def _step_with(total: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """A step that computes `total(f, projected, hidden, weight_hh)`."""
    return lambda projected, hidden, weight_hh, nonlinearity="tanh": total(
        getattr(torch, nonlinearity), projected, hidden, weight_hh
    )


declare(
    Exercise(
        "rnn_step",
        _torch_step,
        _step_cases,
        [
            Mistake(
                "no nonlinearity",
                "This is the sum before f. Without f, any number of steps is one linear map.",
                like=_step_with(lambda f, x, h, w: x + linear(h, w)),
                when=lambda f: f.error is None,
            ),
            Mistake(
                "ignores nonlinearity",
                "This is always tanh. The argument `nonlinearity` says which f to apply.",
                like=_step_with(lambda f, x, h, w: torch.tanh(x + linear(h, w))),
            ),
            Mistake(
                "ignores nonlinearity",
                "This is always ReLU. The argument `nonlinearity` says which f to apply.",
                like=_step_with(lambda f, x, h, w: torch.relu(x + linear(h, w))),
            ),
            Mistake(
                "weight not transposed",
                "As in torch, row j of `weight_hh` holds the weights of new unit j. The matrix is "
                "square, so no shape error warns you.",
                like=_step_with(lambda f, x, h, w: f(x + h @ w)),
            ),
            Mistake(
                "nonlinearity on one term",
                "f applies to the whole sum, after the input's term and the state's are added.",
                like=_step_with(lambda f, x, h, w: x + f(linear(h, w))),
            ),
            Mistake(
                "states taken for columns",
                "Each sequence's state is a row of `hidden`, (B, H), so the weight multiplies it "
                "from the right.",
                like=_step_with(lambda f, x, h, w: f(x + w @ h)),
            ),
            Mistake(
                "an elementwise product",
                "`*` multiplies entry by entry. Every old unit feeds every new one, which takes a "
                "matrix product, `@`.",
                like=_step_with(lambda f, x, h, w: f(x + h * w.T)),
            ),
        ],
    )
)


# The steps are linear, so that a learner can follow a report by hand. The lesson states them.
def _vector_step(x: Any, h: Any, weight: Any) -> Any:
    return h / 2 + x @ weight


def _token_step(x: Any, h: Any, weight: Any) -> Any:
    return h / 2 + x[:, None] * weight


def _run_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        step = partial(_vector_step, weight=tensor(rng, 1, 1))
        yield Case(step, packed(rng, lengths, 1), tensor(rng, len(lengths), 1))
    for lengths in ([1, 3, 2], [2, 5, 5, 1, 2]):
        step = partial(_vector_step, weight=tensor(rng, 3, 2))
        yield Case(step, packed(rng, lengths, 3), tensor(rng, len(lengths), 2))
    step = partial(_vector_step, weight=tensor(rng, 1, 2))
    yield Case(
        step, PackedSequence(tensor(rng, 9, 1), [3, 3, 3], [1, 2, 0]), Tensor(numbers(rng, 3, 2))
    )
    tokens = PackedSequence(Tensor([4, 7, 0, 5, 2, 9]), [2, 2, 1, 1], [1, 0])
    yield Case(partial(_token_step, weight=tensor(rng, 2)), tokens, tensor(rng, 2, 2))


def _torch_run(step: Any, packed: Any, hidden: torch.Tensor) -> tuple[Any, torch.Tensor]:
    """What a packed run must equal: each sequence on its own, from its own first state."""
    sequences = rnn.unpack_sequence(rnn.PackedSequence(packed.data, packed.batch_sizes))
    histories = [
        torch.cat(list(accumulate(rows.split(1), lambda h, x: step(x, h), initial=first))[1:])
        for rows, first in zip(sequences, hidden.split(1), strict=True)
    ]
    states = packed._replace(data=rnn.pack_sequence(histories).data)
    return states, torch.stack([history[-1] for history in histories])


def _run_between(before: str | None, after: str | None) -> Callable[..., Any]:
    """A run whose first and last states go through the index arrays of these names."""

    def run(step: Any, packed: Any, hidden: torch.Tensor) -> tuple[Any, torch.Tensor]:
        def through(name: str | None, rows: torch.Tensor) -> torch.Tensor:
            return rows.index_select(0, getattr(packed, name)) if name else rows

        states, last = _torch_run(step, packed, through(before, hidden))
        return states, through(after, last)

    return run


_SORT, _UNSORT = "sorted_indices", "unsorted_indices"

declare(
    Exercise(
        "run_packed",
        _torch_run,
        _run_cases,
        [
            *(
                Mistake(
                    "reorders the states",
                    "`hidden` arrives in sorted order, and the last states leave in sorted order. "
                    "The caller's order is the next exercise.",
                    like=_run_between(*indices),
                    when=lambda f: f.error is None,
                )
                for indices in [(_SORT, _UNSORT), (_SORT, None), (_UNSORT, None), (None, _UNSORT)]
            ),
            *RUN_MISTAKES,
        ],
        drive=watch_steps,
    )
)

_ORDER_MISTAKES: list[tuple[str, str, list[Any]]] = [
    (
        "h0 and h_n not in the caller's order",
        "`run_packed` takes and returns states in sorted order, and the caller's are not sorted. "
        "Translate on the way in and on the way out.",
        [(None, None)],
    ),
    (
        "h0 not sorted",
        "The sequences start from each other's first states. Row i of `hidden` belongs to the "
        "caller's sequence i, but `run_packed` gives it to the i-th longest.",
        [(None, _UNSORT)],
    ),
    (
        "h_n left in sorted order",
        "The last states are right, but still longest first. Row i must belong to the caller's "
        "sequence i.",
        [(_SORT, None)],
    ),
    (
        "the permutation where its inverse belongs",
        "Indexing with `sorted_indices` sorts, and indexing with `unsorted_indices` undoes that. "
        "They are equal only if the sort just swaps pairs.",
        [(_SORT, _SORT), (_UNSORT, _UNSORT), (_UNSORT, _SORT)],
    ),
]

declare(
    Exercise(
        "run_in_caller_order",
        _run_between(_SORT, _UNSORT),
        _run_cases,
        [
            Mistake(name, advice, like=_run_between(*indices))
            for name, advice, ways in _ORDER_MISTAKES
            for indices in ways
        ],
        drive=watch_steps,
    )
)
