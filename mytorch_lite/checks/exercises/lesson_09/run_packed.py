"""The check of `run_packed`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.lengths import sorted_lengths
from mytorch_lite.checks.exercises.shared.recurrence import (
    SORT,
    UNSORT,
    WRONG_BLOCK,
    WRONG_SLICE,
    run_between,
    run_cases,
    torch_run,
    watch_steps,
)
from mytorch_lite.checks.failure import Failure


def _watch_rows(answer: Callable[..., Any], step: Any, packed: Any, hidden: Any) -> Any:
    """Find the first call of `step` that gets other rows of the data than its own."""
    rows = packed.data.data.tolist()
    blocks = enumerate(pairwise([0, *np.cumsum(packed.batch_sizes).tolist()]))

    def watched(x_t: Any, h: Any) -> Any:
        (t, (start, end)), given = next(blocks), x_t.data.tolist()
        if given != rows[start:end] and all(rows.count(row) == 1 for row in given):
            got, due = [rows.index(row) for row in given], list(range(start, end))
            raise Violation(f"`step` got the rows {got} of `packed.data` at step {t}, not {due}")
        return step(x_t, h)

    return answer(watched, packed, hidden)


def _states_come_from(failure: Failure, pick: Callable[..., tuple[Any, Any]]) -> bool:
    """Whether each step got `pick(its block, the states before it)` as its arguments."""
    data, sizes, *_ = failure["packed"]
    states = [failure["hidden"]]
    for x in np.split(data.data, np.cumsum(sizes)[:-1]):
        states.append(failure["step"](*pick(x, states)))
    return failure.yours_is(np.concatenate(states[1:]))


def _has_batch_sizes(failure: Failure, sizes: Any) -> bool:
    return np.array_equal(failure.result[0].batch_sizes, sizes)


def _last_states_are(failure: Failure, rows: int) -> bool:
    """Whether the last states are the last `rows` rows of the packed states."""
    return failure.label == "result[1]" and failure.yours_is(failure.result[0].data.data[-rows:])


def _has_rows_shuffled(failure: Failure) -> bool:
    return failure.label == "result[1]" and np.allclose(
        sorted(failure.yours.tolist()), sorted(failure.expected.tolist())
    )


def _loses_a_gradient(failure: Failure) -> bool:
    states, last = failure.result
    return failure.stage == "backward" and not (states.data.requires_grad and last.requires_grad)


RUN_MISTAKES = (
    Mistake(
        "a field that cannot be set is assigned",
        "The caller still needs `packed`. The states need a new PackedSequence.",
        when=lambda f: f.raised(AttributeError, "can't set attribute"),
    ),
    Mistake(
        "the first result is no PackedSequence",
        "The first result is a PackedSequence, with every state as its `data`. The last states "
        "come second.",
        when=lambda f: f.label == "result[0]" and f.problem == "kind",
    ),
    Mistake(
        "the states are packed as one long sequence",
        "Joined step by step, they are packed already. They need only the sizes and indices of "
        "the input.",
        when=lambda f: _has_batch_sizes(f, np.ones(len(f["packed"].data))),
    ),
    Mistake(
        "the steps are packed as if they were sequences",
        "Each result of `step` is one time step of many sequences. Joined in order they are "
        "packed already, and need only the sizes and indices of the input.",
        when=lambda f: _has_batch_sizes(f, sorted_lengths(f["packed"])),
    ),
    Mistake(
        "the states' indices are 0, 1, 2, ...",
        "The states need the input's `sorted_indices` and `unsorted_indices` too, or nobody can "
        "unpack them in the caller's order.",
        when=lambda f: f.label == "result[0].sorted_indices" and f.yours_is(np.sort(f.expected)),
    ),
    Mistake(
        "the states start from zeros",
        "The first step must get `hidden`.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[-1][: len(x)] * (len(hs) > 1))),
    ),
    Mistake(
        "every step starts from the first state",
        "From step 1 on, `step` must get what the step before returned.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[0][: len(x)])),
    ),
    Mistake(
        WRONG_SLICE.name,
        "When the batch shrinks, yours goes on with the bottom rows of the state. The longest "
        "sequences come first, so it must be the top rows.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[-1][-len(x) :])),
    ),
    Mistake(
        WRONG_BLOCK.name,
        "Every step reads from the top of `packed.data`. Its block begins where the block of the "
        "step before ended.",
        when=lambda f: _states_come_from(
            f, lambda x, hs: (f["packed"].data.data[: len(x)], hs[-1][: len(x)])
        ),
    ),
    Mistake(
        "the last states are the final rows of the packed states",
        "Only the longest sequences reach the last step. A shorter one's last state comes from "
        "its own last step.",
        when=lambda f: any(_last_states_are(f, f["packed"].batch_sizes[t]) for t in (0, -1)),
    ),
    Mistake(
        "some last states are missing",
        "Each sequence has exactly one, wherever it ends.",
        when=lambda f: f.label == "result[1]" and len(f.yours) < len(f.expected),
    ),
    Mistake(
        "the last states are in the wrong order",
        "The last states are all there, but not in the order of `hidden`. The first sequences to "
        "finish belong at the bottom, and those that finish together keep their order.",
        when=_has_rows_shuffled,
    ),
    Mistake(
        "a last state is that sequence's first state",
        "A sequence that has ended keeps the state of its own last step, and not its row of "
        "`hidden`.",
        when=lambda f: f.label == "result[1]" and np.array_equal(f.yours[-1], f["hidden"][-1]),
    ),
    Mistake(
        "one result passes no gradient back",
        "Both results must be built with ops from the Tensors that `step` returned.",
        when=_loses_a_gradient,
    ),
)


EXERCISE = Exercise(
    "run_packed",
    torch_run,
    run_cases,
    [
        *(
            Mistake(
                "reorders the states",
                "`hidden` arrives in sorted order, and the last states leave in sorted order. "
                "The caller's order is the next exercise.",
                like=run_between(*indices),
            )
            for indices in [(SORT, UNSORT), (SORT, None), (UNSORT, None), (None, UNSORT)]
        ),
        *RUN_MISTAKES,
    ],
    drive=watch_steps,
    strict_drive=_watch_rows,
)
