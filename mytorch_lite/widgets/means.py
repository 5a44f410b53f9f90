"""The mean explorer: is the mean of the parts' means the mean of the batch?"""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from mytorch_lite.course.palette import MUTED, colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import BadInput, slider, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

LOSSES = (6, 4, 2, 1, 1, 1)  # of each token in a sentence; the first are the hardest to guess
MOST_ROWS = 6
TOP, GAP = 48, 14
ROWS_AT, MEAN_AT, WEIGHTED_AT, PLAIN_AT = 64, 310, 480, 670
FULL_BAR = 130


def mean_explorer() -> Explorer:
    """Split a padded batch, and compare the weighted mean with the plain mean of means."""
    controls = {
        "lengths": text_box("lengths", "6, 4, 1, 1", 220),
        "parts": slider("parts", 2, 1, MOST_ROWS),
    }
    return Explorer(draw, controls)


class Part:
    def __init__(self, lengths: list[int]) -> None:
        self.lengths, self.weight = lengths, sum(lengths)
        loss = sum(sum(LOSSES[:length]) for length in lengths)
        self.mean = loss / self.weight
        self.formula = f"{loss} / {self.weight} = {self.mean:.2f}"


def draw(lengths: str, parts: int) -> str:
    batch = Part(whole_numbers(lengths, "length", low=1, high=len(LOSSES), most=MOST_ROWS))
    if parts > len(batch.lengths):
        raise BadInput(f"{parts} parts need at least {parts} lengths, since no part may be empty.")
    pieces = [Part(rows.tolist()) for rows in np.array_split(batch.lengths, parts)]
    weighted, plain = batch.mean, fmean(piece.mean for piece in pieces)
    shapes = [
        svg.heading(ROWS_AT, 12, "The loss of each token", "padding is dashed, and weighs 0"),
        svg.heading(MEAN_AT, 12, "The part's mean", "summed loss / weight"),
        svg.heading(WEIGHTED_AT, 12, "Weighted mean", "a part counts by its weight"),
        svg.heading(PLAIN_AT, 12, "Plain mean of means", "every part counts the same"),
    ]
    y = TOP
    for number, piece in enumerate(pieces):
        row = linked(_part(number, piece, batch, parts), f"part{number}")
        shapes.append(svg.group(row, 0, y))
        y += len(piece.lengths) * svg.PITCH + GAP
    agree = math.isclose(plain, weighted)
    shapes += [
        svg.line([(0, y - 6), (WIDTH, y - 6)]),
        svg.text(0, y + 19, "whole batch", font_weight=600),
        svg.text(MEAN_AT, y + 19, batch.formula, code=True),
        svg.cell(WEIGHTED_AT, y + 4, f"{weighted:.2f}", colour(-1), width=60),
        svg.cell(PLAIN_AT, y + 4, f"{plain:.2f}", colour(-1), width=60, wrong=not agree),
    ]
    story = _story(pieces, weighted, plain)
    return picture(shapes, WIDTH, y + 42, story) + note(story)


def _part(number: int, part: Part, batch: Part, parts: int) -> Iterator[str]:
    middle = (len(part.lengths) * svg.PITCH - 4) / 2
    yield svg.text(0, middle, f"part {svg.label(number)}")
    for row, length in enumerate(part.lengths):
        for step, loss in enumerate(LOSSES[: max(batch.lengths)]):
            corner = ROWS_AT + step * svg.PITCH, row * svg.PITCH
            yield svg.cell(*corner, loss, colour(number)) if step < length else svg.cell(*corner)
    yield svg.text(MEAN_AT, middle, part.formula, code=True)
    for x, share, whole in [(WEIGHTED_AT, part.weight, batch.weight), (PLAIN_AT, 1, parts)]:
        bar = FULL_BAR * share / whole
        yield svg.rect(x, middle - 8, bar, 16, colour(number), radius=3)
        yield svg.text(x + bar + 8, middle, f"{share}/{whole}", code=True, fill=MUTED)


def _story(pieces: list[Part], weighted: float, plain: float) -> str:
    weights = [piece.weight for piece in pieces]
    if len(set(weights)) == 1:
        return f"No part weighs more than another, so both means are {weighted:.2f}."
    return (
        f"The parts weigh {', '.join(map(str, weights))}. The weighted mean, {weighted:.2f}, is "
        f"that of the whole batch. In the plain mean, {plain:.2f}, a token of the lightest part "
        f"counts {max(weights) / min(weights):.3g} times as much as one of the heaviest."
    )
