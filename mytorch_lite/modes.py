"""The framework's only global state: whether ops are recorded, and the random numbers."""

import inspect
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np


@dataclass(slots=True)
class Mode:
    recording: bool = True  # ops are added to the graph
    watching: bool = True  # `safety` notes what they save, and which results are views


class _Thread(threading.local):
    """Each thread has its own mode, as in torch."""

    def __init__(self) -> None:
        self.mode = Mode()


thread = _Thread()
generator = np.random.default_rng()


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """Record no graph inside `with no_grad():`, or in a function under `@no_grad()`."""
    return _NoGrad() if function is None else _NoGrad()(function)


class _NoGrad:
    def __init__(self) -> None:
        self._before: list[bool] = []  # a stack, since `with` blocks may nest on one object

    def __enter__(self) -> None:
        self._before.append(thread.mode.recording)
        thread.mode.recording = False

    def __exit__(self, *error: object) -> None:
        thread.mode.recording = self._before.pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with no_grad():
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator:
            return (yield from _Unrecorded(function(*args, **kwargs)))

        return wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


class _Unrecorded(Generator):
    """Runs a generator's steps without recording. Between them, its caller's ops are recorded."""

    def __init__(self, steps: Generator) -> None:
        self._steps = steps

    def send(self, value: Any) -> Any:
        with no_grad():
            return self._steps.send(value)

    def throw(self, *error: Any) -> Any:
        with no_grad():
            return self._steps.throw(*error)


def manual_seed(seed: int) -> None:
    """Make `Tensor.randn`, the layers' first weights and dropout repeatable."""
    generator.bit_generator.state = np.random.default_rng(seed).bit_generator.state
