"""The padding, recurrent, reverse and span explorers."""

import pytest
import torch
from torch.nn.utils import rnn

from mytorch_lite.widgets.sequences import padding, recurrent, reverse, spans
from mytorch_lite.widgets.toolkit.page import WIDTH
from tests.widgets.extremes import shown
from tests.widgets.reading import cells, lit_by, message, rows, texts

LENGTHS = [1, 3, 2]
SEQUENCES = [10 * (i + 1) + torch.arange(length) for i, length in enumerate(LENGTHS)]


def names(codes):
    """Labels for a tensor made of SEQUENCES and zeros."""
    if codes.ndim:
        return [names(code) for code in codes]
    return f"{'abc'[codes // 10 - 1]}{codes % 10}" if codes else "0"


@pytest.mark.parametrize("total_length", [False, True])
@pytest.mark.parametrize("batch_first", [False, True])
def test_padding_shows_torchs_round_trip(batch_first, total_length):
    packed = rnn.pack_sequence(SEQUENCES, enforce_sorted=False)
    before, _ = rnn.pad_packed_sequence(packed, batch_first, total_length=5)
    after, _ = rnn.pad_packed_sequence(
        packed, batch_first, total_length=5 if total_length else None
    )
    html = padding.draw(str(LENGTHS), 2, batch_first, total_length)
    assert rows(html, right=WIDTH / 2)[:-1] == names(before)
    assert rows(html, left=WIDTH / 2)[:-1] == names(after)
    assert rows(html)[-1] == names(packed.data)
    assert ("T comes back as 3" in message(html)) != total_length


@pytest.mark.parametrize(
    ("step", "running", "landed", "returned"),
    [
        (0, "b0 c0 a0", "a0", "a0"),
        (1, "b1 c1", "c1 a0", "a0 c1"),
        (2, "b2", "b2 c1 a0", "a0 b2 c1"),
    ],
)
def test_the_batch_shrinks_and_last_states_land_in_both_orders(step, running, landed, returned):
    html = recurrent.draw(str(LENGTHS), step)
    columns = {recurrent.RUNNING: running, recurrent.LANDED: landed, recurrent.RETURNED: returned}
    for left, states in columns.items():
        expected = [[f"after {state}"] for state in states.split()]
        assert rows(html, left, left + recurrent.STATE) == expected


@pytest.mark.parametrize(
    ("lengths", "step", "story"),
    [
        ("1 3 1", 0, "last step of a and c, at the bottom of the batch, so the next step runs on"),
        ("1 3 1", 1, "No sequence ends here"),
        ("1 3 1", 2, "every sequence now has its row"),
    ],
)
def test_each_recurrent_step_says_what_ends(lengths, step, story):
    assert story in message(recurrent.draw(lengths, step))


def test_reversing_each_sequence_equals_packing_the_flipped_sequences():
    flipped = [sequence.flip(0) for sequence in SEQUENCES]
    html = reverse.draw(str(LENGTHS), reverse.EACH_SEQUENCE)
    assert rows(html)[-1] == names(rnn.pack_sequence(flipped, enforce_sorted=False).data)
    assert rows(html, left=WIDTH / 2)[:3] == [names(flipped[i]) for i in (1, 2, 0)]
    assert not any(cell.wrong for cell in cells(html))


@pytest.mark.parametrize(
    ("way", "result", "misplaced"),
    [(reverse.ALL_ROWS, "b2 c1 b1 a0 c0 b0", 2), (reverse.THE_BLOCKS, "b2 b1 c1 b0 c0 a0", 4)],
)
def test_the_tempting_reversals_are_marked(way, result, misplaced):
    html = reverse.draw(str(LENGTHS), way)
    assert rows(html)[-1] == result.split()
    assert sum(cell.wrong for cell in cells(html)) == 2 * misplaced
    assert f"{misplaced} of 6 rows" in message(html)


def test_a_tempting_reversal_that_happens_to_work_is_not_called_wrong():
    assert "right by luck" in message(reverse.draw("2 2", reverse.THE_BLOCKS))


@pytest.mark.parametrize(
    ("span", "pieces"),
    [
        ((1, 2), ["forward[0]", "forward[2]", "backward[3]", "backward[1]"]),
        ((0, 0), ["start_sentinel", "forward[0]", "backward[1]", "backward[0]"]),
        ((2, 3), ["forward[1]", "forward[3]", "end_sentinel", "backward[2]"]),
    ],
)
def test_a_span_takes_four_states_and_sentinels_at_the_ends(span, pieces):
    html = spans.draw("one two three four", span)
    assert rows(html)[1] == pieces
    for sentinel in ("start_sentinel", "end_sentinel"):
        assert (sentinel in message(html)) == (sentinel in pieces)


def test_a_piece_of_a_span_lights_up_with_its_state():
    assert lit_by(spans.draw("a b c d", (1, 2)), "piece2")[:2] == ["bwd[3]", "backward[3]"]


def test_a_shorter_sentence_pulls_the_span_in():
    html = shown("span_explorer", span=(3, 4), sentence="<i>two words")
    assert rows(html)[1] == ["forward[0]", "forward[1]", "end_sentinel", "backward[1]"]
    assert "<i>two" in texts(html)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("padding_explorer", {"lengths": "2 0"}, "0 is not"),
        ("recurrent_explorer", {"lengths": "two"}, "two is not"),
        ("reverse_explorer", {"lengths": "-1"}, "-1 is not"),
        ("span_explorer", {"sentence": " "}, "from 1 to 7 words, not 0"),
    ],
)
def test_bad_input_gets_a_message(name, settings, cause):
    assert cause in message(shown(name, **settings))
