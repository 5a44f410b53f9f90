import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence, pack_sequence
from mytorch_lite.widgets import packing_explorer
from mytorch_lite.widgets.sequences.batch import Batch
from mytorch_lite.widgets.sequences.packing import draw
from mytorch_lite.widgets.sequences.packing_built import INDEX_FIELDS
from mytorch_lite.widgets.sequences.packing_comparison import Comparison
from mytorch_lite.widgets.toolkit import answers
from tests.widgets.reading import cells, description, lit_by, message, parsed, rows, texts

TIED = "1, 3, 1"


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=8))
def test_the_picture_shows_what_torch_packs(lengths):
    sequences = [10 * i + torch.arange(length) for i, length in enumerate(lengths)]
    packed = torch.nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False)
    html = draw(str(lengths), "", 0)
    assert rows(html)[-1] == [f"{'abcdefgh'[n // 10]}{n % 10}" for n in packed.data.tolist()]
    for name in ("batch_sizes", "sorted_indices", "unsorted_indices"):
        assert f" {name} is {getattr(packed, name).tolist()}" in description(html)
    expected = Comparison(Batch.from_lengths(str(lengths)), unwritten).expected
    assert (expected["data"][:, 0] // 100 - 1).tolist() == (packed.data // 10).tolist()
    assert [expected[name].tolist() for name in INDEX_FIELDS] == [f.tolist() for f in packed[1:]]
    for t, size in enumerate(packed.batch_sizes.tolist()):
        assert parsed(html).select_one(f'[data-key="t{t}"] text').text == str(size)


def test_the_three_grids_are_the_batch_its_sort_and_the_batch_again():
    html = draw("1 3 2", "", 0)
    a, b, c = ["a0"], ["b0", "b1", "b2"], ["c0", "c1"]
    assert rows(html)[:3] == [a + b + a, b + c + b, c + a + c]
    assert {"[1, 2, 0]", "[2, 0, 1]", "Padding saved: 33%"} <= set(texts(html))


def test_it_opens_on_a_tie_and_a_sort_that_is_not_its_own_inverse():
    shown = description(packing_explorer().html)
    assert "lengths [2, 4, 1, 4, 3]" in shown
    assert "sorted_indices is [1, 3, 4, 0, 2]; unsorted_indices is [3, 0, 4, 1, 2]" in shown


def test_a_step_names_its_block():
    assert {"batch_sizes[1] = 2", "data[3:5]"} <= set(texts(draw("1 3 2", "", 1)))


def test_an_element_lights_up_in_every_grid_in_the_data_and_with_its_arrows_and_bar():
    assert sorted(lit_by(draw("1 3 2", "", 0), "e2-1")) == ["1", "2", "2", *["c1"] * 4]


def test_words_are_packed_letter_by_letter_and_stay_text():
    html = draw("", "<b> &amp;", 0)
    assert "".join(rows(html)[-1]) == "&<abm>p;"
    assert parsed(html).b is None


def test_words_set_the_lengths_and_new_lengths_clear_the_words():
    controls = packing_explorer().controls
    controls["words"].value = "a packed word"
    assert (controls["lengths"].value, controls["step"].max) == ("1, 6, 4", 5)
    controls["lengths"].value = "2, 1"
    assert (controls["words"].value, controls["step"].max) == ("", 1)


@pytest.mark.parametrize(
    ("control", "typed", "cause"),
    [
        ("lengths", "3, 0", "0 is not"),
        ("lengths", "3, -1", "-1 is not"),
        ("lengths", "3, <i>two", "<i>two is not"),
        ("lengths", "", "at least one length"),
        ("lengths", "11", "from 1 to 10"),
        ("lengths", "1 " * 9, "9 numbers are too many"),
        ("lengths", "9 " * 5, "45 elements are too many"),
        ("words", "a " * 9, "9 words are too many"),
        ("words", "backpropagation", "backpropagation is too long"),
    ],
)
def test_bad_input_gets_a_message(control, typed, cause):
    explorer = packing_explorer(pack_sequence)
    explorer.controls[control].value = typed
    assert cause in parsed(explorer.html).select_one(".mt-note").text


def altered(**changes):
    """A `pack_sequence` with some fields changed, each by a function of the right result."""

    def answer(sequences):
        packed = pack_sequence(sequences)
        names = ("data", "batch_sizes", "sorted_indices", "unsorted_indices")
        fields = {name: getattr(packed, name) for name in names}
        return SimpleNamespace(**fields | {name: f(packed) for name, f in changes.items()})

    return answer


def marked(html):
    return [cell.text for cell in cells(html) if cell.wrong]


def test_a_right_answer_is_drawn_under_the_expected_one_with_no_mark():
    html = draw(TIED, "", 0, pack_sequence)
    assert rows(html)[-4] == rows(html)[-3] == ["b0", "a0", "c0", "b1", "b2"]
    assert rows(html)[-2] == rows(html)[-1] == list("311102102")
    assert marked(html) == []
    assert message(html) == "Your pack_sequence gives the expected result on this batch."


def test_another_order_of_ties_is_no_difference(monkeypatch):
    monkeypatch.setattr(answers, "passes", lambda *_: True)  # the check bars the framework's own

    def last_tie_first(sequences):
        packed = pack_sequence(sequences[::-1])
        order = len(sequences) - 1 - packed.sorted_indices
        return PackedSequence(packed.data, packed.batch_sizes, order)

    html = draw(TIED, "", 0, last_tie_first)
    assert marked(html) == []
    assert "gives the expected" in message(html) and "in another order" in message(html)
    assert rows(html)[3] == rows(html)[-3] == ["b0", "c0", "a0", "b1", "b2"]


@pytest.mark.parametrize(
    ("changes", "wrong_cells", "verdict"),
    [
        ({"data": lambda p: p.data[[0, 2, 1, 3, 4]]}, ["c0", "a0"], "data is wrong"),
        ({"data": lambda p: p.data[:3]}, ["", ""], "data has shape (3, 2), not (5, 2)"),
        ({"data": lambda p: p.data.reshape(10)}, [], "data has shape (10,)"),
        ({"data": lambda p: p.data[0, 0]}, ["200", "", "", "", ""], "data has shape ()"),
        ({"data": lambda p: p.data * np.nan}, ["?"] * 5, "data is wrong"),
        ({"data": lambda p: Tensor(p.data.data)}, [], "has left the graph"),
        ({"batch_sizes": lambda p: [1, 3, 1]}, ["1", "3"], "batch_sizes is wrong"),
        ({"batch_sizes": lambda p: [3] + [1] * 9999}, ["1"] * 7, "shape (10000,), not (3,)"),
        ({"sorted_indices": lambda p: [0, 1, 2]}, ["0", "1"], "sorted_indices is wrong"),
        ({"sorted_indices": lambda p: [1, 1, 7]}, ["1", "7"], "sorted_indices is wrong"),
    ],
)
def test_differences_are_marked_and_named(changes, wrong_cells, verdict):
    html = draw(TIED, "", 0, altered(**changes))
    assert marked(html) == wrong_cells
    assert verdict in message(html)


@pytest.mark.parametrize(
    ("changes", "wrong_fields", "last_row"),
    [
        ({"batch_sizes": lambda p: [1, 3, 1]}, ["batch_sizes"], "131102102"),
        (
            {"batch_sizes": lambda p: [2, 2, 1], "unsorted_indices": lambda p: None},
            ["batch_sizes"],
            "221102102",
        ),
        ({"unsorted_indices": lambda p: [2, 0, 1]}, ["unsorted_indices"], "311102201"),
        ({"sorted_indices": lambda p: [1, 1, 2]}, ["sorted_indices"], "311112102"),
        ({"data": lambda p: p.data[:2]}, ["data"], "311102102"),
        ({"data": lambda p: p.data.data}, ["data"], "311102102"),
        ({"data": lambda p: [p.data[:3], p.data[3:]]}, ["data"], "311102102"),
        ({"batch_sizes": lambda p: "three"}, ["batch_sizes"], "102102"),
    ],
)
def test_what_packed_sequence_refuses_is_drawn_and_only_its_wrong_field_is_marked(
    changes, wrong_fields, last_row
):
    def refused(sequences):
        return PackedSequence(**vars(altered(**changes)(sequences)))

    html = draw(TIED, "", 0, refused)
    assert [text.split()[0] for text in texts(html) if "✗" in text] == wrong_fields
    assert re.findall(r"Your (\w+)", message(html)) == wrong_fields
    assert rows(html)[-1] == list(last_row)


def unwritten(sequences):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (unwritten, "is not written yet"),
        (lambda sequences: sequences[9], "raised IndexError"),
        (lambda sequences: None, "returned None"),
        (lambda sequences: sequences, "returned a list"),
        (lambda sequences: sequences[0], "returned a Tensor"),
    ],
)
def test_without_a_result_the_expected_one_is_still_drawn(answer, verdict):
    html = draw(TIED, "", 0, answer)
    assert verdict in message(html)
    assert rows(html)[-2:] == [["b0", "a0", "c0", "b1", "b2"], list("311102102")]
