"""What goes wrong in running a step over a packed batch: in the calls, and in the results."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake, Violation
from mytorch_lite.checks.exercises.lesson_07_indices import torch_lengths
from mytorch_lite.checks.failure import Failure
from mytorch_lite.nn.util import PackedSequence

_NOT_BY_STEP = Mistake(
    "not one call for each time step",
    "Call `step` once for each entry of `batch_sizes`, on all the sequences that run at that step "
    "together. Their inputs are one block of `packed.data`.",
)
_ON_PADDING = Mistake(
    "the batch does not shrink",
    "A sequence that has ended takes no further step. Pass on only the first `batch_sizes[t]` "
    "states, and put the others aside.",
)
_WRONG_SLICE = Mistake(
    "slices the state wrongly",
    "The state has one row for each sequence, not for each row of `packed.data`. The sequences "
    "that are still running are always its first `batch_sizes[t]` rows.",
)
_WRONG_BLOCK = Mistake(
    "the wrong block of data",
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
                _cause_of(*shapes, sizes, calls),
            )
        calls += 1
        return step(x_t, h)

    result = answer(watched, packed, hidden)
    if result is not None and calls < len(sizes):
        raise Violation(f"it called `step` {calls} time(s) for {len(sizes)} step(s)", _NOT_BY_STEP)
    return result


def _cause_of(x: tuple[int, ...], h: tuple[int, ...], sizes: list[int], t: int) -> Mistake | None:
    if len(h) < 2 or not x:  # a single sequence's row
        return _NOT_BY_STEP
    if h[0] > sizes[t] and h[0] in sizes[:t]:
        return _ON_PADDING
    if x[0] == sizes[t]:
        return _WRONG_SLICE if h[0] != sizes[t] else None
    return _WRONG_BLOCK if h[0] == sizes[t] else _NOT_BY_STEP


def _states_come_from(failure: Failure, pick: Callable[..., tuple[Any, Any]]) -> bool:
    """Whether each step got `pick(its block, the states before it)` as its arguments."""
    data, sizes, *_ = failure["packed"]
    states = [failure["hidden"]]
    for x in np.split(data.data, np.cumsum(sizes)[:-1]):
        states.append(failure["step"](*pick(x, states)))
    return failure.yours_is(np.concatenate(states[1:]))


def _has_batch_sizes(failure: Failure, sizes: Any) -> bool:
    return failure.label == "result[0].batch_sizes" and failure.yours_is(sizes)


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
        "overwrites its input",
        "The caller still needs `packed`, whose fields cannot be set. Make a new PackedSequence "
        "for the states.",
        when=lambda f: f.raised(AttributeError, "can't set attribute"),
    ),
    Mistake(
        "states not packed",
        "The first result is a PackedSequence, with every state as its `data`. The last states "
        "come second.",
        when=lambda f: f.label == "result[0]" and f.problem == "kind",
    ),
    Mistake(
        "repacks its output as one long sequence",
        "The states, joined step by step, are packed already. They need the sizes and indices of "
        "the input, and no call of `pack_sequence`.",
        when=lambda f: _has_batch_sizes(f, np.ones(len(f["packed"].data))),
    ),
    Mistake(
        "repacks the steps as sequences",
        "Each result of `step` is one time step of many sequences. Joined in order they are "
        "packed already, and need only the sizes and indices of the input.",
        when=lambda f: _has_batch_sizes(f, torch_lengths(f["packed"].batch_sizes)),
    ),
    Mistake(
        "drops the indices",
        "The states need the input's `sorted_indices` and `unsorted_indices` too, or nobody can "
        "unpack them in the caller's order.",
        when=lambda f: f.label == "result[0].sorted_indices" and f.yours_is(np.sort(f.expected)),
    ),
    Mistake(
        "ignores the first state",
        "Your states start from zeros. The first step must get `hidden`.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[-1][: len(x)] * (len(hs) > 1))),
    ),
    Mistake(
        "does not carry the state",
        "Every step gets rows of the first state. From step 1 on, it must get what the step "
        "before returned.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[0][: len(x)])),
    ),
    Mistake(
        _WRONG_SLICE.name,
        "When the batch shrinks, you keep the bottom rows of the state. The longest sequences "
        "come first, so it is the top rows that go on.",
        when=lambda f: _states_come_from(f, lambda x, hs: (x, hs[-1][-len(x) :])),
    ),
    Mistake(
        _WRONG_BLOCK.name,
        "Every step reads from the top of `packed.data`. Its block begins where the block of the "
        "step before ended.",
        when=lambda f: _states_come_from(
            f, lambda x, hs: (f["packed"].data.data[: len(x)], hs[-1][: len(x)])
        ),
    ),
    Mistake(
        "the last step taken for the last states",
        "Only the longest sequences reach the last step. A shorter one's last state comes from "
        "its own last step. Keep it when the batch shrinks, below those that still run.",
        when=lambda f: any(_last_states_are(f, f["packed"].batch_sizes[t]) for t in (0, -1)),
    ),
    Mistake(
        "last states in the wrong order",
        "The last states are all there, but not longest first. The first sequences to finish are "
        "the shortest, which belong at the bottom; those that finish together keep their order.",
        when=_has_rows_shuffled,
    ),
    Mistake(
        "first states taken for last states",
        "A sequence that has ended keeps the state of its own last step, and not its row of "
        "`hidden`.",
        when=lambda f: f.label == "result[1]" and np.array_equal(f.yours[-1], f["hidden"][-1]),
    ),
    Mistake(
        "leaves the graph through .data",
        "One of your two results passes no gradient back. Build both from the Tensors that `step` "
        "returned, with ops.",
        when=_loses_a_gradient,
    ),
    Mistake(
        "leaves the graph through .data",
        "No gradient reaches one of the inputs. Slice or split the Tensors themselves: a piece of "
        "their ndarray starts afresh and forgets where it came from.",
        when=lambda f: f.stage == "backward" and any(d.yours.kind == "None" for d in f.differences),
    ),
)
