"""Draws what the pictures of batches share, so that a sequence looks the same in every lesson.

The keys of links are: `e2-0` for step 0 of sequence 2, `s2` for all of that sequence, and `t0` for
all of that step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mytorch_lite.course.palette import ACCENT, MUTED, blend, colour, line_colour
from mytorch_lite.widgets.sequences.batch import Batch, Element
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import linked

WIDEST_PITCH = 38
BLOCK_GAP = 8


def index_text(x: float, y: float, index: object, current: bool = False) -> str:
    fill, weight = (ACCENT, 700) if current else (MUTED, 400)
    return svg.text(x, y, index, anchor="middle", size=11, fill=fill, code=True, font_weight=weight)


@dataclass(frozen=True)
class Cells:
    """Draws the elements of a batch as cells, in columns that begin at `x`, `pitch` apart."""

    batch: Batch
    x: float
    y: float
    pitch: float

    @property
    def cell_width(self) -> float:
        return self.pitch - (4 if self.pitch > 26 else 2)

    def left(self, column: int) -> float:
        return self.x + column * self.pitch

    def centre(self, column: int) -> float:
        return self.left(column) + self.cell_width / 2

    def cell(self, element: Element, column: int, y: float, wrong: bool = False) -> str:
        (sequence, step), name = element, self.batch.name(element)
        x, fill = self.left(column), colour(sequence)
        box = svg.cell(x, y, name, fill, width=self.cell_width, wrong=wrong)
        tip = f"sequences[{sequence}][{step}]"
        return linked(box, element.key, f"s{sequence}", f"t{step}", tip=tip)

    def of_sequence(self, sequence: int, shapes: svg.Shapes, tip: str = "") -> str:
        """Link `shapes` to a whole sequence, so that pointing at either lights up both."""
        keys = [Element(sequence, t).key for t in range(self.batch.lengths[sequence])]
        return linked(shapes, f"s{sequence}", *keys, tip=tip)

    def of_step(self, step: int, shapes: svg.Shapes, tip: str = "") -> str:
        """Link `shapes` to a whole time step, in the same way."""
        keys = [element.key for element in self.batch.blocks[step]]
        return linked(shapes, f"t{step}", *keys, tip=tip)


class Grid(Cells):
    """Draws a batch with a row for each sequence and a column for each time step."""

    @property
    def right(self) -> float:
        return self.left(self.batch.steps)

    @property
    def centre_line(self) -> float:
        return (self.centre(0) + self.centre(self.batch.steps - 1)) / 2

    @property
    def foot(self) -> float:
        return self.top(self.batch.size)

    def top(self, row: int) -> float:
        return self.y + row * svg.PITCH

    def middle(self, row: int) -> float:
        return self.top(row) + svg.CELL / 2

    def frame(self, sequences: Sequence[int | None], step: int | None = None) -> str:
        """Draw the numbers of the rows and columns, and dashed cells where padding would be."""
        steps = range(self.batch.steps)
        shapes = [index_text(self.centre(t), self.y - 11, t, t == step) for t in steps]
        for row, sequence in enumerate(sequences):
            shapes.append(index_text(self.x - 11, self.middle(row), row))
            for t in steps[0 if sequence is None else self.batch.lengths[sequence] :]:
                shapes.append(svg.cell(self.left(t), self.top(row), width=self.cell_width))
        return svg.join(shapes)

    def draw(self, sequences: Sequence[int | None], step: int | None = None) -> str:
        """Draw the `sequences` from top to bottom, in their frame. None leaves a row empty."""
        return self.frame(sequences, step) + svg.join(
            self.cell(Element(sequence, t), t, self.top(row))
            for row, sequence in enumerate(sequences)
            if sequence is not None
            for t in range(self.batch.lengths[sequence])
        )

    def move(self, sequence: int, source: int, start: svg.Point, end: svg.Point) -> str:
        """Draw an arrow that takes a sequence from row `source`. That number is at its end.

        From top to bottom, the numbers of all such arrows are the index array for these moves.
        """
        (x, y), ink = end, line_colour(sequence)
        arrow = [
            svg.circle(*start, 3, ink),
            svg.arrow(start, (x - 25, y), ink, 2, bend="x"),
            svg.circle(x - 12, y, 11, blend(colour(sequence), 25), stroke=ink, stroke_width=1.5),
            svg.text(x - 12, y, source, anchor="middle", code=True, font_weight=600),
        ]
        return self.of_sequence(sequence, arrow, f"from row {source}")


class Strip(Cells):
    """Draws the rows of packed data from left to right, with a gap after each time step."""

    @classmethod
    def centred(cls, batch: Batch, width: float, y: float, margin: float) -> Self:
        """Place a strip in the middle of a picture, but keep `margin` free on its left."""
        room = width - margin - 8 - BLOCK_GAP * (batch.steps - 1)
        pitch = min(WIDEST_PITCH, room / len(batch.packed))
        _, length = cls(batch, 0, y, pitch).edges(batch.steps - 1)
        return cls(batch, max(margin, (width - length) / 2), y, pitch)

    def left(self, column: int) -> float:
        return super().left(column) + BLOCK_GAP * self.batch.packed[column].step

    def edges(self, step: int) -> tuple[float, float]:
        rows = self.batch.rows(step)
        return self.left(rows[0]), self.left(rows[-1]) + self.cell_width

    def draw(self) -> str:
        return svg.join(self.cell(e, row, self.y) for row, e in enumerate(self.batch.packed))

    def row_numbers(self, y: float, current: range = range(0)) -> str:
        rows = range(len(self.batch.packed))
        return svg.join(index_text(self.centre(row), y, row, row in current) for row in rows)
