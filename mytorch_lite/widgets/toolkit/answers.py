"""Lets a picture use the notebook's latest answer, and praise it only if it passes its check."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from types import CodeType, FunctionType
from typing import Any, TypeVar

from IPython import get_ipython

from mytorch_lite import checks
from mytorch_lite.widgets.toolkit.page import note

Result = TypeVar("Result")


def name_in(variables: dict[Any, Any], thing: Any) -> str | None:
    """Find the variable that holds `thing`. Names such as `_` are IPython's, for past results."""
    names = (getattr(thing, "__name__", ""), *(name for name in variables if name[0] != "_"))
    return next((name for name in names if name in variables and variables[name] is thing), None)


class Latest:
    """Finds an answer by its name in the notebook, since running its cell makes a new object."""

    def __init__(self, given: Any) -> None:
        shell = get_ipython()
        self._given = given
        self._notebook = shell.user_ns if shell and given is not None else {}
        self._name = name_in(self._notebook, given)

    @property
    def value(self) -> Any:
        return self._notebook.get(self._name, self._given)

    def ingredients(self) -> dict[int, Any]:
        """Return the answer and all of the notebook's objects that it needs, each under its id."""
        found: dict[int, Any] = {}
        waiting = [self.value]
        while waiting:
            if id(thing := waiting.pop()) not in found:
                found[id(thing)] = thing
                waiting += self._used_by(thing)
        return found

    def _used_by(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, CodeType):
            yield from (self._notebook[name] for name in thing.co_names if name in self._notebook)
            yield from (part for part in thing.co_consts if isinstance(part, CodeType))
        elif isinstance(thing, FunctionType) and thing.__globals__ is self._notebook:
            yield thing.__code__
        elif isinstance(thing, type) and thing.__module__ == self._notebook.get("__name__"):
            yield from (*thing.__bases__, *vars(thing).values())
        if callable(thing) and hasattr(thing, "__wrapped__"):  # a static method, or a decorator
            yield thing.__wrapped__


def until_next_cell(judge: Callable[..., Result]) -> Callable[..., Result]:
    """Cache the results of `judge` until the next cell runs, since that may change an answer."""

    @lru_cache(maxsize=16)
    def remembered(cells_run: int, *args: Any) -> Result:
        return judge(*args)

    @wraps(judge)
    def recall(*args: Any) -> Result:
        shell = get_ipython()
        return remembered(shell.execution_count if shell else 0, *args)

    return recall


passes = until_next_cell(checks.passes)


def praise(name: str, answer: Any, message: str) -> str:
    """Return `message` as a note, unless the answer fails its check. Then say that instead."""
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        return ""  # the check's own verdict is on the same page, and running it again takes time
    passed = passes(answer, name)  # None if there is no check of that name
    if passed is False:
        return note(
            f"Your `{name}` is wrong, even where this picture looks right. "
            "Run its check to see why.",
            "bad",
        )
    return note(message, "good" if passed else "plain")
