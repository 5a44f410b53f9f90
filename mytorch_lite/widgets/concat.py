"""The concat and split explorer: values flow one way, so which way do gradients flow?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from mytorch_lite.course.palette import MUTED, blend, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import BadInput, choice, slider, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture
from mytorch_lite.widgets.toolkit.svg import label

MOST_PIECES, MOST_IN_ALL = 4, 8
GAP = 36  # between two pieces
FLOW = 92  # between the pieces and the whole
TOP = 92

Place = tuple[int, int]  # in the whole: along the dim, and across it


def concat_explorer() -> Explorer:
    """Choose the pieces and the dim; see values flow forward and gradients flow back."""
    controls = {
        "operation": choice("operation", ["cat", "split"]),
        "sizes": text_box("sizes", "2, 3, 1", 160),
        "dim": choice("dim", [0, 1, -1, -2], 1),
        "across": slider("other axis", 2, 1, 3),
    }
    return Explorer(draw, controls)


@dataclass(frozen=True)
class Cut:
    """A matrix and the pieces that it is cut into, or made of."""

    sizes: list[int]
    axis: int
    across: int
    joining: bool  # whether the pieces are the input

    def span(self, piece: int) -> range:
        return range(sum(self.sizes[:piece]), sum(self.sizes[: piece + 1]))

    def shape(self, along: int) -> tuple[int, int]:
        return (along, self.across) if self.axis == 0 else (self.across, along)

    def index(self, piece: int) -> str:
        span = self.span(piece)
        return f"[{':, ' * self.axis}{span.start}:{span.stop}]"

    def reading_order(self, of_pieces: bool) -> list[Place]:
        """Every place, row by row: through one piece after another, or through the whole."""
        pieces = [self.span(piece) for piece in range(len(self.sizes))]
        return [
            place
            for span in (pieces if of_pieces else [range(sum(self.sizes))])
            for place in sorted(product(span, range(self.across)), key=lambda p: p[self.axis])
        ]

    def point(self, along: float, flow: float) -> svg.Point:
        """Pieces lie along their dim, and values flow across it."""
        return (flow, along) if self.axis == 0 else (along, flow)


def draw(operation: str, sizes: str, dim: int, across: int) -> str:
    lengths = whole_numbers(sizes, "size", low=1, high=MOST_IN_ALL, most=MOST_PIECES)
    if sum(lengths) > MOST_IN_ALL:
        raise BadInput(f"The sizes add up to {sum(lengths)}: at most {MOST_IN_ALL} can be drawn.")
    cut = Cut(lengths, dim % 2, across, joining=operation == "cat")
    names = ", ".join(map(label, range(len(lengths))))
    if cut.joining:
        calls = f"y = cat([{names}], dim={dim})", "y's gradient is split among the pieces"
    else:
        calls = f"{names} = split(x, {lengths}, dim={dim})", "the pieces' gradients are joined"
    along = sum(lengths) * svg.PITCH + (len(lengths) - 1) * GAP - 4
    width, height = cut.point(along, 2 * across * svg.PITCH + FLOW - 4)
    shapes = [svg.line([(WIDTH / 2, 6), (WIDTH / 2, TOP + height + 40)])]
    for backward, middle in enumerate([WIDTH / 4, WIDTH * 3 / 4]):
        title = "Backward: gradients" if backward else "Forward: values"
        shapes += [
            svg.heading(middle, 14, title, anchor="middle"),
            svg.text(middle, 33, calls[backward], anchor="middle", fill=MUTED, code=not backward),
            svg.group(_panel(cut, bool(backward)), middle - width / 2, TOP),
        ]
    story = _story(cut, dim)
    description = f"{calls[0]}, with pieces of sizes {lengths}. {story.replace('`', '')}"
    return picture(shapes, WIDTH, TOP + height + 46, description) + note(story)


def _panel(cut: Cut, backward: bool) -> Iterator[str]:
    """The inputs come first, at the top or on the left, in both panels."""
    thickness = cut.across * svg.PITCH
    pieces_at, whole_at = (0, thickness + FLOW) if cut.joining else (thickness + FLOW, 0)
    inset = (len(cut.sizes) - 1) * GAP / 2  # centres the whole
    order = cut.reading_order(of_pieces=cut.joining != backward)
    suffix = ".grad" * backward
    for piece, size in enumerate(cut.sizes):
        fill = blend(colour(piece), 42) if backward else colour(piece)
        for place in product(cut.span(piece), range(cut.across)):
            number = order.index(place) + 1
            for shift, flow in [(piece * GAP, pieces_at), (inset, whole_at)]:
                corner = cut.point(place[0] * svg.PITCH + shift, flow + place[1] * svg.PITCH)
                box = svg.cell(*corner, f"g{number}" if backward else number, fill)
                yield linked(box, f"v{place[0]}-{place[1]}", f"p{piece}")
        start = cut.span(piece).start * svg.PITCH
        yield _name(cut, label(piece) + suffix, size, start + piece * GAP, pieces_at)
        yield _flow(cut, piece, inset, backward)
    name = "y" if cut.joining else "x"
    yield _name(cut, name + suffix, sum(cut.sizes), inset, whole_at)


def _name(cut: Cut, name: str, size: int, along: float, flow: float) -> str:
    """A tensor's name and shape, on the side that faces away from the arrows."""
    middle, thickness = along + (size * svg.PITCH - 4) / 2, cut.across * svg.PITCH - 4
    shape, first = str(cut.shape(size)), flow == 0
    if cut.axis == 0:
        x, anchor = (-8, "end") if first else (flow + thickness + 8, "start")
        return svg.heading(x, middle - 8, name, shape, code=True, anchor=anchor)
    y = -29 if first else flow + thickness + 13
    return svg.heading(middle, y, name, shape, code=True, anchor="middle")


def _flow(cut: Cut, piece: int, inset: float, backward: bool) -> str:
    """A band from a piece to its part of the whole, and the arrow along it."""
    span, thickness = cut.span(piece), cut.across * svg.PITCH
    shifts = [piece * GAP, inset] if cut.joining else [inset, piece * GAP]
    near, far = thickness - 1, thickness + FLOW - 3
    breadth = len(span) * svg.PITCH - 4
    a, b = (span.start * svg.PITCH + shift for shift in shifts)
    bend = (near + far) / 2
    edge = [(a, near), (a, bend), (b, bend), (b, far)]
    outline = edge + [(along + breadth, flow) for along, flow in reversed(edge)]
    points = ["{:g} {:g}".format(*cut.point(*point)) for point in outline]
    band = svg.path(
        "M{}C{} {} {}L{}C{} {} {}Z".format(*points), "none", fill=blend(colour(piece), 20)
    )
    ends = [cut.point(a + breadth / 2, near + 5), cut.point(b + breadth / 2, far - 5)]
    start, end = ends[::-1] if backward else ends
    arrow = svg.arrow(start, end, line_colour(piece), 2, bend="xy"[cut.axis])
    cells = (f"v{along}-{across}" for along, across in product(span, range(cut.across)))
    return linked([band, arrow], f"p{piece}", *cells, tip=cut.index(piece))


def _story(cut: Cut, dim: int) -> str:
    whole = "y.grad" if cut.joining else "x.grad"
    pairs = [(f"{label(n)}.grad", whole + cut.index(n)) for n in range(len(cut.sizes))]
    moves = ", ".join(f"`{' = '.join(pair if cut.joining else pair[::-1])}`" for pair in pairs)
    negative = f" For a matrix, dim {dim} is dim {cut.axis}." if dim < 0 else ""
    return f"Each gradient goes back the way that its value came: {moves}.{negative}"
