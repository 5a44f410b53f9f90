"""Notices when data that an op kept for backward has changed since forward.

torch counts the changes made through a tensor. That would miss one made through an ndarray, which
anyone here can reach by `.data`. So we compare the data itself, by a fingerprint.
"""

import gc
from collections.abc import Iterable, Sequence
from types import FunctionType, ModuleType
from typing import Any
from zlib import crc32

import numpy as np
from numpy import ndarray

from mytorch_lite.tensor import Tensor

Fingerprints = list[tuple[Any, Any]]  # pairs of a Tensor or an ndarray, and its fingerprint

_LARGEST_COPY = 2**15  # bytes. A copy is quicker than a checksum, but takes memory.
_CONSTANTS = frozenset({int, float, bool, str, slice, type(None), type(...)})


def take_fingerprints(ctx: Any, args: Sequence[Any], outputs: Sequence[Tensor]) -> Fingerprints:
    """Fingerprint all that `ctx` holds and that the caller can reach, and so could change."""
    kept = _data_in(ctx.__dict__.values(), [])
    if ndarray in map(type, kept):  # many are forward's own work, which no one else can reach
        shared = {id(owner_of(data)) for data in _data_in(args, [*outputs])}
        kept = [data for data in kept if type(data) is not ndarray or id(owner_of(data)) in shared]
    return [(data, _fingerprint(data)) for data in kept] if kept else kept


def require_unchanged(fingerprints: Fingerprints, function: type) -> None:
    for kept, fingerprint in fingerprints:
        if _fingerprint(kept) != fingerprint:
            raise RuntimeError(
                f"{function.__name__}.backward needs data of shape {kept.shape} that has changed "
                "since forward. Call backward before you update a weight or refill a buffer, and "
                "write `x = x + y` in place of `x += y`"
            )


def owner_of(data: Tensor | ndarray) -> object:
    """Return the array that owns the memory. All views of one array have the same owner."""
    array = data
    while isinstance(array, Tensor):  # twice, after `x.data = x.data - step * x.grad`
        array = array.data
    return array if array.base is None else array.base


def _fingerprint(data: Tensor | ndarray) -> bytes | int:
    array = np.asarray(data.data if isinstance(data, Tensor) else data)
    if array.nbytes <= _LARGEST_COPY:
        return array.tobytes()
    owner = owner_of(array)
    if isinstance(owner, ndarray) and owner.flags.owndata and not owner.flags.writeable:
        return id(owner)
    return crc32(array.ravel("K").data)


def _data_in(values: Iterable[Any], found: list[Any], depth: int = 4) -> list[Any]:
    """Add to `found` each Tensor and ndarray among `values`, or in something that holds them."""
    for value in values:
        if type(value) in _CONSTANTS:
            continue
        if isinstance(value, (Tensor, ndarray)):
            found.append(value)
        elif depth:
            _data_in(value if isinstance(value, (tuple, list)) else _parts(value), found, depth - 1)
    return found


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, type | ModuleType):
        return ()
    if isinstance(value, FunctionType):
        return gc.get_referents(*value.__closure__ or ())
    return (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
