"""What a Tensor is, apart from its ops."""

import copy
import operator
import pickle
import subprocess
import sys

import numpy as np
import pytest

from mytorch_lite import Tensor, manual_seed, nn, no_grad


def test_the_framework_loads_nothing_heavier_than_numpy():
    script = """
import sys, numpy.random
before = set(sys.modules)
import mytorch_lite, mytorch_lite.nn, mytorch_lite.optim, mytorch_lite.batching
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert set(loaded.split()) - {"numpy"} == {"mytorch_lite"}


def test_dtypes():
    single = Tensor(np.ones(2, np.float32))
    assert Tensor([1.0]).dtype == Tensor.randn(2).dtype == Tensor.zeros((2, 3)).dtype == np.float64
    assert (single * 2.5 - 1).dtype == np.float32
    assert (single + Tensor.ones(2)).dtype == np.float64
    assert (Tensor([1, 2]) - 1).dtype == np.int64
    assert (Tensor([1, 2]) * 0.5).tolist() == [0.5, 1.0]


@pytest.mark.parametrize("name", ["exp", "log", "sigmoid", "tanh"])
def test_small_integers_are_computed_in_float64(name):
    pixels = Tensor(np.array([1, 200], np.uint8))
    assert getattr(pixels, name)().tolist() == getattr(Tensor([1.0, 200.0]), name)().tolist()


@pytest.mark.parametrize("kind", [list, np.array, Tensor])
@pytest.mark.parametrize("pick", [lambda x, index: x[0][index], lambda x, index: x[0, index]])
def test_an_index_may_be_reused_before_backward(kind, pick):
    x, index = Tensor.ones(1, 3, requires_grad=True), kind([0, 0])
    picked = pick(x, index)
    index[0] = 2
    picked.backward()
    assert x.grad.tolist() == [[2, 0, 0]]


def test_each_gradient_has_its_own_tensors_dtype():
    single = Tensor(np.ones(2, np.float32), requires_grad=True)
    double = Tensor.ones(2, requires_grad=True)
    (single * double).backward(np.array([1, 2]))
    assert (single.grad.dtype, double.grad.dtype) == (np.float32, np.float64)


def test_integers_become_floats_once_they_require_grad():
    later = Tensor([1, 2])
    later.requires_grad = True
    assert later.dtype == Tensor(1, requires_grad=True).dtype == np.float64


@pytest.mark.parametrize(
    ("tensor", "text"),
    [
        (Tensor([1, 2]), "Tensor([1, 2])"),
        (Tensor([[0.5], [1.0]]), "Tensor([[0.5],\n        [1. ]])"),
        (
            Tensor(np.float32(2), requires_grad=True),
            "Tensor(2., dtype=float32, requires_grad=True)",
        ),
        (Tensor(0.0, requires_grad=True).exp(), "Tensor(1., grad_fn=<Exp>)"),
        (Tensor.zeros(0, 3), "Tensor([], shape=(0, 3))"),
        (nn.Parameter([1.0]), "Parameter([1.], requires_grad=True)"),
    ],
)
def test_repr(tensor, text):
    assert repr(tensor) == text


def test_one_element_is_a_number():
    x = Tensor([[2.5]])
    assert (x.item(), float(x), int(x), bool(x), f"{x:.2f}") == (2.5, 2.5, 2, True, "2.50")


def test_the_same_seed_gives_the_same_numbers():
    def draw(seed):
        manual_seed(seed)
        weight = nn.Linear(2, 2).weight
        return [t.tolist() for t in (Tensor.randn(2), weight, nn.Dropout()(Tensor.ones(40)))]

    assert draw(1) == draw(1)
    assert all(a != b for a, b in zip(draw(1), draw(2), strict=True))


def test_an_update_in_place_changes_the_weight_itself():
    weight = alias = Tensor([1.0, 2.0], requires_grad=True)
    with no_grad():
        alias -= 0.5
        alias[0] = 7
    assert alias is weight
    assert weight.tolist() == [7.0, 1.5]


@pytest.mark.parametrize("name", ["iadd", "isub", "imul", "itruediv", "ipow"])
@pytest.mark.parametrize("kind", ["weight", "frozen weight", "result"])
def test_an_unrecorded_update_keeps_the_tensor_itself(name, kind):
    update, values = getattr(operator, name), np.array([[1.0, 2.0], [3.0, 4.0]])
    weight = nn.Parameter(values.copy(), requires_grad=kind != "frozen weight")
    tensor = weight * 1 if kind == "result" else weight
    with no_grad():
        assert update(tensor, Tensor(values)) is tensor
    assert tensor.tolist() == update(values.copy(), values).tolist()


def test_a_frozen_weight_that_is_changed_stays_in_its_module():
    layer = nn.Linear(1, 1)
    layer.weight.requires_grad, before = False, layer.weight.item()
    layer.weight -= 1
    assert layer.state_dict()["weight"].item() == before - 1


def test_a_weights_data_may_be_updated_with_its_grad():
    weight = nn.Parameter([1.0, 2.0])
    weight.grad = Tensor([2.0, 4.0])
    weight.data -= 0.25 * weight.grad
    weight.data = weight.data - 0.25 * weight.grad
    assert (type(weight.data), weight.tolist()) == (np.ndarray, [0, 0])


def test_a_running_total_stays_in_the_graph():
    x, total = Tensor(2.0, requires_grad=True), Tensor(0.0)
    for _ in range(3):
        total += x * x
    total.backward()
    assert x.grad.item() == 12


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_model_can_be_copied(clone):
    model, x = nn.GRU(2, 3), Tensor.randn(4, 2)
    twin = clone(model)
    output, _ = twin(x)
    output.backward()
    assert output.tolist() == model(x)[0].tolist()
    assert model.weight_hh_l0.grad is None
    assert twin.weight_hh_l0.grad is not None
