"""The packing explorer: where does each element of a batch go, and what brings it back?"""

from collections.abc import Callable
from typing import Any

from mytorch_lite.widgets.sequences.batch import Batch, lengths_box
from mytorch_lite.widgets.sequences.packing_comparison import HEIGHT, Comparison
from mytorch_lite.widgets.sequences.packing_picture import describe, draw_packing
from mytorch_lite.widgets.sequences.packing_quiz import PackingQuiz
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import slider, text_box
from mytorch_lite.widgets.toolkit.page import picture
from mytorch_lite.widgets.toolkit.quiz import QuizExplorer


def packing_explorer(
    pack_sequence: Callable[..., Any] | None = None, *, your_turn: bool = False
) -> QuizExplorer:
    """Pack a batch of your own lengths or words, and step through time.

    Given your `pack_sequence`, it also draws your result, and marks where that is wrong.
    With `your_turn`, it opens on a random batch and asks for its sizes and indices.
    """
    lengths = lengths_box()
    words = text_box("or words", "", 280, example="to pack a long row")

    def show_lengths_of_words(change: Any) -> None:
        if words.value.strip():
            lengths.value = _lengths_of(words.value)

    def drop_outdated_words(change: Any) -> None:
        if lengths.value != _lengths_of(words.value):
            words.value = ""

    words.observe(show_lengths_of_words, "value")
    lengths.observe(drop_outdated_words, "value")
    return QuizExplorer(
        PackingQuiz,
        your_turn,
        draw,
        {"lengths": lengths, "words": words, "step": slider("time step", 1, 0, 1)},
        {"step": lambda values: _read(values["lengths"], values["words"]).steps - 1},
        answers={"pack_sequence": pack_sequence},
    )


def draw(
    lengths: str, words: str, step: int, pack_sequence: Callable[..., Any] | None = None
) -> str:
    batch = _read(lengths, words)
    if pack_sequence is None:
        return picture(*draw_packing(batch, step), describe(batch, step))
    comparison = Comparison(batch, pack_sequence)
    shapes, width, height = draw_packing(comparison.batch, step)
    both = [shapes, svg.group(comparison.draw(width), y=height)]
    description = describe(comparison.batch, step)
    return comparison.verdict + picture(both, width, height + HEIGHT, description)


def _read(lengths: str, words: str) -> Batch:
    return Batch.from_words(words) if words.strip() else Batch.from_lengths(lengths)


def _lengths_of(words: str) -> str:
    return ", ".join(str(len(word)) for word in words.split())
