"""Runs one piece of code on the framework and on torch, and demands the same of both."""

from types import SimpleNamespace

import numpy as np
import torch
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import mytorch_lite
from mytorch_lite import Tensor
from mytorch_lite.nn import functional, util

seeded = settings(max_examples=30, deadline=None, derandomize=True, database=None)

float_dtypes = st.sampled_from([np.float64, np.float32])
batch_lengths = st.lists(st.integers(1, 5), min_size=1, max_size=6)

OURS = SimpleNamespace(top=mytorch_lite, util=util, functional=functional, tensor=Tensor)
TORCH = SimpleNamespace(
    top=torch, util=torch.nn.utils.rnn, functional=torch.nn.functional, tensor=torch.tensor
)


def shapes(min_dims=0, max_dims=3, min_side=0):
    return arrays.array_shapes(min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=4)


def dims_of(ndim):
    return st.integers(-ndim, ndim - 1)


def numbers(*shapes, dtype=np.float64):
    """An array of each shape, no two alike."""
    rng = np.random.default_rng(0)
    return [np.asarray(rng.standard_normal(shape), dtype) for shape in shapes]


def flatten(result):
    if isinstance(result, tuple | list):
        return [leaf for part in result for leaf in flatten(part)]
    return [result]


def assert_close(ours, theirs):
    expected = theirs.detach().numpy()
    tolerance = 1e-4 if expected.dtype == np.float32 else 1e-10
    np.testing.assert_allclose(Tensor(ours).data, expected, tolerance, tolerance, strict=True)


def assert_same_grads(ours, theirs):
    for our_leaf, their_leaf in zip(ours, theirs, strict=True):
        assert (our_leaf.grad is None) == (their_leaf.grad is None)
        if their_leaf.grad is not None:
            assert_close(our_leaf.grad, their_leaf.grad)


def assert_like_torch(function, *inputs):
    """`function(library, *tensors)` gives torch's values, dtypes and gradients, and no more."""
    ours = [Tensor(x.copy(), requires_grad=x.dtype.kind == "f") for x in inputs]
    theirs = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in inputs]
    results = flatten(function(OURS, *ours)), flatten(function(TORCH, *theirs))
    rng = np.random.default_rng(1)
    for our_result, their_result in zip(*results, strict=True):
        assert_close(our_result, their_result)
        assert getattr(our_result, "requires_grad", False) == their_result.requires_grad
        if their_result.requires_grad:
            upstream = np.asarray(rng.standard_normal(our_result.shape), our_result.dtype)
            our_result.backward(Tensor(upstream), retain_graph=True)
            their_result.backward(torch.tensor(upstream), retain_graph=True)
    assert_same_grads(ours, theirs)
    for tensor, original in zip(ours, inputs, strict=True):
        np.testing.assert_array_equal(tensor.data, original)
