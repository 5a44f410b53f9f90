"""The recurrent explorer: as the batch shrinks, where does each sequence's last state go?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import ACCENT, MUTED, SPOTLIGHT, colour, line_colour
from mytorch_lite.widgets.sequences.batch import Batch, Element, lengths_box
from mytorch_lite.widgets.sequences.shapes import WIDEST_PITCH, Grid, index_text
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import slider
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, counted, linked, note, picture

STATE = 76  # the width of a state
INPUT_END, RUNNING, LANDED, RETURNED = 250, 310, 468, 770  # where the columns end or begin


def recurrent_explorer() -> Explorer:
    """Step an RNN through a packed batch, and follow each sequence's last state."""
    controls = {"lengths": lengths_box(), "step": slider("time step", 2, 0, 2)}
    maxima = {"step": lambda values: Batch.from_lengths(values["lengths"]).steps - 1}
    return Explorer(draw, controls, maxima)


def draw(lengths: str, step: int) -> str:
    batch = Batch.from_lengths(lengths)
    pitch = min(WIDEST_PITCH, (INPUT_END - 30) / batch.steps)
    grid = Grid(batch, max(30, 150 - pitch * batch.steps / 2), 72, pitch)
    running = len(batch.blocks[step])
    shapes = [
        *_input(batch, step, grid),
        svg.centred_heading(RUNNING + STATE / 2, 14, "h", f"shape ({running}, H)", code=True),
        svg.centred_heading(LANDED + STATE / 2, 14, "Last states", "in sorted order"),
        svg.centred_heading((LANDED + STATE + RETURNED) / 2, 14, "unsorted_indices", code=True),
        svg.centred_heading(RETURNED + STATE / 2 - 8, 14, "h_n", "in the caller's order"),
        svg.rect(RUNNING - 5, grid.y - 5, STATE + 10, running * svg.PITCH + 6, SPOTLIGHT, radius=8),
    ]
    for row, sequence in enumerate(batch.order):
        shapes += _journey(batch, step, grid, row, sequence)
    story = _story(batch, step)
    description = f"An RNN on sequences of lengths {batch.lengths}. {story.replace('`', '')}"
    return picture(shapes, WIDTH, grid.foot + 44, description) + note(story)


def _input(batch: Batch, step: int, grid: Grid) -> Iterator[str]:
    spread = grid.pitch - grid.cell_width
    left, top = grid.left(step) - spread, grid.y - 22
    yield svg.centred_heading(grid.centre_line, 14, "The packed input", "longest first")
    yield svg.rect(left, top, grid.pitch + spread, grid.foot + 22 - top, SPOTLIGHT)
    yield grid.draw(batch.order, step)
    for t, block in enumerate(batch.blocks):
        fill = ACCENT if t == step else MUTED
        size = svg.text(
            grid.centre(t), grid.foot + 10, len(block), anchor="middle", fill=fill, code=True
        )
        yield grid.of_step(t, size)
    yield svg.pale(grid.centre_line, grid.foot + 33, "batch_sizes", "middle", code=True)


def _journey(batch: Batch, step: int, grid: Grid, row: int, sequence: int) -> Iterator[str]:
    """Draw one sequence's state in `h`, among the last states, and in `h_n`."""
    last = batch.lengths[sequence] - 1
    y, ink = grid.middle(row), line_colour(sequence)

    def state(x: float, row: int, after: int) -> str:
        element, fill = Element(sequence, after), colour(sequence)
        box = svg.cell(x, grid.top(row), f"after {batch.name(element)}", fill, width=STATE)
        return linked(box, element.key, f"s{sequence}")

    yield index_text(LANDED + STATE + 10, y, row)
    yield index_text(RETURNED - 11, grid.middle(sequence), sequence)
    if step <= last:
        feed = svg.arrow((grid.right + 6, y), (RUNNING - 8, y), ink, 2)
        yield grid.of_sequence(sequence, feed)
        yield state(RUNNING, row, step)
    if step == last:
        ending = [
            svg.arrow((RUNNING + STATE + 8, y), (LANDED - 4, y), ink, 2),
            svg.pale(RUNNING + STATE + 38, y - 10, "ends", "middle", size=11),
        ]
        yield grid.of_sequence(sequence, ending)
    if step < last:
        yield svg.cell(LANDED, grid.top(row), width=STATE)
        yield svg.cell(RETURNED, grid.top(sequence), width=STATE)
    else:
        yield state(LANDED, row, last)
        start, end = (LANDED + STATE + 26, y), (RETURNED - 26, grid.middle(sequence))
        yield grid.move(sequence, row, start, end)
        yield state(RETURNED, sequence, last)


def _story(batch: Batch, step: int) -> str:
    running = [element.sequence for element in batch.blocks[step]]
    ending = [svg.label(i) for i in running if batch.lengths[i] == step + 1]
    opening = f"Step {step} runs on {counted(len(running), 'row')} of `h`."
    if step == batch.steps - 1:
        return f"{opening} It is the last step: every sequence now has its row of `h_n`."
    if not ending:
        return f"{opening} No sequence ends here, so the next step has the same rows."
    return (
        f"{opening} It is the last step of {' and '.join(ending)}, at the bottom of the batch, "
        f"so the next step runs on the top {counted(len(running) - len(ending), 'row')} alone."
    )
