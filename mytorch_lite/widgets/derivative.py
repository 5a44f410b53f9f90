"""Draws an op's forward and backward as curves, the learner's over the expected ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.course.palette import BAD, INK, PAPER, blend, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise
from mytorch_lite.widgets.toolkit.attempt import Attempt, attempt
from mytorch_lite.widgets.toolkit.axes import Axes
from mytorch_lite.widgets.toolkit.controls import choice, slider
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, note, picture

STEPS = 80  # along the axis of the input
PLOT_WIDTH, PLOT_HEIGHT = 360, 200
EXPECTED = blend(colour(0), 65)


@dataclass(frozen=True)
class Curve:
    """Holds a function, the range of inputs to draw, and the function's further arguments."""

    function: Callable[..., np.ndarray]  # must accept complex numbers
    low: float
    high: float
    constants: tuple[float, ...] = ()

    def at(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the function's values and its slopes.

        A tiny imaginary step gives the slope to full precision (the complex-step method). So
        this file needs no formula for a derivative, which would be an exercise's answer.
        """
        step = 1e-30
        results = self.function(inputs + step * 1j, *self.constants)
        return results.real, results.imag / step


def _gelu(a: np.ndarray) -> np.ndarray:
    return a * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3))) / 2


CURVES = {
    "Sin": [Curve(np.sin, -4, 4)],
    "Exp": [Curve(np.exp, -2, 2)],
    "Log": [Curve(np.log, 0.2, 4.2)],
    "ReLU": [Curve(lambda a: a * (a.real > 0), -2, 2)],
    "Sigmoid": [Curve(lambda a: 1 / (1 + np.exp(-a)), -6, 6)],
    "Tanh": [Curve(np.tanh, -4, 4)],
    "Pow": [Curve(pow, -2, 2, (3,)), Curve(pow, 0.2, 4.2, (0.5,))],
    "GELU": [Curve(_gelu, -4, 4)],
}


def derivative_explorer(*ops: type) -> Explorer:
    """Draw each of `ops`, which are element-wise Functions, over its expected curves."""
    names = [getattr(op, "__name__", repr(op)) for op in ops]
    if not names or not set(names) <= set(CURVES):
        raise ValueError(f"derivative_explorer draws ops named {', '.join(CURVES)}; got {names}")
    options = [
        (", exponent ".join([name, *map(str, curve.constants)]), (name, curve))
        for name in names
        for curve in CURVES[name]
    ]
    point = slider("input a", STEPS * 5 // 8, 0, STEPS)
    point.readout = False  # the picture says which input this position stands for
    controls = {"op": choice("op", options), "point": point, "grad": choice("grad", [1, 3, -2])}

    def draw(op: tuple[str, Curve], point: int, grad: float, **latest: Any) -> str:
        name, curve = op
        return draw_derivative(name, latest[name], curve, point, grad)

    return Explorer(draw, controls, answers=dict(zip(names, ops, strict=True)))


def draw_derivative(name: str, op: Any, curve: Curve, point: int, grad: float) -> str:
    """Draw `op` over `curve` and mark input number `point`. `grad` arrives at every entry."""
    inputs = np.linspace(curve.low, curve.high, STEPS + 1).round(6)
    results, slopes = curve.at(inputs)
    forward = attempt(_forward, op, inputs, curve.constants)
    backward = forward if forward.problem else attempt(_backward, op, inputs, curve.constants, grad)
    left, right = _Plot(inputs, results, forward), _Plot(inputs, grad * slopes, backward)
    slope = right.shown[point] / grad
    line = "its tangent" if backward.problem else "a line with the slope that backward claims"
    shapes = [
        svg.heading(50, 12, "forward", f"the result, and {line}"),
        svg.group([*left.shapes(point), left.tangent(point, slope)], 50, 50),
        svg.heading(485, 12, "backward", f"the gradient that it returns when grad is {grad:g}"),
        svg.group(right.shapes(point), 485, 50),
    ]
    description = f"{name} and its gradient, from {curve.low:g} to {curve.high:g}."
    verdict = (
        left.complaint(f"{name}.forward")
        or right.complaint(f"{name}.backward")
        or praise(name, op, f"Both halves of `{name}` lie on the expected curves.")
    )
    return picture(shapes, WIDTH, 320, description) + verdict


@no_grad()  # as in the engine
def _forward(op: Any, inputs: np.ndarray, constants: tuple[float, ...]) -> np.ndarray:
    return _numbers(op.forward(ContextManager(), Tensor(inputs, True), *constants), inputs)


@no_grad()
def _backward(op: Any, inputs: np.ndarray, constants: tuple[float, ...], grad: float) -> np.ndarray:
    ctx = ContextManager()
    op.forward(ctx, Tensor(inputs, True), *constants)
    returned = op.backward(ctx, Tensor(np.full_like(inputs, grad)))
    return _numbers(returned[0] if isinstance(returned, tuple | list) else returned, inputs)


def _numbers(returned: Any, inputs: np.ndarray) -> np.ndarray:
    if not isinstance(returned, Tensor) or returned.shape != inputs.shape:
        raise TypeError("it must return a Tensor with the shape of the input")
    return returned.data.astype(float)


class _Plot:
    """Draws the expected curve, with the learner's over it if there is one."""

    def __init__(self, inputs: np.ndarray, expected: np.ndarray, tried: Attempt) -> None:
        self.inputs, self.expected, self.tried, self.yours = inputs, expected, tried, tried.value
        self.shown = shown = expected if tried.problem else tried.value
        self.wrong = ~np.isclose(shown, expected)
        # Make room for a wrong curve, but never so much that the expected one is flattened.
        reach = 5 * abs(expected).max()
        self.axes = Axes(inputs, [*expected, *shown.clip(-reach, reach)], PLOT_WIDTH, PLOT_HEIGHT)

    def shapes(self, point: int) -> Iterator[str]:
        yield from self.axes.frame()
        yield self.axes.curve(self.inputs, self.expected, EXPECTED, 8, stroke_linejoin="round")
        if self.yours is not None:
            yield self.axes.curve(self.inputs, self.yours, INK, 1.5)
            for a, height in np.column_stack([self.inputs, np.nan_to_num(self.yours)])[self.wrong]:
                yield svg.circle(*self.axes.place(a, height), 2.5, BAD)
        x, y = self.axes.place(self.inputs[point], self.expected[point])
        yield svg.line([(x, 0), (x, PLOT_HEIGHT)], stroke_dasharray="3 3")
        yield svg.circle(x, y, 4.5, line_colour(1), stroke=PAPER)
        yield from self._readout(point)

    def complaint(self, name: str) -> str:
        if not self.wrong.any():
            return self.tried.note(name)
        count = f"{self.wrong.sum()} of these {self.wrong.size} inputs"
        return note(f"`{name}` is wrong at {count}. Dots mark them.", "bad")

    def tangent(self, point: int, slope: float) -> str:
        near = self.inputs[abs(np.arange(STEPS + 1) - point) <= STEPS // 5]
        rise = (near - self.inputs[point]) * np.nan_to_num(slope).clip(-1e6, 1e6)
        return self.axes.curve(near, self.expected[point] + rise, line_colour(1), 2)

    def _readout(self, point: int) -> Iterator[str]:
        y = PLOT_HEIGHT + 50
        yield svg.text(0, y, f"at a = {self.inputs[point]:g}")
        yield svg.line([(92, y), (112, y)], EXPECTED, 8)
        yield svg.text(118, y, f"expected {self.expected[point] + 0:.3g}")
        if self.yours is not None:
            ink = BAD if self.wrong[point] else INK
            yield svg.line([(235, y), (255, y)], INK, 1.5)
            yield svg.text(261, y, f"yours {self.yours[point] + 0:.3g}", fill=ink)
