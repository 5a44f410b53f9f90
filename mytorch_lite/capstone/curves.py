"""Draws a training run: a progress bar, the loss and the held-out accuracy."""

from collections.abc import Sequence

import numpy as np

from mytorch_lite.course.palette import MUTED, RULE, WASH, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, picture

_PLOT_WIDTH, _PLOT_HEIGHT = 350, 160
_HIGHEST_LOSS = 1.5  # guessing evenly among four classes costs ln 4 = 1.39
_SMOOTHING = 20  # steps


def draw_curves(
    title: str,
    losses: Sequence[float],
    accuracies: Sequence[float],
    steps: int,
    epochs: int,
    baseline: float,
) -> str:
    """Draw the run so far. `losses` has an entry for each step, and `accuracies` for each epoch."""
    status = f"step {len(losses)} of {steps}"
    if accuracies:
        status += f", {accuracies[-1]:.1%} right on held-out words"
    shapes = [
        svg.heading(10, 14, title),
        svg.text(WIDTH - 10, 14, status, anchor="end", fill=MUTED),
        svg.rect(10, 28, WIDTH - 20, 8, WASH, radius=4),
        svg.rect(10, 28, (WIDTH - 20) * len(losses) / steps, 8, colour(0), radius=4),
        svg.group(_loss_plot(losses, steps, epochs), 50, 80),
        svg.group(_accuracy_plot(accuracies, epochs, baseline), 490, 80),
    ]
    return picture(shapes, WIDTH, 285, f"{title}: {status}.")


def _loss_plot(losses: Sequence[float], steps: int, epochs: int) -> list[str]:
    ends = [1, *range(_SMOOTHING, len(losses) + 1, _SMOOTHING)]
    means = [
        _place(end / steps, float(np.mean(losses[:end][-_SMOOTHING:])) / _HIGHEST_LOSS)
        for end in ends
    ]
    ticks = [f"{loss:.1f}" for loss in np.linspace(0, _HIGHEST_LOSS, 4)]
    title = f"training loss, mean of {_SMOOTHING} steps"
    return [*_axes(title, ticks, epochs), svg.line(means, line_colour(0), 2)]


def _accuracy_plot(accuracies: Sequence[float], epochs: int, baseline: float) -> list[str]:
    points = [_place(epoch / epochs, share) for epoch, share in enumerate(accuracies, 1)]
    x, y = _place(1, baseline)
    return [
        *_axes("held-out accuracy", [f"{share:.0%}" for share in np.linspace(0, 1, 5)], epochs),
        svg.line([(0, y), (x, y)], MUTED, stroke_dasharray="4 3"),
        svg.pale(x, y + 28, f"dashed: the commonest class, {baseline:.0%}", "end"),
        svg.line(points, line_colour(1), 2) if points else "",
        *(svg.circle(*point, 3.5, line_colour(1)) for point in points),
    ]


def _axes(title: str, ticks: Sequence[str], epochs: int) -> list[str]:
    shapes = [svg.text(0, -20, title)]
    for tick, height in zip(ticks, np.linspace(0, 1, len(ticks)), strict=True):
        x, y = _place(1, height)
        shapes += [
            svg.line([(0, y), (x, y)], WASH if height else RULE),
            svg.pale(-8, y, tick, "end"),
        ]
    for epoch in range(0, epochs + 1, 1 + epochs // 12):
        x, y = _place(epoch / epochs, 0)
        shapes.append(svg.pale(x, y + 13, epoch, "middle"))
    return [*shapes, svg.pale(_PLOT_WIDTH / 2, _PLOT_HEIGHT + 32, "epochs", "middle")]


def _place(across: float, up: float) -> svg.Point:
    """Turn fractions of the plot into pixels. A loss that is too large stays at the top."""
    return across * _PLOT_WIDTH, (1 - np.nan_to_num(up, nan=1).clip(0, 1)) * _PLOT_HEIGHT
