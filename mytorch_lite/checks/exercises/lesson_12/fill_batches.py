"""The check of `fill_batches`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.inputs import batches_of_lengths


def _filled(fits: Callable[[list[int], int], bool]) -> Callable[..., list[list[int]]]:
    """Make a version in which `fits(lengths, budget)` decides whether a batch may grow.

    `lengths` are those of the batch, with the new sequence last.
    """

    def fill(lengths: Any, budget: int) -> list[list[int]]:
        batches = [[0]]
        for number in range(1, len(lengths)):
            if fits([lengths[i] for i in [*batches[-1], number]], budget):
                batches[-1].append(number)
            else:
                batches.append([number])
        return batches

    return fill


# With torch, so that a submission cannot call it.
_fill = _filled(lambda lengths, budget: bool(torch.tensor(lengths).sum() <= budget))


def _first_fit(lengths: Any, budget: int) -> list[list[int]]:
    batches: list[list[int]] = []
    for number, length in enumerate(lengths):
        roomy = [b for b in batches if sum(lengths[i] for i in b) + length <= budget]
        if roomy:
            roomy[0].append(number)
        else:
            batches.append([number])
    return batches


def _by_running_total(lengths: Any, budget: int) -> list[list[int]]:
    numbers = (np.cumsum(lengths) - 1) // budget
    return [np.flatnonzero(numbers == number).tolist() for number in np.unique(numbers)]


def _by_the_rules(fill_batches: Callable[..., Any], lengths: Any, budget: int) -> Any:
    """Name the first rule that the batches break, if they hold the right sequences."""
    sizes = [int(length) for length in lengths]
    batches = fill_batches(lengths, budget)
    if not isinstance(batches, list) or not all(isinstance(b, list) and b for b in batches):
        return batches
    numbers, in_order = [str(n) for b in batches for n in b], list(map(str, range(len(sizes))))
    if numbers != in_order and sorted(numbers) == sorted(in_order):
        late = next(n for n, right in zip(numbers, in_order, strict=True) if n != right)
        raise Violation(f"the sequences are out of order: {late} stands before an earlier one")
    if numbers == in_order:
        end = 0
        for batch in batches:
            start, end = end, end + len(batch)
            used = sum(sizes[start:end])
            holds = f"the batch {[*range(start, end)]} holds {used} token(s)"
            if used > budget:
                raise Violation(f"{holds}, which is over the budget of {budget}")
            if end < len(sizes) and used + sizes[end] <= budget:
                raise Violation(f"{holds}, so sequence {end} would still have fitted in it")
    return batches


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        for budget in sorted({max(lengths), max(lengths) + 2, sum(lengths)}):
            yield Case(lengths, budget)
    yield Case(np.array([2, 3, 4, 1]), 6)
    yield Case(np.array([3, 3, 2, 1, 3, 6, 1]), 6)
    yield Case([300, 212, 100, 413, 99], 512)


EXERCISE = Exercise(
    "fill_batches",
    _fill,
    _cases,
    [
        Mistake(
            "an exact fit is refused",
            "A batch may hold exactly `budget` tokens.",
            like=_filled(lambda lengths, budget: sum(lengths) < budget),
        ),
        Mistake(
            "goes over the budget",
            "A batch takes a sequence whenever it has any room left. The whole sequence must fit.",
            like=_filled(lambda lengths, budget: sum(lengths[:-1]) < budget),
        ),
        Mistake(
            "unused room carries over",
            "The cuts follow the total of all the lengths so far. Each batch counts from 0.",
            like=_by_running_total,
        ),
        Mistake(
            "loses the last batch",
            "Every sequence must be in a batch, also those at the end.",
            like=lambda lengths, budget: _fill(lengths, budget)[:-1],
        ),
        Mistake(
            "lengths where numbers belong",
            "A batch lists which sequences it holds: 0, 1, 2 and so on.",
            like=lambda lengths, budget: [[lengths[i] for i in b] for b in _fill(lengths, budget)],
        ),
        Mistake(
            "goes back to an older batch",
            "Only the newest batch may take a sequence, so that the sequences stay in order.",
            like=_first_fit,
        ),
    ],
    strict_drive=_by_the_rules,
    judge="expected",
)
