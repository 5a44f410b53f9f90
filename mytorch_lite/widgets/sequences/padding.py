"""The padding explorer: what does a padded batch lose on its way through packing and back?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import MUTED, WASH
from mytorch_lite.widgets.sequences.batch import Batch, Element, lengths_box
from mytorch_lite.widgets.sequences.shapes import Cells, Strip, index_text
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import checkbox, slider
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, counted, note, picture

PITCH = 32
TOP = 80  # of the padded cells
BEFORE, AFTER = 228, WIDTH - 214  # the middles of the two padded batches


def padding_explorer() -> Explorer:
    """Pack a padded batch and pad it again, with and without `batch_first` and `total_length`."""
    controls = {
        "lengths": lengths_box(230),
        "spare": slider("spare steps", 2, 0, 2),
        "batch_first": checkbox("batch_first"),
        "total_length": checkbox("total_length=T"),
    }
    return Explorer(draw, controls)


def draw(lengths: str, spare: int, batch_first: bool, total_length: bool) -> str:
    batch = Batch.from_lengths(lengths)
    steps_in = batch.steps + spare
    steps_out = steps_in if total_length else batch.steps
    foot = TOP + PITCH * (batch.size if batch_first else steps_in)
    layout = ", batch_first=True" * batch_first
    total = f", total_length={steps_in}" * total_length
    shapes = [
        *_padded(batch, "x", BEFORE, steps_in, batch_first),
        *_padded(batch, "padded", AFTER, steps_out, batch_first),
        *_call(BEFORE, foot, f"pack_padded_sequence(x, lengths{layout})", down=True),
        *_call(AFTER, foot, f"pad_packed_sequence(packed{layout}{total})", down=False),
        *_packed(batch, foot + 70),
    ]
    story = _story(batch, steps_in, steps_out)
    description = f"Sequences of lengths {batch.lengths}: padded, packed, and padded again."
    return picture(shapes, WIDTH, foot + 172, description) + note(story)


def _padded(batch: Batch, name: str, middle: float, steps: int, batch_first: bool) -> Iterator[str]:
    axes = [("B", "batch", batch.size), ("T", "time", steps)]
    (row_letter, down, rows), (column_letter, across, columns) = axes[:: 1 if batch_first else -1]
    left = middle - columns * PITCH / 2 + 2
    cells = Cells(batch, left, TOP, PITCH)
    shape = f"({row_letter}, {column_letter}) = ({rows}, {columns})"
    yield svg.centred_heading(
        middle, 14, f"{name}: {shape}", f"lengths = {batch.lengths}", code=True
    )
    yield svg.pale(middle, TOP - 26, f"{across} →", "middle", size=11)
    side = svg.pale(0, 0, f"← {down}", "middle", size=11, rotate="-90deg")
    yield svg.group(side, left - 27, TOP + rows * PITCH / 2)
    for column in range(columns):
        yield index_text(cells.centre(column), TOP - 10, column)
    for row in range(rows):
        y = TOP + row * PITCH
        yield index_text(left - 11, y + 15, row)
        for column in range(columns):
            element = Element(row, column) if batch_first else Element(column, row)
            if element.step < batch.lengths[element.sequence]:
                yield cells.cell(element, column, y)
            else:
                yield svg.cell(cells.left(column), y, 0, width=cells.cell_width)


def _call(x: float, top: float, code: str, down: bool) -> Iterator[str]:
    yield svg.text(x, top + 16, code, anchor="middle", size=11, code=True)
    start, end = (top + 30, top + 64) if down else (top + 64, top + 30)
    yield svg.arrow((x, start), (x, end), MUTED, 2)


def _packed(batch: Batch, top: float) -> Iterator[str]:
    strip = Strip.centred(batch, WIDTH, top + 38, margin=100)
    yield svg.rect(0, top, WIDTH, 96, WASH, radius=8)
    for y, name in [(top + 20, "batch_sizes"), (strip.y + 15, "data")]:
        yield svg.text(strip.x - 10, y, name, anchor="end", size=12, code=True, font_weight=600)
    for t, block in enumerate(batch.blocks):
        left, right = strip.edges(t)
        bracket = svg.path(f"M{left:g} {top + 34:g}v-4H{right:g}v4", width=1)
        size = svg.text((left + right) / 2, top + 20, len(block), anchor="middle", code=True)
        yield strip.of_step(t, [bracket, size])
    yield strip.draw()
    yield strip.row_numbers(strip.y + 42)


def _story(batch: Batch, steps_in: int, steps_out: int) -> str:
    cells = batch.size * steps_in
    empty = cells - len(batch.packed)
    padding = f"`x` has {counted(cells, 'cell')}, with padding in {empty} of them."
    if steps_out < steps_in:
        return (
            f"{padding} Packing forgets the padding, so T comes back as {steps_out}, the "
            f"longest length, and not as {steps_in}. `total_length={steps_in}` restores it."
        )
    if steps_in > batch.steps:
        return f"{padding} Packing drops the padding, and `total_length` restores T = {steps_in}."
    return (
        f"{padding} The longest sequence fills T = {steps_in}, so the shape comes back as it was."
    )
