"""Bad input raises an error that names the argument, what came and what was expected."""

import numpy as np
import pytest

from mytorch_lite import Tensor, cat, chunk, nn, split, stack
from mytorch_lite.batching import (
    batched_index_select,
    chunked_backward,
    endpoint_spans,
    split_batch,
)
from mytorch_lite.nn.functional import Add, cross_entropy, mse_loss
from mytorch_lite.nn.util import (
    PackedSequence,
    invert_permutation,
    pack_padded_sequence,
    pack_sequence,
    pad_packed_sequence,
    pad_sequence,
    unpack_sequence,
    unpad_sequence,
)
from mytorch_lite.optim import SGD, Adam

ones = Tensor.ones
X = ones(2, 3)
LEAF = ones(2, requires_grad=True)
PACKED = pack_sequence([ones(1, 2), ones(3, 2)])


def spans(pairs, lengths=None):
    return endpoint_spans(ones(1, 3, 4), np.array([pairs]), ones(2), ones(2), lengths)


VALUE_ERRORS = [
    (lambda: X + ones(2), r"a of shape \(2, 3\) and b of shape \(2,\) do not broadcast"),
    (lambda: X @ X, "b must have 3 rows, not 2"),
    (lambda: X @ 2, "at least one dim"),
    (lambda: ones(2, 1, 1) @ ones(3, 1, 1), r"batch dims \(2,\) and \(3,\)"),
    (lambda: X.reshape(4, -1), r"shape must hold the 6 elements.*\(4, -1\)"),
    (lambda: X.sum((0, -2)), r"each dim once, but got \(0, -2\)"),
    (lambda: X.sum(()), "dim must not be empty"),
    (lambda: SGD([LEAF, LEAF]), "each Tensor once"),
    (lambda: X.permute(0), r"dims must name all 2.*\(0,\)"),
    (lambda: X.item(), r"one element.*\(2, 3\)"),
    (lambda: ones(0).max(), r"at least one element.*\(0,\)"),
    (lambda: LEAF.backward(ones(3)), r"gradient must have shape \(2,\), but has shape \(3,\)"),
    (lambda: cat([]), "tensors must hold at least one"),
    (lambda: cat([X, ones(2, 4)]), r"tensors\[1\].*\(2, 3\).*\(2, 4\)"),
    (lambda: cat([X, ones(2)], 1), r"tensors\[1\].*\(2, 3\).*\(2,\)"),
    (lambda: stack([X, ones(3, 3)]), r"tensors\[1\].*\(2, 3\).*\(3, 3\)"),
    (lambda: split(X, [1, 1], 1), r"sizes must be one or more numbers that add up to 3.*\[1, 1\]"),
    (lambda: split(X, [3, -1]), "sizes must be at least 0, but got -1"),
    (lambda: split(X, 0), "at least 1, but got 0"),
    (lambda: chunk(X, 0), "chunks must be at least 1, but got 0"),
    (lambda: pack_sequence([Tensor(1.0)]), r"sequences\[0\] must have at least one dim"),
    (lambda: unpad_sequence(X, [1, 2, -1]), "lengths must be at least 0, but got -1"),
    (lambda: pack_sequence([]), "sequences must hold at least one"),
    (lambda: pack_sequence([ones(2), ones(0)]), "0 at position 1: an empty sequence"),
    (lambda: pack_sequence([X, ones(2, 4)]), r"sequences\[1\].*\(2, 3\).*\(2, 4\)"),
    (lambda: pack_sequence([ones(1), ones(2)], True), r"enforce_sorted.*\[1, 2\]"),
    (lambda: pack_padded_sequence(X, [1, 2, 3]), "lengths must be at most 2, but got 3"),
    (lambda: pack_padded_sequence(X, [1, 2]), "lengths must have 3 entries, but has 2"),
    (lambda: pack_padded_sequence(X, [1, 2, 1], enforce_sorted=True), "enforce_sorted"),
    (lambda: unpad_sequence(X, [1, 2, 3]), "lengths must be at most 2, but got 3"),
    (lambda: pad_packed_sequence(PACKED, total_length=2), "total_length.*at least 3, but got 2"),
    (lambda: pad_sequence([Tensor([1])], padding_value=-np.inf), "padding_value.*int64.*-inf"),
    (lambda: pad_sequence([Tensor(np.ones(1, np.uint8))], False, 256), "padding_value.*255"),
    (lambda: pad_packed_sequence(pack_sequence([Tensor([1])]), False, np.nan), "padding_value"),
    (lambda: invert_permutation([0, 2]), r"permutation.*0 to 1.*\[0, 2\]"),
    (lambda: PackedSequence(ones(3), [1, 0], [2, 1]), "batch_sizes.*sorted_indices.*swapped"),
    (lambda: PackedSequence(ones(3), [1, 2]), r"batch_sizes must never grow.*\[1, 2\]"),
    (lambda: PackedSequence(ones(3), [2, 1], [0, 1, 2]), r"sorted_indices.*\(2,\).*\(3,\)"),
    (lambda: PackedSequence(ones(3), [3], [1, 2, 0], [1, 2, 0]), r"must be \[2, 0, 1\]"),
    (lambda: PACKED._replace(data=ones(5)), r"data must have 4 rows.*\(5,\)"),
    (lambda: nn.Linear(2, 4)(X), r"input must have shape \(2, 2\), but has shape \(2, 3\)"),
    (lambda: nn.GRU(5, 4)(PACKED), r"input.data.*\(rows, 5\).*\(4, 2\)"),
    (lambda: nn.GRU(2, 4)(PACKED, ones(1, 2, 5)), r"hx.*\(1, 2, 4\).*\(1, 2, 5\)"),
    (lambda: nn.GRU(2, 4)(ones(0, 1, 2)), "input must not be empty, but has T = 0"),
    (lambda: nn.LSTMCell(3, 4)(X, (ones(2, 4), X)), r"hx\[1\].*\(2, 4\).*\(2, 3\)"),
    (lambda: nn.RNN(2, 0), "hidden_size must be at least 1, but got 0"),
    (lambda: nn.RNN(2, 2, nonlinearity="elu"), "nonlinearity.*'tanh', 'relu'.*'elu'"),
    (lambda: nn.Dropout(2), "p must be between 0 and 1, but got 2"),
    (lambda: nn.Linear(1, 1, False).load_state_dict({"w": X}), r"\['weight'\], unexpected \['w'\]"),
    (lambda: cross_entropy(X, Tensor([0])), r"target.*\(2,\).*\(1,\)"),
    (lambda: mse_loss(X, ones(3)), r"target.*\(2, 3\).*\(3,\)"),
    (lambda: mse_loss(X, X, reduction="all"), "reduction.*'mean'.*'all'"),
    (lambda: SGD([LEAF], lr=-1), "lr.*but got -1"),
    (lambda: SGD([LEAF.exp()]), r"params\[0\] must be a leaf"),
    (lambda: Adam([]), "params must hold at least one"),
    (lambda: Adam([LEAF], betas=(1, 0)), r"betas.*\(1, 0\)"),
    (lambda: split_batch({"x": X, "y": ones(3)}, 1), r"batch\['y'\] has 3 rows, but must have 2"),
    (lambda: split_batch({"x": X}, 3), "parts must be at most the 2 rows, but got 3"),
    (lambda: chunked_backward(LEAF, ones(3), None, 1), r"targets.*\(2,\) and \(3,\)"),
    (lambda: batched_index_select(ones(2, 3, 1), Tensor([0])), r"indices.*\(2,\).*\(1,\)"),
    (lambda: spans([(0, 0), (2, 1)]), r"spans\[0, 1\].*start <= end.*\(2, 1\)"),
    (lambda: spans([(0, 2)], lengths=[2]), r"spans\[0, 0\].*end < 2.*\(0, 2\)"),
    (lambda: spans([(0, 2)], lengths=[4]), "lengths must be at most 3, but got 4"),
]
TYPE_ERRORS = [
    (lambda: Tensor("text"), "data must hold real numbers, but got 'text'"),
    (lambda: Tensor(np.array([1j])), "data must hold real numbers"),
    (lambda: X * None, "real numbers, but got None"),
    (lambda: nn.functional.softmax(ones(1, 2, 3)), r"dim must be given for shape \(1, 2, 3\)"),
    (lambda: X.sum(0, axis=1), "dim=0 and axis=1"),
    (lambda: Add.apply(X, 2.0), "b must be a Tensor, but got float"),
    (lambda: cat(X), "tensors must be a list or tuple, but got Tensor"),
    (lambda: cat([X, X.data]), r"tensors\[1\] must be a Tensor, but got ndarray"),
    (lambda: split(X, 1.5), "integer, but got 1.5"),
    (lambda: pack_padded_sequence(X, [1.0, 1.5, 1.0]), "lengths must hold integers.*1.5"),
    (lambda: unpad_sequence(X, [1.0, np.nan, 1.0]), "lengths must hold integers.*nan"),
    (lambda: np.exp(X), r"np.exp.*`.data`"),
    (lambda: np.ones(2).__iadd__(LEAF), r"np.add.*`.data`"),
    (lambda: np.add(X.data, X.data, out=X), r"np.add.*`.data`"),
    (lambda: np.add(X.data, X, where=X), r"np.add.*`.data`"),
    (lambda: unpack_sequence(X), "packed must be a PackedSequence, but got Tensor"),
    (lambda: nn.Embedding(3, 2)(X), "input must hold integers.*float64"),
    (lambda: nn.Embedding(3, 2)(PACKED), "input must be a Tensor, but got a PackedSequence"),
    (lambda: nn.LSTM(2, 4)(PACKED, ones(1, 2, 4)), r"hx must be a pair \(h_0, c_0\)"),
    (lambda: SGD(LEAF), "params must be a list of Tensors, but got one"),
]
INDEX_ERRORS = [
    (lambda: X.unsqueeze(3), "dim must be from -3 to 2, but got 3"),
    (lambda: X.transpose(0, -3), "dim1 must be from -2 to 1, but got -3"),
    (lambda: cat([X, X], 2), "dim must be from -2 to 1, but got 2"),
    (lambda: nn.Embedding(3, 2)(Tensor([-1])), "input must be from 0 to 2, but got -1"),
    (lambda: cross_entropy(X, Tensor([0, 3])), "target must be from 0 to 2, but got 3"),
    (lambda: batched_index_select(ones(1, 3, 1), Tensor([3])), "indices.*0 to 2, but got 3"),
]
RUNTIME_ERRORS = [
    (lambda: X.backward(), "needs a tensor that requires grad"),
    (lambda: LEAF.__isub__(1), "in place.*no_grad"),
    (lambda: LEAF[:1].__setitem__(0, 1), "a view of one, cannot be changed in place"),
    (lambda: Tensor([1, 2]).__setitem__(..., LEAF), "int.* cannot hold values that require grad"),
    (lambda: Tensor(0.0).__iadd__(X), r"shape \(2, 3\).* does not fit in place into shape \(\)"),
    (lambda: Tensor(0).__iadd__(0.5), r"float64 does not fit in place.*x = x \+ y"),
    (lambda: setattr(LEAF.exp(), "requires_grad", False), "leaf only: use detach"),
]
CASES = {
    ValueError: VALUE_ERRORS,
    TypeError: TYPE_ERRORS,
    IndexError: INDEX_ERRORS,
    RuntimeError: RUNTIME_ERRORS,
}


@pytest.mark.parametrize(
    ("error", "call", "message"), [(error, *case) for error in CASES for case in CASES[error]]
)
def test_the_error_explains_itself(error, call, message):
    with pytest.raises(error, match=message):
        call()
