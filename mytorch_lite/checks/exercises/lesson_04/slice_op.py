"""The check of `Slice`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.frames import variables_of
from mytorch_lite.checks.exercises.shared.shapes import NOT_MOVED_BACK, TRANSPOSED
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _positions(shape: tuple[int, ...], index: Any) -> np.ndarray:
    """Where each picked element stands in the flattened input."""
    return np.array(np.arange(np.prod(shape, dtype=int)).reshape(shape)[index])


def _pick(a: torch.Tensor, index: Any) -> torch.Tensor:
    # torch's own a[index] refuses some of NumPy's indices, such as a negative step.
    return a.take(torch.from_numpy(_positions(a.shape, index)))


def _slice_cases(rng: np.random.Generator) -> Iterator[Case]:
    at = np.s_
    by_shape: dict[tuple[int, ...], list[Any]] = {
        (2,): [0, [0, 0], at[1:], [1, 0], -1, np.int64(1)],
        (3,): [[2, -1, 0], at[::-1], at[2:1], [True, False, True], np.array([[0, 2], [2, 2]])],
        (2, 2): [1, (1, 0), at[:, 0], at[:, [1, 1]], ([0, 1, 0], [1, 0, 1]), at[None, ..., 1:]],
        (2, 3): [np.array([[True, False, True], [False, False, True]]), at[..., ::2], ()],
        (3, 2): [np.array([2, 0, 2]), (np.array([[0], [2]]), np.array([[1, 1, 0]]))],
        (3, 3): [(np.int64(2), np.int32(0)), at[np.int64(1) :, np.int64(-1)]],
        (2, 3, 2): [at[[1, 1], :, [0, 0]], at[0, :, [1, 0]]],
        (5, 2): [rng.integers(-5, 5, (3, 4)), np.array([], dtype=int)],
        (4,): [[], [[1, 3], [1, 0]], np.array([1, -3]), np.zeros(4, bool), at[-9:9], at[3:0:-2]],
        (3, 1): [at[..., [0, -1]], at[None, [2, 0, 2]], at[[True, False, True], :], [1, 1, 1]],
        (): [None, ...],
    }
    for shape, indices in by_shape.items():
        yield from (Case(tensor(rng, *shape), index) for index in indices)
    # Every pairing of the kinds of index, one for each axis.
    kinds = [1, at[::-1], [1, 1], np.array([False, True])]
    yield from (Case(tensor(rng, 2, 2), pair) for pair in product(kinds, repeat=2))
    yield Case(leaf(np.zeros(4)), [3, 0])
    yield from (Case(leaf(numbers(rng, 3, 2).T), index) for index in (1, [1, 0, 1]))
    yield Case(Tensor(np.array([4, 7, 1, 2, 9])), [3, 0, 3])
    yield Case(Tensor(numbers(rng, 5).astype("float32")), at[1:4])


def _assigned(grad: torch.Tensor, a: torch.Tensor, index: Any) -> torch.Tensor:
    last_wins = np.zeros(a.shape)
    last_wins[index] = grad.numpy()
    return torch.from_numpy(last_wins)


def _not_from_zeros(f: Failure) -> bool:
    unpicked = np.delete(f.yours.ravel(), _positions(f["a"].shape, f["index"]))
    return any(unpicked) or f.yours_is(f.expected + f["a"]) or f.yours_is(f.expected + 1)


EXERCISE = Exercise(
    "Slice",
    _pick,
    _slice_cases,
    [
        Mistake(
            "a repeated element gets only its last gradient",
            "An element that is picked several times must get the sum of all its gradients.",
            hints={
                r"\[ctx\.\w+\] \+?= |\b(\w+) = ctx\.\w+\n.*\[\1\] \+?= ": (
                    "With a whole index, `=` and `+=` both write to each element once. NumPy has "
                    "a function that adds for every repeat."
                )
            },
            like=with_backward(_pick, _assigned),
        ),
        Mistake(
            "a Tensor is made of None",
            "`Tensor(...)` needs an array here.",
            hints={r"(= |\()np\.add\.at": "`np.add.at` changes its array, and returns None."},
            when=lambda f: variables_of(Tensor.__init__, f)["data"] is None,
        ),
        NOT_MOVED_BACK,
        Mistake(
            "an element gets a gradient that is not its own",
            "An element gets only what `grad` holds where it was picked, and 0 if it was not "
            "picked.",
            when=lambda f: f.stage == "backward" and f.problem == "values" and _not_from_zeros(f),
        ),
        Mistake(
            "fails only when the index is a list",
            "A list is one index, for the first axis: `x[[1, 0]]` picks two rows. It may be "
            "empty, or pick a row twice.",
            only_if=lambda f: isinstance(f["index"], list),
        ),
        TRANSPOSED,
    ],
    by_hand=True,
)
