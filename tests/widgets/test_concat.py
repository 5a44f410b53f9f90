import pytest
import torch

from mytorch_lite.widgets.concat import draw
from mytorch_lite.widgets.toolkit.controls import BadInput
from mytorch_lite.widgets.toolkit.page import WIDTH
from tests.widgets.reading import cells, lit_by, message

SIZES = [2, 3, 1]


def sides(html, backward, dim):
    """One panel's inputs and outputs, each as the matrix that its cells make together."""
    panel = [cell for cell in cells(html) if (cell.x > WIDTH / 2) == backward]
    panel.sort(key=lambda cell: cell.y if dim % 2 else cell.x)
    numbers = torch.tensor([float(cell.text.removeprefix("g")) for cell in panel])
    return [side if dim % 2 else side.T for side in numbers.reshape(2, 2, sum(SIZES))]


def numbered(shapes):
    numbers = torch.arange(1.0, 1 + sum(rows * columns for rows, columns in shapes))
    parts = numbers.split([rows * columns for rows, columns in shapes])
    return [part.reshape(shape).requires_grad_() for part, shape in zip(parts, shapes, strict=True)]


@pytest.mark.parametrize("dim", [0, 1, -1, -2])
@pytest.mark.parametrize("operation", ["cat", "split"])
def test_values_and_gradients_are_torchs(operation, dim):
    pieces = [(2, size) if dim % 2 else (size, 2) for size in SIZES]
    whole = [(2, 6) if dim % 2 else (6, 2)]
    inputs = numbered(pieces if operation == "cat" else whole)
    outputs = [torch.cat(inputs, dim)] if operation == "cat" else inputs[0].split(SIZES, dim)
    upstream = numbered([output.shape for output in outputs])
    gradients = torch.autograd.grad(outputs, inputs, upstream)

    html = draw(operation, str(SIZES), dim, 2)
    drawn = [*sides(html, False, dim), *sides(html, True, dim)]
    for matrix, tensors in zip(drawn, [inputs, outputs, gradients, upstream], strict=True):
        assert torch.equal(matrix, torch.cat(tensors, dim))


def test_a_value_lights_up_with_its_gradient():
    assert lit_by(draw("cat", "2 3 1", 1, 2), "v2-1") == ["8", "8", "g9", "g9"]


def test_the_note_gives_each_pieces_slice_and_explains_a_negative_dim():
    note = message(draw("cat", "2 3", -1, 2))
    assert "a.grad = y.grad[:, 0:2], b.grad = y.grad[:, 2:5]" in note
    assert "dim -1 is dim 1" in note
    assert "x.grad[2:5] = b.grad" in message(draw("split", "2 3", 0, 2))


def test_too_much_to_draw_is_refused():
    with pytest.raises(BadInput, match="add up to 9"):
        draw("cat", "4 5", 0, 2)
