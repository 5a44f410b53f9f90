"""Stands in for torch where there must be none: in a grading kernel, and in a browser.

Any import from torch succeeds, so an unused one costs nothing. Calling what it gave raises.
"""

import math
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

_CONSTANTS = {"torch.e": math.e, "torch.inf": math.inf, "torch.nan": math.nan, "torch.pi": math.pi}


class TorchIsAbsent(BaseException):
    """Something needed the real torch. `except Exception` cannot hide that."""


def install() -> None:
    """Make `import torch` find the stand-in from now on. The real one must not be loaded yet."""
    if is_real_torch_loaded():
        raise RuntimeError("torch is loaded already, so nothing can stand in for it")
    if _Importer not in sys.meta_path:
        sys.meta_path.insert(0, _Importer)


def is_real_torch_loaded() -> bool:
    return not isinstance(sys.modules.get("torch"), _Module | None)


def refuse(name: str) -> NoReturn:
    raise TorchIsAbsent(f"{name} cannot run here, since there is no torch")


def _member(owner: Any, name: str) -> Any:
    if name.startswith("_"):  # Python and IPython probe for such names
        raise AttributeError(name)
    path = f"{owner.__name__}.{name}"
    setattr(owner, name, _CONSTANTS.get(path) or _Name(path, (), {}))
    return getattr(owner, name)


class _Name(type):
    """A name from torch. It is a class, so it works in annotations, as a base and in isinstance."""

    __getattr__ = _member

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        refuse(cls.__name__)


class _Module(ModuleType):
    __getattr__ = _member


class _Importer:
    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_torch = name.partition(".")[0] == "torch"
        return ModuleSpec(name, cls, is_package=True) if is_torch else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass
