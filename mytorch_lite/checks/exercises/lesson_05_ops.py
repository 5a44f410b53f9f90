"""Lesson 05: the two ops, each of which is the other's backward."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor

Shape = tuple[int, ...]


def cuts(rng: np.random.Generator) -> list[tuple[Shape, list[int], int]]:
    """The shape of a whole, the sizes of its pieces, and the dim along which they lie."""
    sizes = rng.integers(1, 4, 5).tolist()
    return [
        ((2,), [2], 0),
        ((2,), [1, 1], 0),
        ((3,), [2, 1], 0),
        ((3,), [1, 1, 1], 0),
        ((1, 3), [1, 2], -1),
        ((2, 2), [1, 1], 0),
        ((2, 2), [1, 1], 1),
        ((6,), [1, 3, 2], 0),
        ((3, 2), [2, 1], -2),
        ((3, 2), [0, 2, 0, 1], 0),
        ((2, 3), [1, 2, 0], 1),
        ((2, 6), [3, 1, 2], 1),
        ((2, 2, 3), [2, 1], 2),
        ((2, 2, 3), [1, 2], -1),
        ((2, 3, 2), [1, 2], -2),
        ((sum(sizes), 2, 2), sizes, 0),
    ]


def pieces(rng: np.random.Generator, shape: Shape, sizes: list[int], dim: int) -> list[Tensor]:
    whole = torch.from_numpy(numbers(rng, *shape))
    return [Tensor(piece.numpy(), requires_grad=True) for piece in whole.split(sizes, dim)]


def tokens(*values: int) -> Tensor:
    return Tensor(np.array(values))


def single(rng: np.random.Generator, *shape: int) -> Tensor:
    return Tensor(numbers(rng, *shape).astype(np.float32))


NEGATIVE_DIM = Mistake(
    "mishandles a negative dim",
    "Only negative dims fail. They count from the end, as in NumPy: -1 is the last axis. "
    "Code that compares `dim` with a position, or repeats something `dim` times, must first "
    "turn it into the axis that it means.",
    only_if=lambda f: f["dim"] < 0,
)
IGNORES_DIM = Mistake(
    "ignores dim",
    "This works along the first axis only. Pass `dim` on to every call that joins or cuts: "
    "left out, it is 0.",
    only_if=lambda f: f["dim"] != 0,
)
_SIZES_FOR_CUTS = (
    "sizes where cut points belong",
    "NumPy cuts at positions, and a slice ends at one. A piece ends at the running total of "
    "the sizes so far: sizes 1, 3 and 2 are cut at 1 and 4.",
)
_WRONG_ORDER = "pieces of the gradient in the wrong order"


def _cat_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(dim, *pieces(rng, shape, sizes, dim))
    yield Case(0, tensor(rng, 2), Tensor(numbers(rng, 3)), tensor(rng, 2))
    yield Case(0, tokens(4, 7, 1), tokens(2, 9))
    yield Case(0, single(rng, 3), single(rng, 2))


def _sizes(f: Failure) -> list[int]:
    return [piece.shape[f["dim"]] for piece in f["tensors"]]


def _gradients_are(cut: Callable[[torch.Tensor, list[int], int], Any]) -> Callable[..., bool]:
    """The symptom that backward gave `cut(grad, sizes, dim)`."""

    def symptom(f: Failure) -> bool:
        gradients = cut(torch.from_numpy(f.grad), _sizes(f), f["dim"])
        return all(
            np.array_equal(np.asarray(f.observed[label].array), gradient)
            for i, gradient in enumerate(gradients)
            if (label := f"the gradient of tensors[{i}]") in f.observed
        )

    return symptom


def _in_another_order(f: Failure) -> bool:
    return any(
        _gradients_are(cut)(f)
        for cut in (
            lambda grad, sizes, dim: grad.split(sizes, dim)[::-1],
            lambda grad, sizes, dim: grad.split(sizes[::-1], dim)[::-1],
            lambda grad, sizes, dim: grad.split(sizes[::-1], dim),
        )
    )


declare(
    Exercise(
        "Cat",
        lambda dim, *tensors: torch.cat(tensors, dim),
        _cat_cases,
        [
            Mistake(
                "adds a new axis",
                "That is stacking. `Cat` joins along an axis that the pieces already have, so the "
                "result has as many axes as each of them.",
                like=lambda dim, *tensors: torch.stack(tensors, dim),
                when=lambda f: not f.error,
            ),
            NEGATIVE_DIM,
            IGNORES_DIM,
            Mistake(
                "gradients left in a list",
                "`backward` returns one flat tuple: an entry for `dim`, then one for each tensor. "
                "A `*` before a list spreads it into a tuple.",
                when=lambda f: f.grad is not None and "list" in f.differences[0].yours.kind,
            ),
            Mistake(
                _WRONG_ORDER,
                "The first tensor filled the first places of the result, so it gets the first "
                "piece of `grad`. A gradient of all ones would hide this.",
                when=_in_another_order,
            ),
            Mistake(
                "gives every piece the whole gradient",
                "Each tensor made only a part of the result. It gets that part of `grad`, which "
                "has its own shape.",
                when=_gradients_are(lambda grad, sizes, dim: [grad] * len(sizes)),
            ),
            Mistake(
                "starts every piece at 0",
                "Each piece of `grad` begins where the one before it ended.",
                when=_gradients_are(lambda grad, sizes, d: [grad.narrow(d, 0, n) for n in sizes]),
            ),
            Mistake(
                *_SIZES_FOR_CUTS,
                when=_gradients_are(lambda grad, sizes, dim: grad.tensor_split(sizes[:-1], dim)),
            ),
            Mistake(
                "cuts into equal pieces",
                "The tensors may differ in size along `dim`. Keep their sizes on `ctx`, and cut "
                "`grad` by those.",
                when=lambda f: (
                    f.raised(ValueError, "equal division")
                    or _gradients_are(lambda grad, sizes, d: grad.tensor_split(len(sizes), d))(f)
                ),
            ),
        ],
        by_hand=True,
    )
)


def _split_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(tensor(rng, *shape), sizes, dim)
    yield Case(tensor(rng, 7), (4, 1, 2), 0)
    yield Case(tensor(rng, 7), np.array([3, 3, 1]), 0)
    yield Case(tokens(4, 7, 1, 2, 9), [3, 2], 0)
    yield Case(single(rng, 5), [3, 2], 0)


declare(
    Exercise(
        "Split",
        lambda a, sizes, dim: torch.split(a, list(sizes), dim),
        _split_cases,
        [
            Mistake(
                "one piece too many",
                "Three pieces need two cuts. The last running total is the end of the axis, and a "
                "cut there leaves an empty piece behind it.",
                like=lambda a, sizes, dim: a.tensor_split(list(accumulate(sizes)), dim),
            ),
            NEGATIVE_DIM,
            IGNORES_DIM,
            Mistake(*_SIZES_FOR_CUTS, like=lambda a, sizes, d: a.tensor_split(list(sizes), d)),
            Mistake(*_SIZES_FOR_CUTS, like=lambda a, sizes, d: a.tensor_split(list(sizes[:-1]), d)),
            Mistake(
                "starts every piece at 0",
                "Each piece begins where the one before it ended.",
                like=lambda a, sizes, dim: [a.narrow(dim, 0, size) for size in sizes],
            ),
            Mistake(
                _WRONG_ORDER,
                "The first piece came from the first places of `a`, so its gradient goes there.",
                when=lambda f: f.yours_is(np.concatenate([*f.upstream.values()][::-1], f["dim"])),
            ),
            Mistake(
                "adds the pieces' gradients",
                "Gradients add up where one entry is used twice. Here each entry of `a` went to "
                "one piece, so the gradients belong side by side.",
                when=lambda f: f.yours_is(sum(f.upstream.values())),
            ),
        ],
        by_hand=True,
    )
)
