import re

import numpy as np
import pytest
import torch

from mytorch_lite import Tensor
from mytorch_lite.nn.functional import Exp, Log, Pow, ReLU, Sigmoid, Tanh
from mytorch_lite.widgets import derivative_explorer
from mytorch_lite.widgets.derivative import CURVES
from tests.widgets.extremes import shown
from tests.widgets.reading import message, texts


def exp_with(**methods):
    return type("Exp", (Exp,), {name: staticmethod(method) for name, method in methods.items()})


def unwritten(ctx, tensor):
    raise NotImplementedError


def endless(ctx, tensor):
    while True:
        pass


@pytest.mark.parametrize("name", CURVES)
def test_the_expected_curves_are_torchs(name):
    gelu = torch.nn.GELU(approximate="tanh")
    function = gelu if name == "GELU" else getattr(torch, name.lower())
    for curve in CURVES[name]:
        a = torch.tensor(np.linspace(curve.low, curve.high, 81).round(6), requires_grad=True)
        result = function(a, *curve.constants)
        result.sum().backward()
        expected = [result.detach(), a.grad]
        np.testing.assert_allclose(curve.at(a.detach().numpy()), expected, atol=1e-12)


def test_every_right_op_lies_on_the_expected_curves():
    explorer = derivative_explorer(Exp, Log, ReLU, Sigmoid, Tanh, Pow)
    explorer.controls["grad"].value = -2
    assert len(explorer.controls["op"].options) == 7
    for name, option in explorer.controls["op"].options:
        explorer.controls["op"].value = option
        assert (
            message(explorer.html)
            == f"Both halves of {name.split(',')[0]} lie on the expected curves."
        )


def test_the_readout_follows_the_slider_and_the_arriving_gradient():
    words = texts(shown("derivative_explorer", Exp, point=40, grad=3))
    readouts = [text for text in words if text.startswith(("at", "expected", "yours"))]
    assert readouts == ["at a = 0", "expected 1", "yours 1", "at a = 0", "expected 3", "yours 3"]


def test_a_forgotten_chain_rule_is_never_praised_and_shows_once_grad_is_not_1():
    op = exp_with(backward=lambda ctx, grad: Exp.backward(ctx, Tensor.ones(grad.shape)))
    assert "Your Exp is wrong" in message(shown("derivative_explorer", op, grad=1))
    assert "Exp.backward is wrong at 81 of" in message(shown("derivative_explorer", op, grad=3))


@pytest.mark.parametrize("number", [np.nan, np.inf, -1e300])
def test_wild_numbers_are_marked_and_reach_no_coordinate(number):
    op = exp_with(backward=lambda ctx, grad: Tensor(np.full(grad.shape, number)))
    html = shown("derivative_explorer", op)
    assert "is wrong at" in message(html)
    assert not re.search(r'[ ML"-](nan|inf)[ L"]', html)


@pytest.mark.parametrize(
    ("methods", "said", "curves"),
    [
        ({"forward": unwritten}, "Exp.forward is not written yet", 0),
        ({"backward": unwritten}, "Exp.backward is not written yet", 1),
        ({"backward": endless}, "Exp.backward did not finish", 1),
        ({"backward": lambda ctx, grad: grad.data}, "must return a Tensor", 1),
        ({"forward": lambda ctx, a: Tensor(1.0)}, "with the shape of the input", 0),
    ],
)
def test_a_broken_half_leaves_the_rest_on_show(methods, said, curves):
    html = shown("derivative_explorer", exp_with(**methods))
    assert said in message(html) and "backward claims" not in html
    assert sum(text.startswith("expected") for text in texts(html)) == 2
    assert sum(text.startswith("yours") for text in texts(html)) == curves


def test_an_op_that_it_does_not_know_is_refused_by_name():
    with pytest.raises(ValueError, match=r"draws ops named Sin, Exp.*'Cos'"):
        derivative_explorer(type("Cos", (), {}))
