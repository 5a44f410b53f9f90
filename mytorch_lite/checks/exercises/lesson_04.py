"""Lesson 04: ops that keep every element, and only change where it stands."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor

NOT_MOVED_BACK = Mistake(
    "passes the gradient on unchanged",
    "`grad` is laid out as the result is. The gradient of `a` must be laid out as `a` is, so "
    "move each entry back to where its value came from.",
    when=lambda f: f.grad is not None and f.yours_is(f.grad),
)


def _without_gradients(rng: np.random.Generator) -> list[Tensor]:
    """Tokens and single precision, of shape (2, 3). Moving elements must keep their dtype."""
    return [Tensor(rng.permutation(6).reshape(2, 3)), Tensor(numbers(rng, 2, 3).astype("float32"))]


def _reshape_cases(rng: np.random.Generator) -> Iterator[Case]:
    for before, after in [
        ((2,), (2, 1)),
        ((2, 2), (4,)),
        ((2, 2), (-1,)),
        ((2, 2), (2, 2)),
        ((6,), (2, 3)),
        ((2, 3), (3, 2)),
        ((2, 3, 2), (-1, 4)),
        ((3, 4), (2, -1, 3)),
        ((), (1, 1)),
        ((1,), ()),
        ((0, 3), (3, 0)),
    ]:
        yield Case(tensor(rng, *before), after)
    yield Case(Tensor(numbers(rng, 3, 2).T, requires_grad=True), (6,))
    yield from (Case(a, (3, 2)) for a in _without_gradients(rng))


def _by_columns(f: Failure) -> bool:
    if f.grad is None:
        return f.yours_is(f["a"].reshape(f["shape"], order="F"))
    return f.yours_is(f.grad.reshape(f["a"].shape, order="F"))


declare(
    Exercise(
        "Reshape",
        lambda a, shape: torch.reshape(a, shape),
        _reshape_cases,
        [
            Mistake(
                "mishandles a size of -1",
                "Only shapes with a -1 fail. NumPy's `reshape` works that size out for you.",
                only_if=lambda f: -1 in f["shape"],
            ),
            Mistake(
                "reshapes the gradient to the new shape",
                "The gradient arrives in the new shape, and must leave in the one that `a` had. "
                "Keep that one on `ctx`.",
                when=NOT_MOVED_BACK.when,
            ),
            Mistake(
                "transposes where it should reshape",
                "A transpose changes the order of the elements, and a reshape keeps it. A reshape "
                "is undone by another reshape.",
                when=lambda f: f.yours_is(f.grad.T),
            ),
            Mistake(
                "reads by columns",
                "Both directions keep row-major order, in which the last index moves fastest. "
                "That is NumPy's default.",
                when=_by_columns,
            ),
        ],
        by_hand=True,
    )
)


def _transpose_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, dim0, dim1 in [
        ((1, 2), 0, 1),
        ((2, 2), 0, 1),
        ((2, 2), 1, 1),
        ((2, 3), 1, 0),
        ((2, 3), -1, 0),
        ((2, 2, 2), 0, 1),
        ((2, 2, 2), 0, 2),
        ((2, 1, 3), -2, -1),
        ((2, 3, 2), 2, -1),
        ((2, 3, 4), 2, 0),
        ((2, 3, 1, 2), 1, -1),
        ((3,), 0, -1),
    ]:
        yield Case(tensor(rng, *shape), dim0, dim1)
    yield from (Case(a, 0, 1) for a in _without_gradients(rng))


def _moved_by(move: Callable[[np.ndarray, Failure], np.ndarray]) -> Callable[[Failure], bool]:
    """The symptom that `move` was applied: to `a` in forward, or to `grad` in backward."""
    return lambda f: f.yours_is(move(f["a"] if f.grad is None else f.grad, f))


declare(
    Exercise(
        "Transpose",
        lambda a, dim0, dim1: torch.transpose(a, dim0, dim1),
        _transpose_cases,
        [
            Mistake(
                "mishandles a negative dim",
                "Only negative dims fail. They count from the end, as in NumPy: -1 is the last.",
                only_if=lambda f: min(f["dim0"], f["dim1"]) < 0,
            ),
            NOT_MOVED_BACK,
            Mistake(
                "reverses all dims",
                "`.T` reverses every axis, whichever dims were asked for. Exchange only those two.",
                when=_moved_by(lambda x, f: x.T),
            ),
            Mistake(
                "reshapes where it should transpose",
                "The shape is right, but a reshape keeps the elements' order and a transpose "
                "changes it. A swap of two dims is undone by a swap.",
                when=_moved_by(lambda x, f: x.reshape(f.expected.shape)),
            ),
            Mistake(
                "moves one dim",
                "`np.moveaxis` takes one axis out and shifts those in between. Here two axes "
                "change places, and the others stay.",
                when=_moved_by(lambda x, f: np.moveaxis(x, f["dim0"], f["dim1"])),
            ),
            Mistake(
                "takes the two dims for an order",
                "NumPy's `transpose` wants the new order of all the axes, unlike torch's. NumPy "
                "has another function that swaps two.",
                when=lambda f: (
                    f.raised(ValueError, "axes don't match")
                    or f.raised(ValueError, "repeated axis")
                    or _moved_by(lambda x, f: x.transpose(f["dim0"], f["dim1"]))(f)
                ),
            ),
        ],
        by_hand=True,
    )
)


def _unsqueeze_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2,), (), (2, 3)]:
        for dim in [*range(len(shape) + 1), *range(-1, -len(shape) - 2, -1)]:
            yield Case(tensor(rng, *shape), dim)
    yield Case(tensor(rng, 2, 1, 3), -2)
    yield Case(tensor(rng, 0, 3), 1)
    yield from (Case(a, 1) for a in _without_gradients(rng))


declare(
    Exercise(
        "unsqueeze",
        lambda a, dim: torch.unsqueeze(a, dim),
        _unsqueeze_cases,
        [
            Mistake(
                "mishandles a negative dim",
                "A negative `dim` counts from the end of the result, which has one dim more than "
                "`a`: -1 puts the new dim last. `list.insert` and slices count from the end of "
                "the old shape, which is one place too early.",
                only_if=lambda f: f["dim"] < 0,
            ),
            Mistake(
                "ignores dim",
                "The new dim goes at position `dim` of the result, wherever that is.",
                like=lambda a, dim: a[None],
            ),
            Mistake(
                "puts the new dim after dim",
                "The new dim takes position `dim` itself: `result.shape[dim]` is 1.",
                when=lambda f: f.yours_is(np.expand_dims(f["a"], f["dim"] + 1)),
            ),
        ],
    )
)
