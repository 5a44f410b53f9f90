"""The layouts explorer: where is one token in a padded batch, a PackedSequence, and end to end?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import INK, MUTED, RULE, WASH, colour
from mytorch_lite.widgets.sequences.batch import EXAMPLE, Batch
from mytorch_lite.widgets.sequences.layouts_quiz import LayoutsQuiz
from mytorch_lite.widgets.sequences.shapes import (
    BLOCK_GAP,
    WIDEST_PITCH,
    Grid,
    Strip,
    cell_width,
    counted,
    element_cell,
    index_text,
    key,
    of_sequence,
)
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import BadInput, text_box
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, picture
from mytorch_lite.widgets.toolkit.quiz import QuizExplorer

MOST_TOKENS = 20
NAMES = 120  # the room for an array's name, left of its cells
PACKED, END_TO_END = 14, 190  # the tops of the two panels on the right


def layouts_explorer(*, your_turn: bool = False) -> QuizExplorer:
    """Show one batch in three layouts. Point at a token to find it in the other two.

    With `your_turn`, it opens on a random batch and asks for `cu_seqlens` and the positions.
    """
    return QuizExplorer(
        LayoutsQuiz, your_turn, draw, {"lengths": text_box("lengths", EXAMPLE, 240)}
    )


def small_batch(lengths: str) -> Batch:
    batch = Batch.from_lengths(lengths)
    if sum(batch.lengths) > MOST_TOKENS:
        raise BadInput(
            f"{sum(batch.lengths)} tokens are too many to draw: "
            f"the lengths may add up to at most {MOST_TOKENS}."
        )
    return batch


def draw(lengths: str) -> str:
    batch = small_batch(lengths)
    tokens, cells = len(batch.packed), batch.size * batch.steps
    grid = Grid(30, 72, min(WIDEST_PITCH, max(22, 170 / batch.steps)))
    left = max(grid.left(batch.steps), 180) + 30
    room = WIDTH - left - NAMES - 16 - BLOCK_GAP * (max(batch.steps, batch.size) - 1)
    pitch = max(22, min(WIDEST_PITCH, room / tokens))
    width = WIDTH + max(0, pitch * tokens - room)
    height = max(END_TO_END + 150, grid.top(batch.size) + 10)
    shapes = [
        svg.heading(12, PACKED, "Padded", f"{counted(cells, 'cell')}, {cells - tokens} empty"),
        grid.draw(batch, range(batch.size)),
        svg.line([(left - 16, 4), (left - 16, height - 4)], RULE),
        svg.line([(left - 16, END_TO_END - 18), (width - 4, END_TO_END - 18)], RULE),
        svg.group(_packed(batch, pitch), left, PACKED),
        svg.group(_end_to_end(batch, pitch), left, END_TO_END),
    ]
    description = (
        f"Sequences of lengths {batch.lengths}. Padded, they fill {tokens} of {cells} cells. "
        f"A PackedSequence holds {' '.join(map(batch.name, batch.packed))}, with batch_sizes "
        f"{batch.batch_sizes} and sorted_indices {batch.order}. End to end "
        f"they are {' '.join(map(batch.name, batch.end_to_end))}, "
        f"with cu_seqlens {batch.offsets}."
    )
    return picture(shapes, width, height, description)


def _name(y: float, name: str) -> str:
    return svg.text(0, y + svg.CELL / 2, name, size=12, code=True)


def _packed(batch: Batch, pitch: float) -> Iterator[str]:
    strip = Strip(batch, NAMES, 46, pitch)
    yield svg.heading(0, 0, "PackedSequence", "step by step, with the longest sequence first")
    yield _name(strip.y, "data") + strip.row_numbers(strip.y - 9) + strip.draw(batch.packed)
    yield _name(82, "batch_sizes") + _name(118, "sorted_indices")
    for t, block in enumerate(batch.blocks):
        start, end = strip.edges(t)
        size = svg.cell(start, 82, len(block), WASH, width=end - start)
        yield linked(size, f"t{t}", *map(key, block), tip=f"batch_sizes[{t}] = {len(block)}")
    for place, sequence in enumerate(batch.order):
        index = svg.cell(
            strip.left(place), 118, sequence, colour(sequence), width=cell_width(pitch)
        )
        yield of_sequence(batch, sequence, index, f"sorted_indices[{place}] = {sequence}")


def _end_to_end(batch: Batch, pitch: float) -> Iterator[str]:
    yield svg.heading(0, 0, "End to end", "sequence by sequence, in the caller's order")
    yield _name(46, "tokens") + _name(104, "cu_seqlens")
    for row, element in enumerate(batch.end_to_end):
        x = NAMES + row * pitch + BLOCK_GAP * element.sequence
        yield index_text(x + cell_width(pitch) / 2, 37, row)
        yield element_cell(batch, element, x, 46, pitch)
    for sequence, offset in enumerate(batch.offsets):
        x = NAMES + offset * pitch + BLOCK_GAP * (sequence - 0.5) - (pitch - cell_width(pitch)) / 2
        mark = [
            svg.arrow((x, 104), (x, 78), MUTED),
            svg.line([(x, 44), (x, 78)], INK),
            svg.cell(x - 13, 104, offset, WASH, width=26),
        ]
        # An offset is the end of one sequence and the start of the next.
        beside = [i for i in (sequence - 1, sequence) if 0 <= i < batch.size]
        tokens = [key(element) for element in batch.end_to_end if element.sequence in beside]
        tip = f"cu_seqlens[{sequence}] = {offset}"
        yield linked(mark, f"s{beside[-1]}", f"s{beside[0]}", *tokens, tip=tip)
