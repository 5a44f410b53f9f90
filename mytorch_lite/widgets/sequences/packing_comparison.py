"""Draws the result of a learner's `pack_sequence` under the expected result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.course.palette import BAD, GOOD, MUTED, WASH
from mytorch_lite.widgets.sequences.batch import MOST_ELEMENTS, MOST_STEPS, Batch, Element
from mytorch_lite.widgets.sequences.packing_built import FIELDS, INDEX_FIELDS, Built, Fields, build
from mytorch_lite.widgets.sequences.shapes import cell_width, element_cell
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise
from mytorch_lite.widgets.toolkit.attempt import attempt
from mytorch_lite.widgets.toolkit.page import note

FEATURES = 2
LEFT = 84  # of the cells; the rows' names stand before it
HEIGHT = 236


@dataclass(frozen=True)
class Comparison:
    order: list[int]  # the learner's, if that is a valid sort: ties may come in any order
    expected: Fields
    yours: Fields  # empty if the answer gave no PackedSequence
    wrong: set[str]  # the names of fields
    verdict: str


def compare(batch: Batch, pack_sequence: Callable[..., Any]) -> Comparison:
    arrays = [
        np.array([_features(Element(i, t)) for t in range(length)])
        for i, length in enumerate(batch.lengths)
    ]
    result = attempt(build, pack_sequence, [Tensor(array, requires_grad=True) for array in arrays])
    if not isinstance(built := result.value, Built):
        verdict = result.note("pack_sequence") or note(
            f"Your `pack_sequence` returned {built}, and not a PackedSequence.", "bad"
        )
        return Comparison(batch.order, _expected_fields(batch), {}, set(), verdict)
    claimed = built.arrays["sorted_indices"].ravel().tolist()
    order = [int(i) for i in claimed] if batch.is_longest_first(claimed) else batch.order
    expected = _expected_fields(replace(batch, order=order))
    faults = dict(_differences(expected, built.arrays)) | built.faults
    if faults or built.refusal:
        sentences = [f"Your `{name}` {faults[name]}." for name in FIELDS if name in faults]
        verdict = note(" ".join(sentences) or built.refusal, "bad")
    else:
        ties = " It puts equal lengths in another order. That is also right."
        agrees = "Your `pack_sequence` gives the expected result on this batch."
        verdict = praise("pack_sequence", pack_sequence, agrees + ties * (order != batch.order))
    return Comparison(order, expected, built.arrays, set(faults), verdict)


def draw_comparison(batch: Batch, comparison: Comparison, width: float) -> tuple[str, float]:
    """Return the shapes and their height."""
    column = (width - LEFT) / len(INDEX_FIELDS)
    legend = f"each cell is a row of {FEATURES} numbers"
    shapes = [
        svg.line([(0, 4.5), (width, 4.5)]),
        svg.text(width - 24, 28, legend, anchor="end", size=12, fill=MUTED),
    ]
    for y in (28, 136):
        shapes.append(svg.text(LEFT - 14, y + 31, "expected", anchor="end", fill=MUTED))
        shapes.append(svg.text(LEFT - 14, y + 67, "yours", anchor="end", fill=MUTED))
    data = _field(batch, comparison, "data", width - LEFT - 10, MOST_ELEMENTS)
    shapes.append(svg.group(data, LEFT, 28))
    for n, name in enumerate(INDEX_FIELDS):
        indices = _field(batch, comparison, name, column - 14, MOST_STEPS)
        shapes.append(svg.group(indices, LEFT + n * column, 136))
    return svg.join(shapes), HEIGHT


def _features(element: Element) -> tuple[float, ...]:
    """Return numbers by which an element can be recognised, wherever an answer puts it."""
    code = 100 * (element.sequence + 1) + element.step
    return tuple(code + feature / FEATURES for feature in range(FEATURES))


def _expected_fields(batch: Batch) -> Fields:
    data = [_features(element) for element in batch.packed]
    fields = data, batch.batch_sizes, batch.order, batch.places
    return {name: np.array(field) for name, field in zip(FIELDS, fields, strict=True)}


def _differences(expected_fields: Fields, yours: Fields) -> Iterator[tuple[str, str]]:
    for name, expected in expected_fields.items():
        if yours[name].shape != expected.shape:
            yield name, f"has shape {yours[name].shape}, not {expected.shape}"
        elif not np.array_equal(yours[name], expected):
            yield name, "is wrong at the marked cells"


def _field(
    batch: Batch, comparison: Comparison, name: str, room: float, most: int
) -> Iterator[str]:
    """Draw one field: its heading, then up to `most` expected cells above the learner's."""
    expected, got = comparison.expected[name], comparison.yours.get(name)
    if got is None:
        yield svg.text(0, 0, name, code=True, font_weight=600)
    else:
        agrees = name not in comparison.wrong
        shape = "" if got.shape == expected.shape else f" shape {got.shape}"
        title = f"{name} {'✓' if agrees else '✗'}{shape}"
        yield svg.text(0, 0, title, code=True, font_weight=600, fill=GOOD if agrees else BAD)
    per_cell = FEATURES if name == "data" else 1
    pairs = list(zip_longest(_entries(expected, per_cell), _entries(got, per_cell)))
    shown = pairs[:most]
    pitch = min(svg.PITCH, room / (len(shown) + (len(pairs) > most)))
    elements = {_features(element): element for element in batch.packed}
    for n, (theirs, mine) in enumerate(shown):
        if theirs is not None:
            yield _cell(batch, elements, theirs, n * pitch, 16, pitch, wrong=False)
        wrong = got is not None and mine != theirs
        yield _cell(batch, elements, mine, n * pitch, 52, pitch, wrong=wrong)
    if len(pairs) > most:
        yield svg.text(most * pitch + 2, 67, "…", fill=BAD)


def _entries(array: np.ndarray | None, per_cell: int) -> list[tuple[float, ...]]:
    """Read the numbers of `array` in order, whatever its shape, and group them into cells."""
    numbers = [] if array is None else array.ravel()[: per_cell * (MOST_ELEMENTS + 1)].tolist()
    return [tuple(numbers[n : n + per_cell]) for n in range(0, len(numbers), per_cell)]


def _cell(
    batch: Batch,
    elements: dict[tuple[float, ...], Element],
    entry: tuple[float, ...] | None,
    x: float,
    y: float,
    pitch: float,
    wrong: bool,
) -> str:
    if entry is None:
        return svg.cell(x, y, width=cell_width(pitch), wrong=wrong)
    if entry in elements:
        return element_cell(batch, elements[entry], x, y, pitch, wrong)
    content = f"{entry[0]:g}" if len(set(entry)) == 1 else "?"
    return svg.cell(x, y, content, WASH, width=cell_width(pitch), wrong=wrong)
