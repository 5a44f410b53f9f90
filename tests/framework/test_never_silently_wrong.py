"""Aliases, changes in place, reused buffers and NumPy's functions: torch's result, or an error."""

import copy
import operator
import pickle
import random
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import mytorch_lite
from mytorch_lite import Tensor, nn, no_grad, optim
from mytorch_lite.autograd_engine import Function
from mytorch_lite.nn.functional import cross_entropy

UPDATES = [operator.iadd, operator.isub, operator.imul]
VIEWS = [
    lambda x: x,
    lambda x: x.detach(),
    lambda x: x[0],
    lambda x: x[-1],
    lambda x: x[..., 1:],
    lambda x: x[..., 0],
    lambda x: x[[1, 0]],
    lambda x: x.transpose(0, -1),
    lambda x: x.unsqueeze(0),
    lambda x: x.split(1)[-1],
]
OPS = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: a.tanh(),
    lambda a, b: a * 0.5,
    lambda a, b: a.relu() - b.sum(),
    lambda a, b: a @ b,
]
INDICES = [0, -1, ..., slice(1, None), (..., 0), [1, 0]]


def start(library, optimizers, wrap):
    arrays = list(np.random.default_rng(0).uniform(-1, 1, (4, 2, 2)).copy())
    tensors = [wrap(array) for array in arrays]
    weights = tensors[:2]
    for weight in weights:
        weight.requires_grad = True
    optimizer = optimizers.SGD(weights, lr=0.1, momentum=0.5)
    tensors += [weights[0] * 1, weights[1] + tensors[2]]
    return SimpleNamespace(
        top=library, arrays=arrays, tensors=tensors, weights=weights, optimizer=optimizer
    )


def run_step(side, seed):
    """Draw one statement, and run it. Both sides draw the same one."""
    rng = random.Random(seed)
    a, b = (rng.choice(side.tensors[-4:] + side.tensors) for _ in "ab")
    kind = rng.choice(["op", "view", "update", "assign", "backward"] * 3 + ["refill", "step"])
    with side.top.no_grad() if rng.random() < 0.15 else nullcontext():
        if kind == "op":
            side.tensors.append(rng.choice(OPS)(a, b))
        elif kind == "view":
            side.tensors.append(rng.choice(VIEWS)(a))
        elif kind == "update":
            assert rng.choice(UPDATES)(a, b * 0.5 if rng.random() < 0.5 else b.sum()) is a
        elif kind == "assign":
            a[rng.choice(INDICES)] = b.sum() if rng.random() < 0.5 else b[0] * 0.5
    if kind == "refill":
        rng.choice(side.arrays)[...] = rng.random()
    elif kind == "step":
        side.optimizer.step()
        side.optimizer.zero_grad()
    elif kind == "backward":
        for weight in side.weights:  # None and zeros would make the optimizers differ
            weight.grad = weight.detach() * 0 if weight.grad is None else weight.grad
        (a + side.weights[0].sum()).sum().backward(retain_graph=True)
    return kind


def values(side):
    tensors = side.tensors + [w.grad for w in side.weights if w.grad is not None]
    return np.concatenate([tensor.detach().numpy().ravel() for tensor in tensors])


def run_program(seed):
    """Leave out each statement that torch refuses. Return the kinds of those that ran."""
    program, rng = [], random.Random(seed)
    ours, theirs = start(mytorch_lite, optim, Tensor), None
    for step in [rng.random() for _ in range(25)]:
        try:
            if theirs is None:  # a refused statement may have been run in part
                theirs = start(torch, torch.optim, torch.from_numpy)
                for earlier in program:
                    run_step(theirs, earlier)
            run_step(theirs, step)
            for tensor in theirs.tensors:
                tensor.sum()  # torch refuses some changes only when it next uses a view
        except (RuntimeError, IndexError, ValueError):
            theirs = None
            continue
        program.append(step)
        try:
            yield run_step(ours, step)
        except (RuntimeError, IndexError, ValueError):
            yield "refused"
            return
        np.testing.assert_allclose(values(ours), values(theirs), 1e-9, 1e-9, err_msg=f"{seed=}")


def test_random_programs_give_torchs_result_or_raise(seeds=range(120)):
    # torch is made to save copies, so its gradient is right where it would raise or be misled.
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, lambda saved: saved):
        kinds = Counter(kind for seed in seeds for kind in run_program(seed))
    assert min(kinds["backward"], kinds["update"], kinds["assign"]) > 3 * kinds["refused"] > 0


def leaf(*shape):
    return Tensor(np.random.default_rng(0).standard_normal(shape), requires_grad=True)


@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize(
    "change",
    [
        lambda x, buffer: np.negative(buffer, out=buffer),
        lambda x, buffer: np.copyto(buffer, buffer[::-1]),
        lambda x, buffer: x.__imul__(2),
        lambda x, buffer: setattr(x, "data", buffer + 1),
    ],
)
def test_backward_refuses_an_input_that_has_changed(change, size):
    buffer = np.arange(2.0 * size)
    x = Tensor(buffer[::2])
    loss = (leaf(size) * x).sum()
    loss.backward(retain_graph=True)
    change(x, buffer[::2])
    with pytest.raises(RuntimeError, match=r"Mul, .* changed since forward"):
        loss.backward()


@pytest.mark.parametrize(
    "keep",
    [lambda a: a, lambda a: a.data, lambda a: {"a": [a.data.T]}, lambda a: lambda: a.data],
)
def test_data_is_watched_however_an_op_keeps_it(keep):
    class Keeps(Function):
        @staticmethod
        def forward(ctx, a):
            ctx.kept = keep(a)
            return Tensor(np.sum(a))

    x = leaf(2)
    y = Keeps.apply(x)
    x.data[0] = 7
    with pytest.raises(RuntimeError, match="changed since forward"):
        y.backward()


@pytest.mark.parametrize("layer", [nn.Linear, nn.RNN, nn.GRU, nn.LSTM])
def test_a_step_between_two_backward_passes_is_refused(layer):
    model = layer(2, 70)
    loss = model(leaf(3, 2))[0].sum()
    loss.backward(retain_graph=True)
    optim.SGD(model.parameters(), lr=0.1).step()
    with pytest.raises(RuntimeError, match="changed since forward"):
        loss.backward()


def test_updates_by_hand_reach_the_tensors_of_a_list_and_the_elements_of_a_vector():
    velocities, vector = [Tensor.ones(2)], Tensor.ones(2)
    for each in [*velocities, *vector]:
        each *= 0.5
        each += 1
    assert velocities[0].tolist() == vector.tolist() == [1.5, 1.5]


def test_a_slice_does_not_follow_a_tensor_that_was_its_bound():
    x, start = leaf(3), Tensor(0)
    first = x[start : start + 1]
    start += 2
    first.backward()
    assert x.grad.tolist() == [1, 0, 0]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_view_is_no_view(clone):
    base = Tensor.zeros(2)
    twin = clone(base[:1])
    twin += leaf(1)
    assert (base.requires_grad, base.tolist()) == (False, [0, 0])


@pytest.mark.parametrize(
    "call",
    [
        np.linalg.norm,
        np.asarray,
        np.mean,
        np.exp,
        lambda w: np.dot(w, w),
        lambda w: np.ones(2).dot(w),
        lambda w: np.sum([w[0], w[1]]),
        lambda w: np.concatenate([w, w]),
        lambda w: np.where([True, False], w, 0),
        lambda w: np.einsum("i,i", w, w),
        lambda w: np.full_like(w, w[0]),
        lambda w: Tensor([w[0], w[1]]),
    ],
)
def test_numpy_drops_no_gradient(call):
    with pytest.raises(TypeError, match=r"give NumPy its `.data`"):
        call(leaf(2))


def test_numpy_may_read_a_tensor_where_no_gradient_is_lost():
    w = leaf(2)
    assert np.allclose(w, w.data) and np.shape(w) == (2,) and np.argmax(w) == w.data.argmax()
    assert np.zeros_like(w).tolist() == [0, 0]
    with no_grad():
        assert np.linalg.norm(w) == np.linalg.norm(w.data)
    assert np.dot(w.detach(), w.detach()) == w.data @ w.data


def test_a_copy_of_a_model_starts_without_gradients():
    model = nn.Linear(2, 1)
    model(leaf(2)).backward()
    twin = copy.deepcopy(model)
    twin(Tensor.ones(2)).backward()
    assert twin.weight.grad.tolist() == [[1, 1]]
    assert twin.weight.tolist() == model.weight.tolist()


def test_no_weight_leaves_a_module_in_silence():
    model = nn.Sequential(layer := nn.Linear(2, 2))
    with pytest.raises(TypeError, match="weight is a Parameter"):
        layer.weight = layer.weight * 0.01
    with pytest.raises(TypeError, match="0 is a Module"):
        model[0] = lambda x: x
    layer.weight = nn.Parameter(layer.weight * 0.01)
    model.shortcuts = [layer]
    assert list(model.state_dict()) == ["0.weight", "0.bias"]
    model.shortcuts.append({"extra": nn.Linear(2, 2)})
    for call in model.parameters, model.state_dict:
        with pytest.raises(TypeError, match=r"shortcuts is a plain list.*nn.ModuleList"):
            call()


def test_containers_name_their_weights_as_torch_does():
    def names(nn):
        layers = nn.ModuleList([nn.Linear(1, 1)]).append(nn.Sequential(nn.Tanh(), nn.Linear(1, 1)))
        model = nn.ModuleDict({"layers": layers, "tail": layers[1:]})
        return list(model), len(model["layers"]), list(model.state_dict())

    assert names(nn) == names(torch.nn)


def test_an_ignored_row_may_hold_anything():
    logits = Tensor([[0.0, 0.0], [-np.inf, -np.inf], [np.nan, np.inf]], requires_grad=True)
    loss = cross_entropy(logits, np.array([0, -100, -100]))
    loss.backward()
    assert loss.item() == pytest.approx(np.log(2))
    assert logits.grad.tolist() == [[-0.5, 0.5], [0, 0], [0, 0]]


def test_relu_passes_a_gradient_on_at_nan_as_torch_does():
    x = Tensor([np.nan, 0.0], requires_grad=True)
    x.relu().backward()
    assert x.grad.tolist() == [1, 0]


@pytest.mark.parametrize("layer", [nn.RNN, nn.GRU, nn.LSTM])
@pytest.mark.parametrize("changed", range(13))
def test_a_recurrent_layer_notices_a_change_or_does_not_mind_it(layer, changed):
    def gradients(step):
        mytorch_lite.manual_seed(0)
        model, x, h = layer(2, 3, num_layers=2), leaf(4, 2), leaf(2, 3)
        output, last = model(x, (h, h) if layer is nn.LSTM else h)
        last = last[0] if layer is nn.LSTM else last
        loss, leaves = output.sum() + last.sum(), [x, h, *model.parameters()]
        [*leaves, output, last, loss][changed].data += step
        loss.backward()
        return [each.grad.tolist() for each in leaves]

    try:
        assert gradients(1) == gradients(0)
    except RuntimeError as error:
        assert "changed since forward" in str(error)
