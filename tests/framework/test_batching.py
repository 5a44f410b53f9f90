"""Working in pieces gives what torch gives in one piece."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mytorch_lite import Tensor
from mytorch_lite.batching import (
    batched_index_select,
    chunked_backward,
    endpoint_spans,
    microbatch_backward,
    split_batch,
)
from mytorch_lite.nn.functional import cross_entropy
from tests.framework.oracle import (
    OURS,
    assert_like_torch,
    batch_lengths,
    float_dtypes,
    numbers,
    seeded,
    shapes,
)

TARGETS = np.array([1, 0, -100, -100, 2, -100, 1])


def summed_loss(states, weight, targets):
    return cross_entropy(states @ weight, targets, reduction="sum"), (targets != -100).sum()


def in_microbatches(states, weight, targets, parts):
    batch = {"states": states, "targets": targets}
    return microbatch_backward(lambda part: summed_loss(weight=weight, **part), batch, parts)


def in_chunks(states, weight, targets, size):
    return chunked_backward(states, targets, lambda x, y: summed_loss(x, weight, y), size)


@pytest.mark.parametrize(
    ("rows", "parts", "sizes"), [(3, 2, [2, 1]), (7, 3, [3, 2, 2]), (5, 4, [2, 1, 1, 1])]
)
def test_split_batch(rows, parts, sizes):
    def cut(library, x, y):
        if library is OURS:
            return [(part["x"], part["y"]) for part in split_batch({"x": x, "y": y}, parts)]
        return list(zip(x.split(sizes), y.split(sizes), strict=True))

    assert_like_torch(cut, *numbers((rows, 2)), np.arange(rows))


@pytest.mark.parametrize("in_pieces", [in_microbatches, in_chunks])
@pytest.mark.parametrize("n", [1, 2, 3, 7])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pieces_add_the_whole_batchs_gradients(in_pieces, n, dtype):
    def train(library, x, weight, targets):
        (x.sum() + weight.sum()).backward()
        if library is OURS:
            return in_pieces(x.tanh(), weight, targets, n)
        loss = library.functional.cross_entropy(x.tanh() @ weight, targets)
        loss.backward()
        return loss.detach()

    assert_like_torch(train, *numbers((7, 2), (2, 3), dtype=dtype), TARGETS)


@pytest.mark.parametrize(
    ("in_pieces", "whole", "tenth"), [(in_microbatches, 1, 10), (in_chunks, 200, 20)]
)
def test_pieces_lower_the_peak_memory(in_pieces, whole, tenth):
    def peak(n):
        states, weight = (Tensor(x, requires_grad=True) for x in numbers((200, 2), (2, 500)))
        tracemalloc.start()
        in_pieces(states, weight, Tensor(np.arange(200)), n)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(tenth) < peak(whole) / 5


@pytest.mark.parametrize("in_pieces", [in_microbatches, in_chunks])
def test_a_batch_of_nothing_but_padding_has_no_mean(in_pieces):
    states, weight = (Tensor(x, requires_grad=True) for x in numbers((2, 2), (2, 3)))
    with pytest.raises(ValueError, match="add up to 0"):
        in_pieces(states, weight, Tensor([-100, -100]), 2)
    assert weight.grad is None


@seeded
@given(shapes(), float_dtypes)
def test_batched_index_select(shape, dtype):
    def select(library, target, indices):
        if library is OURS:
            return batched_index_select(target, indices)
        return library.top.stack([rows[i] for rows, i in zip(target, indices, strict=True)])

    indices = np.random.default_rng(0).integers(4, size=(3, *shape))
    assert_like_torch(select, *numbers((3, 4, 2), dtype=dtype), indices)


@seeded
@given(batch_lengths, st.booleans(), float_dtypes)
def test_endpoint_spans(lengths, is_padded, dtype):
    lengths = lengths if is_padded else [5] * len(lengths)
    rng = np.random.default_rng(0)
    spans = np.array([[(0, n - 1), *np.sort(rng.integers(n, size=(3, 2)))] for n in lengths])
    states, *sentinels = numbers((len(lengths), 5, 4), 2, 2, dtype=dtype)
    states[np.arange(5) >= np.array(lengths)[:, None]] = np.nan

    def describe(library, states, first, last):
        if library is OURS:
            return endpoint_spans(
                states, Tensor(spans), first, last, lengths if is_padded else None
            )
        rows = []
        for sequence, length, its_spans in zip(states, lengths, spans, strict=True):
            forward, backward = [first, *sequence[:length, :2]], [*sequence[:length, 2:], last]
            for start, end in its_spans:
                rows += [forward[start], forward[end + 1], backward[end + 1], backward[start]]
        return library.top.cat(rows).reshape(len(lengths), 4, 8)

    assert_like_torch(describe, states, *sentinels)
