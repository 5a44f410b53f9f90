"""The span explorer: which four states describe a span, and when is a sentinel needed?"""

from collections.abc import Iterator
from typing import NamedTuple

from mytorch_lite.course.palette import MUTED, SPOTLIGHT, WASH, colour, line_colour
from mytorch_lite.widgets.sequences.shapes import index_text
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import BadInput, range_slider, shortened, text_box
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

STEPS = 7  # T: the sentence is padded to this length
PITCH, STATE = 94, 76
PIECE = 150  # the width of a quarter of the result
WORDS, FORWARD, RESULT, BACKWARD = 34, 84, 184, 284  # the tops of the rows
ROWS = {"forward": FORWARD, "backward": BACKWARD}


class Pick(NamedTuple):
    direction: str
    step: int
    rule: str


def span_explorer() -> Explorer:
    """Choose a span of a sentence, and see the four states that `endpoint_spans` gathers."""
    controls = {
        "sentence": text_box("sentence", "the old man the boats", 360),
        "span": range_slider("span", (0, 2), 0, 2),
    }
    return Explorer(draw, controls, {"span": lambda values: len(_words(values["sentence"])) - 1})


def draw(sentence: str, span: tuple[int, int]) -> str:
    words, (start, end) = _words(sentence), span
    picks = [
        Pick("forward", start - 1, "start - 1"),
        Pick("forward", end, "end"),
        Pick("backward", end + 1, "end + 1"),
        Pick("backward", start, "start"),
    ]
    band = _left(start) - 7, (end - start) * PITCH + STATE + 14
    shapes = [
        svg.rect(band[0], 4, band[1], FORWARD + 34, SPOTLIGHT, radius=8),
        svg.rect(band[0], BACKWARD - 8, band[1], 46, SPOTLIGHT, radius=8),
        *_sentence(words, start, end),
        *_states("forward", len(words), picks),
        *_states("backward", len(words), picks),
        *_result(len(words), picks),
    ]
    names = ", ".join(_name(pick.direction, pick.step, len(words)) for pick in picks)
    description = f"The span from step {start} to step {end} is described by {names}."
    return picture(shapes, WIDTH, BACKWARD + 44, description) + note(_story(len(words), start, end))


def _words(sentence: str) -> list[str]:
    words = sentence.split()
    if not 1 <= len(words) <= STEPS:
        raise BadInput(f"Type from 1 to {STEPS} words, not {len(words)}.")
    return words


def _left(step: int) -> float:
    return (WIDTH - STATE) / 2 + (step - STEPS // 2) * PITCH


def _name(direction: str, step: int, length: int) -> str:
    return {-1: "start_sentinel", length: "end_sentinel"}.get(step, f"{direction}[{step}]")


def _sentence(words: list[str], start: int, end: int) -> Iterator[str]:
    for t in range(STEPS):
        x, inside = _left(t) + STATE / 2, start <= t <= end
        yield index_text(x, WORDS - 14, t, inside)
        if t < len(words):
            word, weight = shortened(words[t], 10), 700 if inside else 400
            yield svg.text(x, WORDS + 15, word, anchor="middle", code=True, font_weight=weight)
        else:
            yield svg.pale(x, WORDS + 15, "padding", "middle", size=11)


def _states(direction: str, length: int, picks: list[Pick]) -> Iterator[str]:
    """Draw one direction's states, beginning with its sentinel."""
    y = ROWS[direction]
    steps = range(-1, length) if direction == "forward" else range(length, -1, -1)
    pieces = {pick.step: n for n, pick in enumerate(picks) if pick.direction == direction}
    for t in steps:
        name = "sentinel" if t == steps[0] else f"{direction[0]}wd[{t}]"
        if t in pieces:
            box = svg.cell(_left(t), y, name, colour(pieces[t]), width=STATE)
            yield linked(box, f"piece{pieces[t]}")
        else:
            yield svg.cell(_left(t), y, name, WASH, width=STATE)
        if t != steps[0]:
            edge = _left(t) - 2 if direction == "forward" else _left(t) + STATE + 2
            yield svg.arrow((edge - steps.step * 14, y + 15), (edge, y + 15), MUTED, 1)
    for t in range(max(steps) + 1, STEPS):
        yield svg.cell(_left(t), y, width=STATE)


def _result(length: int, picks: list[Pick]) -> Iterator[str]:
    first = (WIDTH - len(picks) * PIECE) / 2
    yield svg.heading(first - 14, RESULT + 7, "The span", "4H numbers", anchor="end")
    for n, (direction, step, rule) in enumerate(picks):
        left = first + n * PIECE
        middle, source = left + PIECE / 2, _left(step) + STATE / 2
        if direction == "forward":
            ends, rule_y = [(source, FORWARD + 33), (middle, RESULT - 3)], RESULT + 43
        else:
            ends, rule_y = [(source, BACKWARD - 3), (middle, RESULT + 33)], RESULT - 13
        piece = [
            svg.arrow(ends[0], ends[1], line_colour(n), 2, bend="y"),
            svg.cell(left + 1, RESULT, _name(direction, step, length), colour(n), width=PIECE - 2),
            svg.pale(middle, rule_y, f"{direction} at {rule}", "middle"),
        ]
        yield linked(piece, f"piece{n}")


def _story(length: int, start: int, end: int) -> str:
    sentinels = []
    if start == 0:
        sentinels.append("No state comes before step 0, so `start_sentinel` takes its place.")
    if end == length - 1:
        after = "there is only padding" if length < STEPS else "the batch ends"
        sentinels.append(f"After step {end} {after}, so `end_sentinel` is used.")
    return " ".join(sentinels) or "The span has a word on either side, so it needs no sentinel."
