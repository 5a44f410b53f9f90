"""The recurrent explorer: as the batch shrinks, where does each sequence's last state go?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import ACCENT, MUTED, SPOTLIGHT, colour, line_colour
from mytorch_lite.widgets.sequences.batch import EXAMPLE, Batch, Element
from mytorch_lite.widgets.sequences.shapes import (
    ROW,
    WIDEST_PITCH,
    Grid,
    caption,
    cell_width,
    counted,
    index_text,
    key,
    of_sequence,
    permutation_arrow,
)
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import slider, text_box
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture
from mytorch_lite.widgets.toolkit.svg import label

STATE = 76  # the width of a state
INPUT_END, RUNNING, LANDED, RETURNED = 250, 310, 468, 770  # where the columns end or begin


def recurrent_explorer() -> Explorer:
    """Step an RNN through a packed batch, and follow each sequence's last state."""
    return Explorer(
        draw,
        {"lengths": text_box("lengths", EXAMPLE, 240), "step": slider("time step", 2, 0, 2)},
        {"step": lambda values: Batch.from_lengths(values["lengths"]).steps - 1},
    )


def draw(lengths: str, step: int) -> str:
    batch = Batch.from_lengths(lengths)
    pitch = min(WIDEST_PITCH, (INPUT_END - 30) / batch.steps)
    grid = Grid(max(30, 150 - pitch * batch.steps / 2), 72, pitch)
    running = len(batch.blocks[step])
    shapes = [
        *_input(batch, step, grid),
        caption(RUNNING + STATE / 2, 14, "h", f"shape ({running}, H)", code=True),
        caption(LANDED + STATE / 2, 14, "Last states", "in sorted order"),
        caption((LANDED + STATE + RETURNED) / 2, 14, "unsorted_indices", "", code=True),
        caption(RETURNED + STATE / 2 - 8, 14, "h_n", "in the caller's order"),
        svg.rect(RUNNING - 5, grid.y - 5, STATE + 10, running * ROW + 6, SPOTLIGHT, radius=8),
    ]
    for row, sequence in enumerate(batch.order):
        shapes += _journey(batch, step, grid, row, sequence)
    story = _story(batch, step)
    description = f"An RNN on sequences of lengths {batch.lengths}. {story.replace('`', '')}"
    return picture(shapes, WIDTH, grid.top(batch.size) + 44, description) + note(story)


def _input(batch: Batch, step: int, grid: Grid) -> Iterator[str]:
    foot = grid.top(batch.size)
    middle = (grid.centre(0) + grid.centre(batch.steps - 1)) / 2
    spread = grid.pitch - cell_width(grid.pitch)
    yield caption(middle, 14, "The packed input", "longest first")
    yield svg.rect(
        grid.left(step) - spread, grid.y - 22, grid.pitch + spread, foot - grid.y + 44, SPOTLIGHT
    )
    yield grid.draw(batch, batch.order, step)
    for t, block in enumerate(batch.blocks):
        fill = ACCENT if t == step else MUTED
        size = svg.text(
            grid.centre(t), foot + 10, len(block), anchor="middle", fill=fill, code=True
        )
        yield linked(size, f"t{t}", *map(key, block))
    yield svg.text(
        middle, foot + 33, "batch_sizes", anchor="middle", size=12, fill=MUTED, code=True
    )


def _journey(batch: Batch, step: int, grid: Grid, row: int, sequence: int) -> Iterator[str]:
    """Draw one sequence's state in `h`, among the last states, and in `h_n`."""
    last = batch.lengths[sequence] - 1
    y, ink = grid.middle(row), line_colour(sequence)

    def state(x: float, row: int, after: int) -> str:
        element = Element(sequence, after)
        box = svg.cell(
            x, grid.top(row), f"after {batch.name(element)}", colour(sequence), width=STATE
        )
        return linked(box, key(element), f"s{sequence}")

    yield index_text(LANDED + STATE + 10, y, row)
    yield index_text(RETURNED - 11, grid.middle(sequence), sequence)
    if step <= last:
        feed = svg.arrow((grid.left(batch.steps) + 6, y), (RUNNING - 8, y), ink, 2)
        yield of_sequence(batch, sequence, feed)
        yield state(RUNNING, row, step)
    if step == last:
        ending = [
            svg.arrow((RUNNING + STATE + 8, y), (LANDED - 4, y), ink, 2),
            svg.text(RUNNING + STATE + 38, y - 10, "ends", anchor="middle", size=11, fill=MUTED),
        ]
        yield of_sequence(batch, sequence, ending)
    if step < last:
        yield svg.cell(LANDED, grid.top(row), width=STATE)
        yield svg.cell(RETURNED, grid.top(sequence), width=STATE)
    else:
        yield state(LANDED, row, last)
        start, end = (LANDED + STATE + 26, y), (RETURNED - 26, grid.middle(sequence))
        yield permutation_arrow(batch, sequence, row, start, end)
        yield state(RETURNED, sequence, last)


def _story(batch: Batch, step: int) -> str:
    running = [element.sequence for element in batch.blocks[step]]
    ending = [label(i) for i in running if batch.lengths[i] == step + 1]
    opening = f"Step {step} runs on {counted(len(running), 'row')} of `h`."
    if step == batch.steps - 1:
        return f"{opening} It is the last step: every sequence now has its row of `h_n`."
    if not ending:
        return f"{opening} No sequence ends here, so the next step has the same rows."
    return (
        f"{opening} It is the last step of {' and '.join(ending)}, at the bottom of the batch, "
        f"so the next step runs on the top {counted(len(running) - len(ending), 'row')} alone."
    )
