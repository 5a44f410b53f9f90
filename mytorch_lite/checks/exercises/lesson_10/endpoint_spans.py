"""The check of `endpoint_spans`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations_with_replacement, permutations
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import tensor

_FORWARD, _BACKWARD = 0, 1
_PARTS = [f"the forward state at {step}" for step in ("start - 1", "end")]
_PARTS += [f"the backward state at {step}" for step in ("end + 1", "start")]


def _spans_with(
    picks: Callable[[int, int], list[tuple[int, int]]] = lambda start, end: [
        (_FORWARD, start - 1),
        (_FORWARD, end),
        (_BACKWARD, end + 1),
        (_BACKWARD, start),
    ],
    halves: Callable[[Any], Any] = lambda steps: steps,
) -> Callable[..., torch.Tensor]:
    """Looks up each (direction, step) of `picks(start, end)` in a sequence, one at a time."""

    def describe(
        states: Any, spans: Any, start_sentinel: Any, end_sentinel: Any, lengths: Any = None
    ) -> torch.Tensor:
        pieces = []
        for b, sequence in enumerate(states):
            steps = halves(sequence.unflatten(1, (2, -1)))
            length = len(steps) if lengths is None else int(lengths[b])
            outside = {-1: start_sentinel, length: end_sentinel}
            for start, end in spans[b].tolist():
                pieces += [
                    outside[t] if t in outside else steps[t, d] for d, t in picks(start, end)
                ]
        return torch.cat(pieces).view(*spans.shape[:2], -1)

    return describe


_describe = _spans_with()


def _span_cases(rng: np.random.Generator) -> Iterator[Case]:
    def case(steps: int, size: int, spans: Any, *lengths: Any, **named: Any) -> Case:
        states = tensor(rng, len(spans), steps, 2 * size)
        # Unlike any state, and each other, so that a misplaced one shows.
        sentinels = (Tensor(tensor(rng, size).data + far, requires_grad=True) for far in (10, 20))
        return Case(states, spans, *sentinels, *lengths, **named)

    for steps in (1, 2, 3):
        for span in combinations_with_replacement(range(steps), 2):
            yield case(steps, 1, np.array([[span]]))
    yield case(4, 1, np.array([[(1, 2)]]))
    yield case(3, 1, np.array([[(1, 1)]]), [2])
    yield case(3, 1, np.array([[(0, 1)]]), [2])
    yield case(3, 1, np.array([[(0, 1)]]), lengths=np.array([3]))
    yield case(2, 2, Tensor([[(0, 0), (0, 1)], [(1, 1), (1, 1)]]))
    yield case(3, 2, np.array([[(0, 0), (0, 0)], [(1, 2), (0, 0)]]), (1, 3))
    yield case(
        4, 2, Tensor([[(0, 1), (1, 2)], [(0, 0), (0, 1)], [(1, 2), (2, 3)]]), Tensor([3, 2, 4])
    )
    yield case(4, 2, np.array([[(2, 3), (0, 1), (2, 3)]]))
    yield case(4, 2, np.array([[(1, 3)], [(0, 1)], [(2, 2)]]))
    yield case(4, 2, np.array([[(1, 2)], [(0, 1)]]), [3, 2])
    yield case(1, 2, np.zeros((2, 3, 2), int))
    spans = np.array([[(1, 2), (0, 1), (0, 3)], [(0, 0), (1, 1), (2, 3)]])
    yield case(5, 1, spans, [5, 4])
    for zeroed in (0, 2, 3):  # a state of zeros is no padding, and such a sentinel still counts
        (with_zeros := case(4, 1, spans)).args[zeroed].data[0] = 0
        yield with_zeros
    lengths = rng.integers(1, 7, 3)
    yield case(6, 3, np.sort(rng.integers(0, lengths[:, None, None], (3, 5, 2))), lengths)


def _quarters_shuffled(failure: Failure) -> bool:
    orders = permutations(np.split(failure.expected, 4, axis=-1))
    return failure.label == "result" and any(
        failure.yours_is(np.concatenate(order, axis=-1)) for order in orders
    )


def _touches_an_edge(failure: Failure) -> bool:
    spans = failure["spans"]
    return bool((spans == 0).any() or (spans == failure["states"].shape[1] - 1).any())


def _lacks(failure: Failure, *sentinels: str) -> bool:
    """Whether the result is wrong only where these sentinels belong."""
    if failure.stage == "backward":  # a missing sentinel of zeros shows only in its gradient
        return not all(failure[x].any() for x in sentinels)
    due = failure.expected[~np.isclose(failure.yours, failure.expected)]
    return failure.label == "result" and bool(np.isin(due, [failure[x] for x in sentinels]).all())


def _only_in(quarters: int | slice, failure: Failure) -> bool:
    wrong = np.split(~np.isclose(failure.yours, failure.expected), 4, axis=-1)
    return failure.label == "result" and np.sum(wrong[quarters]) == np.sum(wrong)


def _adds_a_sentinel(failure: Failure) -> bool:
    extra = (failure.yours - failure.expected)[~np.isclose(failure.yours, failure.expected)]
    is_a_state = (np.isclose(failure["states"], x).any() for x in extra)
    return _lacks(failure, "start_sentinel", "end_sentinel") and all(is_a_state)


EXERCISE = Exercise(
    "endpoint_spans",
    _describe,
    _span_cases,
    [
        Mistake(
            "ignores lengths",
            "The result is as if every sequence had all T steps. The end sentinel belongs after "
            "each sequence's own last step: what follows is padding.",
            like=lambda states, spans, first, last, lengths=None: _describe(
                states, spans, first, last
            ),
        ),
        Mistake(
            "an error only when lengths is None",
            "Then every sequence has all T steps.",
            when=lambda f: f.raised(),
            only_if=lambda f: f["lengths"] is None,
        ),
        Mistake(
            "the sentinels swapped",
            "`start_sentinel` comes before the forward states, and `end_sentinel` after the "
            "backward ones.",
            like=lambda states, spans, first, last, lengths=None: _describe(
                states, spans, last, first, lengths
            ),
        ),
        Mistake(
            "the halves swapped",
            "The forward state is the first half of the last axis.",
            like=_spans_with(halves=lambda steps: steps.flip(1)),
        ),
        Mistake(
            "the four parts come in another order",
            "The order must be: forward at start - 1, forward at end, backward at end + 1, "
            "backward at start.",
            when=_quarters_shuffled,
        ),
        Mistake(
            "takes end as exclusive",
            "Both ends belong to the span: (1, 1) is the one step 1.",
            like=_spans_with(lambda s, e: [(0, s - 1), (0, e - 1), (1, e), (1, s)]),
        ),
        Mistake(
            "reads inside the span",
            "Parts 1 and 3 hold the states at `start` and `end`, which have read some of the span. "
            "They must hold the states just outside it.",
            like=_spans_with(lambda s, e: [(0, s), (0, e), (1, e), (1, s)]),
        ),
        Mistake(
            "fails only for several sequences with lengths",
            "Every sequence has T rows in `states`, and its own length.",
            only_if=lambda f: f["lengths"] is not None and len(f["states"]) > 1,
        ),
        Mistake(
            "a sentinel is added to a state",
            "At an edge, the result is the sentinel plus a state. It must be the sentinel alone.",
            when=_adds_a_sentinel,
        ),
        Mistake(
            "wrong only where the start sentinel belongs",
            "A span that starts at 0 has no state before it. Its part 1 must be `start_sentinel`.",
            when=lambda f: _lacks(f, "start_sentinel"),
        ),
        Mistake(
            "wrong only where the end sentinel belongs",
            "A span that ends at its sequence's last step has no state after it. Its part 3 must "
            "be `end_sentinel`.",
            when=lambda f: _lacks(f, "end_sentinel"),
        ),
        Mistake(
            "an index is out of bounds at an edge",
            "For a span at an edge, start - 1 may be -1, and end + 1 may be T. No such steps "
            "exist.",
            when=lambda f: f.raised(IndexError),
            only_if=_touches_an_edge,
        ),
        *(
            Mistake(
                f"only part {i + 1} of 4 is wrong", f"It must be {part}.", when=partial(_only_in, i)
            )
            for i, part in enumerate(_PARTS)
        ),
        Mistake(
            "only the backward parts are wrong",
            "In both halves of `states`, index t holds the state at step t of the sequence.",
            when=partial(_only_in, slice(2, 4)),
        ),
    ],
)
