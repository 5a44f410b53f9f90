"""Draws the result of a learner's `pack_sequence` under the expected result."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.course.palette import BAD, GOOD, MUTED, WASH
from mytorch_lite.widgets.sequences.batch import MOST_ELEMENTS, MOST_STEPS, Batch, Element
from mytorch_lite.widgets.sequences.packing_built import FIELDS, INDEX_FIELDS, Built, build
from mytorch_lite.widgets.sequences.shapes import Cells
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise
from mytorch_lite.widgets.toolkit.attempt import attempt
from mytorch_lite.widgets.toolkit.page import note

FEATURES = 2
LEFT = 84  # of the cells; the rows' names stand before it
HEIGHT = 236

Entry = tuple[float, ...]  # the numbers in one cell


class Comparison:
    """Runs the answer on a batch. If it sorts ties in another way, `batch` takes that order."""

    def __init__(self, batch: Batch, pack_sequence: Callable[..., Any]) -> None:
        self._elements = {_features(element): element for element in batch.packed}
        sequences = [
            Tensor(np.array([_features(Element(i, t)) for t in range(length)]), requires_grad=True)
            for i, length in enumerate(batch.lengths)
        ]
        result = attempt(build, pack_sequence, sequences)
        built = result.value if isinstance(result.value, Built) else Built({}, {})
        claimed = np.ravel(built.arrays.get("sorted_indices", [])).tolist()
        order = [int(i) for i in claimed] if batch.is_longest_first(claimed) else batch.order
        self.batch = replace(batch, order=order)
        self.expected, self.yours = _expected_fields(self.batch), built.arrays
        self.faults = dict(self._differences()) | built.faults
        if not self.yours:
            other = f"Your `pack_sequence` returned {result.value}, and not a PackedSequence."
            self.verdict = result.note("pack_sequence") or note(other, "bad")
        elif self.faults or built.refusal:
            said = [f"Your `{name}` {self.faults[name]}." for name in FIELDS if name in self.faults]
            self.verdict = note(" ".join(said) or built.refusal, "bad")
        else:
            agrees = "Your `pack_sequence` gives the expected result on this batch."
            if order != batch.order:
                agrees += " It puts equal lengths in another order. That is also right."
            self.verdict = praise("pack_sequence", pack_sequence, agrees)

    def _differences(self) -> Iterator[tuple[str, str]]:
        for name, yours in self.yours.items():
            if yours.shape != self.expected[name].shape:
                yield name, f"has shape {yours.shape}, not {self.expected[name].shape}"
            elif not np.array_equal(yours, self.expected[name]):
                yield name, "is wrong at the marked cells"

    def draw(self, width: float) -> Iterator[str]:
        yield svg.line([(0, 4.5), (width, 4.5)])
        yield svg.pale(width - 24, 28, f"each cell is a row of {FEATURES} numbers", "end")
        for y in (28, 136):
            yield svg.text(LEFT - 14, y + 31, "expected", anchor="end", fill=MUTED)
            yield svg.text(LEFT - 14, y + 67, "yours", anchor="end", fill=MUTED)
        yield svg.group(self._field("data", width - LEFT - 10, MOST_ELEMENTS), LEFT, 28)
        column = (width - LEFT) / len(INDEX_FIELDS)
        for n, name in enumerate(INDEX_FIELDS):
            yield svg.group(self._field(name, column - 14, MOST_STEPS), LEFT + n * column, 136)

    def _field(self, name: str, room: float, most: int) -> Iterator[str]:
        """Draw one field: its heading, then up to `most` expected cells above the learner's."""
        expected, got = self.expected[name], self.yours.get(name)
        if got is None:
            yield svg.heading(0, 0, name, code=True)
        else:
            mark, ink = ("✗", BAD) if name in self.faults else ("✓", GOOD)
            shape = "" if got.shape == expected.shape else f" shape {got.shape}"
            yield svg.text(0, 0, f"{name} {mark}{shape}", code=True, font_weight=600, fill=ink)
        per_cell = FEATURES if name == "data" else 1
        pairs = list(zip_longest(_entries(expected, per_cell), _entries(got, per_cell)))
        cells = Cells(self.batch, 0, 0, min(svg.PITCH, room / min(len(pairs), most + 1)))
        for column, (theirs, mine) in enumerate(pairs[:most]):
            if theirs is not None:
                yield self._cell(cells, theirs, column, 16, wrong=False)
            yield self._cell(cells, mine, column, 52, wrong=got is not None and mine != theirs)
        if len(pairs) > most:
            yield svg.text(cells.left(most) + 2, 67, "…", fill=BAD)

    def _cell(self, cells: Cells, entry: Entry | None, column: int, y: float, wrong: bool) -> str:
        if entry is None:
            return svg.cell(cells.left(column), y, width=cells.cell_width, wrong=wrong)
        if entry in self._elements:
            return cells.cell(self._elements[entry], column, y, wrong)
        content = f"{entry[0]:g}" if len(set(entry)) == 1 else "?"
        return svg.cell(cells.left(column), y, content, WASH, width=cells.cell_width, wrong=wrong)


def _features(element: Element) -> Entry:
    """Return numbers by which an element can be recognised, wherever an answer puts it."""
    code = 100 * (element.sequence + 1) + element.step
    return tuple(code + feature / FEATURES for feature in range(FEATURES))


def _expected_fields(batch: Batch) -> dict[str, np.ndarray]:
    fields = [*map(_features, batch.packed)], batch.batch_sizes, batch.order, batch.places
    return {name: np.array(field) for name, field in zip(FIELDS, fields, strict=True)}


def _entries(array: np.ndarray | None, per_cell: int) -> list[Entry]:
    """Read the numbers of `array` in order, whatever its shape, and group them into cells."""
    numbers = [] if array is None else array.ravel()[: per_cell * (MOST_ELEMENTS + 1)].tolist()
    return [tuple(numbers[n : n + per_cell]) for n in range(0, len(numbers), per_cell)]
