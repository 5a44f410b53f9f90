"""What is true of a case's arguments, in clauses such as "`dim` is negative".

The plainest come first, and the first that tells failing from passing inputs is the one shown.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.running.copies import for_learner
from mytorch_lite.checks.showing.words import lengths_of
from mytorch_lite.nn.util import PackedSequence
from mytorch_lite.nn.validation import IGNORE

Traits = Iterator[tuple[str, object]]  # a clause, and whether it holds

_KINDS: dict[Any, str] = {
    Tensor: "a Tensor",
    np.ndarray: "an ndarray",
    list: "a list",
    tuple: "a tuple",
    slice: "a slice",
    int | float: "a plain number",
    np.integer: "a NumPy integer",
}

_ENTRIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "has an entry that is 0": lambda x: x == 0,
    "has an entry far from 0": lambda x: abs(x) >= 30,
    "has an entry far above 0": lambda x: x >= 30,
    "has an entry far below 0": lambda x: x <= -30,
    "has an entry very near 0": lambda x: (x != 0) & (abs(x) < 0.01),
    "has a negative entry": lambda x: x < 0,
}

# Small inputs have these shapes by accident, so they are often true of all that fail.
_ODD_SHAPES = ("single entry", "one row", "one column", "axis of size 1", "have the same size")
_AXES = ("shape ()", "one axis", "two axes")


def traits_of(exercise: Exercise, case: Case) -> dict[str, bool]:
    bound = exercise.bind(case.args, case.kwargs)
    bound.apply_defaults()
    named = {f"`{name}`": argument for name, argument in bound.arguments.items()}
    if case.shown_as:  # such a string is the check's own key, which the answer never sees
        named = {name: thing for name, thing in named.items() if not isinstance(thing, str)}
    settings_first = sorted(named.items(), key=lambda item: bool(_arrays_in(item[1])))
    traits = [trait for item in settings_first for trait in _of_argument(*item)]
    traits += _of_together(named)
    traits += [trait for item in named.items() for trait in _of_details(*item)]
    # A reader could make nothing of entries that the report does not show.
    return {c: bool(holds) for c, holds in traits if not (case.shown_as and is_about_entries(c))}


def is_about_entries(clause: str) -> bool:
    return clause.endswith(tuple(_ENTRIES))


def is_a_setting(clause: str) -> bool:
    """Whether it gives an argument's very value, such as "`mask` is None"."""
    return bool(re.fullmatch(r"`\w+` is (None|True|False|\d|'\w+')", clause))


def is_about_one_list(clause: str, exercise: Exercise, cases: set[Case]) -> bool:
    """Whether it holds for just one list of integers, however many cases share that."""
    name = clause.partition("`")[2].partition("`")[0]
    given = [exercise.bind(case.args, case.kwargs).arguments.get(name) for case in cases]
    lists = {tuple(_integers_in(thing)) for thing in given}
    return len(lists) == 1 and len(lists.pop()) > 1


def is_odd_shape(clause: str) -> bool:
    return clause.endswith(_ODD_SHAPES)


def is_about_shape(clause: str) -> bool:
    return clause.endswith(_ODD_SHAPES + _AXES)


def without(clause: str, exercise: Exercise, case: Case) -> Case:
    """Copy the case, with ordinary numbers in place of the entries that `clause` is about."""
    args, kwargs = for_learner((case.args, case.kwargs))
    marked = next(test for words, test in _ENTRIES.items() if clause.endswith(words))
    rng = np.random.default_rng(0)
    for array in _floats_in(exercise.bind(args, kwargs).arguments[clause.split("`")[1]]):
        np.copyto(array, rng.uniform(0.2, 2.9, array.shape), where=marked(array))
    return Case(*args, **kwargs)


def is_lenient(case: Case) -> bool:
    """Whether nearly any answer passes this case: it is empty, or has huge numbers."""
    empty = any(not array.size for thing in case.args for array in _arrays_in(thing))
    return empty or any((abs(x) >= 1e6).any() for thing in case.args for x in _floats_in(thing))


def has_huge_entries(case: Case) -> bool:
    return any((abs(x) >= 30).any() for thing in case.args for x in _floats_in(thing))


def has_tiny_entries(case: Case) -> bool:
    arrays = [array for thing in case.args for array in _floats_in(thing)]
    return any(not x.size or (abs(x) < 1e-4).any() for x in arrays)


def lengths_in(thing: Any) -> list[int]:
    """List the lengths of the sequences that an argument holds, if it holds any."""
    if isinstance(thing, PackedSequence):
        return lengths_of(thing)
    if isinstance(thing, list | tuple) and all(isinstance(x, Tensor) and x.ndim for x in thing):
        return [len(sequence) for sequence in thing]
    return []


def _arrays_in(thing: Any) -> list[np.ndarray]:
    if isinstance(thing, PackedSequence):
        return [thing.data.data]
    if isinstance(thing, Tensor | np.ndarray):
        return [Tensor(thing).data]
    parts = thing.values() if isinstance(thing, dict) else thing
    holds_parts = isinstance(thing, dict | list | tuple)
    return [part.data for part in parts if isinstance(part, Tensor)] if holds_parts else []


def _floats_in(thing: Any) -> list[np.ndarray]:
    return [array for array in _arrays_in(thing) if array.dtype.kind == "f"]


def _integers_in(thing: Any) -> list[int]:
    if isinstance(thing, Tensor | np.ndarray):
        array = Tensor(thing).data
        return array.ravel().tolist() if array.dtype.kind in "iu" else []
    plain = isinstance(thing, list | tuple) and all(type(part) is int for part in thing)
    return list(thing) if plain else []


def _is_axis(name: str) -> bool:
    return name.strip("`0123456789") in ("dim", "axis", "dims", "axes")


def _of_argument(name: str, thing: Any) -> Traits:
    yield f"{name} is not None", thing is not None
    if hasattr(thing, "traits"):
        yield from thing.traits().items()
    elif thing is None or isinstance(thing, bool | str):
        yield f"{name} is {thing!r}", True
    elif isinstance(thing, int | float | np.integer):
        yield f"{name} is negative", thing < 0
        yield f"{name} is 0", thing == 0
        yield f"{name} is 1", thing == 1
        yield f"{name} is not a whole number", thing % 1
    elif type(thing) is tuple:
        yield f"{name} is ()", not thing
    elif isinstance(thing, partial):
        yield from ((f"{name} has its own `{setting}`", True) for setting in thing.keywords)
    if kind := next((word for kind, word in _KINDS.items() if isinstance(thing, kind)), None):
        yield f"{name} is {kind}", not isinstance(thing, bool | PackedSequence)
    if arrays := _arrays_in(thing):
        yield from _of_arrays(_subject(name, thing), arrays)
    if lengths := lengths_in(thing):
        noun = "sequence" if isinstance(thing, PackedSequence) else "tensor"
        yield f"{name} holds just one {noun}", len(lengths) == 1
        yield f"{name} holds more than two {noun}s", len(lengths) > 2
        yield from _of_integers(f"the lengths in {name}", lengths)
        yield f"two {noun}s in {name} end together, before the longest", _end_together(lengths)
    elif name == "`cu_seqlens`" and len(offsets := _integers_in(thing)) > 1:
        yield from _of_offsets(name, np.diff(offsets).tolist())
    elif name == "`shape`" and (sizes := _integers_in(thing)):
        yield f"{name} holds more than one 1", sizes.count(1) > 1
        yield f"{name} has a 1 before a larger size", any(a == 1 < b for a, b in pairwise(sizes))
        yield f"{name} has a 1 after a larger size", any(a > 1 == b for a, b in pairwise(sizes))
    elif integers := _integers_in(thing):
        yield f"{name} has one entry", len(integers) == 1
        if np.ndim(thing) == 1:  # a table's entries have no order or count to speak of
            yield f"{name} has more than two entries", len(integers) > 2
            yield f"{name} is 0, 1, 2 and so on", integers == [*range(len(integers))]
            yield from _of_integers(f"the entries of {name}", integers)
            yield f"{name} repeats a number other than its largest", _end_together(integers)
    parts = thing if type(thing) is tuple else [thing]
    picks = [_integers_in(part) for part in parts if getattr(part, "ndim", 1) == 1]
    yield f"{name} repeats a number", not lengths and any(len(set(p)) < len(p) for p in picks)


def _of_offsets(name: str, lengths: list[int]) -> Traits:
    longer, largest_first = [n for n in lengths if n > 1], sorted(lengths, reverse=True)
    yield f"{name} holds more than one sequence", len(lengths) > 1
    yield f"{name} holds more than two sequences", len(lengths) > 2
    yield f"{name} holds a sequence of length 1", 1 in lengths
    yield f"the sequences in {name} all have the same length", len({*lengths}) == 1
    yield f"two sequences in {name} have the same length", len({*lengths}) < len(lengths)
    yield f"two sequences in {name} have the same length, above 1", len({*longer}) < len(longer)
    yield f"the sequences in {name} come longest first", lengths == largest_first


def _end_together(lengths: list[int]) -> bool:
    longest = max(lengths)
    shorter = [length for length in lengths if length < longest]
    return len({*shorter}) < len(shorter)


def _subject(name: str, thing: Any) -> str:
    if isinstance(thing, PackedSequence):
        return f"the data of {name}"
    return name if isinstance(thing, Tensor | np.ndarray) else f"a tensor in {name}"


def _of_arrays(name: str, arrays: list[np.ndarray]) -> Traits:
    ndim = max(array.ndim for array in arrays)
    yield f"{name} has shape ()", any(array.ndim == 0 for array in arrays)
    yield f"{name} is empty", any(array.size == 0 for array in arrays)
    yield f"{name} has one axis", ndim == 1
    yield f"{name} has more than one axis", ndim > 1
    yield f"{name} has more than two axes", ndim > 2
    yield f"{name} is not float64", any(array.dtype != np.float64 for array in arrays)
    for words, marked in _ENTRIES.items():
        yield f"{name} {words}", any(marked(x).any() for x in arrays if x.dtype.kind == "f")


def _of_integers(name: str, numbers: list[int]) -> Traits:
    order = np.argsort(np.negative(numbers), kind="stable")
    yield f"one of {name} is IGNORE", IGNORE in numbers
    yield f"one of {name} is negative", min(numbers) < 0
    yield f"{name} are all equal", len(set(numbers)) == 1
    yield f"two of {name} are equal", len(set(numbers)) < len(numbers)
    yield f"{name} come largest first", numbers == sorted(numbers, reverse=True)
    yield f"{name} come smallest first", numbers == sorted(numbers)
    yield f"the first of {name} is the largest", numbers[0] == max(numbers)
    yield f"the sort of {name} is its own inverse", (order[order] == np.arange(len(order))).all()
    yield f"one of {name} is 0", 0 in numbers
    yield f"one of {name} is 1", 1 in numbers
    yield f"{name} are all 1", set(numbers) == {1}


def _of_together(named: dict[str, Any]) -> Traits:
    tensors = {name: x for name, x in named.items() if isinstance(x, Tensor | np.ndarray)}
    if len(tensors) == 2 and all(isinstance(x, Tensor) for x in tensors.values()):
        (one, a), (other, b) = tensors.items()
        yield f"{one} and {other} are the same Tensor", a is b
        yield f"{one} and {other} have the same shape", a.shape == b.shape
    first = next(
        ((_subject(n, x), _arrays_in(x)[0]) for n, x in named.items() if _arrays_in(x)), None
    )
    if first is None or first[1].ndim == 0:
        return
    subject, shape = first[0], first[1].shape
    integers = {name: x for name, x in named.items() if type(x) is int}
    axes = {name: x for name, x in integers.items() if _is_axis(name)}
    axis = next((x for x in axes.values() if -len(shape) <= x < len(shape)), 0)
    size = f"the size of {subject} along {next(iter(axes), 'axis 0')}"
    for name, number in integers.items():
        if name in axes:
            yield f"{name} is the first axis of {subject}", number in (0, -len(shape))
        elif number > 0:
            yield f"{name} divides {size}", shape[axis] % number == 0
            yield f"{size} leaves more than 1 over when divided by {name}", shape[axis] % number > 1
    for name, thing in named.items():
        if type(thing) is tuple and "shape" in name:
            yield f"{subject} has more axes than {name}", len(shape) > len(thing)
            yield f"{subject} has two or more axes beyond {name}", len(shape) > len(thing) + 1
            yield f"{name} holds a 1", 1 in thing


def _of_details(name: str, thing: Any) -> Traits:
    """Yield the traits that fit by chance more often than the others, and so come last."""
    if isinstance(thing, Tensor):
        yield f"{name} does not require grad", not thing.requires_grad
    elif isinstance(thing, dict):
        needs = [x.requires_grad for x in thing.values() if isinstance(x, Tensor)]
        yield f"a tensor in {name} requires grad", any(needs)
    for array in _arrays_in(thing)[:1]:
        subject = _subject(name, thing)
        yield f"{subject} has a single entry", array.size == 1
        yield f"{subject} has one row", array.shape[:1] == (1,)
        yield f"{subject} has one column", array.ndim > 1 and array.shape[-1] == 1
        yield f"{subject} has an axis of size 1", 1 in array.shape
        is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2]
        yield f"the last two axes of {subject} have the same size", is_square
