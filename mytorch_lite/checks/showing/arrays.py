"""Lays an array out as NumPy prints it, with chosen entries marked."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

# Control characters, which text.py and html.py each replace with their own marks.
MARK, UNMARK, PLAIN = "\x02", "\x03", "\x04"  # around a marked entry; after any other
MAX_ENTRIES = 60
MAX_COLUMN_ON_A_LINE = 6


def layout(
    array: np.ndarray,
    marks: np.ndarray | None = None,
    digits: int = 4,
    names: Mapping[float, str] | None = None,
) -> str:
    """Write the array out. A float that is among `names` is written as its name."""

    def entry(position: Any) -> str:
        text = texts[position].rjust(width)
        if marks is None:
            return text
        return f"{MARK}{text}{UNMARK}" if marks.flat[position] else f"{text}{PLAIN}"

    names = names if names and array.dtype.kind == "f" else {}
    texts = [(names and names.get(float(x))) or _written(x, digits) for x in array.flat]
    one_row = array.shape[-1:] == (array.size,)
    width = 0 if names and one_row else max(map(len, texts), default=0)
    positions = np.arange(array.size).reshape(array.shape)
    text = np.array2string(
        positions, max_line_width=1000, threshold=MAX_ENTRIES, edgeitems=2, formatter={"int": entry}
    )
    if array.shape[-1:] == (1,) and array.size <= MAX_COLUMN_ON_A_LINE:
        return re.sub(r"\n\s*", " ", text)
    return text.replace("\n\n", "\n")


def digits_to_tell_apart(yours: np.ndarray, expected: np.ndarray) -> int:
    pairs = list(zip(yours, expected, strict=True))
    enough = (d for d in (4, 7) if all(_written(a, d) != _written(b, d) for a, b in pairs))
    return next(enough, 11)


def _written(number: Any, digits: int) -> str:
    # Adding 0.0 turns -0.0 into 0.0.
    return f"{number + 0.0:.{digits}g}" if isinstance(number, float | np.floating) else str(number)
