"""Notices when data that an op kept for backward has changed since forward.

torch counts the changes that are made through a tensor. Here that would miss a change to the
ndarray in `.data`. So we compare the data itself, by a fingerprint: a copy, or a checksum.
"""

import gc
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType, ModuleType
from typing import Any
from zlib import crc32

from numpy import ndarray

from mytorch_lite.modes import thread
from mytorch_lite.tensor import Tensor

_LARGEST_COPY = 2**17  # bytes. A copy is quicker than a checksum, but takes memory.
_CONSTANTS = frozenset({int, float, bool, str, slice, type, type(None), type(...)})


def watch(node: Any, args: Sequence[Any], output: Any) -> None:
    """Fingerprint the data in the Node's `ctx` that the op's caller could change."""
    ctx = node.ctx
    watched = ctx.saved_tensors
    # Most ops keep nothing else, or only shapes. The speed of small ops depends on this loop.
    kept = gc.get_referents(ctx)  # its attributes and its class; `vars` is slower
    for value in kept:
        if value is watched or type(value) in _CONSTANTS:
            continue
        if type(value) is not tuple:
            watched = _reachable(ctx, args, output)
            break
        kept += value
    if watched:
        node._watched, node._fingerprint = watched, fingerprint(watched)


def watched_as_one(
    run: Callable[[], tuple[Tensor, ...]], inputs: list[Tensor]
) -> tuple[Tensor, ...]:
    """Call `run`, and fingerprint `inputs` once for all its ops, not once for each op.

    A recurrent layer would otherwise fingerprint its weights at every step. Apart from `inputs`,
    the ops of `run` must not save any data that the caller can reach, such as the results.
    """
    was_watching = thread.mode.watching
    try:
        thread.mode.watching = False
        results = run()
    finally:
        thread.mode.watching = was_watching
    if nodes := [result.grad_fn for result in results if result.grad_fn is not None]:
        seen = fingerprint(inputs)
        for node in nodes:
            node._watched, node._fingerprint = inputs, seen
    return results


def fingerprint(tensors: Iterable[Tensor | None]) -> bytes:
    parts = []
    for tensor in tensors:
        if tensor is not None:
            array: Any = tensor.data
            if type(array) is not ndarray:  # after `x.data = x.data - step * x.grad`
                array = array.data
            if array.nbytes <= _LARGEST_COPY:
                parts.append(array.tobytes())
            else:
                parts.append(crc32(array.ravel("K").data).to_bytes(4))
    return b"".join(parts)


def owner_of(data: Tensor | ndarray) -> object:
    """Return the array that owns the memory. All views of one array have the same owner."""
    array = data
    while isinstance(array, Tensor):  # twice, after `x.data = x.data - step * x.grad`
        array = array.data
    return array if array.base is None else array.base


def _reachable(ctx: Any, args: Sequence[Any], output: Any) -> list[Any]:
    """List the Tensors in `ctx`, and its ndarrays that share memory with an input or an output."""
    shared = {id(owner_of(data)) for data in data_in([*args, output], [])}
    kept = data_in(ctx.__dict__.values(), [])
    arrays = [data for data in kept if isinstance(data, ndarray) and data.dtype.kind in "fiub"]
    tensors = [data for data in kept if isinstance(data, Tensor)]
    return tensors + [Tensor(array) for array in arrays if id(owner_of(array)) in shared]


def data_in(values: Iterable[Any], found: list[Any], depth: int = 4) -> list[Any]:
    """Add to `found` each Tensor and ndarray among `values`, or in something that holds them."""
    for value in values:
        if type(value) in _CONSTANTS:
            continue
        if isinstance(value, (Tensor, ndarray)):
            found.append(value)
        elif depth:
            data_in(value if isinstance(value, (tuple, list)) else _parts(value), found, depth - 1)
    return found


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, type | ModuleType):
        return ()
    if isinstance(value, FunctionType):
        return gc.get_referents(*value.__closure__ or ())
    return (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
