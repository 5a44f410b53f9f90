"""Plots curves. Like the other pictures, a plot follows the theme and needs only NumPy."""

from collections.abc import Mapping
from itertools import cycle, groupby

import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike

from mytorch_lite.course.palette import WASH, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import note, picture
from mytorch_lite.widgets.toolkit.still import as_still

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 540, 36, 216
_DASHES = ("none", "7 4", "2 4")  # so that curves differ in more than their colour
_LARGEST = 1e300  # the distance between two larger numbers may overflow


def line_plot(
    y: ArrayLike | Mapping[str, ArrayLike],
    x_label: str,
    y_label: str,
    *,
    x: ArrayLike | None = None,
    log: bool = False,
) -> None:
    """Show the numbers `y` as a curve, or a dict from labels to numbers as several curves.

    `x` holds their places, by default 0, 1, 2, ... With `log`, the y axis is logarithmic.
    """
    curves = y if isinstance(y, Mapping) else {"": y}
    display(HTML(as_still(draw(curves, x_label, y_label, x, log))))


def draw(
    curves: Mapping[str, ArrayLike], x_label: str, y_label: str, x: ArrayLike | None, log: bool
) -> str:
    points = {label: _points(x, y, log) for label, y in curves.items()}
    every = np.concatenate([np.empty((0, 2)), *points.values()])
    visible = every[~np.isnan(every).any(axis=1)]
    cause = "nan, infinite or not above 0" if log else "nan or infinite"
    missing = len(every) - len(visible)
    remark = note(f"{missing} of {len(every)} values are {cause}, and not drawn.") * bool(missing)
    if not len(visible):
        return remark or note("There are no numbers to plot yet.")

    across = _ticks(visible[:, 0])
    up = _ticks(visible[:, 1], smallest_step=1) if log else _ticks(np.append(visible[:, 1], 0))

    def place(x: float, y: float) -> svg.Point:
        return (
            _LEFT + (x - across[0]) / np.ptp(across) * (_RIGHT - _LEFT),
            _BOTTOM - (y - up[0]) / np.ptp(up) * (_BOTTOM - _TOP),
        )

    x_title = svg.pale((_LEFT + _RIGHT) / 2, _BOTTOM + 36, x_label, "middle")
    shapes = [svg.heading(0, 12, y_label), x_title]
    shapes += [svg.pale(place(at, up[0])[0], _BOTTOM + 16, f"{at:g}", "middle") for at in across]
    for tick in up:
        _, height = place(across[0], tick)
        shapes.append(svg.line([(_LEFT, height), (_RIGHT, height)], WASH))
        shapes.append(svg.pale(_LEFT - 8, height, f"1e{tick:.0f}" if log else f"{tick:g}", "end"))
    for number, (label, dashes) in enumerate(zip(points, cycle(_DASHES))):
        pieces = _unbroken([place(*point) for point in points[label]])
        shapes += [svg.circle(*piece[0], 2, line_colour(number)) for piece in pieces]
        if label:
            height = _TOP + 20 * number
            pieces.append([(_RIGHT + 20, height), (_RIGHT + 48, height)])
            shapes.append(svg.pale(_RIGHT + 56, height, label))
        shapes += [svg.line(p, line_colour(number), 2, stroke_dasharray=dashes) for p in pieces]
    return picture(shapes, 720, _BOTTOM + 48, f"A plot of {y_label} against {x_label}.") + remark


def _points(x: ArrayLike | None, y: ArrayLike, log: bool) -> np.ndarray:
    """Return a row (x, height) for each value, with nan where it cannot be drawn."""
    with np.errstate(all="ignore"):
        heights = np.log10(np.asarray(y, float)) if log else np.asarray(y, float)
    places = np.arange(heights.size) if x is None else np.asarray(x, float)
    if heights.ndim != 1 or places.shape != heights.shape:
        raise ValueError(
            f"x and y must be flat and equally long; got shapes {places.shape} and {heights.shape}"
        )
    points = np.column_stack([places, heights])
    return np.where(abs(points) < _LARGEST, points, np.nan)


def _ticks(values: np.ndarray, smallest_step: float = 1e-300) -> np.ndarray:
    """Return a few round numbers that reach from below `values` to above them."""
    low, high = values.min(), values.max()
    rough = max((high - low or abs(high) or 1) / 5, smallest_step)
    unit = 10 ** np.floor(np.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = np.floor(low / step)
    return step * (first + np.arange(max(np.ceil(high / step) - first, 1) + 1))


def _unbroken(points: list[svg.Point]) -> list[list[svg.Point]]:
    runs = groupby(points, key=lambda point: np.isnan(point).any())
    return [list(run) for is_gap, run in runs if not is_gap]
