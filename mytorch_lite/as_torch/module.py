"""torch's Module and its containers: the framework's, with buffers and more ways to walk them."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partialmethod
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from mytorch_lite import nn as framework
from mytorch_lite.as_torch import printing
from mytorch_lite.as_torch.autograd import add_hook
from mytorch_lite.as_torch.dtypes import Absent, numpy_dtype
from mytorch_lite.as_torch.methods import dtype_in
from mytorch_lite.as_torch.tensor import Buffer, Parameter, Tensor
from mytorch_lite.nn.module import each_once
from mytorch_lite.validation import require_shape

_ABSENT = "half bfloat16 type to_empty share_memory compile get_submodule get_parameter"


class _Keys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        keys = f"missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys}"
        return f"_IncompatibleKeys({keys})" if any(self) else "<All keys matched successfully>"


def _without_names(method: str) -> Any:
    return lambda self, **options: (each for _, each in getattr(self, method)(**options))


class Module(framework.Module):
    _parameter_type = Parameter
    _is_saved: Mapping[str, bool] = {}  # for the name of each buffer
    _modules = property(lambda self: MappingProxyType(dict(self._attributes(Module))))
    _parameters = property(lambda self: MappingProxyType(dict(self._attributes(Parameter))))
    _defaults = MappingProxyType(defaultdict[str, Any](lambda: None))  # of options, for printing
    __repr__, extra_repr = printing.module_text, printing.options_text

    def register_forward_hook(self, hook: Callable[..., Any]) -> Any:
        return add_hook(vars(self).setdefault("_forward_hooks", {}), hook)

    def __call__(self, *args: Any, **options: Any) -> Any:
        output = self.forward(*args, **options)
        for hook in list(vars(self).get("_forward_hooks", {}).values()):
            output = output if (changed := hook(self, args, output)) is None else changed
        return output

    def __getattr__(self, name: str) -> Any:
        if name.startswith("register_") or name in _ABSENT.split():
            raise Absent(f"Module.{name}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Buffer) and name not in self._is_saved:
            self._is_saved = {**self._is_saved, name: value.persistent}
        super().__setattr__(name, value)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._is_saved = {**self._is_saved, name: persistent}
        setattr(self, name, tensor)

    def add_module(self, name: str, module: Any) -> None:
        setattr(self, name, module)

    register_parameter = register_module = add_module

    def _own_buffers(self) -> list[tuple[str, Tensor]]:
        return [pair for pair in self._attributes(Tensor) if pair[0] in self._is_saved]

    def named_parameters(self, prefix: str = "", recurse: bool = True) -> Iterator[Any]:
        pairs = self._paths().items() if recurse else self._attributes(Parameter)
        return each_once((f"{prefix}.{name}" if prefix else name, each) for name, each in pairs)

    def named_buffers(self) -> Iterator[tuple[str, Tensor]]:
        return each_once((p + n, each) for p, m in self._tree() for n, each in m._own_buffers())

    def named_modules(self) -> Iterator[tuple[str, Any]]:
        return each_once((prefix[:-1], module) for prefix, module in self._tree())

    def named_children(self) -> Iterator[tuple[str, Any]]:
        return each_once(self._attributes(Module))

    parameters, buffers = _without_names("named_parameters"), _without_names("named_buffers")
    modules, children = _without_names("named_modules"), _without_names("named_children")

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for each in self.parameters():
            each.grad = None if set_to_none or each.grad is None else each.grad.zero_()

    def state_dict(self) -> dict[str, Any]:
        return OrderedDict(
            (prefix + name, tensor.detach())
            for prefix, module in self._tree()
            for name, tensor in module._attributes(Parameter) + module._own_buffers()
            if module._is_saved.get(name, True)
        )

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Any:
        own = self.state_dict()
        missing = [name for name in own if name not in state_dict]
        keys = _Keys(missing, [name for name in state_dict if name not in own])
        if strict and any(keys):
            raise RuntimeError(f"state_dict does not fit: missing {keys[0]}, unexpected {keys[1]}")
        shared = [name for name in own if name in state_dict]
        for name in shared:
            require_shape(f"state_dict[{name!r}]", state_dict[name], own[name].shape)
        for name in shared:
            own[name].copy_(state_dict[name].detach())
        return keys

    def to(self, *args: Any, **options: Any) -> Self:
        dtype = dtype_in(*args, **options)
        return self if dtype is None else self._cast(dtype)

    cpu, cuda = partialmethod(to, "cpu"), partialmethod(to, "cuda")

    def _cast(self, dtype: Any) -> Self:
        tensors = [*self.parameters(), *self.buffers()]
        for tensor in tensors + [each.grad for each in tensors if each.grad is not None]:
            if tensor.is_floating_point():
                tensor.core.data = np.asarray(tensor.core.data, numpy_dtype(dtype))
        return self


class ModuleList(framework.ModuleList, Module):
    __repr__ = partialmethod(printing.module_text, groups_repeats=True)


class ParameterList(framework.ModuleList, Module):
    _item_type = Parameter


class ModuleDict(framework.ModuleDict, Module):
    pass


class Sequential(framework.Sequential, Module):
    def __init__(self, *modules: Any) -> None:
        is_named = len(modules) == 1 and isinstance(modules[0], dict)
        super().__init__(*(() if is_named else modules))
        for name, module in modules[0].items() if is_named else ():
            self.add_module(name, module)
