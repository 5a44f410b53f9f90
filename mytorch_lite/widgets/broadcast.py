"""Broadcasting copies entries on the way forward, so their gradients add up on the way back."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite.course.palette import BAD, MUTED, blend, colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise
from mytorch_lite.widgets.toolkit.attempt import Attempt, attempt
from mytorch_lite.widgets.toolkit.controls import BadInput, entries, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

Shape = tuple[int, ...]

MAX_SIZE = 4
COLUMN = 177  # from one panel to the next
TOP, TITLE = 60, 36  # the room for the headings of the picture, and of a panel


def broadcast_explorer(unbroadcast: Callable[..., Any] | None = None) -> Explorer:
    """Show `a + b` for two typed shapes. Given your `unbroadcast`, also draw its results."""
    controls = {
        "a": text_box("shape of a", "(2, 1)", 180),
        "b": text_box("shape of b", "(3,)", 180),
    }
    return Explorer(draw_broadcast, controls, answers={"unbroadcast": unbroadcast})


def draw_broadcast(a: str, b: str, unbroadcast: Callable[..., Any] | None = None) -> str:
    shapes = {"a": _read_shape(a), "b": _read_shape(b)}
    result = _result_shape(*shapes.values())
    grad = np.arange(1.0, math.prod(result) + 1).reshape(result)
    row = TITLE + len(np.atleast_2d(grad)) * svg.PITCH + 22
    drawn = [
        svg.heading(2, 10, "forward", "each entry is copied to fill the result's shape"),
        svg.heading(2 * COLUMN + 2, 10, "backward", "the gradients of an entry's copies add up"),
        *(svg.line([(x + 2, 41), (x + 2 * COLUMN - 24, 41)]) for x in (0, 2 * COLUMN)),
    ]
    verdict = ""
    first_colour = 0
    for i, (name, shape) in enumerate(shapes.items()):
        operand = _Operand(name, shape, grad, first_colour)
        panels = list(operand.panels())
        if unbroadcast is not None:
            yours = attempt(_as_array, unbroadcast, grad, shape)
            panels.append(operand.panel_of(yours))
            verdict = verdict or yours.note("unbroadcast") or operand.complaint_about(yours.value)
        drawn.append(svg.group(panels, 2, TOP + i * row))
        first_colour += math.prod(shape)
    if unbroadcast is not None and not verdict:
        verdict = praise("unbroadcast", unbroadcast, "Your `unbroadcast` gives both gradients.")
    description = f"Shapes {shapes['a']} and {shapes['b']} broadcast to {result}, and back."
    return picture(drawn, WIDTH, TOP + 2 * row - 16, description) + verdict


def _read_shape(text: str) -> Shape:
    if not entries(text):
        return ()
    return tuple(whole_numbers(text, "size", low=1, high=MAX_SIZE, most=2))


def _result_shape(a: Shape, b: Shape) -> Shape:
    for size, other in zip(reversed(a), reversed(b), strict=False):
        if size != other and 1 not in (size, other):
            raise BadInput(
                f"Shapes {a} and {b} do not broadcast. Compared from the right, one axis has the "
                f"sizes {size} and {other}. These must be equal, or one of them must be 1."
            )
    return np.broadcast_shapes(a, b)


def _as_array(unbroadcast: Callable[..., Any], grad: np.ndarray, shape: Shape) -> np.ndarray:
    returned = unbroadcast(grad, shape)
    if not isinstance(returned, np.ndarray | np.generic | float):
        raise TypeError(f"it must return an ndarray, not {type(returned).__name__}")
    return np.asarray(returned, dtype=float)


class _Operand:
    """Draws one row of the picture. Entries are numbered, and each has a colour and a link."""

    def __init__(self, name: str, shape: Shape, grad: np.ndarray, first_colour: int) -> None:
        self.name, self.grad, self.first_colour = name, grad, first_colour
        self.own = np.arange(math.prod(shape)).reshape(shape)
        self.copies = np.broadcast_to(self.own, grad.shape)
        self.gradient = np.bincount(self.copies.ravel(), grad.ravel()).reshape(shape)

    def panels(self) -> Iterator[str]:
        yield self._panel(0, self.name, self.own)
        yield self._panel(1, "copied", self.copies, pale=True)
        yield self._panel(2, "grad", self.copies, self.grad, pale=True)
        yield self._panel(3, f"gradient of {self.name}", self.own, self.gradient)
        y = TITLE + svg.CELL / 2
        for column, left in ((0, self.own), (2, self.copies)):
            start = column * COLUMN + np.atleast_2d(left).shape[1] * svg.PITCH + 4
            yield svg.arrow((start, y), ((column + 1) * COLUMN - 8, y))

    def panel_of(self, yours: Attempt) -> str:
        if yours.problem is None and yours.value.shape == self.own.shape:
            wrong = ~np.isclose(yours.value, self.gradient)
            return self._panel(4, "yours", self.own, yours.value, wrong=wrong)
        remark = "nothing to draw" if yours.problem else f"shape {yours.value.shape}"
        words = svg.text(0, 17, remark, size=12, fill=MUTED if yours.unwritten else BAD)
        return svg.group([svg.heading(0, 0, "yours"), words], 4 * COLUMN)

    def complaint_about(self, yours: np.ndarray) -> str:
        call = f"Your `unbroadcast(grad, {self.own.shape})`"
        if yours.shape != self.own.shape:
            return note(f"{call} has shape {yours.shape}, and not that of `{self.name}`.", "bad")
        if not np.allclose(yours, self.gradient):
            return note(f"{call} differs from the gradient of `{self.name}` where marked.", "bad")
        return ""

    def _panel(
        self,
        column: int,
        title: str,
        owners: np.ndarray,
        values: np.ndarray | None = None,
        *,
        pale: bool = False,
        wrong: np.ndarray | None = None,
    ) -> str:
        """Draw a grid. `owners` gives each cell's entry. Without `values`, cells show its name."""
        shapes = [svg.heading(0, 0, title, f"shape {owners.shape}")]
        for position, ((i, j), entry) in enumerate(np.ndenumerate(np.atleast_2d(owners))):
            key, fill = f"{self.name}{entry}", colour(self.first_colour + entry)
            cell = svg.cell(
                j * svg.PITCH,
                TITLE + i * svg.PITCH,
                key if values is None else f"{values.flat[position]:.3g}",
                blend(fill, 45) if pale else fill,
                wrong=wrong is not None and wrong.flat[position],
            )
            terms = " + ".join(f"{term:g}" for term in self.grad[self.copies == entry])
            shapes.append(linked(cell, key, tip=f"the gradient of {key} is {terms}"))
        return svg.group(shapes, column * COLUMN)
