"""Moves answers that were written for mytorch_lite onto `my_mytorch`, the learner's export.

That package has classes of its own: its Tensor is not ours. So the checks always get the answers
as written, and training gets twins of them, in which each of our names means my_mytorch's.
"""

import builtins
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

OURS = "mytorch_lite"
YOURS = "my_mytorch"
_SHARED = f"{OURS}.capstone"  # it holds no Tensors, and is not exported


def on_framework(name: str, answers: Sequence[Any]) -> tuple[ModuleType, list[Any]]:
    """The framework called `name`, and `answers` made to run on it."""
    if name == OURS:
        return importlib.import_module(OURS), list(answers)
    if name != YOURS:
        raise ValueError(f"framework must be {OURS!r} or {YOURS!r}; got {name!r}")
    twins = _Twins(notebooks={answer.__module__ for answer in answers})
    return _latest_export(), [twins.of(answer) for answer in answers]


def _latest_export() -> ModuleType:
    for name in [name for name in sys.modules if name.partition(".")[0] == YOURS]:
        del sys.modules[name]
    importlib.invalidate_caches()
    if find_spec(YOURS) is None:
        raise ModuleNotFoundError(
            f"there is no {YOURS} here yet: run `mytorch-lite export --out .` in {Path.cwd()}"
        )
    return importlib.import_module(YOURS)


def _renamed(module: str) -> str:
    if module.partition(".")[0] == OURS and not module.startswith(_SHARED):
        return YOURS + module.removeprefix(OURS)
    return module


def _import_renamed(name: str, *args: Any, **kwargs: Any) -> ModuleType:
    return builtins.__import__(_renamed(name), *args, **kwargs)


class _Twins:
    """Finds or makes what stands for each module, class and function under my_mytorch."""

    def __init__(self, notebooks: set[str]) -> None:
        self._notebooks = notebooks
        self._classes: dict[type, type] = {}

    def of(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return importlib.import_module(_renamed(thing.__name__))
        if isinstance(thing, staticmethod | classmethod):
            return type(thing)(self.of(thing.__func__))
        if not isinstance(thing, FunctionType | type):
            return thing
        if thing.__module__ in self._notebooks:
            return self._class(thing) if isinstance(thing, type) else self._function(thing)
        if (module := _renamed(thing.__module__)) != thing.__module__:
            return attrgetter(thing.__qualname__)(importlib.import_module(module))
        return thing

    def _class(self, original: type) -> type:
        if original not in self._classes:
            bases = tuple(map(self.of, original.__bases__))
            # Known before its methods are, since `super()` in them refers back to it.
            self._classes[original] = twin = type(original.__name__, bases, {})
            for name in vars(original).keys() - {"__dict__", "__weakref__"}:
                setattr(twin, name, self.of(vars(original)[name]))
        return self._classes[original]

    def _function(self, original: FunctionType) -> FunctionType:
        twin = FunctionType(
            original.__code__,
            _Globals(original.__globals__, self.of),
            argdefs=tuple(map(self.of, original.__defaults__ or ())),
            closure=tuple(CellType(self.of(c.cell_contents)) for c in original.__closure__ or ()),
        )
        twin.__kwdefaults__ = original.__kwdefaults__
        return twin


class _Globals(dict[str, Any]):
    """A notebook's names, each replaced by its twin when it is first looked up."""

    def __init__(self, notebook: dict[str, Any], twin_of: Callable[[Any], Any]) -> None:
        super().__init__(__builtins__=vars(builtins) | {"__import__": _import_renamed})
        self._notebook, self._twin_of = notebook, twin_of

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._twin_of(self._notebook[name]))
