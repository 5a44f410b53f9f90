"""Draws a batch being sorted, read off one time step after another, and put back in order."""

from collections.abc import Iterator

from mytorch_lite.course.palette import ACCENT, INK, MUTED, RULE, SPOTLIGHT, WASH, blend
from mytorch_lite.widgets.sequences.batch import Batch
from mytorch_lite.widgets.sequences.shapes import (
    WIDEST_PITCH,
    Grid,
    Strip,
    caption,
    cell_width,
    counted,
    key,
    permutation_arrow,
)
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, linked

MARGIN = 24
NARROWEST_PITCH = 22
NARROWEST_ARROWS = 140
BARS = 92  # the height of the bar chart
RIBBONS = 54  # from the foot of the bars to the data
PANEL = 220  # the width of the notes on either side of the bars


def draw_packing(batch: Batch, step: int) -> tuple[str, float, float]:
    """Return the shapes, their width and their height."""
    room = (WIDTH - 2 * MARGIN - 2 * NARROWEST_ARROWS) / (3 * batch.steps)
    pitch = max(NARROWEST_PITCH, min(WIDEST_PITCH, room))
    grid_width = pitch * batch.steps
    width = max(WIDTH, 2 * MARGIN + 3 * grid_width + 2 * NARROWEST_ARROWS)
    inset = max(MARGIN, 72 - grid_width / 2)  # a narrow grid still needs room for its caption
    lefts = inset, (width - grid_width + pitch - cell_width(pitch)) / 2, width - inset - grid_width
    given, ordered, restored = (Grid(left, 68, pitch) for left in lefts)
    bars_top = ordered.top(batch.size) + 10
    strip = Strip.centred(batch, width, bars_top + BARS + RIBBONS, margin=50)
    shapes = [
        *_ribbons(batch, step, ordered, strip),
        *_sorting(batch, step, given, ordered, restored),
        *_bars(batch, step, ordered, bars_top + BARS),
        svg.group(_padding_saved(batch), MARGIN, bars_top + 20),
        svg.group(_this_step(batch, step), width - MARGIN - PANEL, bars_top + 20),
        svg.text(strip.x - 12, strip.y + 15, "data", anchor="end", code=True, font_weight=600),
        strip.draw(batch.packed),
        strip.row_numbers(strip.y + 41, batch.rows(step)),
    ]
    return svg.join(shapes), width, strip.y + 58


def describe(batch: Batch, step: int) -> str:
    rows = batch.rows(step)
    return (
        f"Sequences of lengths {batch.lengths}, packed. "
        f"data is {' '.join(map(batch.name, batch.packed))}; "
        f"batch_sizes is {batch.batch_sizes}; "
        f"sorted_indices is {batch.order}; "
        f"unsorted_indices is {batch.places}. "
        f"Step {step} is data[{rows.start}:{rows.stop}]."
    )


def _sorting(batch: Batch, step: int, given: Grid, ordered: Grid, restored: Grid) -> Iterator[str]:
    callers = list(range(batch.size))
    for grid, sequences, title, remark in [
        (given, callers, "The batch", "in the caller's order"),
        (ordered, batch.order, "Sorted", "longest first"),
        (restored, callers, "Unpacked", "in the caller's order"),
    ]:
        yield caption((grid.centre(0) + grid.centre(batch.steps - 1)) / 2, 14, title, remark)
        yield grid.draw(batch, sequences, step)
    for source, target, before, after, name in [
        (given, ordered, callers, batch.order, "sorted_indices"),
        (ordered, restored, batch.order, callers, "unsorted_indices"),
    ]:
        left, right = source.left(batch.steps) + 8, target.x - 26
        indices = [before.index(sequence) for sequence in after]
        yield caption((left + target.x - 8) / 2, 14, name, str(indices), code=True)
        for row, (sequence, index) in enumerate(zip(after, indices, strict=True)):
            start, end = (left, source.middle(index)), (right, target.middle(row))
            yield permutation_arrow(batch, sequence, index, start, end)


def _ribbons(batch: Batch, step: int, grid: Grid, strip: Strip) -> Iterator[str]:
    """Draw a band from each column of the sorted batch, through its bar, to its block of data."""
    foot, bend, landing = strip.y - RIBBONS, strip.y - RIBBONS / 2, strip.y - 3
    for t in sorted(range(batch.steps), key=lambda t: t == step):  # the current one on top
        spread = min(3, grid.pitch - cell_width(grid.pitch)) if t == step else 0
        x0, x1 = grid.left(t) - spread, grid.left(t) + cell_width(grid.pitch) + spread
        x2, x3 = strip.edges(t)[0] - 3, strip.edges(t)[1] + 3
        top = grid.y - 21 if t == step else foot
        outline = (
            f"M{x0:g} {top:g}V{foot:g}C{x0:g} {bend:g} {x2:g} {bend:g} {x2:g} {landing:g}"
            f"v48q0 6 6 6H{x3 - 6:g}q6 0 6 -6v-48"
            f"C{x3:g} {bend:g} {x1:g} {bend:g} {x1:g} {foot:g}V{top:g}Z"
        )
        yield svg.path(outline, "none", fill=SPOTLIGHT if t == step else WASH)


def _bars(batch: Batch, step: int, grid: Grid, foot: float) -> Iterator[str]:
    yield svg.text(grid.x - 12, foot - 10, "batch_sizes", anchor="end", code=True, font_weight=600)
    for t, block in enumerate(batch.blocks):
        height = (BARS - 24) * len(block) / batch.size
        fill = ACCENT if t == step else RULE
        top = foot - height
        bar = svg.rect(grid.left(t), top, cell_width(grid.pitch), height, fill, radius=3)
        size = svg.text(
            grid.centre(t), top - 10, len(block), anchor="middle", code=True, font_weight=600
        )
        tip = f"batch_sizes[{t}] = {len(block)}"
        yield linked([bar, size], f"t{t}", *map(key, block), tip=tip)


def _padding_saved(batch: Batch) -> Iterator[str]:
    padded, packed = batch.size * batch.steps, len(batch.packed)
    saved = padded - packed
    yield svg.text(0, 0, f"Padding saved: {saved / padded:.0%}", font_weight=600)
    yield svg.rect(0.5, 14.5, PANEL - 31, 11, radius=3, stroke=RULE, stroke_dasharray="3 3")
    yield svg.rect(0, 14, (PANEL - 30) * packed / padded, 12, blend(INK, 45), radius=3)
    summary = f"{counted(packed, 'row')} packed, against {padded} padded"
    yield svg.text(0, 40, summary, size=12, fill=MUTED)


def _this_step(batch: Batch, step: int) -> Iterator[str]:
    rows = batch.rows(step)
    running = f"{len(rows)} of {counted(batch.size, 'sequence')} still running"
    for y, words, code in [
        (20, running, False),
        (38, f"batch_sizes[{step}] = {len(rows)}", True),
        (56, f"data[{rows.start}:{rows.stop}]", True),
    ]:
        yield svg.text(PANEL, y, words, anchor="end", size=12, fill=MUTED, code=code)
    yield svg.text(PANEL, 0, f"Time step {step}", anchor="end", fill=ACCENT, font_weight=600)
