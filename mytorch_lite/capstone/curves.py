"""Draws a training run: a progress bar, the loss and the held-out accuracy."""

from collections.abc import Iterator, Sequence

import numpy as np

from mytorch_lite.course.palette import MUTED, WASH, colour, line_colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.axes import Axes
from mytorch_lite.widgets.toolkit.page import WIDTH, picture

_PLOT_SIZE = 350, 160
_FIRST_LOSS = np.log(4)  # of an even guess among the four classes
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
    status = f"step {len(losses)} of {steps}, loss {np.mean(losses[-_SMOOTHING:]):.2f}"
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


def _loss_plot(losses: Sequence[float], steps: int, epochs: int) -> Iterator[str]:
    ends = [1, *range(_SMOOTHING, len(losses) + 1, _SMOOTHING)]
    means = [np.mean(losses[:end][-_SMOOTHING:]) for end in ends]
    axes = Axes([0, epochs], [_FIRST_LOSS, *means], *_PLOT_SIZE)
    yield svg.text(0, -20, f"training loss, mean of {_SMOOTHING} steps")
    yield from axes.frame("epochs")
    yield axes.curve([end / steps * epochs for end in ends], means, line_colour(0), 2)


def _accuracy_plot(accuracies: Sequence[float], epochs: int, baseline: float) -> Iterator[str]:
    axes = Axes([0, epochs], [100], *_PLOT_SIZE)
    _, level = axes.place(0, 100 * baseline)
    yield svg.text(0, -20, "held-out accuracy")
    yield from axes.frame("epochs", "%")
    yield svg.line([(0, level), (axes.width, level)], MUTED, stroke_dasharray="4 3")
    yield svg.pale(axes.width, level + 14, f"dashed: the commonest class, {baseline:.0%}", "end")
    for points in axes.pieces(range(1, len(accuracies) + 1), np.multiply(100, accuracies)):
        yield svg.line(points, line_colour(1), 2)
        yield from (svg.circle(*point, 3.5, line_colour(1)) for point in points)
