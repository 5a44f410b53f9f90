"""What the runner saw, as JSON that is safe to read from a process that is not trusted.

An array travels as its dtype, its shape and its bytes in base64. An error travels as the names of
its classes and its message. Reading raises an Exception for anything else, and runs no code.
"""

import json
import math
from base64 import b64decode, b64encode
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Violation
from mytorch_lite.checks.guard import OutOfBounds, message_of
from mytorch_lite.checks.running.runner import Observation
from mytorch_lite.checks.step_limit import TooManySteps
from mytorch_lite.checks.values import Difference, Value

MAX_BYTES = 16_000_000  # for all the cases of one check

_PLAIN_KINDS = "biufcSU"  # of dtypes: numbers and text
_TOLD_APART = (Violation, OutOfBounds, TooManySteps, NotImplementedError)


def write(responses: list[Any]) -> bytes:
    return json.dumps(responses).encode()


def read(response: bytes) -> list[Any]:
    if len(response) > MAX_BYTES:
        raise ValueError(f"a response may have at most {MAX_BYTES:,} bytes")
    return json.loads(response)


def encode(seen: Observation) -> dict[str, Any]:
    error = seen.error
    return {
        "values": {label: _encode_value(value) for label, value in seen.values.items()},
        "changes": [
            [change.label, change.aspect, *map(_encode_value, (change.yours, change.expected))]
            for change in seen.changes
        ],
        "error": error and [[kind.__name__ for kind in type(error).__mro__], message_of(error)],
    }


def decode(stage: dict[str, Any], case: Case) -> Observation:
    return Observation(
        {label: _decode_value(*value) for label, value in stage["values"].items()},
        [
            Difference(_text(label), aspect, _decode_value(*after), _decode_value(*before))
            for label, aspect, after, before in stage["changes"]
        ],
        _decode_error(case, *stage["error"]) if stage["error"] else None,
    )


def _encode_value(value: Value) -> list[Any]:
    if (array := value.array) is None:
        return [value.kind, value.contents]
    if array.dtype.kind not in _PLAIN_KINDS:
        entries: Any = [x if isinstance(x, int | float | str) else repr(x) for x in array.flat]
        return [value.kind, value.contents, "O", array.shape, entries]
    entries = b64encode(array.tobytes()).decode()
    return [value.kind, value.contents, array.dtype.str, array.shape, entries]


def _decode_value(kind: str, contents: str, *array: Any) -> Value:
    return Value(_text(kind), _decode_array(*array) if array else None, _text(contents))


def _decode_array(dtype: str, shape: list[int], entries: Any) -> np.ndarray:
    if math.prod(max(1, int(size)) for size in shape[:64]) > MAX_BYTES:  # also if it is empty
        raise ValueError("an array is too large")
    if dtype == "O" and all(isinstance(entry, int | float | str) for entry in entries):
        return np.array(entries, object).reshape(shape)
    if np.dtype(_text(dtype)).kind not in _PLAIN_KINDS:
        raise ValueError("an array must hold numbers or text")
    return np.frombuffer(b64decode(entries), dtype).reshape(shape)


def _decode_error(case: Case, classes: list[str], message: str) -> BaseException:
    """Make an error of the same name and message, and of a class that the judge tells apart."""
    known = (kind for kind in (case.raises, *_TOLD_APART) if kind and kind.__name__ in classes)
    base, text = next(known, Exception), _text(message)
    kind: Any = type(_text(classes[0]), (base,), {"__str__": lambda self: text, "mistake": None})
    return kind.__new__(kind)


def _text(text: str) -> str:
    return str.encode(text, errors="replace").decode()
