"""What lessons 12 to 14 define, beyond their checks: other kinds of input, and bad input."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from mytorch_lite import Tensor
from mytorch_lite.nn import offsets
from mytorch_lite.nn.attention import attention
from mytorch_lite.nn.functional import varlen_attention
from mytorch_lite.nn.packing import pack_sequence
from mytorch_lite.nn.projection import project
from mytorch_lite.nn.softmax import CrossEntropy


def leaves(*shape, dtype=np.float64):
    arrays = np.random.default_rng(0).standard_normal((3, *shape)).astype(dtype)
    return [Tensor(array, requires_grad=True) for array in arrays]


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", [list, Tensor, torch.tensor, lambda x: np.array(x, np.uint8)])
def test_varlen_attention_is_torchs_on_each_sequence_even_with_empty_ones(kind, dtype, is_causal):
    bounds, ours = [0, 0, 3, 3, 4, 9, 9], leaves(9, 2, 3, dtype=dtype)
    theirs = [torch.tensor(x.data, requires_grad=True) for x in ours]
    result = varlen_attention(*ours, kind(bounds), is_causal)
    pieces = [[x[a:b].transpose(0, 1) for x in theirs] for a, b in pairwise(bounds)]
    expected = torch.cat([scaled_dot_product_attention(*p, is_causal=is_causal) for p in pieces], 1)
    (result**2).sum().backward()
    (expected**2).sum().backward()
    torch.testing.assert_close(torch.tensor(result.data), expected.transpose(0, 1))
    for mine, other in zip(ours, theirs, strict=True):
        torch.testing.assert_close(torch.tensor(mine.grad.data), other.grad)


def test_ten_times_the_sequences_take_about_ten_times_the_memory():
    def peak(sequences):
        inputs = leaves(20 * sequences, 2, 4)
        tracemalloc.start()
        varlen_attention(*inputs, 20 * np.arange(sequences + 1), True).sum().backward()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 13 * peak(20)


@pytest.mark.parametrize(
    ("cu_seqlens", "error", "message"),
    [
        ([2, 3], ValueError, "offsets, not lengths"),
        ([0, 4], ValueError, "end with 5"),
        ([0, 4, 2, 5], ValueError, "never fall"),
        (np.array([0, 4, 2, 5], np.uint8), ValueError, "never fall"),
        ([], ValueError, "at least two"),
        ([[0, 5]], ValueError, "must have shape"),
        ([0, 2.5, 5], TypeError, "must hold integers"),
    ],
)
def test_bad_offsets_are_named(cu_seqlens, error, message):
    with pytest.raises(error, match=f"cu_seqlens.*{message}"):
        varlen_attention(*leaves(5, 1, 2), cu_seqlens)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: varlen_attention(*leaves(5, 2), [0, 5]), r"query must have shape \(N, heads, D\)"),
        (lambda: offsets.token_positions(np.array([0, 2, 2])), "empty sequence"),
        (lambda: offsets.fill_batches([2, 7], 6), "sequence 1 has 7 tokens"),
        (lambda: offsets.packed_rows(np.array([0, 1, 3]), np.array([0, 1])), "longest first"),
        (lambda: attention(*leaves(2, 2), np.tri(2, k=-1, dtype=bool)), "row 0 of mask"),
        (lambda: attention(*leaves(2, 2), np.tri(2)), "True and False"),
        (lambda: CrossEntropy.apply(leaves(1, 3)[0], np.array([-1])), "from 0 to 2"),
    ],
)
def test_other_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=message):
        call()


def test_packed_rows_give_the_data_of_pack_sequence():
    lengths, rows = [2, 4, 1, 4, 3], Tensor(np.arange(14) * 10)
    packed = pack_sequence(rows.split(lengths))
    order = offsets.packed_rows(offsets.cu_seqlens_from_lengths(lengths), packed.sorted_indices)
    assert rows[order].tolist() == packed.data.tolist()


def test_a_frozen_weight_gives_the_same_gradient_and_costs_no_memory_for_its_own():
    x, frozen = leaves(2, 500)[0], Tensor(leaves(500, 500, dtype=np.float32)[0].data)
    tracemalloc.start()
    project(x, frozen).sum().backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frozen.data.nbytes / 10
    np.testing.assert_allclose(x.grad.data, np.ones((2, 500)) @ frozen.data.T, atol=1e-3)
