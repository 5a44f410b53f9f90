"""Makes SVG shapes as strings. Text is escaped here, so callers need not escape it.

A shape's other keyword arguments are CSS properties, such as `stroke_dasharray="4 3"`.
"""

import math
from collections.abc import Iterable
from functools import partial
from html import escape
from string import ascii_lowercase
from typing import Any

from mytorch_lite.course.palette import BAD, BADGE, INK, MUTED, ON_BADGE, ON_PALETTE, PALETTE, RULE

Point = tuple[float, float]
Shapes = str | Iterable[str]

CELL = 30  # the side of a cell
PITCH = 34  # from one cell to the next
CODE_WIDTH = 0.61  # of one monospaced character, in font sizes


def label(index: int) -> str:
    """Return the name of sequence or piece number `index`: a, b, c, ..."""
    return ascii_lowercase[index]


def printable(content: object) -> str:
    """Return `content` as text with no control characters, which would spoil an SVG image."""
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in str(content))


def join(shapes: Shapes) -> str:
    return shapes if isinstance(shapes, str) else "".join(shapes)


def group(shapes: Shapes, x: float = 0, y: float = 0) -> str:
    """Move `shapes` right by `x` and down by `y`."""
    return f'<g transform="translate({x:g} {y:g})">{join(shapes)}</g>'


def text(
    x: float,
    y: float,
    content: object,
    *,
    anchor: str = "start",
    size: float = 13,
    fill: str = INK,
    code: bool = False,
    **style: object,
) -> str:
    """Draw a line of text at height `y`. `anchor` puts its "start", "middle" or "end" at `x`."""
    css = _css({"fill": fill, "font-size": f"{size:g}px", **style})
    font = ' class="mt-code"' if code else ""
    place = f'x="{x:g}" y="{y:g}" text-anchor="{anchor}"'
    return f"<text {place}{font}{css}>{escape(printable(content))}</text>"


def pale(x: float, y: float, content: object, anchor: str = "start", **style: Any) -> str:
    """Draw small, pale text, such as a remark or the number on an axis."""
    return text(x, y, content, anchor=anchor, fill=MUTED, **{"size": 12, **style})


def heading(
    x: float, y: float, title: str, remark: str = "", *, code: bool = False, anchor: str = "start"
) -> str:
    """Draw a panel's title, with a paler remark on the line below."""
    quiet = pale(x, y + 17, remark, anchor, code=code) if remark else ""
    return text(x, y, title, anchor=anchor, code=code, font_weight=600) + quiet


centred_heading = partial(heading, anchor="middle")


def rect(
    x: float,
    y: float,
    width: float,
    height: float,
    fill: str = "none",
    *,
    radius: float = 5,
    **style: object,
) -> str:
    place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="{radius:g}"'
    return f"<rect {place}{_css({'fill': fill, **style})}/>"


def circle(x: float, y: float, radius: float, fill: str, **style: object) -> str:
    return f'<circle cx="{x:g}" cy="{y:g}" r="{radius:g}"{_css({"fill": fill, **style})}/>'


def cell(
    x: float,
    y: float,
    content: object = "",
    fill: str | None = None,
    *,
    width: float = CELL,
    height: float = CELL,
    wrong: bool = False,
) -> str:
    """Draw a labelled box with its top left corner at (x, y). Its text shrinks to fit.

    `fill` is a `colour`, a `blend` or WASH. Without one the box is dashed, like padding.
    A `wrong` cell gets a ring and a cross, so a reader need not rely on colour.
    """
    if fill is None:
        box = rect(x + 0.5, y + 0.5, width - 1, height - 1, stroke=RULE, stroke_dasharray="3 3")
    else:
        box = rect(x, y, width, height, fill)
    ink = MUTED if fill is None else ON_PALETTE if fill in PALETTE else INK
    size = min(13, (width - 4) / (CODE_WIDTH * max(len(str(content)), 1)))
    middle = x + width / 2, y + height / 2
    words = text(*middle, content, anchor="middle", size=size, fill=ink, code=True)
    mark = _wrong_mark(x, y, width, height) if wrong else ""
    return f'<g class="mt-cell">{box}{words}</g>{mark}'


def path(outline: str, stroke: str = MUTED, width: float = 1.5, **style: object) -> str:
    css = _css({"fill": "none", "stroke": stroke, "stroke-width": width, **style})
    return f'<path d="{outline}"{css}/>'


def line(points: Iterable[Point], stroke: str = RULE, width: float = 1, **style: object) -> str:
    """Draw straight lines through `points`."""
    return path("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points), stroke, width, **style)


def arrow(
    start: Point,
    end: Point,
    stroke: str = MUTED,
    width: float = 1.5,
    *,
    bend: str | None = None,
    **style: object,
) -> str:
    """Draw an arrow. With `bend`, "x" or "y", it curves to leave and arrive along that axis."""
    (x0, y0), (x1, y1) = start, end
    angle = math.atan2(0 if bend == "x" else y1 - y0, 0 if bend == "y" else x1 - x0)
    dx, dy = math.cos(angle), math.sin(angle)
    head = 4 + 2 * width
    x, y = x1 - head * dx, y1 - head * dy
    pull = abs((x - x0) * dx + (y - y0) * dy) / 2
    controls = f"{x0 + pull * dx:.1f} {y0 + pull * dy:.1f} {x - pull * dx:.1f} {y - pull * dy:.1f}"
    shaft = path(f"M{x0:g} {y0:g}C{controls} {x:.1f} {y:.1f}", stroke, width, **style)
    across, down = -dy * head / 2, dx * head / 2
    tip = [end, (x + across, y + down), (x - across, y - down)]
    return shaft + line(tip, "none", 0, **{**style, "fill": stroke})


def _wrong_mark(x: float, y: float, width: float, height: float) -> str:
    right, top = x + width - 2, y + 1
    ring = rect(x - 1, y - 1, width + 2, height + 2, radius=6, stroke=BAD, stroke_width=2)
    cross = path(f"M{right - 2.5:g} {top - 2.5:g}l5 5m0 -5l-5 5", ON_BADGE)
    return f'<g class="mt-wrong">{ring}{circle(right, top, 6, BADGE)}{cross}</g>'


def _css(style: dict[str, object]) -> str:
    rules = ";".join(f"{name.replace('_', '-')}:{value}" for name, value in style.items())
    return f' style="{rules}"'
