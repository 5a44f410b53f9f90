"""The check of `Sum`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import tensor

AXES: dict[tuple[int, ...], list[int | tuple[int, ...] | None]] = {
    (2, 2): [1, 0, None, -1, (0, 1)],
    (5,): [0, None],
    (2, 3): [0, 1, -2],
    (1, 5): [0, 1],
    (2, 2, 2): [1, (0, 2), (2, 1), (-1, -3)],
    (2, 3, 4): [-2, (1,), (-1, 0), None],
}


def sum_cases(rng: np.random.Generator) -> Iterator[Case]:
    for keepdims in (False, True):
        for shape, axes in AXES.items():
            yield from (Case(tensor(rng, *shape), axis, keepdims) for axis in axes)
    yield Case(tensor(rng), None, False)
    yield Case(tensor(rng, 0, 2), 0, False)


def named_axes(f: Failure) -> np.ndarray:
    return np.atleast_1d([] if f["axis"] is None else f["axis"])


MISTAKES = (
    Mistake(
        "averages",
        "Each entry counts in full towards its total, so each gets the whole of that gradient.",
        when=lambda f: (
            f.problem == "values" and f.yours_is(f.expected * np.size(f.result.data) / f["a"].size)
        ),
    ),
    Mistake(
        "ignores keepdims",
        "With `keepdims=True` each summed axis stays, with size 1. Then it is in `grad` too, and "
        "must not be put back a second time.",
        only_if=lambda f: f["keepdims"],
    ),
    Mistake(
        "the gradient not copied out",
        "The gradient of `a` has the shape of `a`: one copy for each entry that was summed.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.size == f.grad.size
        ),
    ),
    Mistake(
        "takes axis 0 for None",
        "`if axis:` is false for 0 as well. Ask `axis is None`.",
        only_if=lambda f: f["axis"] == 0,
    ),
    Mistake(
        "fails on axis None",
        "With `axis=None` everything is summed. There is no axis to put back, and the one number "
        "in `grad` broadcasts to any shape.",
        only_if=lambda f: f["axis"] is None,
    ),
    Mistake(
        "fails on a negative axis",
        "A negative axis counts from the end of the input's shape, not of the result's.",
        only_if=lambda f: (named_axes(f) < 0).any(),
    ),
    Mistake(
        "fails on a tuple of axes",
        "`axis` can name several axes, in any order. NumPy's `sum` and `expand_dims` both take the "
        "tuple as it is.",
        only_if=lambda f: isinstance(f["axis"], tuple),
    ),
    Mistake(
        "backward loses the axis",
        "Broadcasting lines shapes up at the right, so `grad` is copied along the wrong axis. Put "
        "each summed axis back first, with size 1.",
        when=lambda f: f.stage == "backward",
        only_if=lambda f: f["axis"] is not None and not f["keepdims"],
    ),
)


EXERCISE = Exercise(
    "Sum", lambda a, axis, keepdims: a.sum(axis, keepdims), sum_cases, MISTAKES, by_hand=True
)
