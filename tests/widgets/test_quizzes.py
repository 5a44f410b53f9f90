"""The "your turn" modes accept what torch gives, and name the confusions of real learners."""

from itertools import permutations
from random import Random

import numpy as np
import pytest
import torch

from mytorch_lite.widgets import concat_explorer, layouts_explorer, packing_explorer
from mytorch_lite.widgets.concat.quiz import ConcatQuiz
from mytorch_lite.widgets.sequences.layouts_quiz import LayoutsQuiz
from mytorch_lite.widgets.sequences.packing_quiz import PackingQuiz
from mytorch_lite.widgets.toolkit.quiz import marked
from tests.widgets.reading import cells, description, message, parsed, rows, texts

SEEDS = range(8)
EXPLORERS = [packing_explorer, concat_explorer, layouts_explorer]


def typing(quiz, **typed):
    return marked(quiz, {name: str(np.asarray(numbers)) for name, numbers in typed.items()})


def verdicts(quiz, **typed):
    return [note.text for note in parsed(typing(quiz, **typed)).select(".mt-note")[1:]]


def torch_packing(lengths):
    packed = torch.nn.utils.rnn.pack_sequence(list(map(torch.ones, lengths)), enforce_sorted=False)
    return {name: getattr(packed, name).numpy() for name in packed._fields[1:]}


def torch_gradients(quiz):
    """The gradients that arrive, and those that torch sends back, each by its name."""
    cut = quiz.cut
    pieces = [torch.zeros(cut.shape(size), requires_grad=True) for size in cut.sizes]
    whole = torch.zeros(cut.shape(sum(cut.sizes)), requires_grad=True)
    if cut.joining:
        inputs, outputs = pieces, [torch.cat(pieces, cut.dim)]
    else:
        inputs, outputs = [whole], whole.split(cut.sizes, cut.dim)
    shown = description(typing(quiz)).partition("Row by row")[2].split(";")
    numbers = [eval(part[part.index("[") :].rstrip(".")) for part in shown]
    arriving = [torch.tensor(n).reshape(y.shape) for n, y in zip(numbers, outputs, strict=True)]
    sent = torch.autograd.grad(outputs, inputs, arriving)
    return arriving, {name: g.int().numpy() for name, g in zip(quiz.asked, sent, strict=True)}


@pytest.mark.parametrize("seed", SEEDS)
def test_torchs_answers_are_right(seed):
    packing, concat, layouts = (
        kind(Random(seed)) for kind in (PackingQuiz, ConcatQuiz, LayoutsQuiz)
    )
    counts = list(map(torch.arange, layouts.batch.lengths))
    offsets = np.cumsum([0, *map(len, counts)])
    for quiz, answers in [
        (packing, torch_packing(packing.batch.lengths)),
        (concat, torch_gradients(concat)[1]),
        (layouts, {"cu_seqlens": offsets, "positions": torch.cat(counts).numpy()}),
    ]:
        assert verdicts(quiz, **answers) == [f"{name} is right." for name in answers]
        assert not any(cell.wrong or cell.text == "?" for cell in cells(typing(quiz, **answers)))


def test_either_order_of_the_tie_is_right_if_the_inverse_undoes_that_order():
    quiz = PackingQuiz(Random(0))
    lengths = np.array(quiz.batch.lengths)
    right = [
        order
        for order in permutations(range(len(lengths)))
        if "is right" in typing(quiz, sorted_indices=order)
    ]
    assert [list(lengths[list(order)]) for order in right] == [sorted(lengths)[::-1]] * 2
    for order, other in [right, right[::-1]]:
        assert "is right" in verdicts(quiz, unsorted_indices=np.argsort(order))[0]
        fitting, clashing = (
            verdicts(quiz, sorted_indices=order, unsorted_indices=np.argsort(undone))[1]
            for undone in (order, other)
        )
        assert "is right" in fitting and "undo your own sort" in clashing


@pytest.mark.parametrize("seed", SEEDS)
def test_confusions_about_packing_and_layouts_are_named(seed):
    packing, layouts = PackingQuiz(Random(seed)), LayoutsQuiz(Random(seed))
    given, laid = packing.batch.lengths, layouts.batch.lengths
    _, order, inverse = torch_packing(given).values()
    for quiz, name, numbers, words in [
        (packing, "batch_sizes", given, "These are the lengths"),
        (packing, "batch_sizes", sorted(given)[::-1], "These are the lengths"),
        (packing, "sorted_indices", inverse, "the inverse permutation"),
        (packing, "sorted_indices", order + 1, "count from 0"),
        (packing, "unsorted_indices", order, "not its inverse"),
        (layouts, "cu_seqlens", laid, "These are the lengths"),
        (layouts, "cu_seqlens", np.cumsum(laid), "first offset is missing"),
        (layouts, "cu_seqlens", np.cumsum([0, *sorted(laid)[::-1]]), "This sorts"),
        (layouts, "positions", range(sum(laid)), "row numbers"),
    ]:
        assert words in verdicts(quiz, **{name: numbers})[0]


def test_confusions_about_gradients_are_named():
    quizzes = (ConcatQuiz(Random(seed)) for seed in range(99))
    quiz = next(q for q in quizzes if q.cut.joining and q.cut.dim == 1 and q.cut.sizes[0] == 2)
    [arriving], sent = torch_gradients(quiz)
    for name, numbers, words in [
        ("a.grad", [1, 2, 3, 4], "These are the values"),
        ("a.grad", arriving.ravel()[:4], "as dim 0 would"),
        ("a.grad", sent["a.grad"].T, "column by column"),
        ("a.grad", sent["c.grad"], "belongs to c.grad"),
        ("b.grad", arriving[:, : quiz.cut.sizes[1]], "starts at 0"),
    ]:
        assert words in verdicts(quiz, **{name: numbers})[0]


def test_a_slip_is_marked_in_its_place_and_gets_no_false_name():
    quiz = LayoutsQuiz(Random(0))
    first, _, *rest = quiz.batch.offsets
    html = typing(quiz, cu_seqlens=[first, 77, *rest])
    assert [cell.text for cell in cells(html) if cell.wrong] == ["77"]
    assert "cu_seqlens is wrong at the marked places: 1," in message(html)
    assert "and you typed 1." in verdicts(quiz, cu_seqlens=[0])[0]
    assert "and you typed 9." in verdicts(quiz, cu_seqlens=[0] * 9)[0]


def test_the_rows_move_as_the_learners_indices_say():
    html = typing(PackingQuiz(Random(0)), sorted_indices=[2, 2, 50, 0])
    assert [row[0] for row in rows(html, left=348, right=380)[:3]] == ["c0", "c0", "a0"]


@pytest.mark.parametrize("make", EXPLORERS)
def test_the_mode_hides_its_answers_until_asked_and_each_example_is_new(make):
    explorer = make()
    exploring = explorer.html
    explorer.your_turn.value = True
    answers = [question.answers[0] for question in explorer.quiz.questions({}).values()]
    assert texts(explorer.html).count("?") == sum(map(len, answers))
    explorer.reveal()
    assert message(explorer.html).count("is right.") == len(answers)
    seen = set()
    for _ in range(12):
        explorer.new_example()
        seen.add(explorer.html)
    assert len(seen) > 3 and not any("is right" in html for html in seen)
    explorer.your_turn.value = False
    assert explorer.html == exploring


@pytest.mark.parametrize("typed", ["<b>1", "1.5", "-1", ",", "1 " * 99])
def test_bad_input_gets_a_message_under_its_name(typed):
    explorer = layouts_explorer(your_turn=True)
    explorer.boxes["positions"].value = typed
    assert parsed(explorer.html).select(".mt-note")[1].text.startswith("positions: ")
    assert parsed(explorer.html).b is None
