"""The graph: what is recorded, how gradients travel, and when it is freed."""

import gc
import itertools
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mytorch_lite import Tensor, cat, nn, no_grad, split
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.nn.util import pack_sequence, unpack_sequence
from tests.framework.oracle import assert_like_torch, numbers, seeded


def leaf(data):
    return Tensor(data, requires_grad=True)


def function(forward, backward):
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Custom", (Function,), methods)


@pytest.fixture
def no_cycle_collector():
    gc.disable()
    yield
    gc.enable()


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 99), st.integers(0, 99)), max_size=20))
def test_random_graphs(program):
    def run(library, *leaves):
        values = list(leaves)
        for op, i, j in program:
            a, b = values[i % len(values)], values[j % len(values)]
            _, middle, end = library.top.cat([a, b]).split([1, 2, 1])
            values.append([a + b, (a * b).tanh(), middle, a.detach() - end][op])
        return values[-2:]

    assert_like_torch(run, *numbers(2, 2, 2))


def test_each_node_runs_once():
    calls = []

    def backward(ctx, grad):
        calls.append(ctx)
        return grad, grad

    add = function(lambda ctx, a, b: Tensor(a.data + b.data), backward)
    x = y = leaf(1.0)
    for _ in range(12):
        y = add.apply(y, y)
    y.backward()
    assert (len(calls), x.grad.item()) == (12, 2**12)


def test_a_graph_100_000_deep_runs_and_is_collected(no_cycle_collector):
    x = leaf(0.0)
    y = x + 1
    first = weakref.ref(y.grad_fn)
    for _ in range(99_999):
        y = y + 1
    y.backward(retain_graph=True)
    assert (y.item(), x.grad.item()) == (100_000, 1)
    del y
    assert first() is None


def test_backward_seeds_ones_even_on_a_leaf_and_adds_up():
    x = leaf([1.0, 2.0])
    x.backward()
    y = x * x
    y.backward()
    assert x.grad.tolist() == [3, 5]
    assert y.grad is None


def test_no_two_grads_share_memory():
    a, b, c = leaf([1.0]), leaf([2.0]), leaf([3.0])
    seed = Tensor([1.0, 1.0])
    cat([a + b, c]).backward(seed)
    for one, other in itertools.combinations([a.grad, b.grad, c.grad, seed], 2):
        assert not np.shares_memory(one.data, other.data)


def test_nothing_is_recorded_without_need():
    x = leaf(1.0)
    with no_grad():
        hidden = x * x
    for result in hidden, Tensor(1.0) + Tensor(2.0), x.detach().exp(), no_grad()(Tensor.exp)(x):
        assert (result.requires_grad, result.grad_fn) == (False, None)


def test_recording_resumes_after_an_error():
    with pytest.raises(ZeroDivisionError), no_grad():
        raise ZeroDivisionError
    assert leaf(1.0).exp().requires_grad


def test_one_no_grad_may_be_entered_again_and_inside_itself():
    x, unrecorded = leaf(1.0), no_grad()
    for _ in range(2):
        with unrecorded:
            with unrecorded:
                pass
            assert not x.exp().requires_grad
        assert x.exp().requires_grad


@pytest.mark.parametrize("decorate", [no_grad, no_grad()])
def test_no_grad_covers_a_generator_but_not_its_caller(decorate):
    x, seen = leaf(1.0), []

    @decorate
    def multiples():
        try:
            factor = yield x * 1
            yield x * factor
        finally:
            seen.append(x * 3)

    steps = multiples()
    seen.append(next(steps))
    assert x.exp().requires_grad
    seen.append(steps.send(2))
    steps.close()
    assert [(y.item(), y.requires_grad) for y in seen] == [(1, False), (2, False), (3, False)]


def test_a_leaf_frozen_after_forward_gets_no_gradient():
    def freeze(library, a, b):
        product = a * b
        a.requires_grad = False
        return product

    assert_like_torch(freeze, *numbers(2, 2))


def test_a_second_backward_needs_retain_graph():
    x = leaf(3.0)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match=r"second time.*retain_graph=True"):
        y.backward()
    assert x.grad.item() == 12


def test_the_pieces_of_a_split_go_backward_one_by_one():
    x = leaf([1.0, 2.0])
    first, second = split(x * x, 1)
    first.backward()
    second.backward()
    assert x.grad.tolist() == [2, 4]
    with pytest.raises(RuntimeError, match="second time"):
        first.backward()


@pytest.mark.parametrize("layer", [nn.RNN, nn.GRU, nn.LSTM])
def test_backward_frees_the_graph_while_the_loss_lives_on(layer, no_cycle_collector):
    sequences = [Tensor.randn(n, 2, requires_grad=True).tanh() for n in (1, 3, 2)]
    saved = weakref.ref(sequences[0].data)
    loss = cat(unpack_sequence(layer(2, 3)(pack_sequence(sequences))[0])).sum()
    del sequences
    assert saved() is not None
    loss.backward()
    assert saved() is None


def test_a_function_with_a_number_first_and_an_unused_output():
    both = function(
        lambda ctx, factor, a: (a * factor, a),
        lambda ctx, first, second: (None, first * 3.0 + second),
    )
    x = leaf([1.0, 2.0])
    _, same = both.apply(3.0, x)
    same.backward()
    assert x.is_leaf
    assert x.grad.tolist() == [1, 1]


def test_integer_outputs_stay_out_of_the_graph():
    ranked = function(lambda ctx, a: (a, Tensor(a.data.argsort())), lambda ctx, grad, _: grad)
    x = leaf([2.0, 1.0])
    values, order = ranked.apply(x)
    values.backward()
    assert (order.dtype, order.requires_grad, x.grad.tolist()) == (np.int64, False, [1, 1])


def test_none_from_backward_sends_nothing():
    x = leaf(1.0)
    function(lambda ctx, a: a, lambda ctx, grad: None).apply(x.exp()).backward()
    assert x.grad is None


@pytest.mark.parametrize(
    ("returned", "error", "message"),
    [
        (Tensor.ones(3), ValueError, r"Custom.backward.*argument 1.*\(2,\).*\(3,\)"),
        (np.ones(2), TypeError, "Custom.backward.*argument 1.*Tensor.*ndarray"),
        ((Tensor.ones(2), None), ValueError, "Custom.backward.*expected 1, but got 2"),
    ],
)
def test_a_bad_gradient_is_named(returned, error, message):
    y = function(lambda ctx, a: a, lambda ctx, grad: returned).apply(leaf([1.0, 2.0]))
    with pytest.raises(error, match=message):
        y.backward()


def test_a_bad_result_is_named():
    with pytest.raises(TypeError, match=r"Custom.forward must return a Tensor.*ndarray"):
        function(lambda ctx, a: a.data, None).apply(leaf([1.0]))


def test_save_for_backward_refuses_what_is_no_tensor():
    with pytest.raises(TypeError, match="takes Tensors, but got ndarray"):
        ContextManager().save_for_backward(Tensor(1.0), None, np.ones(2))
