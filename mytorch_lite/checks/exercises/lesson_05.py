"""Lesson 05: the functions that users call, built on Cat and Split."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.exercises.lesson_05_ops import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    cuts,
    pieces,
    single,
    tokens,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers, tensor

_NOT_SPREAD = Mistake(
    "passes the tensors as one argument",
    "The engine finds a node's inputs among the arguments of `apply`, and does not look inside a "
    "list or a tuple. Spread the tensors with `*`.",
    when=lambda f: any(
        f.raised(TypeError, f"Tensor, but got {kind}") for kind in ("list", "tuple")
    ),
)
_DIM_LAST = Mistake(
    "passes dim last",
    "`apply` takes the arguments of `forward`, in the same order: for `Cat`, `dim` comes first.",
    when=lambda f: f.raised(TypeError, "must be a Tensor, but got int"),
)
_TUPLE = Mistake(
    "mishandles a tuple of tensors",
    "A list works, and a tuple does not. Treat both alike, with no test of the type: each tensor "
    "must reach `apply` as an argument of its own, or it gets no gradient.",
    only_if=lambda f: isinstance(f["tensors"], tuple),
)


def _cat_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(pieces(rng, shape, sizes, dim), dim)
    twice = tensor(rng, 2)
    yield Case((tensor(rng, 1), tensor(rng, 2)))
    yield Case((tensor(rng, 2, 1), tensor(rng, 2, 2)), dim=1)
    yield Case([tensor(rng, 1, 2), tensor(rng, 2, 2)])
    yield Case([twice, tensor(rng, 1), twice])
    yield Case([Tensor(numbers(rng, 2)), tensor(rng, 3)])
    yield Case([tokens(4, 7, 1), tokens(2, 9)])


declare(
    Exercise(
        "cat",
        lambda tensors, dim=0: torch.cat(tensors, dim),
        _cat_cases,
        [_NOT_SPREAD, _DIM_LAST, _TUPLE, NEGATIVE_DIM, IGNORES_DIM],
    )
)


def _empty_dim(argument: str) -> Mistake:
    return Mistake(
        "mishandles an empty dim",
        "Only a dim of size 0 fails. The docstring says which pieces it gives.",
        only_if=lambda f: f[argument].shape[f["dim"]] == 0,
    )


def _sized(sizes_of: Callable[[int, int], list[int]]) -> Callable[..., object]:
    """A split whose sizes come from the axis's length and the number that the caller gave."""

    def cut(a: torch.Tensor, number: Any, dim: int = 0) -> object:
        sizes = sizes_of(a.shape[dim], int(number)) if np.ndim(number) == 0 else number
        return _split(a, sizes, dim)

    return cut


def _asks_for(sizes_of: Callable[[int, int], list[int]]) -> Callable[[Failure], bool]:
    """The symptom that Split refused these sizes, which do not add up."""

    def symptom(f: Failure) -> bool:
        sizes = sizes_of(f["tensor"].shape[f["dim"]], int(f["split_size_or_sections"]))
        return f.raised(ValueError, f"but got {sizes}")

    return symptom


def _split(tensor: torch.Tensor, split_size_or_sections: Any, dim: int = 0) -> object:
    return torch.split(tensor, np.array(split_size_or_sections).tolist(), dim)


def _split_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, size in [(1, 1), (2, 1), (2, 2), (3, 2), (2, 5), (4, 2), (5, 3), (7, 3), (8, 3)]:
        yield Case(tensor(rng, length), size)
    for shape, size, dim in [((2, 3), 2, 1), ((2, 5), 2, -1), ((2, 4, 3), 3, -2), ((3, 2), 2, 0)]:
        yield Case(tensor(rng, *shape), size, dim=dim)
    for shape, sizes, dim in cuts(rng)[2::2]:
        yield Case(tensor(rng, *shape), sizes, dim)
    yield Case(tensor(rng, 3, 2), 1)
    yield Case(tensor(rng, 4), (1, 0, 3))
    yield Case(tensor(rng, 5), np.array([3, 2]))
    yield Case(tensor(rng, 5), np.int64(2))
    yield Case(tensor(rng, 2, 0), 2, dim=1)
    yield Case(tensor(rng, 0, 3), 2, dim=1)
    yield Case(tokens(4, 7, 1, 2, 9), 2)


declare(
    Exercise(
        "split",
        _split,
        _split_cases,
        [
            _empty_dim("tensor"),
            Mistake(
                "takes only a list of sizes",
                "The sizes may come as a list, a tuple or an array. Test for the single number "
                "instead, and pass anything else on.",
                only_if=lambda f: isinstance(f["split_size_or_sections"], tuple | np.ndarray),
            ),
            Mistake(
                "takes only a Python int",
                "A size that NumPy worked out is an `np.integer`, and no `int`. Accept both.",
                only_if=lambda f: isinstance(f["split_size_or_sections"], np.integer),
            ),
            Mistake(
                "drops the remainder",
                "When the size does not divide the axis, what is left makes a last, smaller piece.",
                when=_asks_for(lambda length, size: [size] * (length // size)),
            ),
            Mistake(
                "a full last piece",
                "The sizes must add up to the length of the axis, so the last may be smaller.",
                when=_asks_for(lambda length, size: [size] * math.ceil(length / size)),
            ),
            Mistake(
                "an empty last piece",
                "When the size divides the axis, nothing is left, and there is no extra piece.",
                like=_sized(lambda length, size: [size] * (length // size) + [length % size]),
            ),
            Mistake(
                "takes the size for a count",
                "One number is the size of each piece. It is `np.split` and `chunk` that take the "
                "number of pieces.",
                like=_sized(lambda length, n: [len(p) for p in np.array_split(range(length), n)]),
            ),
            NEGATIVE_DIM,
            IGNORES_DIM,
        ],
    )
)


def _chunk_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, chunks in [(1, 1), (2, 1), (2, 2), (3, 2), (2, 3), (4, 2), (5, 4), (6, 2), (7, 3)]:
        yield Case(tensor(rng, length), chunks)
    for shape, chunks, dim in [((2, 5), 2, 1), ((2, 6), 3, -1), ((2, 4, 3), 3, -2)]:
        yield Case(tensor(rng, *shape), chunks, dim=dim)
    yield Case(tensor(rng, 5, 2), 2)
    yield Case(tensor(rng, int(rng.integers(9, 20))), int(rng.integers(2, 8)))
    yield Case(tensor(rng, 2, 0), 3, dim=1)
    yield Case(tokens(4, 7, 1, 2, 9), 3)


declare(
    Exercise(
        "chunk",
        lambda input, chunks, dim=0: torch.chunk(input, chunks, dim),
        _chunk_cases,
        [
            _empty_dim("input"),
            Mistake(
                "a float for a size",
                "`np.ceil` and `/` give floats. `math.ceil` and `//` give integers.",
                when=lambda f: f.raised(TypeError, "must be an integer"),
            ),
            Mistake(
                "takes the count for a size",
                "`chunks` says how many pieces there may be. Work out their size from it.",
                like=lambda a, chunks, dim=0: a.split(chunks, dim),
            ),
            Mistake(
                "rounds the size down",
                "That makes too many pieces when `chunks` does not divide the axis. Round up.",
                like=lambda a, chunks, dim=0: a.split(a.shape[dim] // chunks, dim),
            ),
            Mistake(
                "adds 1 to round up",
                "That is one too many when `chunks` divides the axis: 4 entries in 2 chunks have "
                "size 2. Use a true ceiling.",
                like=lambda a, chunks, dim=0: a.split(a.shape[dim] // chunks + 1, dim),
            ),
            Mistake(
                "evens out the pieces",
                "That is `np.array_split`. In `chunk` all pieces but the last have one size, even "
                "if that makes fewer than `chunks`: 5 entries in 4 give 2, 2 and 1.",
                like=lambda a, chunks, dim=0: a.tensor_split(chunks, dim),
            ),
            NEGATIVE_DIM,
            Mistake(
                IGNORES_DIM.name,
                "This works along the first axis only. Both the length that you measure and the "
                "cut must follow `dim`.",
                only_if=IGNORES_DIM.only_if,
            ),
        ],
    )
)


def _stack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for count, shape in [(1, (2,)), (2, (1,)), (2, ()), (2, (2,)), (3, (2, 1))]:
        yield Case([tensor(rng, *shape) for _ in range(count)])
    for shape, dim in [((2,), 1), ((2,), -1), ((2,), -2), ((2, 2), 1), ((2, 3), 2), ((3, 2), -2)]:
        yield Case([tensor(rng, *shape) for _ in range(2)], dim=dim)
    twice = tensor(rng, 2)
    yield Case((tensor(rng, 3), tensor(rng, 3)))
    yield Case([twice, Tensor(numbers(rng, 2)), twice], 1)
    yield Case([tokens(4, 7, 1), tokens(2, 9, 5)])
    yield Case([single(rng, 3), single(rng, 3)])


declare(
    Exercise(
        "stack",
        lambda tensors, dim=0: torch.stack(tensors, dim),
        _stack_cases,
        [
            Mistake(
                "adds no new axis",
                "That is `cat`. The result of `stack` has one axis more than each tensor, so each "
                "needs that axis, with size 1, before they are joined.",
                like=lambda tensors, dim=0: torch.cat(tensors, dim),
                when=lambda f: not f.error,
            ),
            _NOT_SPREAD,
            _TUPLE,
            Mistake(
                NEGATIVE_DIM.name,
                "`dim` counts the axes of the result, which has one more than each tensor: -1 "
                "puts the new axis last.",
                only_if=NEGATIVE_DIM.only_if,
            ),
            Mistake(
                "swaps the new axis into place",
                "A swap also moves the axis that stood at `dim`. The tensors' own axes must keep "
                "their order, so put the new one in at `dim` from the start.",
                like=lambda tensors, dim=0: torch.stack(tensors).transpose(0, dim),
            ),
            Mistake(
                IGNORES_DIM.name,
                "This works only with the new axis first. It must be put in at `dim`, and the "
                "tensors joined along that same `dim`.",
                only_if=IGNORES_DIM.only_if,
            ),
        ],
    )
)
