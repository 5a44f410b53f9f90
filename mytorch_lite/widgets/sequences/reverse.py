"""The reverse explorer: which rows of packed data must change places to run time backwards?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import MUTED, line_colour
from mytorch_lite.widgets.sequences.batch import EXAMPLE, Batch, Element
from mytorch_lite.widgets.sequences.shapes import (
    WIDEST_PITCH,
    Grid,
    Strip,
    caption,
    element_cell,
    index_text,
    key,
)
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import choice, text_box
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

EACH_SEQUENCE, ALL_ROWS, THE_BLOCKS = "each sequence", "all rows of data", "the time steps' blocks"
DROP = 124  # from the data to the reversed data


def reverse_explorer() -> Explorer:
    """Reverse each sequence of a packed batch, and compare that with two wrong ways."""
    way = choice("reverse", [EACH_SEQUENCE, ALL_ROWS, THE_BLOCKS])
    return Explorer(draw, {"lengths": text_box("lengths", EXAMPLE, 240), "way": way})


def draw(lengths: str, way: str) -> str:
    batch = Batch.from_lengths(lengths)
    result, wanted = _reversed(batch, way), _reversed(batch, EACH_SEQUENCE)
    misplaced = [element != right for element, right in zip(result, wanted, strict=True)]
    pitch = min(WIDEST_PITCH, 330 / batch.steps)
    middles = WIDTH / 2 - 60 - pitch * batch.steps / 2, WIDTH / 2 + 60 + pitch * batch.steps / 2
    before, after = (Grid(x - pitch * batch.steps / 2, 68, pitch) for x in middles)
    level = (before.top(0) + before.top(batch.size)) / 2
    strip = Strip.centred(batch, WIDTH, before.top(batch.size) + 40, margin=76)
    shapes = [
        caption(middles[0], 14, "Before", "longest first"),
        before.draw(batch, batch.order),
        svg.arrow((WIDTH / 2 - 36, level), (WIDTH / 2 + 24, level), MUTED, 2),
        caption(middles[1], 14, "After", "read with the same batch_sizes"),
        after.frame(batch, batch.order),
        *_moves(batch, strip, result),
    ]
    for row, (place, element) in enumerate(zip(batch.packed, result, strict=True)):
        in_grid = after.left(place.step), after.top(batch.order.index(place.sequence))
        in_strip = strip.left(row), strip.y + DROP
        shapes.append(element_cell(batch, element, *in_grid, pitch, misplaced[row]))
        shapes.append(element_cell(batch, element, *in_strip, strip.pitch, misplaced[row]))
    description = (
        f"Reversing {way} turns {' '.join(map(batch.name, batch.packed))} "
        f"into {' '.join(map(batch.name, result))}."
    )
    return picture(shapes, WIDTH, strip.y + DROP + 54, description) + _verdict(way, misplaced)


def _reversed(batch: Batch, way: str) -> list[Element]:
    if way == ALL_ROWS:
        return batch.packed[::-1]
    if way == THE_BLOCKS:
        return [element for block in batch.blocks[::-1] for element in block]
    return [Element(i, batch.lengths[i] - 1 - t) for i, t in batch.packed]


def _moves(batch: Batch, strip: Strip, result: list[Element]) -> Iterator[str]:
    for y, name in [(strip.y + 15, "data"), (strip.y + DROP + 15, "reversed")]:
        yield svg.text(strip.x - 10, y, name, anchor="end", size=12, code=True, font_weight=600)
    yield svg.text(strip.x - 10, strip.y + DROP + 42, "from row", anchor="end", size=11, fill=MUTED)
    yield strip.row_numbers(strip.y - 11)
    yield strip.draw(batch.packed)
    for row, element in enumerate(result):
        source = batch.packed.index(element)
        start, end = (strip.centre(source), strip.y + 33), (strip.centre(row), strip.y + DROP - 3)
        arrow = svg.arrow(start, end, line_colour(element.sequence), bend="y")
        number = index_text(strip.centre(row), strip.y + DROP + 42, source)
        yield linked([arrow, number], key(element))


def _verdict(way: str, misplaced: list[bool]) -> str:
    if way == EACH_SEQUENCE:
        return note(
            "Each element stays in its own sequence, and the lengths stay as they were. So "
            "`batch_sizes` and the indices are still right, and only the rows of `data` move.",
            "good",
        )
    if not any(misplaced):
        return note("For these lengths that is right by luck. Try other lengths.")
    return note(
        f"{sum(misplaced)} of {len(misplaced)} rows land in the wrong place: "
        "read with the same `batch_sizes`, they are not the reversed sequences.",
        "bad",
    )
