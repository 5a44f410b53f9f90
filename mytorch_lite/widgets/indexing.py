"""The index explorer: an entry is read several times, so what is its gradient?"""

from collections.abc import Iterator

from mytorch_lite.course.palette import WASH, blend, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import choice, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

SIZE = 5  # of x
ARRIVING = (2, 5, 3, 7, 4, 6)  # y's gradient; all positive, so that a lost term always shows
STEP = 56  # from one entry to the next
LEFT, X_ROW, Y_ROW = 70, 74, 190


def index_explorer() -> Explorer:
    """Type an index, and see how the gradients of a repeated entry add up."""
    controls = {
        "index": text_box("index", "1, 3, 1, 0, 1", 220),
        "rule": choice("backward", ["adds", "assigns"]),
    }
    return Explorer(draw, controls)


def draw(index: str, rule: str) -> str:
    typed = whole_numbers(index, "index", low=-SIZE, high=SIZE - 1, most=len(ARRIVING))
    sources = [position % SIZE for position in typed]
    arrivals = [
        [grad for grad, source in zip(ARRIVING, sources, strict=False) if source == entry]
        for entry in range(SIZE)
    ]
    shapes = [
        svg.heading(0, 14, "Forward: values", f"y = x[{typed}]"),
        svg.group(_forward(typed)),
        svg.line([(WIDTH / 2 - 12, 6), (WIDTH / 2 - 12, Y_ROW + 50)]),
        svg.heading(WIDTH / 2, 14, "Backward: gradients", f"each arrow {rule} what it carries"),
        svg.group(_backward(sources, arrivals, assigning=rule == "assigns"), WIDTH / 2),
    ]
    story, tone = _story(arrivals, assigning=rule == "assigns")
    description = f"y = x[{typed}]. {story.replace('`', '')}"
    return picture(shapes, WIDTH, Y_ROW + 56, description) + note(story, tone)


def _middle(position: int) -> float:
    return LEFT + position * STEP + svg.CELL / 2


def _caption(position: int, y: float, content: object) -> str:
    return svg.pale(_middle(position), y, content, "middle", size=11)


def _row_names(suffix: str) -> Iterator[str]:
    for name, row in (("x", X_ROW), ("y", Y_ROW)):
        yield svg.text(0, row + svg.CELL / 2, name + suffix, code=True, font_weight=600)


def _ends(source: int, position: int) -> tuple[svg.Point, svg.Point]:
    """Return where an arrow touches x and y. Arrows that share an entry of x spread a little."""
    fan = 4 * max(-3, min(3, position - source))
    return (_middle(source) + fan, X_ROW + svg.CELL + 3), (_middle(position), Y_ROW - 3)


def _forward(typed: list[int]) -> Iterator[str]:
    yield from _row_names("")
    yield svg.pale(0, Y_ROW + 42, "index", size=11, code=True)
    for entry in range(SIZE):
        box = svg.cell(LEFT + entry * STEP, X_ROW, svg.label(entry), colour(entry))
        yield linked([_caption(entry, X_ROW - 11, entry), box], f"x{entry}")
    for position, written in enumerate(typed):
        source = written % SIZE
        arrow = svg.arrow(*_ends(source, position), line_colour(source), bend="y")
        box = svg.cell(LEFT + position * STEP, Y_ROW, svg.label(source), colour(source))
        yield linked([arrow, box, _caption(position, Y_ROW + 42, written)], f"x{source}")


def _backward(sources: list[int], arrivals: list[list[int]], assigning: bool) -> Iterator[str]:
    yield from _row_names(".grad")
    for entry, terms in enumerate(arrivals):
        kept = terms[-1:] if assigning else terms
        fill = blend(colour(entry), 42) if terms else WASH
        box = svg.cell(LEFT + entry * STEP, X_ROW, sum(kept), fill, wrong=kept != terms)
        addition = "+".join(map(str, kept)) if len(kept) > 1 else ""
        yield linked([_caption(entry, X_ROW - 11, addition), box], f"x{entry}")
    for position, source in enumerate(sources):
        lost = assigning and source in sources[position + 1 :]
        end, start = _ends(source, position)
        dashes = "3 4" if lost else "none"
        arrow = svg.arrow(start, end, line_colour(source), bend="y", stroke_dasharray=dashes)
        box = svg.cell(LEFT + position * STEP, Y_ROW, ARRIVING[position], blend(colour(source), 42))
        fate = _caption(position, Y_ROW + 42, "lost" if lost else "")
        yield linked([arrow, box, fate], f"x{source}")


def _story(arrivals: list[list[int]], assigning: bool) -> tuple[str, str]:
    terms = max(arrivals, key=len)
    if len(terms) == 1:
        return "No entry is read twice, so adding and assigning agree. Repeat an index.", "plain"
    reads = f"`x[{arrivals.index(terms)}]` is read {len(terms)} times"
    total = f"{' + '.join(map(str, terms))} = {sum(terms)}"
    if assigning:
        return f"{reads}. Assigning keeps only the last gradient, {terms[-1]}, of {total}.", "bad"
    return f"{reads}, so its gradient is {total}. An entry that is never read gets 0.", "plain"
