"""Finds a list, dict or set that the answer fills, and that outlives the call."""

import inspect
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.source import functions_of, with_inner_code
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.words import listed
from mytorch_lite.checks.step_limit import TooManySteps


def lasting_state(evidence: Evidence, example: Failure) -> Mistake | None:
    """Blame a list, dict or set if the example passes when it is emptied before each call."""
    lasting = dict(_containers(evidence.answer, example.called))
    if example.raised(TooManySteps):
        return None
    groups = [[name] for name in lasting] + ([list(lasting)] if len(lasting) > 1 else [])
    for names in groups:
        with _emptied([lasting[name] for name in names], evidence.answer) as answer:
            if evidence.trials.run(answer, example.case) is None:
                return Mistake(
                    "state outlives the call",
                    f"What one call puts into {listed([f'`{name}`' for name in names])} is still "
                    "there at the next, and this input passes if it is cleared first. A global, "
                    "a default argument or a class attribute is made only once: make it inside "
                    "the function.",
                )
    return None


def _containers(answer: Any, called: set[str]) -> Iterator[tuple[str, Any]]:
    named = dict(vars(answer))
    for function in functions_of(answer, called):
        scope = function.__globals__
        names = (name for code in with_inner_code(function.__code__) for name in code.co_names)
        named |= {name: scope[name] for name in names if name in scope}
        named |= {name: p.default for name, p in inspect.signature(function).parameters.items()}
    for name, thing in named.items():
        if isinstance(thing, list | dict | set | deque) and thing and not name.startswith("__"):
            yield name, thing


@contextmanager
def _emptied(containers: list[Any], answer: Any) -> Iterator[Any]:
    """Give an answer that empties the containers first. Afterwards they are filled again."""

    def empty() -> None:
        for container in containers:
            container.clear()

    def afresh(*args: Any, **kwargs: Any) -> Any:
        empty()
        return answer(*args, **kwargs)

    contents = [container.copy() for container in containers]
    empty()
    try:
        yield answer if isinstance(answer, type) else wraps(answer)(afresh)
    finally:
        empty()
        for container, held in zip(containers, contents, strict=True):
            (container.update if isinstance(container, dict | set) else container.extend)(held)
