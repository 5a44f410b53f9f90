"""Each instruction for a picture can be followed, and the picture shows what the lesson says.

Controls are found by their labels, as a learner finds them. Lesson 11's picture needs a trained
model, so tests/capstone/test_lesson.py follows its instruction.
"""

from typing import NamedTuple

import nbformat
import pytest

from mytorch_lite.course.resources import MASTERS, master_path
from mytorch_lite.course.syllabus import LESSONS
from tests.answers.masters import model_answers
from tests.widgets.reading import description, message, texts


class Try(NamedTuple):
    words: str  # of the instruction
    settings: dict  # by label; they stay for the next Try
    shows: str


EVERY_PATH = "every path: run for each arrival"
# By the lesson's number, and the last line of the picture's cell.
TRIES = {
    ("00", "packing_explorer()"): [
        Try("Change the lengths", {"lengths": "3, 5", "time step": 4}, "Step 4 is data[7:8]"),
    ],
    ("01", "derivative_explorer(Sin, Exp)"): [
        Try("changes from 1 to -2", {"grad": -2}, "expected 0.841 yours 0.841"),
        Try("changes from 1 to -2", {}, "expected -1.08 yours -1.08"),
        Try("choose your `Exp`", {"op": "Exp"}, "Both halves of Exp lie"),
    ],
    ("01", "derivative_explorer(Sigmoid, Tanh, ReLU, Exp, Log, Pow)"): [
        Try("largest slope is $1/4$", {"input a": 40}, "at a = 0 expected 0.25"),
    ],
    ("02", "broadcast_explorer()"): [
        Try("shapes `(2, 1)` and `(3,)`", {}, "Shapes (2, 1) and (3,)"),
        Try("`(2, 2)`", {"shape of a": "(2, 2)", "shape of b": "(2,)"}, "b shape (2,) 4 6"),
    ],
    ("02", "broadcast_explorer(unbroadcast)"): [
        Try("your results in the last column", {}, "yours shape (3,) 5 7 9"),
    ],
    ("03", "graph_explorer()"): [
        Try("Step through each order", {"step": 3}, "ends at 39, which is right"),
        Try("in place of 39", {"order": "first come: run once, when reached"}, "ends at 3, and"),
        Try("Step through each order", {"order": EVERY_PATH, "step": 4}, "ends at 39"),
        Try("count the steps", {"graph": "doubled four times", "step": 15}, "15 runs of 4 nodes"),
    ],
    ("04", "index_explorer()"): [
        Try("`4, 0, -1`", {"index": "4, 0, -1"}, "its gradient is 2 + 3 = 5"),
        Try("set backward to `assigns`", {"backward": "assigns"}, "only the last gradient, 3"),
        Try("still give the right answer", {"index": "4, 0, 2"}, "adding and assigning agree"),
    ],
    ("05", "concat_explorer()"): [
        Try("`1, 3, 2` on dim 1", {"sizes": "1, 3, 2", "dim": 1}, "b.grad = y.grad[:, 1:4]"),
        Try("explorer above to `split`", {"operation": "split"}, "x.grad[:, 1:4] = b.grad"),
    ],
    ("06", "mean_explorer()"): [
        Try("Which of the two means", {}, "mean, 3.33, is that of the whole batch"),
        Try("Which of the two means", {}, "In the plain mean, 4.40"),
        Try("in another order", {"lengths": "6, 1, 4, 1"}, "mean, 3.33, is"),
        Try("come\ncloser", {}, "In the plain mean, 3.40"),
        Try("for which they agree", {"lengths": "4, 1, 2, 3"}, "both means are"),
    ],
    ("06", "memory_explorer(chunked_backward)"): [
        Try("halve the chunk size", {"chunk size": 2}, "Your chunked_backward peaks at"),
    ],
    ("07", "packing_explorer()"): [
        Try("`4, 1, 1`", {"lengths": "4, 1, 1"}, "[3, 1, 1, 1]; sorted_indices is [0, 1, 2]"),
        Try("`1, 4, 1`", {"lengths": "1, 4, 1"}, "[3, 1, 1, 1]; sorted_indices is [1, 0, 2]"),
    ],
    ("07", "packing_explorer(pack_sequence)"): [
        Try("`2, 2, 2`", {"lengths": "2, 2, 2"}, "Padding saved: 0%"),
        Try("the order of\n`data`", {}, "data is a0 b0 c0 a1 b1 c1"),
    ],
    ("08", "padding_explorer()"): [
        Try("two spare steps", {"lengths": "2, 1", "spare steps": 2}, "x: (T, B) = (4, 2)"),
        Try("shape comes back", {}, "padded: (T, B) = (2, 2)"),
        Try("Does `batch_first` change", {}, "batch_sizes data 2 1 a0 b0 a1"),
        Try("Does `batch_first` change", {"batch_first": True}, "batch_sizes data 2 1 a0 b0 a1"),
    ],
    ("09", "recurrent_explorer()"): [
        Try("`3, 1, 4, 3`", {"lengths": "3, 1, 4, 3", "time step": 0}, "runs on 4 rows"),
        Try("finishes first", {}, "the last step of b, at the bottom"),
        Try("at each step", {"time step": 2}, "runs on 3 rows"),
        Try("at each step", {"time step": 3}, "runs on 1 row of"),
    ],
    ("10", "reverse_explorer()"): [
        Try("all the rows of `data`", {"reverse": "all rows of data"}, "in the wrong place"),
        Try("three ways", {"reverse": "the time steps' blocks"}, "in the wrong place"),
        Try("try equal lengths", {"lengths": "3, 3"}, "right by luck"),
        Try("try equal lengths", {"reverse": "all rows of data"}, "Each sequence is reversed, but"),
    ],
    ("10", "span_explorer()"): [
        Try("need `end_sentinel`", {"span": (1, 3)}, "needs no sentinel"),
        Try("at `end + 1`", {"span": (1, 4)}, "only padding, so end_sentinel is used"),
    ],
    ("12", "layouts_explorer()"): [
        Try("Does `batch_sizes` change", {}, "batch_sizes [5, 4, 3, 2]"),
        Try("`4, 4, 3, 2, 1`", {"lengths": "4, 4, 3, 2, 1"}, "batch_sizes [5, 4, 3, 2]"),
        Try("Does `cu_seqlens`", {}, "cu_seqlens [0, 4, 8, 11, 13, 14]"),
    ],
    ("13", "mask_explorer(packed_causal_mask)"): [
        Try("puts your mask over", {}, "Your mask is right"),
        Try("hides only later rows", {"mask": "hides only later rows"}, "leaks between"),
        Try("`10, 1, 1, 1`", {"lengths": "10, 1, 1, 1"}, "10² 400"),
    ],
    ("14", "derivative_explorer(GELU)"): [
        Try("be below 0", {"input a": 25}, "at a = -1.5 expected -0.128"),
    ],
}


def set_control(explorer, label, value):
    [control] = [c for c in explorer.controls.values() if c.description == label]
    trait, value = ("label", str(value)) if hasattr(control, "options") else ("value", value)
    setattr(control, trait, value)
    assert getattr(control, trait) == value  # a slider would stop at its end, and say nothing


@pytest.mark.parametrize(("number", "call"), TRIES)
def test_a_picture_shows_what_its_lesson_says(number, call):
    lesson = LESSONS[int(number)]
    cells = nbformat.read(master_path(MASTERS, lesson), 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    [source] = [cell.source for cell in cells if cell.source.endswith(call)]
    namespace = vars(model_answers(lesson))
    examples = [cell.source for cell in cells if cell.source.startswith("class Sin")]
    exec("\n".join([*examples, source.removesuffix(call)]), namespace)
    explorer = eval(call, namespace)
    for step in TRIES[number, call]:
        assert step.words in prose
        for label, value in step.settings.items():
            set_control(explorer, label, value)
        html = explorer.html
        assert step.shows in " ".join([*texts(html), message(html), description(html)])
