"""Takes nested arguments and results apart into labelled values, and compares those."""

from dataclasses import dataclass
from functools import partial
from numbers import Number
from typing import Any, Literal

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence

Aspect = Literal["kind", "shape", "dtype", "values"]

_PLAIN = (Tensor, np.ndarray, int, float)
_NUMERIC = (np.ndarray, int, float, np.generic, Number)  # the last is slow to ask about


@dataclass(slots=True)
class Value:
    """A snapshot of one object, which reads the same whether torch made it or the learner."""

    kind: str
    array: np.ndarray | None = None
    contents: str = ""  # shown with a list's kind, but never compared


Values = dict[str, Value]  # by label, such as "result.data" or "the gradient of a"
Upstream = dict[str, np.ndarray]  # the gradient that arrives at each output, by its label

_MISSING = Value("missing")


@dataclass(frozen=True)
class Difference:
    label: str
    aspect: Aspect
    yours: Value
    expected: Value


class Findings(dict[str, Any]):
    """What a `drive` found in place of a result, under labels that a report shows as they are."""


def walk(thing: Any, label: str) -> list[tuple[str, Any]]:
    """List `thing` and then everything inside it, each with the Python that would reach it."""
    if isinstance(thing, _PLAIN):  # most are, and this is quick to find out
        return [(label, thing)]
    if isinstance(thing, Findings):
        return [pair for name, part in thing.items() for pair in walk(part, name)]
    found = [(label, thing)]
    for suffix, part in _parts(thing):
        found += walk(part, label + suffix)
    return found


def _parts(thing: Any) -> list[tuple[str, Any]]:
    if isinstance(thing, PackedSequence):
        fields = list(thing)
    elif _is_packed(thing):  # torch's may leave its indices out
        identity = np.arange(int(thing.batch_sizes[0]))
        fields = [thing.data, *(identity if x is None else x.numpy() for x in thing[1:])]
    elif isinstance(thing, partial):
        return [(f".{name}", part) for name, part in thing.keywords.items()]
    elif isinstance(thing, dict):
        return [(f"[{key!r}]", part) for key, part in thing.items()]
    elif isinstance(thing, list | tuple) and not _is_list_of_numbers(thing):
        return [(f"[{i}]", part) for i, part in enumerate(thing)]
    else:
        return []
    # The data comes last, since a wrong size or index explains wrong data.
    named = [(f".{name}", field) for name, field in zip(thing._fields, fields, strict=True)]
    return named[1:] + named[:1]


def _is_packed(thing: Any) -> bool:
    """Whether it is our PackedSequence or torch's, which this module must not import."""
    return isinstance(thing, tuple) and getattr(thing, "_fields", None) == PackedSequence._fields


def _is_tensor(thing: Any) -> bool:
    """Whether it is our Tensor or torch's."""
    return isinstance(thing, Tensor) or hasattr(type(thing), "__torch_function__")


def _is_list_of_numbers(thing: list[Any] | tuple[Any, ...]) -> bool:
    if not thing or isinstance(thing[0], Tensor):
        return False
    return all(isinstance(part, (int, float, Number)) for part in thing)


def _shapes_of(parts: list[Any] | tuple[Any, ...]) -> str:
    if not 0 < len(parts) <= 12 or not all(map(_is_tensor, parts)):
        return ""
    return "shapes " + ", ".join(str(tuple(part.shape)) for part in parts)


def value_of(thing: Any) -> Value:
    if isinstance(thing, Tensor):
        return Value("a Tensor", np.array(thing.data))
    if isinstance(thing, (list, tuple)):
        if _is_packed(thing):
            return Value("a PackedSequence")
        if _is_list_of_numbers(thing):
            return Value("a list of numbers", np.array(thing))
        return Value(f"a list or tuple of {len(thing)}", contents=_shapes_of(thing))
    if isinstance(thing, _NUMERIC):
        array = np.array(thing)
        return Value("an ndarray" if array.ndim else "a number", array)
    if _is_tensor(thing):
        return Value("a Tensor", thing.detach().numpy().copy())
    if isinstance(thing, dict):
        return Value(f"a dict with the keys {sorted(thing, key=repr)}")
    if thing is ...:
        return Value("...")
    if thing is None or isinstance(thing, str | slice):
        return Value(repr(thing))
    return Value("a function" if callable(thing) else f"a {type(thing).__name__}")


def parts_of(named: dict[str, Any]) -> dict[str, Any]:
    return dict(part for name, thing in named.items() for part in walk(thing, name))


def leaves_of(named: dict[str, Any]) -> dict[str, Any]:
    """Return the tensors among these things that require grad, by label."""
    parts = parts_of(named).items()
    return {label: part for label, part in parts if _is_tensor(part) and part.requires_grad}


def gradients_on(leaves: dict[str, Any]) -> Values:
    return {f"the gradient of {label}": value_of(leaf.grad) for label, leaf in leaves.items()}


def gradient_name(output_label: str) -> str:
    return output_label.replace("result", "grad", 1)


def snapshot(named: dict[str, Any]) -> Values:
    return {
        label: value_of(part) for name, thing in named.items() for label, part in walk(thing, name)
    }


def mismatches(yours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Mark the entries that differ by more than rounding. The shapes are equal."""
    if expected.dtype == object:
        return np.asarray(yours != expected)
    with np.errstate(over="ignore"):  # two huge numbers can be infinitely far apart
        return ~np.isclose(yours, expected, rtol=1e-8, atol=1e-10, equal_nan=True)


def how_different(yours: Value, expected: Value) -> Aspect | None:
    if yours.array is None or expected.array is None:
        return None if yours.kind == expected.kind else "kind"
    if yours.kind != expected.kind and {yours.kind, expected.kind} != {"a number", "an ndarray"}:
        return "kind"
    if yours.array.shape != expected.array.shape:
        return "shape"
    dtypes = (yours.array.dtype, expected.array.dtype)
    # Any type of integer will do, unless it is too small to count a corpus's tokens.
    are_integers = all(dtype.kind in "iu" for dtype in dtypes)
    if dtypes[0] != dtypes[1] and not (are_integers and dtypes[0].itemsize >= 4):
        return "dtype"
    if dtypes[0] == dtypes[1] and yours.array.tobytes() == expected.array.tobytes():
        return None  # most are, and this is ten times as quick to find out
    return "values" if mismatches(yours.array, expected.array).any() else None


def differences(yours: Values, expected: Values) -> list[Difference]:
    found = [
        Difference(label, aspect, yours[label], value)
        for label, value in expected.items()
        if label in yours and (aspect := how_different(yours[label], value))
    ]
    if any(difference.aspect != "values" for difference in found):
        return found  # a container of the wrong kind or size explains its missing parts
    missing = (label for label in expected if label not in yours)
    return found + [Difference(label, "kind", _MISSING, expected[label]) for label in missing]
