"""The layouts explorer: where is one token in a padded batch, a PackedSequence, and end to end?"""

from collections.abc import Iterator
from dataclasses import replace

from mytorch_lite.course.palette import INK, WASH, colour
from mytorch_lite.widgets.sequences.batch import Batch, lengths_box
from mytorch_lite.widgets.sequences.layouts_quiz import LayoutsQuiz
from mytorch_lite.widgets.sequences.shapes import (
    BLOCK_GAP,
    WIDEST_PITCH,
    Cells,
    Grid,
    Strip,
    index_text,
)
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import require_at_most
from mytorch_lite.widgets.toolkit.page import WIDTH, counted, linked, picture
from mytorch_lite.widgets.toolkit.quiz import QuizExplorer

MOST_TOKENS = 20
NAMES = 120  # the room for an array's name, left of its cells
PACKED, END_TO_END = 14, 190  # the tops of the two panels on the right


def layouts_explorer(*, your_turn: bool = False) -> QuizExplorer:
    """Show one batch in three layouts. Point at a token to find it in the other two.

    With `your_turn`, it opens on a random batch and asks for `cu_seqlens` and the positions.
    """
    return QuizExplorer(LayoutsQuiz, your_turn, draw, {"lengths": lengths_box()})


def small_batch(lengths: str) -> Batch:
    batch = Batch.from_lengths(lengths)
    require_at_most(MOST_TOKENS, sum(batch.lengths), "tokens", "the lengths may add up to")
    return batch


def draw(lengths: str) -> str:
    batch = small_batch(lengths)
    tokens, cells = len(batch.packed), batch.size * batch.steps
    grid = Grid(batch, 30, 72, min(WIDEST_PITCH, max(22, 170 / batch.steps)))
    left = max(grid.right, 180) + 30
    room = WIDTH - left - NAMES - 16 - BLOCK_GAP * (max(batch.steps, batch.size) - 1)
    pitch = max(22, min(WIDEST_PITCH, room / tokens))
    width = WIDTH + max(0, pitch * tokens - room)
    height = max(END_TO_END + 150, grid.foot + 10)
    shapes = [
        svg.heading(12, PACKED, "Padded", f"{counted(cells, 'cell')}, {cells - tokens} empty"),
        grid.draw(range(batch.size)),
        svg.line([(left - 16, 4), (left - 16, height - 4)]),
        svg.line([(left - 16, END_TO_END - 18), (width - 4, END_TO_END - 18)]),
        svg.group(_packed(batch, pitch), left, PACKED),
        svg.group(_end_to_end(batch, pitch), left, END_TO_END),
    ]
    description = (
        f"Sequences of lengths {batch.lengths}. Padded, they fill {tokens} of {cells} cells. "
        f"A PackedSequence holds {batch.names(batch.packed)}, with batch_sizes "
        f"{batch.batch_sizes} and sorted_indices {batch.order}. End to end "
        f"they are {batch.names(batch.end_to_end)}, with cu_seqlens {batch.offsets}."
    )
    return picture(shapes, width, height, description)


def _name(y: float, name: str) -> str:
    return svg.text(0, y + svg.CELL / 2, name, size=12, code=True)


def _packed(batch: Batch, pitch: float) -> Iterator[str]:
    strip = Strip(batch, NAMES, 46, pitch)
    yield svg.heading(0, 0, "PackedSequence", "step by step, with the longest sequence first")
    yield _name(strip.y, "data") + strip.row_numbers(strip.y - 9) + strip.draw()
    yield _name(82, "batch_sizes") + _name(118, "sorted_indices")
    for t, block in enumerate(batch.blocks):
        start, end = strip.edges(t)
        size = svg.cell(start, 82, len(block), WASH, width=end - start)
        yield strip.of_step(t, size, f"batch_sizes[{t}] = {len(block)}")
    for place, sequence in enumerate(batch.order):
        index = svg.cell(strip.left(place), 118, sequence, colour(sequence), width=strip.cell_width)
        yield strip.of_sequence(sequence, index, f"sorted_indices[{place}] = {sequence}")


def _end_to_end(batch: Batch, pitch: float) -> Iterator[str]:
    yield svg.heading(0, 0, "End to end", "sequence by sequence, in the caller's order")
    yield _name(46, "tokens") + _name(104, "cu_seqlens")
    first = Cells(batch, NAMES, 46, pitch)
    for row, element in enumerate(batch.end_to_end):
        cells = replace(first, x=NAMES + BLOCK_GAP * element.sequence)
        yield index_text(cells.centre(row), 37, row)
        yield cells.cell(element, row, cells.y)
    for sequence, offset in enumerate(batch.offsets):
        x = first.left(offset) + BLOCK_GAP * (sequence - 0.5) - (pitch - first.cell_width) / 2
        mark = [
            svg.arrow((x, 104), (x, 78)),
            svg.line([(x, 44), (x, 78)], INK),
            svg.cell(x - 13, 104, offset, WASH, width=26),
        ]
        # An offset is the end of one sequence and the start of the next.
        beside = [i for i in (sequence - 1, sequence) if 0 <= i < batch.size]
        tokens = [element.key for element in batch.end_to_end if element.sequence in beside]
        tip = f"cu_seqlens[{sequence}] = {offset}"
        yield linked(mark, f"s{beside[-1]}", f"s{beside[0]}", *tokens, tip=tip)
