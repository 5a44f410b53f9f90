import pytest
import torch

from mytorch_lite.widgets import index_explorer
from mytorch_lite.widgets.indexing import draw
from mytorch_lite.widgets.toolkit.page import WIDTH
from tests.widgets.reading import cells, message, rows


@pytest.mark.parametrize("index", [[1, 3, 1, 0, 1], [4, 0, -1], [2], [-5] * 6])
def test_values_and_gradients_are_torchs(index):
    html = draw(str(index), "adds")
    x_labels, y_labels = rows(html, right=WIDTH / 2)
    x_grad, y_grad = ([float(text) for text in row] for row in rows(html, left=WIDTH / 2))

    x = torch.zeros(len(x_labels), requires_grad=True)
    x[index].backward(torch.tensor(y_grad))
    assert y_labels == [x_labels[i] for i in index]
    assert x_grad == x.grad.tolist()
    assert not any(cell.wrong for cell in cells(html))


def test_assigning_keeps_the_last_gradient_and_is_marked():
    html = draw("1, 3, 1", "assigns")
    assert rows(html, left=WIDTH / 2) == [["0", "3", "0", "5", "0"], ["2", "5", "3"]]
    assert [cell.text for cell in cells(html) if cell.wrong] == ["3"]


def test_assigning_is_right_without_repeats():
    html = draw("4, 0, 2", "assigns")
    assert cells(html) == cells(draw("4, 0, 2", "adds"))
    assert "agree" in message(html)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("", "at least one"), ("5", "5 is not"), ("<b>", "<b> is not"), ("0 " * 7, "too many")],
)
def test_a_bad_index_gets_a_message(typed, cause):
    explorer = index_explorer()
    explorer.controls["index"].value = typed
    assert cause in message(explorer.html)
