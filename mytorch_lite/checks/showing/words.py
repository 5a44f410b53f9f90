"""Any object in a few words, and only in words that the lessons use."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Node
from mytorch_lite.checks.showing.arrays import layout
from mytorch_lite.nn.util import PackedSequence

MAX_ITEMS = 4
MAX_INTEGERS, MAX_FLOATS, MAX_NESTED_FLOATS = 12, 6, 2
MAX_LENGTH = 130


def describe(thing: Any, names: Mapping[float, str] | None = None) -> str:
    text = _describe(thing, names or {}, depth=0)
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}..."


def listed(items: Collection[str], last: str = "and") -> str:
    *most, final = items
    return f"{', '.join(most)} {last} {final}" if most else final


def lengths_of(packed: PackedSequence) -> list[int]:
    """List the sequences' lengths, in the caller's order."""
    return (packed.unsorted_indices[:, None] < packed.batch_sizes).sum(axis=1).tolist()


def _describe(thing: Any, names: Mapping[float, str], depth: int) -> str:
    try:
        return _in_words(thing, names, depth)
    except Exception:  # a learner can build an object out of anything
        return f"a {type(thing).__name__}"


def _in_words(thing: Any, names: Mapping[float, str], depth: int) -> str:
    match thing:
        case Tensor(data=np.ndarray() as data):
            return _array("Tensor", data, names, depth)
        case np.ndarray():
            return _array("ndarray", thing, names, depth)
        case PackedSequence():
            return f"a PackedSequence of lengths {lengths_of(thing)}"
        case float() | np.floating():
            return f"{thing:.4g}" if not float(thing).is_integer() else f"{thing:.1f}"
        case np.generic():
            return str(thing)
        case None | int() | str() | slice() | range() | np.dtype():
            return repr(thing)
        case Node():
            return f"{thing!r}" if depth else f"the Node {thing!r}"
        case ContextManager():
            return (
                f"a ctx that holds {listed([f'`{name}`' for name in vars(thing)] or ['nothing'])}"
            )
        case memoryview():
            return "raw memory, which is what an ndarray's `.data` is"
        case list() | tuple() | set() | dict() | deque():
            return _container(thing, names, depth)
        case Iterator():
            return f"a {type(thing).__name__}, which can be read only once"
    if thing is ...:
        return "..."
    return "a function" if callable(thing) else f"a {type(thing).__name__.lstrip('_')}"


def _array(kind: str, array: np.ndarray, names: Mapping[float, str], depth: int) -> str:
    floats = array.dtype.kind == "f"
    small = 0 < array.size <= (MAX_FLOATS if floats else MAX_INTEGERS)
    entries = " ".join(layout(array, names=names).split()).replace("[ ", "[") if small else ""
    if depth:
        telling = entries and (names or not floats or array.size <= MAX_NESTED_FLOATS)
        return f"{kind} {entries}" if telling else f"{kind} of shape {array.shape}"
    dtype = "" if array.dtype in (np.float64, np.int64) else f"{array.dtype} "
    article = "an" if f"{dtype}{kind}".startswith(("nd", "int", "obj")) else "a"
    return f"{article} {dtype}{kind} of shape {array.shape}" + (f": {entries}" if entries else "")


def _container(things: Any, names: Mapping[float, str], depth: int) -> str:
    def brief(thing: Any) -> str:
        return _describe(thing, names, depth + 1)

    kind = next(k.__name__ for k in (list, tuple, set, dict, deque) if isinstance(things, k))
    if depth > 2:
        return f"a {kind} of {len(things)}"
    held = list(islice(things.values() if kind == "dict" else things, MAX_INTEGERS + 1))
    can_change = 1 < len(held) == len(things) and isinstance(held[0], list | dict | set)
    if can_change and all(thing is held[0] for thing in held):
        return f"a {kind} that holds one and the same object {len(held)} times: {brief(held[0])}"
    plain = all(
        isinstance(thing, int | np.integer | Node) for thing in islice(things, MAX_INTEGERS)
    )
    first = list(islice(things, MAX_INTEGERS if plain and kind != "dict" else MAX_ITEMS))
    items = [f"{brief(x)}: {brief(things[x])}" if kind == "dict" else brief(x) for x in first]
    text = ", ".join(sorted(items) if kind == "set" else items)
    text += f", ... {len(things)} in all" if len(first) < len(things) else ""
    if kind == "tuple":
        text = f"({text},)" if len(things) == 1 else f"({text})"
    else:
        text = f"{{{text}}}" if kind in ("set", "dict") else f"[{text}]"
    return text if depth else f"the {kind} {text}"
