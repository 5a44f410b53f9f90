"""Draws a matrix and its pieces, with values that flow forward and gradients that flow back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from mytorch_lite.course.palette import MUTED, blend, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, picture

GAP = 36  # between two pieces
FLOW = 92  # between the pieces and the whole
TOP = 92

Place = tuple[int, int]  # in the whole: along the dim, and across it
DrawCell = Callable[[float, float, Place, bool], str]  # x, y, the place, whether it is an input's


@dataclass(frozen=True)
class Cut:
    """Describes a matrix and the pieces that it is cut into, or made of."""

    sizes: list[int]
    dim: int
    across: int
    joining: bool  # whether the pieces are the input

    @property
    def axis(self) -> int:
        return self.dim % 2

    @property
    def call(self) -> str:
        names = ", ".join(map(svg.label, range(len(self.sizes))))
        if self.joining:
            return f"y = cat([{names}], dim={self.dim})"
        return f"{names} = split(x, {self.sizes}, dim={self.dim})"

    def span(self, piece: int) -> range:
        return range(sum(self.sizes[:piece]), sum(self.sizes[: piece + 1]))

    def shape(self, along: int) -> tuple[int, int]:
        return (along, self.across) if self.axis == 0 else (self.across, along)

    def index(self, piece: int) -> str:
        span = self.span(piece)
        return f"[{':, ' * self.axis}{span.start}:{span.stop}]"

    def places(self, span: range) -> list[Place]:
        """List the places of `span`, row by row."""
        return sorted(product(span, range(self.across)), key=lambda place: place[self.axis])

    def reading_order(self, of_pieces: bool) -> list[Place]:
        """List every place, going through one piece after another, or through the whole."""
        pieces = [self.span(piece) for piece in range(len(self.sizes))]
        spans = pieces if of_pieces else [range(sum(self.sizes))]
        return [place for span in spans for place in self.places(span)]

    def point(self, along: float, flow: float) -> svg.Point:
        """Return (x, y) for a distance along the dim, and one in the direction that values flow."""
        return (flow, along) if self.axis == 0 else (along, flow)


def draw_cut(cut: Cut, story: str, gradient_cell: DrawCell | None = None) -> str:
    """Draw forward beside backward. `story` goes into the description.

    A quiz draws the cells of backward itself, with `gradient_cell`, and gets no arrows there.
    """
    back = (
        "y's gradient is split among the pieces"
        if cut.joining
        else "the pieces' gradients are joined"
    )
    along = sum(cut.sizes) * svg.PITCH + (len(cut.sizes) - 1) * GAP - 4
    width, height = cut.point(along, 2 * cut.across * svg.PITCH + FLOW - 4)
    shapes = [svg.line([(WIDTH / 2, 6), (WIDTH / 2, TOP + height + 40)])]
    for middle, title, remark, panel in [
        (WIDTH / 4, "Forward: values", cut.call, _panel(cut, False, None)),
        (WIDTH * 3 / 4, "Backward: gradients", back, _panel(cut, True, gradient_cell)),
    ]:
        shapes += [
            svg.heading(middle, 14, title, anchor="middle"),
            svg.text(middle, 33, remark, anchor="middle", fill=MUTED, code=remark != back),
            svg.group(panel, middle - width / 2, TOP),
        ]
    description = f"{cut.call}, with pieces of sizes {cut.sizes}. {story}"
    return picture(shapes, WIDTH, TOP + height + 46, description)


def _panel(cut: Cut, backward: bool, own_cell: DrawCell | None) -> Iterator[str]:
    """Draw one direction. In both, the inputs are at the top or on the left."""
    thickness = cut.across * svg.PITCH
    pieces_at, whole_at = (0, thickness + FLOW) if cut.joining else (thickness + FLOW, 0)
    inset = (len(cut.sizes) - 1) * GAP / 2  # centres the whole
    order = cut.reading_order(of_pieces=cut.joining != backward)
    suffix = ".grad" * backward
    for piece, size in enumerate(cut.sizes):
        fill = blend(colour(piece), 42) if backward else colour(piece)
        for place in cut.places(cut.span(piece)):
            number = order.index(place) + 1
            for shift, flow in [(piece * GAP, pieces_at), (inset, whole_at)]:
                corner = cut.point(place[0] * svg.PITCH + shift, flow + place[1] * svg.PITCH)
                if own_cell:
                    yield own_cell(*corner, place, flow == 0)
                else:
                    box = svg.cell(*corner, f"g{number}" if backward else number, fill)
                    yield linked(box, f"v{place[0]}-{place[1]}", f"p{piece}")
        start = cut.span(piece).start * svg.PITCH
        yield _name(cut, svg.label(piece) + suffix, size, start + piece * GAP, pieces_at)
        if not own_cell:
            yield _flow(cut, piece, inset, backward)
    name = "y" if cut.joining else "x"
    yield _name(cut, name + suffix, sum(cut.sizes), inset, whole_at)


def _name(cut: Cut, name: str, size: int, along: float, flow: float) -> str:
    """Write a tensor's name and shape, on the side that faces away from the arrows."""
    middle, thickness = along + (size * svg.PITCH - 4) / 2, cut.across * svg.PITCH - 4
    shape, first = str(cut.shape(size)), flow == 0
    if cut.axis == 0:
        x, anchor = (-8, "end") if first else (flow + thickness + 8, "start")
        return svg.heading(x, middle - 8, name, shape, code=True, anchor=anchor)
    y = -29 if first else flow + thickness + 13
    return svg.heading(middle, y, name, shape, code=True, anchor="middle")


def _flow(cut: Cut, piece: int, inset: float, backward: bool) -> str:
    """Draw a band from a piece to its part of the whole, and the arrow along it."""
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
