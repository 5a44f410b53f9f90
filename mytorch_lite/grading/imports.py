"""Shortens the import of large libraries, such as nbgrader and torch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """Pause the garbage collector. Imports make little garbage, and the search for it is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # later collections skip these objects, so a fork does not copy their pages
        gc.enable()
