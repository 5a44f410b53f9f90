"""The stress explorer: where does the model stress a word, and at which letter does it decide?"""

from string import ascii_lowercase

import numpy as np

from mytorch_lite.capstone.training import Run
from mytorch_lite.capstone.words import STRESSES, encode, load_words, shares
from mytorch_lite.course.palette import MUTED, WASH, blend, colour
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.attempt import attempt
from mytorch_lite.widgets.toolkit.controls import BadInput, require_at_most, shortened, text_box
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, linked, note, picture

LONGEST = 50
_LEFT, _TOP = 100, 108  # of the grid
_BARS, _BAR_WIDTH = 680, 125
_NARROWEST_PITCH = 32  # a long word widens the picture, so that its labels stay readable
_PLACES = [*(f"on its {name} syllable" for name in STRESSES[:-1]), "before its third last syllable"]
_UNTRAINED = (
    "No model has been trained yet, so the bars show only how common each class is in the "
    "training words. After training, run this cell again."
)
_NOT_NUMBERS = "The model's scores are nan or infinite. Check your three answers, and train again."


def stress_explorer(run: Run | None) -> Explorer:
    """Type any word, and see what the model that `train` returned predicts for it."""
    return Explorer(
        draw_prediction, {"text": text_box("word", "photographic")}, answers={"run": run}
    )


def draw_prediction(run: Run | None, text: str) -> str:
    word = _word_in(text)
    if run is None:
        return note(_UNTRAINED) + _draw(word, None)
    beginnings = [word[:end] for end in range(1, len(word) + 1)]
    outcome = attempt(lambda: run.probabilities(beginnings))
    if not outcome.problem and np.isnan(outcome.value).any():
        return note(_NOT_NUMBERS, "bad") + _draw(word, None)
    return outcome.note("StressModel") + _draw(word, outcome.value)


def _word_in(text: str) -> str:
    word = text.strip().lower()
    if not word:
        raise BadInput("Type a word.")
    if unknown := [letter for letter in word if letter not in ascii_lowercase]:
        raise BadInput(f"The model knows only the letters a to z, and {unknown[0]!r} is not one.")
    require_at_most(LONGEST, len(word), "letters")
    return word


def _draw(word: str, after_each_letter: np.ndarray | None) -> str:
    if after_each_letter is None:
        final, title = shares(load_words()[0]), "in the training words"
        verdict = f"The letters of {shortened(word)} and their tokens, with no prediction yet."
    else:
        final, title = after_each_letter[-1], "after the last letter"
        place = _PLACES[final.argmax()]
        verdict = f"The model stresses {shortened(word)} {place}: {final.max():.0%}."
    names = ["letter", "token", *STRESSES]
    pitch = max(_NARROWEST_PITCH, min(svg.PITCH + 6, (_BARS - _LEFT - 20) / len(word)))
    extra = max(0, _LEFT + pitch * len(word) + 20 - _BARS)
    bars = [svg.text(_BARS, _TOP - 16, title, fill=MUTED), *map(_bar, range(len(final)), final)]
    shapes = [
        svg.heading(10, 14, verdict),
        *(
            svg.text(_LEFT - 10, _row(row - 2) + svg.CELL / 2, name, anchor="end", fill=MUTED)
            for row, name in enumerate(names)
        ),
        *_columns(word, after_each_letter, pitch),
        svg.group(bars, extra),
    ]
    return picture(shapes, WIDTH + extra, _row(len(STRESSES)) + 4, verdict)


def _columns(word: str, after_each_letter: np.ndarray | None, pitch: float) -> list[str]:
    columns = []
    for t, (letter, token) in enumerate(zip(word, encode(word), strict=True)):
        contents: list[tuple[object, str | None]] = [(letter, colour(1)), (token, WASH)]
        if after_each_letter is None:
            contents += [("", None)] * len(STRESSES)
        else:
            contents += [
                (f"{share:.0%}", blend(colour(0), round(4 + 56 * share)))
                for share in after_each_letter[t]
            ]
        cells = [
            svg.cell(_LEFT + t * pitch, _row(row - 2), content, fill, width=0.9 * pitch)
            for row, (content, fill) in enumerate(contents)
        ]
        columns.append(linked(cells, f"letter{t}", tip=f"after reading {word[: t + 1]}"))
    return columns


def _bar(row: int, share: float) -> str:
    y, width = _row(row), _BAR_WIDTH * share
    label = svg.text(_BARS + width + 6, y + svg.CELL / 2, f"{share:.0%}", code=True)
    return svg.rect(_BARS, y + 5, width, svg.CELL - 10, colour(0), radius=3) + label


def _row(index: int) -> float:
    return _TOP + index * svg.PITCH
