"""Optimizers and clipping, step for step against torch."""

import math

import numpy as np
import pytest
import torch

from mytorch_lite import Tensor, optim
from mytorch_lite.nn.util import clip_grad_norm_
from tests.framework.oracle import assert_close, assert_same_grads, numbers


def twins(dtype=np.float64):
    arrays = numbers((2, 3), (), 3, dtype=dtype)
    theirs = [torch.tensor(array, requires_grad=True) for array in arrays]
    return [Tensor(array, requires_grad=True) for array in arrays], theirs


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"lr": 0.05}),
        ("SGD", {"lr": 0.05, "momentum": 0.9, "weight_decay": 0.1}),
        ("Adam", {}),
        ("Adam", {"lr": 0.1, "betas": (0.5, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
    ],
)
def test_training_steps(name, options, dtype):
    ours, theirs = twins(dtype)
    for library, (a, b, sometimes) in (optim, ours), (torch.optim, theirs):
        optimizer = getattr(library, name)(iter([a, b, sometimes]), **options)
        for step in range(6):
            optimizer.zero_grad()
            (a * b + (sometimes if step % 2 else 1)).tanh().sum().backward()
            optimizer.step()
    for our_weight, their_weight in zip(ours, theirs, strict=True):
        assert_close(our_weight, their_weight)


@pytest.mark.parametrize("max_norm", [0.1, 100])
@pytest.mark.parametrize("norm_type", [1, 2, math.inf])
def test_clipping(max_norm, norm_type):
    ours, theirs = twins()
    for a, b, _ in ours, theirs:
        (a * b).sum().backward()
    assert_close(
        clip_grad_norm_(iter(ours), max_norm, norm_type),
        torch.nn.utils.clip_grad_norm_(theirs, max_norm, norm_type),
    )
    assert_same_grads(ours, theirs)
