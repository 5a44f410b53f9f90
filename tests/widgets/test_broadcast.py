import numpy as np
import pytest
import torch

from mytorch_lite.nn.functional import unbroadcast
from mytorch_lite.widgets.broadcast import COLUMN
from tests.widgets.extremes import shown
from tests.widgets.reading import cells, lit_by, message, rows


def column(html, number):
    return rows(html, number * COLUMN, (number + 1) * COLUMN)


def test_it_opens_on_a_stretched_axis_and_an_added_one():
    html = shown("broadcast_explorer")
    assert column(html, 1) == [["a0"] * 3, ["a1"] * 3, *[["b0", "b1", "b2"]] * 2]
    assert column(html, 3) == [["6"], ["15"], ["5", "7", "9"]]
    assert lit_by(html, "b1") == ["b1", "b1", "b1", "2", "5", "7"]


@pytest.mark.parametrize("shape", [(), (1,), (3,), (3, 1), (1, 3), (1, 1), (3, 3)])
def test_the_gradients_are_torchs(shape):
    html = shown("broadcast_explorer", unbroadcast, a=str(shape), b="3 3")
    expected = torch.arange(1, 10).reshape(3, 3).sum_to_size(shape)
    assert column(html, 3)[:-3] == np.atleast_2d(expected).astype(str).tolist()
    assert column(html, 4) == column(html, 3)
    assert message(html) == "Your unbroadcast gives both gradients."


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ("(3, 2)", "sizes 2 and 3"),
        ("0", "from 1 to 4"),
        ("two", "two is not"),
        ("1 1 1", "at most 2"),
    ],
)
def test_a_bad_shape_gets_a_message(shape, said):
    assert said in message(shown("broadcast_explorer", a=shape))


def test_a_wrong_axis_is_marked():
    def along_rows(grad, shape):
        return grad if grad.shape == shape else grad.sum(1)

    html = shown("broadcast_explorer", along_rows, b="2", a="2 2")
    assert [cell.text for cell in cells(html) if cell.wrong] == ["3", "7"]
    assert "differs from the gradient of b" in message(html)


def unwritten(grad, shape):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (unwritten, "is not written yet"),
        (lambda grad, shape: grad, "has shape (2, 3), and not that of a"),
        (lambda grad, shape: None, "must return an ndarray"),
        (lambda grad, shape: grad.sum(5), "raised AxisError"),
    ],
)
def test_a_broken_answer_leaves_the_true_gradients_on_show(answer, said):
    html = shown("broadcast_explorer", answer)
    assert said in message(html)
    assert column(html, 3) == column(shown("broadcast_explorer"), 3)
