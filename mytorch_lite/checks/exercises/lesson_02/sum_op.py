"""The check of `Sum`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import axis_tuples, dims_of, leaf, tensor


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
    for shape, axis in [*product([(2, 3), (1, 5), (0, 2)], (0, 1)), ((5, 1), 0)]:
        yield from (Case(tensor(rng, *shape), axis, keepdims) for keepdims in (False, True))
    for pair in [(0, -1), (-1, -2), (-3, -1), None]:
        yield from (Case(tensor(rng, *shape), pair, False) for shape in [(2, 2, 2), (2, 1, 3, 2)])
    yield from (Case(tensor(rng), None, keepdims) for keepdims in (False, True))
    yield Case(leaf(np.zeros((2, 3))), 1, False)


def named_axes(f: Failure) -> np.ndarray:
    return np.atleast_1d([] if f["axis"] is None else f["axis"])


def _drops_several_axes(f: Failure) -> bool:
    return not f["keepdims"] and len(named_axes(f)) > 1


def _drops_axes_out_of_order(f: Failure) -> bool:
    return not f["keepdims"] and bool((np.diff(named_axes(f) % f["a"].ndim) < 0).any())


def _sum(a: torch.Tensor, axis: Any, keepdims: bool) -> torch.Tensor:
    return a.sum(axis, keepdims)


def _averaged(grad: torch.Tensor, a: torch.Tensor, axis: Any, keepdims: bool) -> torch.Tensor:
    kept = grad.reshape(a.sum(axis, True).shape)
    return kept.expand(a.shape) * grad.numel() / a.numel()


MISTAKES = (
    Mistake(
        "backward loses the axis",
        "Yours copies `grad` along the first axes, whichever were summed. Each entry must get the "
        "gradient of its own total.",
        like=with_backward(_sum, lambda grad, a, axis, keepdims: grad.expand(a.shape)),
    ),
    Mistake(
        "averages",
        "Each entry counts in full towards its total, so each gets the whole of that gradient.",
        like=with_backward(_sum, _averaged),
    ),
    Mistake(
        "fails only with keepdims",
        "Each summed axis then stays, with size 1, in the result and in `grad`.",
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
        hints={r"\b(if|not) [\w.]*axis(:| and| or| else)|axis or None": "As a test, 0 is false."},
        only_if=lambda f: f["axis"] == 0,
    ),
    Mistake(
        "fails only for axis None",
        "Everything is then summed, so every entry of `a` gets the one number in `grad`.",
        only_if=lambda f: f["axis"] is None,
    ),
    Mistake(
        "fails only for a negative axis",
        "A negative axis counts from the end of the input's shape: -1 means `a.ndim - 1`.",
        only_if=lambda f: (named_axes(f) < 0).any(),
    ),
    Mistake(
        "fails only for a negative axis among several",
        "It counts from the end of the shape of `a`, and not of a shape with fewer axes.",
        only_if=lambda f: _drops_several_axes(f) and min(named_axes(f)) < 0,
    ),
    *(
        Mistake(
            "fails only for a tuple of axes",
            "`axis` can name several axes, in any order. Each is a position in the shape of `a`, "
            "and not in a shape with fewer axes.",
            only_if=only_if,
        )
        for only_if in (
            _drops_axes_out_of_order,
            _drops_several_axes,
            lambda f: isinstance(f["axis"], tuple),
        )
    ),
    Mistake(
        "backward fails only when an axis was dropped",
        "`grad` lacks each summed axis. It must be copied along those, wherever they stood in `a`.",
        when=lambda f: f.stage == "backward",
        only_if=lambda f: f["axis"] is not None and not f["keepdims"],
    ),
)


EXERCISE = Exercise("Sum", _sum, sum_cases, MISTAKES, by_hand=True)
