"""The memory explorer: how much memory does a loss need, in chunks of each size?"""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.course.palette import MUTED, SPOTLIGHT, colour
from mytorch_lite.nn.functional import cross_entropy
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise, until_next_cell
from mytorch_lite.widgets.toolkit.attempt import Attempt, attempt
from mytorch_lite.widgets.toolkit.controls import choice
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, note, picture

STEPS, BATCH, HIDDEN, VOCABULARY = 32, 8, 16, 2000
CHUNK_SIZES = (1, 2, 4, 8, 16, 32)
NAME = "chunked_backward"
MOST_PASSES = 8
LEFT, TOP, FLOOR, SLOT, BAR = 110, 76, 256, 122, 44
STRIP = FLOOR + 52

Peaks = dict[int, float]  # megabytes for each chunk size


def memory_explorer(chunked_backward: Callable[..., Any] | None = None) -> Explorer:
    """Measure the peak memory of one chunk's loss, and of the learner's `chunked_backward`."""
    one_chunk = {size: _peak(_backward_of_first_chunk, size) for size in CHUNK_SIZES}
    controls = {"chunk_size": choice("chunk size", CHUNK_SIZES, 4)}
    return Explorer(partial(draw, one_chunk), controls, answers={"answer": chunked_backward})


def _backward_of_first_chunk(outputs: Tensor, targets: Tensor, loss_fn: Any, size: int) -> None:
    loss, _ = loss_fn(outputs[:size], targets[:size])
    loss.backward()


@until_next_cell
def _measured(chunked_backward: Callable[..., Any]) -> Attempt:
    peaks = {}
    for size in CHUNK_SIZES:
        tried = attempt(_peak, chunked_backward, size)
        if tried.problem:
            return tried
        peaks[size] = tried.value
    return Attempt(peaks)


def _peak(backward: Callable[..., Any], chunk_size: int) -> float:
    """Measure the most megabytes that `backward` holds at once, not counting its inputs."""
    rng = np.random.default_rng(0)
    outputs = Tensor(rng.normal(size=(STEPS, BATCH, HIDDEN)), requires_grad=True)
    targets = Tensor(rng.integers(VOCABULARY, size=(STEPS, BATCH)))
    projection = Tensor(rng.normal(size=(HIDDEN, VOCABULARY)), requires_grad=True)
    scored: list[int] = []

    def loss_fn(chunk: Tensor, words: Tensor) -> tuple[Tensor, int]:
        scored.append(len(chunk))
        if sum(scored) > MOST_PASSES * STEPS:  # an endless loop could fill the memory first
            raise RuntimeError(f"loss_fn got more than {MOST_PASSES} times the {STEPS} steps")
        scores = chunk.reshape(-1, HIDDEN) @ projection
        return cross_entropy(scores, words.flatten(), reduction="sum"), len(scores)

    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        backward(outputs, targets, loss_fn, chunk_size)
        return (tracemalloc.get_traced_memory()[1] - before) / 1e6
    finally:
        if not was_tracing:
            tracemalloc.stop()


def draw(one_chunk: Peaks, chunk_size: int, answer: Callable[..., Any] | None) -> str:
    yours = _measured(answer) if callable(answer) else Attempt({})
    series = {"one chunk alone": one_chunk}
    if yours.value:
        series[f"your {NAME}"] = yours.value
    setting = f"T = {STEPS}, B = {BATCH} and V = {VOCABULARY:,}; measured just now"
    spotlight = LEFT + CHUNK_SIZES.index(chunk_size) * SLOT
    shapes = [
        svg.heading(0, 12, "Peak memory of the loss and its backward, in MB", setting),
        svg.rect(spotlight, TOP - 24, SLOT, FLOOR - TOP + 54, SPOTLIGHT),
        *_bars(series),
        svg.line([(LEFT, FLOOR), (LEFT + len(CHUNK_SIZES) * SLOT, FLOOR)]),
        svg.text(0, FLOOR + 16, "chunk size", fill=MUTED),
        *_strip(chunk_size),
    ]
    story = (
        f"All {STEPS} steps in one piece need {one_chunk[STEPS]:.1f} MB. "
        f"One chunk of {chunk_size} needs {one_chunk[chunk_size]:.1f} MB."
    )
    verdict = yours.note(NAME)
    if yours.value:
        verdict = praise(NAME, answer, f"Your `{NAME}` peaks at {yours.value[chunk_size]:.1f} MB.")
    return picture(shapes, WIDTH, STRIP + 28, story) + note(story) + verdict


def _bars(series: dict[str, Peaks]) -> Iterator[str]:
    tallest = max(max(peaks.values()) for peaks in series.values())
    middles = {size: LEFT + (slot + 0.5) * SLOT for slot, size in enumerate(CHUNK_SIZES)}
    for size, middle in middles.items():
        caption = f"{size}: one piece" if size == STEPS else size
        yield svg.text(middle, FLOOR + 16, caption, anchor="middle")
    for number, (name, peaks) in enumerate(series.items()):
        # The legend says left and right, so that a reader need not rely on colour.
        side = ("left: ", "right: ")[number] if len(series) > 1 else ""
        yield svg.rect(620, 6 + 18 * number, 12, 12, colour(number), radius=3)
        yield svg.text(640, 12 + 18 * number, side + name, size=12)
        for size, megabytes in peaks.items():
            x = middles[size] + (number - len(series) / 2) * (BAR + 2)
            height = (FLOOR - TOP) * megabytes / tallest
            yield svg.rect(x, FLOOR - height, BAR, height, colour(number), radius=2)
            figure = f"{megabytes:.1f}"
            yield svg.text(x + BAR / 2, FLOOR - height - 10, figure, anchor="middle", code=True)


def _strip(chunk_size: int) -> Iterator[str]:
    """Draw the steps, cut into chunks. Only one chunk has its scores in memory."""
    step = len(CHUNK_SIZES) * SLOT / STEPS
    yield svg.text(0, STRIP + 10, "in memory", fill=MUTED)
    for start in range(0, STEPS, chunk_size):
        fill = None if start else colour(0)
        yield svg.cell(LEFT + start * step, STRIP, "", fill, width=chunk_size * step - 3, height=20)
