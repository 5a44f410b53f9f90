"""Packing, padding and gradient clipping, under the names that torch gives them."""

# ruff: noqa: F401
from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.nn.packing import invert_permutation, pack_sequence, unpack_sequence
from mytorch_lite.nn.padding import (
    pack_padded_sequence,
    pad_packed_sequence,
    pad_sequence,
    unpad_sequence,
)
from mytorch_lite.optim import clip_grad_norm_
