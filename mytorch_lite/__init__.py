"""A small autograd framework on NumPy, which the lessons rebuild piece by piece."""

from types import ModuleType
from typing import NoReturn

from mytorch_lite import tensor
from mytorch_lite.modes import manual_seed, no_grad
from mytorch_lite.tensor import Tensor, cat, chunk, split, stack

__all__ = ["Tensor", "cat", "chunk", "manual_seed", "no_grad", "split", "stack"]


class _MistakenForAFunction(ModuleType):
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"{self.__name__} is a module: to make a tensor, write Tensor(data)")


tensor.__class__ = _MistakenForAFunction  # torch's users will call it
