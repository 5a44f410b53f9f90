"""Draws a batch being sorted, read off one time step after another, and put back in order."""

from collections.abc import Iterator
from dataclasses import replace

from mytorch_lite.course.palette import ACCENT, INK, RULE, SPOTLIGHT, WASH, blend
from mytorch_lite.widgets.sequences.batch import Batch
from mytorch_lite.widgets.sequences.shapes import WIDEST_PITCH, Grid, Strip
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, counted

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
    given = Grid(batch, inset, 68, pitch)
    ordered = replace(given, x=(width - grid_width + pitch - given.cell_width) / 2)
    restored = replace(given, x=width - inset - grid_width)
    bars_top = ordered.foot + 10
    strip = Strip.centred(batch, width, bars_top + BARS + RIBBONS, margin=50)
    shapes = [
        *_ribbons(batch, step, ordered, strip),
        *_sorting(batch, step, given, ordered, restored),
        *_bars(batch, step, ordered, bars_top + BARS),
        svg.group(_padding_saved(batch), MARGIN, bars_top + 20),
        svg.group(_this_step(batch, step), width - MARGIN - PANEL, bars_top + 20),
        svg.text(strip.x - 12, strip.y + 15, "data", anchor="end", code=True, font_weight=600),
        strip.draw(),
        strip.row_numbers(strip.y + 41, batch.rows(step)),
    ]
    return svg.join(shapes), width, strip.y + 58


def describe(batch: Batch, step: int) -> str:
    rows = batch.rows(step)
    return (
        f"Sequences of lengths {batch.lengths}, packed. "
        f"data is {batch.names(batch.packed)}; "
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
        yield svg.centred_heading(grid.centre_line, 14, title, remark)
        yield grid.draw(sequences, step)
    for source, target, before, after, name in [
        (given, ordered, callers, batch.order, "sorted_indices"),
        (ordered, restored, batch.order, callers, "unsorted_indices"),
    ]:
        left, right = source.right + 8, target.x - 26
        indices = [before.index(sequence) for sequence in after]
        yield svg.centred_heading((left + target.x - 8) / 2, 14, name, str(indices), code=True)
        for row, (sequence, index) in enumerate(zip(after, indices, strict=True)):
            start, end = (left, source.middle(index)), (right, target.middle(row))
            yield target.move(sequence, index, start, end)


def _ribbons(batch: Batch, step: int, grid: Grid, strip: Strip) -> Iterator[str]:
    """Draw a band from each column of the sorted batch, through its bar, to its block of data."""
    foot, bend, landing = strip.y - RIBBONS, strip.y - RIBBONS / 2, strip.y - 3
    for t in sorted(range(batch.steps), key=lambda t: t == step):  # the current one on top
        spread = min(3, grid.pitch - grid.cell_width) if t == step else 0
        x0, x1 = grid.left(t) - spread, grid.left(t) + grid.cell_width + spread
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
        bar = svg.rect(grid.left(t), top, grid.cell_width, height, fill, radius=3)
        size = svg.text(
            grid.centre(t), top - 10, len(block), anchor="middle", code=True, font_weight=600
        )
        yield grid.of_step(t, [bar, size], f"batch_sizes[{t}] = {len(block)}")


def _padding_saved(batch: Batch) -> Iterator[str]:
    padded, packed = batch.size * batch.steps, len(batch.packed)
    saved = padded - packed
    yield svg.text(0, 0, f"Padding saved: {saved / padded:.0%}", font_weight=600)
    yield svg.rect(0.5, 14.5, PANEL - 31, 11, radius=3, stroke=RULE, stroke_dasharray="3 3")
    yield svg.rect(0, 14, (PANEL - 30) * packed / padded, 12, blend(INK, 45), radius=3)
    summary = f"{counted(packed, 'row')} packed, against {padded} padded"
    yield svg.pale(0, 40, summary)


def _this_step(batch: Batch, step: int) -> Iterator[str]:
    rows = batch.rows(step)
    running = f"{len(rows)} of {counted(batch.size, 'sequence')} still running"
    yield svg.pale(PANEL, 20, running, "end")
    yield svg.pale(PANEL, 38, f"batch_sizes[{step}] = {len(rows)}", "end", code=True)
    yield svg.pale(PANEL, 56, f"data[{rows.start}:{rows.stop}]", "end", code=True)
    yield svg.text(PANEL, 0, f"Time step {step}", anchor="end", fill=ACCENT, font_weight=600)
