"""Packing, padding and gradient clipping, under the names that torch gives them."""

# ruff: noqa: F401
from mytorch_lite.nn import packing, padding
from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.nn.packing import invert_permutation
from mytorch_lite.nn.padding import unpad_sequence
from mytorch_lite.optim import clip_grad_norm_
from mytorch_lite.safety.views_and_copies import copying

pack_sequence, unpack_sequence = copying(packing.pack_sequence), copying(packing.unpack_sequence)
pad_sequence = copying(padding.pad_sequence)
pack_padded_sequence = copying(padding.pack_padded_sequence)
pad_packed_sequence = copying(padding.pad_packed_sequence)
