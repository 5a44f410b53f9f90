"""Draws the axes of a plot, and places curves in them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mytorch_lite.course.palette import RULE, WASH
from mytorch_lite.widgets.toolkit import svg

_LARGEST = 1e300  # the distance between two larger numbers may overflow


def is_drawable(values: ArrayLike) -> np.ndarray:
    return np.abs(values) < _LARGEST


class Axes:
    """Holds two scales that reach to round numbers around `xs` and `ys`. (0, 0) is the top left.

    With `log`, a height is the exponent of a power of ten.
    """

    def __init__(
        self, xs: ArrayLike, ys: ArrayLike, width: float, height: float, log: bool = False
    ) -> None:
        self.width, self.height, self._log = width, height, log
        self._across = _ticks(xs)
        self._up = _ticks(ys, smallest_step=1) if log else _ticks(np.append(ys, 0))

    def place(self, x: Any, y: Any) -> svg.Point:
        """Return the pixels of a point, or of arrays. A height beyond the scale is at its edge."""
        across = np.interp(x, self._across[[0, -1]], [0, self.width])
        return across, np.interp(y, self._up[[0, -1]], [self.height, 0])

    def frame(self, x_label: str = "", y_unit: str = "") -> Iterator[str]:
        for tick in self._up:
            _, y = self.place(0, tick)
            yield svg.line([(0, y), (self.width, y)], WASH if tick else RULE)
            yield svg.pale(-8, y, f"1e{tick:.0f}" if self._log else f"{tick:g}{y_unit}", "end")
        for tick in self._across:
            yield svg.pale(self.place(tick, 0)[0], self.height + 16, f"{tick:g}", "middle")
        yield svg.pale(self.width / 2, self.height + 36, x_label, "middle")

    def pieces(self, xs: ArrayLike, ys: ArrayLike) -> list[list[svg.Point]]:
        """Return a curve's points. It is cut where it is nan, or leaves the scale."""
        is_shown = is_drawable(xs) & np.isclose(np.clip(ys, *self._up[[0, -1]]), ys)
        points = np.column_stack(self.place(xs, ys)).tolist()
        runs = groupby(range(len(points)), is_shown.__getitem__)
        return [[points[i] for i in run] for shown, run in runs if shown]

    def curve(self, xs: ArrayLike, ys: ArrayLike, stroke: str, width: float, **style: Any) -> str:
        return svg.join(svg.line(piece, stroke, width, **style) for piece in self.pieces(xs, ys))


def _ticks(values: ArrayLike, smallest_step: float = 1e-300) -> np.ndarray:
    """Return a few round numbers that reach from below `values` to above them."""
    drawable = np.compress(is_drawable(values), values)
    low, high = drawable.min(), drawable.max()
    rough = max((high - low or abs(high) or 1) / 6, smallest_step)
    unit = 10 ** np.floor(np.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = np.floor(low / step)
    return step * (first + np.arange(max(np.ceil(high / step) - first, 1) + 1))
