"""The mask explorer: which token may look at which, and where does a mask let attention leak?"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite.course.palette import BAD, INK, ON_PALETTE, WASH, blend, colour
from mytorch_lite.widgets.sequences.batch import Batch, lengths_box
from mytorch_lite.widgets.sequences.layouts import small_batch
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.answers import praise
from mytorch_lite.widgets.toolkit.attempt import attempt
from mytorch_lite.widgets.toolkit.controls import choice
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, counted, linked, note, picture

NAME = "packed_causal_mask"
YOURS, RIGHT = "yours", "the right one"
NO_FUTURE, NO_NEIGHBOUR = "hides only later rows", "hides only other sequences"
LEFT, TOP = 60, 56  # of the matrix
PANEL, BAR = 570, 270  # where the notes begin, and the longest bar


def mask_explorer(packed_causal_mask: Callable[..., Any] | None = None) -> Explorer:
    """Show which tokens a mask lets each token look at, and mark where that is wrong."""
    masks = [YOURS] * (packed_causal_mask is not None) + [RIGHT, NO_FUTURE, NO_NEIGHBOUR]
    controls = {"lengths": lengths_box(), "mask": choice("mask", masks)}
    return Explorer(draw, controls, answers={"answer": packed_causal_mask})


def draw(lengths: str, mask: str, answer: Any) -> str:
    batch = small_batch(lengths)
    owners = np.array([element.sequence for element in batch.end_to_end])
    together, not_later = owners[:, None] == owners, np.tri(len(owners), dtype=bool)
    right = together & not_later
    problem = ""
    if mask == YOURS:
        shown, problem = _your_mask(answer, batch)
    else:
        shown = {RIGHT: right, NO_FUTURE: not_later, NO_NEIGHBOUR: together}[mask]

    faults = "" if shown is None else _faults(shown, together, not_later)
    if faults:
        verdict = note(f"This mask has {faults}.", "bad")
    elif mask == YOURS:
        verdict = problem or praise(NAME, answer, "Your mask is right for these lengths.")
    else:
        verdict = note("Each token looks at itself, and at the earlier tokens of its sequence.")

    pitch = min(32, 470 // len(owners))
    shapes = [*_matrix(batch, right, shown, pitch), svg.group(_legend(), PANEL, 20)]
    shapes.append(svg.group(_work(batch), PANEL, 140))
    description = (
        f"The attention matrix of sequences of lengths {batch.lengths}, end to end. "
        f"{right.sum()} of its {right.size} entries are needed. "
        + (f"The mask has {faults}." if faults else "")
    )
    return verdict + picture(shapes, WIDTH, max(320, TOP + pitch * len(owners) + 8), description)


def _your_mask(answer: Callable[..., Any], batch: Batch) -> tuple[np.ndarray | None, str]:
    """Return the learner's mask, or else None and a note that says why there is no mask."""
    tried, rows = attempt(answer, np.array(batch.offsets)), sum(batch.lengths)
    if tried.problem:
        return None, tried.note(NAME)
    mask = tried.value
    if isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == (rows, rows):
        return mask, ""
    return None, note(f"Your `{NAME}` must return a boolean ndarray of shape {rows, rows}.", "bad")


def _faults(mask: np.ndarray, together: np.ndarray, not_later: np.ndarray) -> str:
    kinds = [
        (mask & ~together, "leak", "between sequences"),
        (mask & together & ~not_later, "look", "at a later token"),
        (~mask & together & not_later, "gap", "where a token should look"),
    ]
    return ", and ".join(
        f"{counted(int(found.sum()), noun)} {where}" for found, noun, where in kinds if found.any()
    )


def _matrix(batch: Batch, right: np.ndarray, shown: np.ndarray | None, pitch: int) -> Iterator[str]:
    tokens, side = batch.end_to_end, pitch - 2
    middle = pitch * len(tokens) / 2
    yield svg.pale(LEFT - pitch, 14, "keys: the token that is looked at")
    side_label = svg.pale(0, 0, "queries", "middle", transform="rotate(-90deg)")
    yield svg.group(side_label, 12, TOP + middle)
    for i, token in enumerate(tokens):
        for x, y in [(LEFT - pitch - 4, TOP + i * pitch), (LEFT + i * pitch, TOP - pitch + 4)]:
            height = side if y >= TOP else side - 8
            name = svg.cell(x, y, batch.name(token), WASH, width=side, height=height)
            yield linked(name, token.key if y >= TOP else None, token.key)
        row = []
        for j in range(len(tokens)):
            allowed = None if shown is None else shown[i, j]
            entry = _entry(side, token.sequence, right[i, j], allowed)
            row.append(svg.group(entry, LEFT + j * pitch, TOP + i * pitch))
        yield linked(row, token.key, tip=f"row {i}: what {batch.name(token)} looks at")


def _entry(side: float, sequence: int, needed: bool, allowed: bool | None) -> str:
    """Draw a square. It is coloured if it is needed, and has a dot if the mask allows it."""
    middle, wrong = side / 2, allowed is not None and allowed != needed
    fill = colour(sequence) if needed else blend(BAD, 20) if wrong else WASH
    shapes = svg.rect(0, 0, side, side, fill, radius=3)
    if allowed and needed:
        shapes += svg.circle(middle, middle, 3.5, ON_PALETTE)
    if wrong:
        ring = svg.rect(1, 1, side - 2, side - 2, radius=3, stroke=BAD, stroke_width=2)
        cross = svg.path(f"M{middle - 4:g} {middle - 4:g}l8 8m0 -8l-8 8", BAD, 2)
        shapes += f'<g class="mt-wrong">{ring}{cross if allowed else ""}</g>'
    return shapes


def _legend() -> Iterator[str]:
    kinds = [
        (True, True, "needed, and the mask allows it"),
        (False, True, "the mask allows it, but must not"),
        (True, False, "needed, but the mask hides it"),
    ]
    for row, (needed, allowed, meaning) in enumerate(kinds):
        sample = _entry(20, 0, needed, allowed).replace("mt-wrong", "mt-sample")
        yield svg.group(sample, 0, 28 * row) + svg.text(30, 28 * row + 10, meaning, size=12)


def _work(batch: Batch) -> Iterator[str]:
    tokens = sum(batch.lengths)
    ways = {
        f"one masked matrix: {tokens}²": tokens**2,
        f"padded: {batch.size} \N{MULTIPLICATION SIGN} {batch.steps}²": batch.size * batch.steps**2,
        "each sequence by itself": sum(length**2 for length in batch.lengths),
    }
    most = max(ways.values())
    yield svg.heading(0, 0, "The work", "scores to compute")
    for row, (way, scores) in enumerate(ways.items()):
        y = 48 + 44 * row
        yield svg.text(0, y, way, size=12) + svg.text(BAR, y, scores, anchor="end", code=True)
        yield svg.rect(0, y + 11, BAR * scores / most, 12, blend(INK, 45), radius=3)
