"""Says how wrong numbers relate to the right ones, if the relation is a plain one."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.explaining.example import manner_of
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.showing.words import listed
from mytorch_lite.checks.values import gradient_name, leaves_of, mismatches, snapshot


def relation(example: Failure, failures: list[Failure]) -> str | None:
    """Find a relation that holds for the example and for the failures that are like it."""
    others = [f for f in failures if manner_of(f) == manner_of(example) and f is not example]
    if not others and np.ndim(example.yours) and example.yours.size == 1:  # any two have a ratio
        return None
    with np.errstate(all="ignore"):
        shared = (x for x in _relations(example) if all(x in _relations(f) for f in others))
        return next(shared, None) or _factor_here(example, others)


def _factor_here(example: Failure, others: list[Failure]) -> str | None:
    """Find a factor that depends on the input. If some failure has none, it is chance."""
    if example.problem != "values" or example.yours.dtype.kind != "f":
        return None
    if not all(_factor(f.yours, f.expected) for f in others if f.yours.all()):
        return None
    factor = _factor(example.yours, example.expected)
    is_told = factor and factor > 0 and not np.isclose(factor, 1, rtol=1e-3)
    if is_told and np.count_nonzero(np.unique(abs(example.expected).round(9))) > 1:
        return f"On the input below, yours is {factor:.4g} times {example.exercise.judge}."
    return None


def pieces(example: Failure) -> str | None:
    """List the shapes of all the pieces, since the report compares only one of them."""
    whole = example.label.rpartition("[")[0] or example.label
    yours, expected = example.observed.get(whole), example.wanted.get(whole)
    if yours and expected and len({"", yours.contents, expected.contents}) == 3:
        return f"The Tensors of `{whole}` have {yours.contents}, and must have {expected.contents}."
    return None


def right_gradients(failures: list[Failure]) -> str | None:
    """Name the gradients that are right on every input. On one input that may be luck."""
    if not all(failure.stage == "backward" and failure.wanted for failure in failures):
        return None
    # A Tensor that is passed twice gets the sum of two gradients.
    plain = [
        f for f in failures if len({*map(id, leaves_of(f.arguments).values())}) == len(f.wanted)
    ]
    wrong = {found.label for failure in plain or failures for found in failure.differences}
    names = [label.removeprefix("the gradient of ") for label in failures[0].wanted.keys() - wrong]
    right = [f"`{name}`" for name in sorted(names)]
    gradients = "gradients of {} are" if len(right) > 1 else "gradient of {} is"
    return f"The {gradients.format(listed(right))} right." if 0 < len(right) <= 3 else None


def right_rows(example: Failure) -> str | None:
    """Say up to which time step a packed result is right."""
    sizes = example.wanted.get(f"{example.label.removesuffix('.data')}.batch_sizes")
    if example.problem != "values" or sizes is None:
        return None
    is_wrong = mismatches(example.yours, example.expected)
    blocks = np.split(is_wrong, np.cumsum(np.asarray(sizes.array))[:-1])
    first = next(t for t, block in enumerate(blocks) if block.any())
    return f"Here it first goes wrong at time step {first}." if first else None


def _relations(failure: Failure) -> Iterator[str]:
    yours, expected, judge = failure.yours, failure.expected, failure.exercise.judge
    if failure.problem not in ("values", "shape"):
        return
    if all(array.dtype.kind in "fiu" and array.size for array in (yours, expected)):
        if failure.problem == "values":
            yield from _of_numbers(failure, yours, expected, judge)
        # A wrong 0 is equal to too many things.
        if failure.problem == "shape" or yours[mismatches(yours, expected)].any():
            yield from _to_others(failure)
        yield from _of_layout(yours, expected, judge)
        if "[" not in failure.label:  # what one piece lacks, the next may have
            yield from _of_rows(yours, expected, judge)


def _factor(yours: np.ndarray, expected: np.ndarray) -> float | None:
    return _constant(yours / expected, where=(yours != 0) | (expected != 0))


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    return one.shape == other.shape and not mismatches(one, other).any()


def _constant(array: np.ndarray, where: np.ndarray | bool = True) -> float | None:
    entries = np.asarray(array)[where].ravel()
    alike = entries.size and np.isfinite(entries).all() and np.allclose(entries, entries[0], atol=0)
    return float(entries[0]) if alike else None


def _of_numbers(
    failure: Failure, yours: np.ndarray, expected: np.ndarray, judge: str
) -> Iterator[str]:
    wrong = mismatches(yours, expected)
    if not np.isfinite(yours[wrong]).any():
        yield "The wrong entries are nan or inf."
    elif not yours[wrong].any():
        if wrong.sum() > 1:  # a single 0 is plain to see
            yield "Every wrong entry of yours is 0."
    elif np.allclose(yours, expected, rtol=1e-4, atol=1e-5):
        yield "The difference is tiny."
    elif factor := _factor(yours, expected):
        times = "the negative of" if np.isclose(factor, -1) else f"{factor:.4g} times"
        yield f"Yours is {times} {judge}."
    if yours.size > 1 and (offset := _constant(yours - expected.astype(float))):
        yield f"Yours is {judge} {'plus' if offset > 0 else 'minus'} {abs(offset):.4g}."
    for name, given in _given(failure).items() if yours.dtype.kind == "f" else ():
        if given.shape in (yours.shape, ()):
            guesses = {
                f"Yours is {judge} times `{name}`.": expected * given,
                f"Yours is {judge} divided by `{name}`.": expected / given,
                f"Yours is {judge} plus `{name}`.": expected + given,
            }
            yield from (text for text, guess in guesses.items() if _same(yours, np.asarray(guess)))
    if expected.size > 1 and not expected[wrong].any():
        yield "Yours is wrong only where it must be 0."


def _given(failure: Failure) -> dict[str, np.ndarray]:
    if failure.case.shown_as:  # the report does not show these arguments by name
        return {}
    named = failure.arguments | {gradient_name(k): grad for k, grad in failure.upstream.items()}
    arrays = {name: value.array for name, value in snapshot(named).items()}
    return {name: a for name, a in arrays.items() if a is not None and a.dtype.kind in "fiu"}


def _to_others(failure: Failure) -> Iterator[str]:
    if failure.yours.size < 2 and failure.yours.dtype.kind != "f":
        return
    for name, given in _given(failure).items():
        if _same(failure.yours, given):
            yield f"Yours is `{name}`, unchanged."
    for label, value in failure.wanted.items():
        if label != failure.label and value.array is not None and _same(failure.yours, value.array):
            yield f"Yours is what {label} must be."


def _of_layout(yours: np.ndarray, expected: np.ndarray, judge: str) -> Iterator[str]:
    if yours.size == expected.size:
        is_in_order = _same(yours.ravel(), expected.ravel())
        # Axes in another order keep the numbers in theirs only by the luck of a size of 1.
        if is_in_order and sorted(yours.shape) != sorted(expected.shape):
            yield "The numbers are right and in the right order; only the shape is wrong."
        for axis in range(expected.ndim):
            if _same(yours, np.flip(expected, axis)):
                yield f"Yours is {judge} in reverse order along axis {axis}."
            for other in range(axis):
                if _same(yours, expected.swapaxes(axis, other)):
                    yield f"Yours is {judge} with axes {other} and {axis} swapped."
        if not is_in_order and _same(np.sort(yours, axis=None), np.sort(expected, axis=None)):
            yield "Yours has the right numbers, in the wrong places."


def _of_rows(yours: np.ndarray, expected: np.ndarray, judge: str) -> Iterator[str]:
    is_alike = yours.ndim == expected.ndim and yours.shape[1:] == expected.shape[1:]
    if is_alike and yours.size != expected.size and np.ptp(expected):
        short, long = sorted((yours, expected), key=len)
        extra = len(long) - len(short)
        noun = ("entry", "entries") if yours.ndim == 1 else ("row", "rows")
        some = noun[0] if extra == 1 else noun[1]
        for end, rest in (("last", long[: len(short)]), ("first", long[extra:])):
            if _same(short, rest) and short is yours:
                yield f"Yours is {judge} without the {end} {some}."
                yield f"Yours is {judge} without some of the {end} {noun[1]}."
            elif _same(short, rest):
                yield f"Yours would be right without its {end} {some}."
                yield f"Yours would be right without some of its {end} {noun[1]}."
