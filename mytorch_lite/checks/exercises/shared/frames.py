"""Reads from an error's traceback what an answer handed to the framework."""

import traceback
from collections.abc import Callable
from typing import Any

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure


def variables_of(function: Callable[..., Any], failure: Failure) -> dict[str, Any]:
    """The variables of `function`, if the error came through it; else none."""
    frames = traceback.walk_tb(failure.error.__traceback__ if failure.error else None)
    return next((frame.f_locals for frame, _ in frames if frame.f_code is function.__code__), {})


TRUTH_VALUE = Mistake(
    "a Tensor is used as a truth value",
    "`if`, `not`, `any` and `all` look at a Tensor's numbers, and so do `in` and `index`, which "
    "compare. `is None` asks whether there is a Tensor at all.",
    when=lambda f: variables_of(Tensor.__bool__, f),
)
