"""The check of `Sum`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import axis_tuples, dims_of, tensor


def sum_cases(rng: np.random.Generator) -> Iterator[Case]:
    # Equal sizes hide a wrong axis from the shape, and unequal ones make it an error.
    for shape in [(2, 2), (5,), (2, 2, 2)]:
        for axis in [*dims_of(len(shape)), None]:
            yield from (Case(tensor(rng, *shape), axis, keepdims) for keepdims in (False, True))
    for shape in [(2, 2), (2, 3, 4)]:
        for i, axes in enumerate(axis_tuples(len(shape))):
            yield Case(tensor(rng, *shape), axes, False)
            if i % 6 == 3:
                yield Case(tensor(rng, *shape), axes, True)
    for shape, axis in product([(2, 3), (1, 5)], (0, 1)):
        yield Case(tensor(rng, *shape), axis, False)
    yield Case(tensor(rng), None, False)
    yield Case(tensor(rng, 0, 2), 0, False)


def named_axes(f: Failure) -> np.ndarray:
    return np.atleast_1d([] if f["axis"] is None else f["axis"])


def _sum(a: torch.Tensor, axis: Any, keepdims: bool) -> torch.Tensor:
    return a.sum(axis, keepdims)


def _averaged(grad: torch.Tensor, a: torch.Tensor, axis: Any, keepdims: bool) -> torch.Tensor:
    kept = grad.reshape(a.sum(axis, True).shape)
    return kept.expand(a.shape) * grad.numel() / a.numel()


MISTAKES = (
    Mistake(
        "backward loses the axis",
        "Broadcasting lines shapes up at the right, so `grad` is copied along the first axes, "
        "whichever were summed.",
        like=with_backward(_sum, lambda grad, a, axis, keepdims: grad.expand(a.shape)),
    ),
    Mistake(
        "averages",
        "Each entry counts in full towards its total, so each gets the whole of that gradient.",
        like=with_backward(_sum, _averaged),
    ),
    Mistake(
        "fails only with keepdims",
        "With `keepdims=True` each summed axis stays, with size 1. Then it is in `grad` too, and "
        "must not be put back a second time.",
        only_if=lambda f: f["keepdims"],
    ),
    Mistake(
        "the gradient has only as many entries as grad",
        "The gradient of `a` has the shape of `a`: one copy for each entry that was summed.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.size == f.grad.size
        ),
    ),
    Mistake(
        "fails only for axis 0",
        "0 is an axis like any other.",
        hints={r"(if|not) [\w.]*ax\w*(:| and| or| else)|ax\w* or ": "As a condition, 0 is false."},
        only_if=lambda f: f["axis"] == 0,
    ),
    Mistake(
        "fails only for axis None",
        "With `axis=None` everything is summed. There is no axis to put back, and the one number "
        "in `grad` broadcasts to any shape.",
        only_if=lambda f: f["axis"] is None,
    ),
    Mistake(
        "fails only for a negative axis",
        "A negative axis counts from the end of the input's shape: -1 means `a.ndim - 1`.",
        only_if=lambda f: (named_axes(f) < 0).any(),
    ),
    Mistake(
        "fails only for a tuple of axes",
        "`axis` can name several axes, in any order. Each counts in the shape of `a`, so taking "
        "one out or putting one back renumbers those after it.",
        only_if=lambda f: isinstance(f["axis"], tuple),
    ),
    Mistake(
        "backward fails only when an axis was dropped",
        "`grad` lacks each summed axis, and broadcasting lines shapes up at the right. It must be "
        "copied along the axes that were summed, wherever they stood.",
        when=lambda f: f.stage == "backward",
        only_if=lambda f: f["axis"] is not None and not f["keepdims"],
    ),
)


EXERCISE = Exercise("Sum", _sum, sum_cases, MISTAKES, by_hand=True)
