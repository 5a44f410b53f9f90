"""The reverse explorer: which rows of packed data must change places to run time backwards?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import MUTED, line_colour
from mytorch_lite.widgets.sequences.batch import Batch, Element, lengths_box
from mytorch_lite.widgets.sequences.shapes import WIDEST_PITCH, Grid, Strip, index_text
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import choice
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

EACH_SEQUENCE, ALL_ROWS, THE_BLOCKS = "each sequence", "all rows of data", "the time steps' blocks"
DROP = 124  # from the data to the reversed data


def reverse_explorer() -> Explorer:
    """Reverse each sequence of a packed batch, and compare that with two wrong ways."""
    way = choice("reverse", [EACH_SEQUENCE, ALL_ROWS, THE_BLOCKS])
    return Explorer(draw, {"lengths": lengths_box(), "way": way})


def draw(lengths: str, way: str) -> str:
    batch = Batch.from_lengths(lengths)
    result, wanted = _reversed(batch, way), _reversed(batch, EACH_SEQUENCE)
    misplaced = [element != right for element, right in zip(result, wanted, strict=True)]
    pitch = min(WIDEST_PITCH, 330 / batch.steps)
    middles = WIDTH / 2 - 60 - pitch * batch.steps / 2, WIDTH / 2 + 60 + pitch * batch.steps / 2
    before, after = (Grid(batch, x - pitch * batch.steps / 2, 68, pitch) for x in middles)
    level = (before.top(0) + before.foot) / 2
    strip = Strip.centred(batch, WIDTH, before.foot + 40, margin=76)
    shapes = [
        svg.centred_heading(middles[0], 14, "Before", "longest first"),
        before.draw(batch.order),
        svg.arrow((WIDTH / 2 - 36, level), (WIDTH / 2 + 24, level), MUTED, 2),
        svg.centred_heading(middles[1], 14, "After", "read with the same batch_sizes"),
        after.frame(batch.order),
        *_moves(batch, strip, result),
    ]
    for row, (place, element) in enumerate(zip(batch.packed, result, strict=True)):
        in_grid = after.top(batch.order.index(place.sequence))
        shapes.append(after.cell(element, place.step, in_grid, misplaced[row]))
        shapes.append(strip.cell(element, row, strip.y + DROP, misplaced[row]))
    description = f"Reversing {way} turns {batch.names(batch.packed)} into {batch.names(result)}."
    return picture(shapes, WIDTH, strip.y + DROP + 54, description) + _verdict(
        batch, way, misplaced
    )


def _reversed(batch: Batch, way: str) -> list[Element]:
    if way == ALL_ROWS:
        return batch.packed[::-1]
    if way == THE_BLOCKS:
        return [element for block in batch.blocks[::-1] for element in block]
    return [Element(i, batch.lengths[i] - 1 - t) for i, t in batch.packed]


def _moves(batch: Batch, strip: Strip, result: list[Element]) -> Iterator[str]:
    for y, name in [(strip.y + 15, "data"), (strip.y + DROP + 15, "reversed")]:
        yield svg.text(strip.x - 10, y, name, anchor="end", size=12, code=True, font_weight=600)
    yield svg.pale(strip.x - 10, strip.y + DROP + 42, "from row", "end", size=11)
    yield strip.row_numbers(strip.y - 11)
    yield strip.draw()
    for row, element in enumerate(result):
        source = batch.packed.index(element)
        start, end = (strip.centre(source), strip.y + 33), (strip.centre(row), strip.y + DROP - 3)
        arrow = svg.arrow(start, end, line_colour(element.sequence), bend="y")
        number = index_text(strip.centre(row), strip.y + DROP + 42, source)
        yield linked([arrow, number], element.key)


def _verdict(batch: Batch, way: str, misplaced: list[bool]) -> str:
    if way == EACH_SEQUENCE:
        return note(
            "Each element stays in its own sequence, and the lengths stay as they were. So "
            "`batch_sizes` and the indices are still right, and only the rows of `data` move.",
            "good",
        )
    if not any(misplaced):
        return note("For these lengths that is right by luck. Try other lengths.")
    effect = "Read with the same `batch_sizes`, they are not the reversed sequences."
    if len(set(batch.lengths)) == 1:
        effect = "Each sequence is reversed, but the sequences have also changed places."
    count = f"{sum(misplaced)} of {len(misplaced)}"
    return note(f"{count} rows land in the wrong place. {effect}", "bad")
