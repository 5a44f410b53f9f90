"""The global names that a cell of code defines and uses."""

import warnings
from dataclasses import dataclass
from functools import lru_cache

from mytorch_lite.common.definitions import Definition
from mytorch_lite.notebook.statements import split_cell


@dataclass(frozen=True)
class Names:
    defined: frozenset[str] = frozenset()  # by `def` or `class`
    bound: frozenset[str] = frozenset()  # in any way: also imported, assigned or altered
    used: frozenset[str] = frozenset()


@lru_cache(maxsize=256)
def names_in(source: str) -> Names:
    """A cell that does not compile has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = split_cell(source, 0)
            return Names(
                frozenset(s.node.name for s in statements if isinstance(s.node, Definition)),
                frozenset(name for s in statements for name in s.defines | s.changes),
                frozenset(name for s in statements for name in s.uses),
            )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Names()
