"""Reads what a learner's `pack_sequence` built, even if PackedSequence refuses it."""

from collections.abc import Callable
from dataclasses import dataclass
from traceback import walk_tb
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence

INDEX_FIELDS = ("batch_sizes", "sorted_indices", "unsorted_indices")
FIELDS = ("data", *INDEX_FIELDS)


@dataclass(frozen=True)
class Built:
    """Holds the four fields that an answer made, even if PackedSequence refused them."""

    arrays: dict[str, np.ndarray]  # a field that holds no numbers is empty
    faults: dict[str, str]  # what is wrong with a field's type, even if its numbers are right
    refusal: str = ""


def build(pack_sequence: Callable[..., Any], sequences: list[Tensor]) -> Built | str:
    """Return the fields that the answer built. If it returned something else, describe that."""
    try:
        packed = pack_sequence(sequences)
    except (TypeError, ValueError) as error:
        for frame, _ in walk_tb(error.__traceback__):
            if frame.f_code is PackedSequence.__new__.__code__:  # it still holds what it refused
                refused = {name: frame.f_locals[name] for name in FIELDS}
                return _read(refused, len(sequences), f"PackedSequence refuses yours: {error}.")
        raise
    if not all(hasattr(packed, name) for name in FIELDS):
        return _kind(packed)
    return _read({name: getattr(packed, name) for name in FIELDS}, len(sequences))


def _read(given: dict[str, Any], count: int, refusal: str = "") -> Built:
    data, _, order, inverse = given.values()
    arrays, faults = {}, {}
    for name, field in given.items():
        try:
            arrays[name] = np.array(field.data if isinstance(field, Tensor) else field, float)
        except (TypeError, ValueError):
            arrays[name], faults[name] = np.array([]), f"is {_kind(field)}, and not one array"
    # As PackedSequence would, fill in the indices that were left out.
    if order is None and inverse is None:
        arrays["sorted_indices"] = np.arange(count)
    elif order is None:
        arrays["sorted_indices"] = arrays["unsorted_indices"].argsort()
    if inverse is None:
        arrays["unsorted_indices"] = arrays["sorted_indices"].argsort()
    if not isinstance(data, Tensor):
        faults["data"] = f"is {_kind(data)}, but must be a Tensor"
    elif not data.requires_grad:
        faults["data"] = "has left the graph: no gradient can reach the sequences"
    return Built(arrays, faults, refusal)


def _kind(thing: Any) -> str:
    name = "NumPy array" if isinstance(thing, np.ndarray) else type(thing).__name__
    return "None" if thing is None else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
