"""Plots curves. Like the other pictures, a plot follows the theme and needs only NumPy."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike

from mytorch_lite.course.palette import line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.axes import Axes, is_drawable
from mytorch_lite.widgets.toolkit.page import note, picture
from mytorch_lite.widgets.toolkit.still import as_still

_WIDTH, _HEIGHT = 476, 180
_DASHES = ("none", "7 4", "2 4")  # so that curves differ in more than their colour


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
    visible = every[is_drawable(every).all(axis=1)]
    cause = "nan, infinite or not above 0" if log else "nan or infinite"
    missing = len(every) - len(visible)
    remark = note(f"{missing} of {len(every)} values are {cause}, and not drawn.") * bool(missing)
    if not len(visible):
        return remark or note("There are no numbers to plot yet.")

    axes = Axes(visible[:, 0], visible[:, 1], _WIDTH, _HEIGHT, log)
    shapes = list(axes.frame(x_label))
    for number, (label, dashes) in enumerate(zip(points, cycle(_DASHES))):
        pieces = axes.pieces(*points[label].T)
        shapes += [svg.circle(*piece[0], 2, line_colour(number)) for piece in pieces]
        if label:  # its entry in the legend
            pieces.append([(_WIDTH + 20, 20 * number), (_WIDTH + 48, 20 * number)])
            shapes.append(svg.pale(_WIDTH + 56, 20 * number, label))
        shapes += [svg.line(p, line_colour(number), 2, stroke_dasharray=dashes) for p in pieces]
    whole = [svg.heading(0, 12, y_label), svg.group(shapes, 64, 36)]
    return picture(whole, 720, _HEIGHT + 84, f"A plot of {y_label} against {x_label}.") + remark


def _points(x: ArrayLike | None, y: ArrayLike, log: bool) -> np.ndarray:
    """Return a row (x, height) for each value."""
    with np.errstate(all="ignore"):
        heights = np.log10(np.asarray(y, float)) if log else np.asarray(y, float)
    places = np.arange(heights.size) if x is None else np.asarray(x, float)
    if heights.ndim != 1 or places.shape != heights.shape:
        raise ValueError(
            f"x and y must be flat and equally long; got shapes {places.shape} and {heights.shape}"
        )
    return np.column_stack([places, heights])
