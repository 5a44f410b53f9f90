"""The course's checks, in one module for each lesson."""

import pkgutil
from importlib import import_module


def declare_all() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
