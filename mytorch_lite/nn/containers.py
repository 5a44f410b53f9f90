"""Modules that hold other modules, so that `parameters()` finds those."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Self

from mytorch_lite.nn.module import Module
from mytorch_lite.validation import require_type


class ModuleList(Module):
    """A list of modules. They are named "0", "1" and so on."""

    _item_type: Any = Module

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        self.extend(modules or ())

    def append(self, module: Module) -> Self:
        require_type(f"modules[{len(self)}]", module, self._item_type)
        setattr(self, str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        for module in list(modules):
            self.append(module)
        return self

    __iadd__ = extend

    def __len__(self) -> int:
        return len(self._attributes(self._item_type))

    def __iter__(self) -> Iterator[Any]:
        return (module for _, module in self._attributes(self._item_type))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)().extend(list(self)[index])
        return list(self)[index]

    def __setitem__(self, index: int, module: Module) -> None:
        setattr(self, self._attributes(self._item_type)[index][0], module)


class Sequential(ModuleList):
    """Calls its modules in turn."""

    def __init__(self, *modules: Module) -> None:
        super().__init__(modules)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleDict(Module, MutableMapping):
    """A dict of modules. Each is an attribute too."""

    __hash__, __eq__ = object.__hash__, object.__eq__  # a Mapping would compare its contents

    def __init__(self, modules: Mapping[str, Module] | None = None) -> None:
        self.update(modules or {})

    def __len__(self) -> int:
        return len(self._attributes(Module))

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._attributes(Module))

    def __getitem__(self, name: str) -> Any:
        return dict(self._attributes(Module))[name]

    def __setitem__(self, name: str, module: Module) -> None:
        require_type(f"modules[{name!r}]", module, Module)
        if hasattr(type(self), name):
            raise KeyError(f"{name!r} cannot name a module, since ModuleDict uses that name")
        setattr(self, name, module)

    def __delitem__(self, name: str) -> None:
        delattr(self, name)
