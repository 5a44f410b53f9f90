"""Draws what the pictures of batches share, so that a sequence looks the same in every lesson.

Hover keys: `e2-0` is step 0 of sequence 2, `s2` that whole sequence, `t0` that whole step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mytorch_lite.course.palette import ACCENT, MUTED, blend, colour, line_colour
from mytorch_lite.widgets.sequences.batch import Batch, Element
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import linked

ROW = svg.PITCH
WIDEST_PITCH = 38
BLOCK_GAP = 8


def key(element: Element) -> str:
    return f"e{element.sequence}-{element.step}"


def cell_width(pitch: float) -> float:
    return pitch - (4 if pitch > 26 else 2)


def element_cell(
    batch: Batch, element: Element, x: float, y: float, pitch: float, wrong: bool = False
) -> str:
    sequence, step = element
    box = svg.cell(
        x, y, batch.name(element), colour(sequence), width=cell_width(pitch), wrong=wrong
    )
    tip = f"sequences[{sequence}][{step}]"
    return linked(box, key(element), f"s{sequence}", f"t{step}", tip=tip)


def of_sequence(batch: Batch, sequence: int, shapes: svg.Shapes, tip: str = "") -> str:
    """Link `shapes` to a whole sequence, so that pointing at either lights up both."""
    elements = [key(Element(sequence, t)) for t in range(batch.lengths[sequence])]
    return linked(shapes, f"s{sequence}", *elements, tip=tip)


def index_text(x: float, y: float, index: object, current: bool = False) -> str:
    fill, weight = (ACCENT, 700) if current else (MUTED, 400)
    return svg.text(x, y, index, anchor="middle", size=11, fill=fill, code=True, font_weight=weight)


@dataclass(frozen=True)
class Grid:
    """Draws a batch with a row for each sequence and a column for each time step."""

    x: float
    y: float
    pitch: float

    def left(self, step: int) -> float:
        return self.x + step * self.pitch

    def centre(self, step: int) -> float:
        return self.left(step) + cell_width(self.pitch) / 2

    def top(self, row: int) -> float:
        return self.y + row * ROW

    def middle(self, row: int) -> float:
        return self.top(row) + svg.CELL / 2

    def frame(self, batch: Batch, sequences: Sequence[int | None], step: int | None = None) -> str:
        """Draw the numbers of the rows and columns, and dashed cells where padding would be."""
        shapes = [index_text(self.centre(t), self.y - 11, t, t == step) for t in range(batch.steps)]
        for row, sequence in enumerate(sequences):
            shapes.append(index_text(self.x - 11, self.middle(row), row))
            for t in range(0 if sequence is None else batch.lengths[sequence], batch.steps):
                shapes.append(svg.cell(self.left(t), self.top(row), width=cell_width(self.pitch)))
        return svg.join(shapes)

    def draw(self, batch: Batch, sequences: Sequence[int | None], step: int | None = None) -> str:
        """Draw the `sequences` from top to bottom, in their frame. None leaves a row empty."""
        return self.frame(batch, sequences, step) + svg.join(
            element_cell(batch, Element(sequence, t), self.left(t), self.top(row), self.pitch)
            for row, sequence in enumerate(sequences)
            if sequence is not None
            for t in range(batch.lengths[sequence])
        )


@dataclass(frozen=True)
class Strip:
    """Draws packed data from left to right, with a gap after each time step's block."""

    batch: Batch
    x: float
    y: float
    pitch: float

    @classmethod
    def centred(cls, batch: Batch, width: float, y: float, margin: float) -> Self:
        """Place a strip in the middle of a picture, but keep `margin` free on its left."""
        gaps = BLOCK_GAP * (batch.steps - 1)
        pitch = min(WIDEST_PITCH, (width - margin - 8 - gaps) / len(batch.packed))
        length = gaps + pitch * (len(batch.packed) - 1) + cell_width(pitch)
        return cls(batch, max(margin, (width - length) / 2), y, pitch)

    def left(self, row: int) -> float:
        return self.x + row * self.pitch + BLOCK_GAP * self.batch.packed[row].step

    def centre(self, row: int) -> float:
        return self.left(row) + cell_width(self.pitch) / 2

    def edges(self, step: int) -> tuple[float, float]:
        rows = self.batch.rows(step)
        return self.left(rows[0]), self.left(rows[-1]) + cell_width(self.pitch)

    def draw(self, elements: Sequence[Element]) -> str:
        return svg.join(
            element_cell(self.batch, element, self.left(row), self.y, self.pitch)
            for row, element in enumerate(elements)
        )

    def row_numbers(self, y: float, current: range = range(0)) -> str:
        rows = range(len(self.batch.packed))
        return svg.join(index_text(self.centre(row), y, row, row in current) for row in rows)


def permutation_arrow(
    batch: Batch, sequence: int, source: int, start: svg.Point, end: svg.Point
) -> str:
    """Draw an arrow that carries a sequence away from row `source`, and ends at that number.

    Read downwards, the numbers at the arrows' ends are the index array that does the job.
    """
    (x, y), ink = end, line_colour(sequence)
    arrow = [
        svg.circle(*start, 3, ink),
        svg.arrow(start, (x - 25, y), ink, 2, bend="x"),
        svg.circle(x - 12, y, 11, blend(colour(sequence), 25), stroke=ink, stroke_width=1.5),
        svg.text(x - 12, y, source, anchor="middle", code=True, font_weight=600),
    ]
    return of_sequence(batch, sequence, arrow, f"from row {source}")


def caption(x: float, y: float, title: str, remark: str, *, code: bool = False) -> str:
    return svg.heading(x, y, title, remark, code=code, anchor="middle")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)
