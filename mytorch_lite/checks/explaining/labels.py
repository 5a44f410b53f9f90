"""Where an exercise only moves data, names each entry after the place that it came from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.explaining.traits import lengths_in
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.values import gradient_name, walk
from mytorch_lite.nn.util import PackedSequence


@dataclass(frozen=True)
class Labels:
    """Names to show in place of numbers. `letters` are those of the pictures, such as b1."""

    names: dict[float, str] = field(default_factory=dict)
    letters: dict[float, str] = field(default_factory=dict)
    legend: str | None = None


def labels_for(failure: Failure) -> Labels:
    """Name the entries, if every compared float is padding or a copy of one input entry."""
    if failure.case.shown_as or failure.problem not in ("values", "shape"):
        return Labels()
    sources = failure.arguments
    if failure.stage == "backward":
        sources = {gradient_name(label): grad for label, grad in failure.upstream.items()}
    batches = (thing for name, thing in sources.items() if name != "tensors")  # those of `cat`
    lettered = [pair for thing in batches for pair in _lettered(thing)]
    indexed = [pair for name, thing in sources.items() for pair in _indexed(name, thing)]
    # A number that stands in two places, also among the arguments of a backward, has no name.
    given = failure.arguments | sources
    counts = Counter(x for name, thing in given.items() for x, _ in _indexed(name, thing))
    filler = {0.0, *(x for x in failure.arguments.values() if isinstance(x, int | float))}
    names = {x: name for x, name in indexed + lettered if counts[x] == 1 and x != 0}
    compared = {
        float(number)
        for found in failure.differences
        for array in (found.yours.array, found.expected.array)
        if array is not None and array.dtype.kind == "f"
        for number in array.flat
    } - filler
    if not compared or not compared <= names.keys() or len(names) < 2:
        return Labels()
    letters = {x: name for x, name in lettered if x in names}
    legend = "Entries are named as in the pictures: `b1` is step 1 of the caller's second sequence."
    return Labels(names, letters, legend if letters else None)


def _entries(array: np.ndarray) -> Iterator[tuple[float, tuple[int, ...]]]:
    if array.dtype.kind == "f":
        yield from ((float(number), index) for index, number in np.ndenumerate(array))


def _subscript(index: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, index))}]" if index else ""


def _indexed(name: str, thing: Any) -> Iterator[tuple[float, str]]:
    for label, part in walk(thing, name):
        if isinstance(part, Tensor | np.ndarray):
            yield from ((x, label + _subscript(index)) for x, index in _entries(Tensor(part).data))


def _lettered(thing: Any) -> Iterator[tuple[float, str]]:
    lengths = lengths_in(thing)
    if isinstance(thing, PackedSequence):
        starts = np.cumsum(thing.batch_sizes) - thing.batch_sizes
        ranks = zip(lengths, thing.unsorted_indices, strict=True)
        thing = [thing.data.data[starts[:length] + rank] for length, rank in ranks]
    for letter, sequence in zip(ascii_lowercase, thing if lengths else [], strict=False):
        for number, (step, *rest) in _entries(Tensor(sequence).data):
            yield number, f"{letter}{step}{_subscript(tuple(rest))}"
