"""Packing and padding, against torch, and the results that torch's users find confusing."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mytorch_lite import Tensor, cat, chunk, nn
from mytorch_lite.nn.packing import batch_sizes_from_lengths, lengths_from_batch_sizes
from mytorch_lite.nn.recurrent import reverse_packed
from mytorch_lite.nn.util import (
    PackedSequence,
    invert_permutation,
    pack_padded_sequence,
    pack_sequence,
    pad_packed_sequence,
    unpack_sequence,
    unpad_sequence,
)
from tests.framework.oracle import OURS, assert_like_torch, batch_lengths, numbers, seeded, shapes

dtypes = st.sampled_from([np.float64, np.float32, np.int64])
trailing_shapes = shapes(max_dims=2, min_side=1)


def sequences_of(lengths, trailing=(), dtype=np.float64):
    return [(9 * x).astype(dtype) for x in numbers(*[(n, *trailing) for n in lengths])]


def packed_of(lengths):
    return pack_sequence([Tensor(x) for x in sequences_of(lengths, (2,))])


@seeded
@given(batch_lengths, trailing_shapes, dtypes)
@example([1, 3, 2, 3], (2,), np.float64)
def test_pack_and_unpack(lengths, trailing, dtype):
    def round_trip(library, *sequences):
        packed = library.util.pack_sequence(sequences, enforce_sorted=False)
        return packed, library.util.unpack_sequence(packed)

    assert_like_torch(round_trip, *sequences_of(lengths, trailing, dtype))


@seeded
@given(st.lists(st.integers(0, 4), min_size=1).filter(any), trailing_shapes, dtypes, st.booleans())
def test_pad_and_unpad(lengths, trailing, dtype, batch_first):
    def round_trip(library, *sequences):
        padded = library.util.pad_sequence(list(sequences), batch_first, padding_value=-7)
        if library is not OURS:  # torch's unpad_sequence transposes its argument in place
            return padded, [1 * sequence for sequence in sequences]
        return padded, library.util.unpad_sequence(padded, Tensor(lengths), batch_first)

    assert_like_torch(round_trip, *sequences_of(lengths, trailing, dtype))


@seeded
@given(batch_lengths, trailing_shapes, dtypes, st.booleans(), st.sampled_from([None, 5, 8]))
@example([1, 3, 2], (), np.float64, False, None)
def test_pack_padded_and_pad_packed(lengths, trailing, dtype, batch_first, total_length):
    def round_trip(library, padded):
        packed = library.util.pack_padded_sequence(padded, lengths, batch_first, False)
        return packed, library.util.pad_packed_sequence(packed, batch_first, 3, total_length)

    rows, columns = (len(lengths), 6) if batch_first else (6, len(lengths))
    assert_like_torch(round_trip, *sequences_of([rows], (columns, *trailing), dtype))


@seeded
@given(batch_lengths, trailing_shapes, dtypes)
def test_reverse_packed(lengths, trailing, dtype):
    def reverse(library, *sequences):
        if library is OURS:
            return reverse_packed(pack_sequence(sequences))
        return library.util.pack_sequence([x.flip(0) for x in sequences], enforce_sorted=False)

    assert_like_torch(reverse, *sequences_of(lengths, trailing, dtype))


@seeded
@given(batch_lengths)
def test_lengths_survive_as_batch_sizes(lengths):
    recovered = lengths_from_batch_sizes(batch_sizes_from_lengths(lengths))
    assert recovered.tolist() == sorted(lengths, reverse=True)


@seeded
@given(st.integers(0, 8).flatmap(lambda n: st.permutations(range(n))))
def test_invert_permutation(permutation):
    assert invert_permutation(permutation).tolist() == np.argsort(permutation).tolist()


def test_one_tensor_stands_for_its_rows():
    def pad_and_pack(library, rows):
        return library.util.pad_sequence(rows), library.util.pack_sequence(rows, False)

    assert_like_torch(pad_and_pack, *numbers((2, 3, 4)))


def test_lengths_may_be_the_sum_of_a_float_mask():
    mask = np.array([[1.0, 1.0], [0.0, 1.0], [0.0, 1.0]])

    def pack(library, padded):
        return library.util.pack_padded_sequence(padded, library.tensor(mask).sum(0), False, False)

    assert_like_torch(pack, *numbers((3, 2)))
    assert [x.tolist() for x in unpad_sequence(Tensor(mask), mask.sum(0))] == [[1], [1, 1, 1]]


def test_very_uneven_lengths_take_memory_in_proportion_to_the_rows():
    def peak(size):
        sequences = [Tensor.ones(n, requires_grad=True) for n in [10 * size, *[1] * size]]
        tracemalloc.start()
        cat(unpack_sequence(reverse_packed(pack_sequence(sequences)))).backward()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1000) < 13 * peak(100)


def test_ties_keep_the_callers_order():
    assert packed_of([1, 2] * 20).sorted_indices.tolist() == [*range(1, 40, 2), *range(0, 40, 2)]


@pytest.mark.parametrize(
    ("given_indices", "expected"),
    [
        ({}, [[0, 1, 2], [0, 1, 2]]),
        ({"sorted_indices": [1, 2, 0]}, [[1, 2, 0], [2, 0, 1]]),
        ({"unsorted_indices": Tensor([2, 0, 1])}, [[1, 2, 0], [2, 0, 1]]),
    ],
)
def test_omitted_indices_are_filled_in(given_indices, expected):
    packed = PackedSequence(Tensor.ones(4), np.array([3, 1], np.int32), **given_indices)
    assert [indices.tolist() for indices in packed[2:]] == expected
    assert {field.dtype for field in packed[1:]} == {np.dtype(np.int64)}


def test_a_packed_sequence_prints_a_field_on_each_line():
    assert repr(pack_sequence([Tensor([1]), Tensor([2, 3])])).splitlines() == [
        "PackedSequence(",
        "    data=Tensor([2, 1, 3]),",
        "    batch_sizes=array([2, 1]),",
        "    sorted_indices=array([1, 0]),",
        "    unsorted_indices=array([1, 0]),",
        ")",
    ]


def test_batch_sizes_are_not_lengths():
    assert packed_of([3, 1]).batch_sizes.tolist() == [2, 1, 1]


def test_unsorted_indices_undo_the_sort():
    packed = packed_of([1, 3, 2])
    assert packed.sorted_indices.tolist() == [1, 2, 0]
    assert packed.unsorted_indices.tolist() == [2, 0, 1]


def test_total_length_restores_the_time_axis():
    packed = pack_padded_sequence(Tensor.ones(4, 2), [2, 1], enforce_sorted=True)
    assert pad_packed_sequence(packed)[0].shape == (2, 2)
    assert pad_packed_sequence(packed, total_length=4)[0].shape == (4, 2)


def test_a_wrong_batch_first_is_named():
    with pytest.raises(ValueError, match="batch_first"):
        pack_padded_sequence(Tensor.ones(2, 3, 5), [3, 1])
    with pytest.raises(ValueError, match="batch_first"):
        pack_padded_sequence(Tensor.ones(2, 2, 5), [3, 1])


def test_the_last_state_is_not_the_last_output():
    output, last = nn.GRU(2, 3, bidirectional=True)(packed_of([1, 3, 2]))
    for i, states in enumerate(unpack_sequence(output)):
        assert last[0, i].tolist() == states[-1, :3].tolist()
        assert last[1, i].tolist() == states[0, 3:].tolist()


def test_chunk_may_give_fewer_pieces():
    assert [len(piece) for piece in chunk(Tensor.ones(5), 4)] == [2, 2, 1]
