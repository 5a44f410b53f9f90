"""The concat and split explorer: values flow one way, so which way do gradients flow?"""

from mytorch_lite.widgets.concat.cut import Cut, draw_cut
from mytorch_lite.widgets.concat.quiz import ConcatQuiz
from mytorch_lite.widgets.toolkit.controls import BadInput, choice, slider, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.page import note
from mytorch_lite.widgets.toolkit.quiz import QuizExplorer
from mytorch_lite.widgets.toolkit.svg import label

MOST_PIECES, MOST_IN_ALL = 4, 8


def concat_explorer(*, your_turn: bool = False) -> QuizExplorer:
    """Choose the pieces and the dim, and see values flow forward and gradients flow back.

    With `your_turn`, it opens on a random example and asks where the gradients go.
    """
    controls = {
        "operation": choice("operation", ["cat", "split"]),
        "sizes": text_box("sizes", "2, 3, 1", 160),
        "dim": choice("dim", [0, 1, -1, -2], 1),
        "across": slider("other axis", 2, 1, 3),
    }
    return QuizExplorer(ConcatQuiz, your_turn, draw, controls)


def draw(operation: str, sizes: str, dim: int, across: int) -> str:
    lengths = whole_numbers(sizes, "size", low=1, high=MOST_IN_ALL, most=MOST_PIECES)
    if sum(lengths) > MOST_IN_ALL:
        raise BadInput(f"The sizes add up to {sum(lengths)}: at most {MOST_IN_ALL} can be drawn.")
    cut = Cut(lengths, dim, across, joining=operation == "cat")
    story = _story(cut)
    return draw_cut(cut, story.replace("`", "")) + note(story)


def _story(cut: Cut) -> str:
    whole = "y.grad" if cut.joining else "x.grad"
    pairs = [(f"{label(n)}.grad", whole + cut.index(n)) for n in range(len(cut.sizes))]
    moves = ", ".join(f"`{' = '.join(pair if cut.joining else pair[::-1])}`" for pair in pairs)
    negative = f" For a matrix, dim {cut.dim} is dim {cut.axis}." if cut.dim < 0 else ""
    return f"Each gradient goes back the way that its value came: {moves}.{negative}"
