import numpy as np
import pytest

from tests.answers.masters import model_answers
from tests.widgets.extremes import shown
from tests.widgets.reading import description, lit_by, message, parsed, rows, texts


def marks(html):
    return len(parsed(html).select(".mt-wrong"))


def test_the_three_layouts_hold_the_same_batch():
    html = shown("layouts_explorer", lengths="2 3 1")
    assert rows(html, right=190) == [["a0", "a1"], ["b0", "b1", "b2"], ["c0"]]
    assert list(map(" ".join, rows(html, left=190))) == [
        "b0 a0 c0 b1 a1 b2",
        "3 2 1",
        "1 0 2",
        "a0 a1 b0 b1 b2 c0",
        "0 2 5 6",
    ]


def test_a_token_lights_up_in_every_layout_with_its_step_and_its_offsets():
    lit = lit_by(shown("layouts_explorer", lengths="2 3 1"), "e1-2")
    assert lit == ["b2", "b2", "1", "1", "b2", "2", "5"]


@pytest.mark.parametrize("name", ["layouts_explorer", "mask_explorer"])
def test_too_many_tokens_are_refused(name):
    assert "at most 20" in message(shown(name, lengths="10 10 1"))


@pytest.mark.parametrize(
    ("mask", "count", "words"),
    [
        ("the right one", 0, "Each token looks"),
        ("hides only later rows", 6, "6 leaks between sequences"),
        ("hides only other sequences", 4, "4 looks at a later token"),
    ],
)
def test_each_wrong_entry_of_a_mask_is_marked(mask, count, words):
    html = shown("mask_explorer", lengths="2 3", mask=mask)
    assert marks(html) == count
    assert words in message(html)


def test_the_work_of_each_layout():
    html = shown("mask_explorer", lengths="10 1 1 1")
    assert [text for text in texts(html) if text.isdigit()] == ["169", "400", "103"]


def unwritten(cu_seqlens):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "count", "words"),
    [
        (unwritten, 0, "not written yet"),
        (lambda cu_seqlens: np.tri(5), 0, "a boolean ndarray of shape (5, 5)"),
        (lambda cu_seqlens: np.eye(5, dtype=bool), 4, "4 gaps"),
        (lambda cu_seqlens: np.tri(5, dtype=bool), 6, "6 leaks"),
        (model_answers("13_attention").packed_causal_mask, 0, "Your mask is right"),
    ],
)
def test_the_learners_mask_lies_over_the_right_one(answer, count, words):
    html = shown("mask_explorer", answer, lengths="2 3")
    assert marks(html) == count
    assert words in message(html)
    assert "9 of its 25 entries are needed" in description(html)
