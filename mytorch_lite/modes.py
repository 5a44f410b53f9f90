"""The framework's only global state: whether ops are recorded, and the random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

recording = ContextVar("recording", default=True)
generator = np.random.default_rng()


@contextmanager
def no_grad() -> Iterator[None]:
    """Record no graph inside `with no_grad():`, or in a function under `@no_grad()`."""
    before = recording.set(False)
    try:
        yield
    finally:
        recording.reset(before)


def manual_seed(seed: int) -> None:
    """Make `Tensor.randn`, the layers' first weights and dropout repeatable."""
    generator.bit_generator.state = np.random.default_rng(seed).bit_generator.state
