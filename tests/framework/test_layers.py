"""Layers and losses, against torch's with the same weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mytorch_lite import Tensor, manual_seed, nn
from mytorch_lite.nn.gates import GRUStep, gru_step
from tests.framework.oracle import (
    OURS,
    assert_like_torch,
    assert_same_grads,
    batch_lengths,
    dims_of,
    float_dtypes,
    numbers,
    seeded,
    shapes,
)

KINDS = [("RNN", {}), ("RNN", {"nonlinearity": "relu"}), ("GRU", {}), ("LSTM", {})]
reductions = st.sampled_from(["mean", "sum", "none"])


def assert_module_like_torch(make, run, *inputs, dtype=np.float64):
    """`make(nn)` builds the module, and `run(library, module, *tensors)` calls it."""
    torch.manual_seed(0)
    ours, theirs = (
        make(library).float() if dtype == np.float32 else make(library).double()
        for library in (nn, torch.nn)
    )
    ours.load_state_dict(theirs.state_dict())
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert_like_torch(
        lambda library, *tensors: run(library, ours if library is OURS else theirs, *tensors),
        *inputs,
    )
    assert_same_grads(ours.parameters(), theirs.parameters())


def as_hx(name, h, c):
    return (h, c) if name.startswith("LSTM") else h


@pytest.mark.parametrize(("name", "extra"), KINDS)
@pytest.mark.parametrize("layout", ["packed", "padded", "unbatched"])
@seeded
@given(
    batch_lengths,
    st.fixed_dictionaries(
        {"num_layers": st.integers(1, 3)}
        | {option: st.booleans() for option in ("bias", "batch_first", "bidirectional")}
    ),
    st.booleans(),
    float_dtypes,
)
def test_recurrent_layers(name, extra, layout, lengths, options, has_state, dtype):
    count, batch = options["num_layers"] * (1 + options["bidirectional"]), len(lengths)
    state = (count, 3) if layout == "unbatched" else (count, batch, 3)

    def run(library, layer, h, c, *sequences):
        if layout == "packed":
            x = library.util.pack_sequence(sequences, enforce_sorted=False)
        elif layout == "padded":
            x = library.util.pad_sequence(list(sequences), options["batch_first"])
        else:
            x = sequences[0]
        output, last = layer(x, as_hx(name, h, c) if has_state else None)
        return output, last

    assert_module_like_torch(
        lambda library: getattr(library, name)(2, 3, **options, **extra),
        run,
        *numbers(state, state, *[(n, 2) for n in lengths], dtype=dtype),
        dtype=dtype,
    )


@pytest.mark.parametrize(("name", "extra"), KINDS)
@pytest.mark.parametrize("batch", [(), (4,)])
@pytest.mark.parametrize("bias", [True, False])
def test_cells(name, extra, batch, bias):
    assert_module_like_torch(
        lambda library: getattr(library, f"{name}Cell")(2, 3, bias, **extra),
        lambda _, cell, x, h, c: (cell(x), cell(x, as_hx(name, h, c))),
        *numbers((*batch, 2), (*batch, 3), (*batch, 3)),
    )


@pytest.mark.parametrize("step", [gru_step, GRUStep.apply])
def test_both_gru_steps(step):
    def run(library, x, h, weight_ih, weight_hh, bias_ih, bias_hh):
        if library is OURS:
            return step(x @ weight_ih.T + bias_ih, h, weight_hh, bias_hh)
        return torch.gru_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh)

    assert_like_torch(run, *numbers((4, 2), (4, 3), (9, 2), (9, 3), 9, 9))


@seeded
@given(shapes(), float_dtypes)
def test_sequential_of_linear_layers(leading, dtype):
    def make(nn):
        inner = nn.Sequential(nn.Linear(4, 4, bias=False), nn.Tanh(), nn.Sigmoid())
        return nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Dropout(), inner).eval()

    inputs = numbers((*leading, 2), dtype=dtype)
    assert_module_like_torch(make, lambda _, model, x: model(x), *inputs, dtype=dtype)


@pytest.mark.parametrize("padding_idx", [None, 0, -1])
def test_embedding(padding_idx):
    assert_module_like_torch(
        lambda library: library.Embedding(4, 2, padding_idx),
        lambda _, embedding, tokens: embedding(tokens),
        np.array([[0, 3, 3], [1, 0, 3]]),
    )


@pytest.mark.parametrize("p", [0.25, 1])
def test_dropout_scales_what_it_keeps(p):
    manual_seed(0)
    x = Tensor(np.ones(4000, np.float32), requires_grad=True)
    y = nn.Dropout(p)(x)
    y.backward()
    assert y.dtype == np.float32
    assert np.mean(y.data == 0) == pytest.approx(p, abs=0.03)
    np.testing.assert_allclose(y.data[y.data != 0], 1 / 0.75)
    np.testing.assert_array_equal(x.grad.data, y.data)


def test_dropout_between_recurrent_layers():
    assert_module_like_torch(
        lambda library: library.GRU(2, 3, 2, dropout=1.0),
        lambda _, layer, x: (layer.train()(x), layer.eval()(x)),
        *numbers((4, 2, 2)),
    )


def test_weights_move_to_torch():
    ours, theirs = nn.LSTM(2, 3, 2, bidirectional=True), torch.nn.LSTM(2, 3, 2, bidirectional=True)
    state = {name: torch.from_numpy(weight.data) for name, weight in ours.state_dict().items()}
    theirs.double().load_state_dict(state)
    assert_like_torch(lambda library, x: (ours if library is OURS else theirs)(x), *numbers((4, 2)))


def test_a_state_dict_that_does_not_fit_changes_nothing():
    layer = nn.Linear(2, 3)
    before = layer.weight.tolist()
    with pytest.raises(ValueError, match=r"'bias'.*\(3,\).*\(1,\)"):
        layer.load_state_dict({"weight": np.zeros((3, 2)), "bias": np.zeros(1)})
    assert layer.weight.tolist() == before


def test_a_shared_parameter_is_trained_once_and_saved_under_both_names():
    model = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False))
    model[1].weight = model[0].weight
    assert len(list(model.parameters())) == 1
    assert list(model.state_dict()) == ["0.weight", "1.weight"]


@pytest.mark.parametrize("name", ["log_softmax", "softmax"])
@seeded
@given(st.data(), shapes(min_dims=1, min_side=1), st.sampled_from([1, 1000]))
def test_softmax(name, data, shape, scale):
    dim = data.draw(dims_of(len(shape)))
    x = scale * numbers(shape)[0]
    assert_like_torch(lambda library, a: getattr(library.functional, name)(a, dim), x)


@seeded
@given(shapes(min_side=1), reductions, st.sampled_from([-100, 0]), float_dtypes)
def test_cross_entropy(shape, reduction, ignored, dtype):
    logits = numbers((*shape[:1], 3, *shape[1:]), dtype=dtype)
    targets = np.asarray(np.random.default_rng(len(shape)).choice([ignored, 1, 2], shape))

    def loss(library, x, y):
        return library.functional.cross_entropy(x, y, ignore_index=ignored, reduction=reduction)

    assert_like_torch(loss, *logits, targets)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("targets", [[-100, -100], [-100, 1]])
def test_cross_entropy_with_ignored_targets_and_impossible_classes(targets):
    logits = np.array([[-np.inf, 1.0], [-np.inf, 2.0]])
    assert_like_torch(
        lambda lib, x, y: lib.functional.cross_entropy(x, y), logits, np.array(targets)
    )


@seeded
@given(shapes(min_side=1), reductions, float_dtypes)
def test_mse_loss(shape, reduction, dtype):
    assert_like_torch(
        lambda library, a, b: library.functional.mse_loss(a, b, reduction=reduction),
        *numbers(shape, shape, dtype=dtype),
    )
