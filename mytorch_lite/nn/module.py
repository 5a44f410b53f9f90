"""Module: something to call, with the parameters and the smaller modules that it holds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from mytorch_lite.modes import generator
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_shape

_CONTAINERS = (list, tuple, set, dict)


class Parameter(Tensor):
    """A tensor that the Module which holds it will train."""

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        super().__init__(data, requires_grad)

    def __setattr__(self, name: str, value: Any) -> None:
        # `p.data = p.data - lr * p.grad` assigns a Tensor, but `data` must stay an ndarray.
        super().__setattr__(name, Tensor(value).data if name == "data" else value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the values but not the gradient, as torch does."""
        return type(self)(self.data.copy("K"), self.requires_grad)


def uniform_parameter(shape: tuple[int, ...], fan_in: int) -> Parameter:
    """Draw first weights as torch does: uniformly, within 1 / sqrt(fan_in) of zero."""
    return Parameter(generator.uniform(-1, 1, shape) / np.sqrt(fan_in))


def each_once(pairs: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Keep only the first pair (name, value) of a value that has several names."""
    firsts: dict[int, tuple[str, Any]] = {}
    for name, value in pairs:
        firsts.setdefault(id(value), (name, value))
    return iter(firsts.values())


class Module:
    """Subclass it, keep Parameters and Modules in attributes, and write `forward`."""

    training = True
    _parameter_type: Any = Parameter  # `as_torch` has its own

    def __setattr__(self, name: str, value: Any) -> None:
        for kind in self._parameter_type, Module:
            if isinstance(vars(self).get(name), kind) and not isinstance(value, kind | None):
                raise TypeError(
                    f"{name} is a {kind.__name__}, and would no longer be trained as a "
                    f"{type(value).__name__}: assign a {kind.__name__}, or change it in place"
                )
            if isinstance(value, kind) and not isinstance(vars(self).get(name), kind):
                vars(self).pop(name, None)  # as in torch, it goes to the end of the order
        super().__setattr__(name, value)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a forward method")

    def __repr__(self) -> str:
        own = (f"{name}: {value.shape}" for name, value in self._attributes(self._parameter_type))
        children = (f"{name}={child!r}" for name, child in self._attributes(Module))
        return f"{type(self).__name__}({', '.join([*own, *children])})"

    def _attributes(self, kind: Any) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in vars(self).items() if isinstance(value, kind)]

    def _tree(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Yield this module and all inside it, each with the prefix of its parameters' names."""
        yield prefix, self
        for name, child in self._attributes(Module):
            yield from child._tree(f"{prefix}{name}.")

    def _paths(self) -> dict[str, Any]:
        """Return every parameter by its dotted name. A shared one has several names."""
        return {
            prefix + name: parameter
            for prefix, module in self._tree()
            for name, parameter in module._attributes(self._parameter_type)
        }

    def _checked_paths(self) -> dict[str, Any]:
        """Return `_paths()`, but raise an error if a weight is only in a plain list or dict."""
        paths = self._paths()
        found = set(paths.values())
        for prefix, module in self._tree():
            for name, container in module._attributes(_CONTAINERS):
                if not found.issuperset(self._weights_in(container)):
                    raise TypeError(
                        f"{prefix}{name} is a plain {type(container).__name__}, so the weights in "
                        "it would never be trained or saved: keep layers in an nn.ModuleList or "
                        "an nn.ModuleDict, and each Parameter in an attribute"
                    )
        return paths

    def _weights_in(self, container: Any) -> Iterator[Any]:
        for item in container.values() if isinstance(container, dict) else container:
            if isinstance(item, self._parameter_type):
                yield item
            elif isinstance(item, Module):
                yield from item._paths().values()
            elif isinstance(item, _CONTAINERS):
                yield from self._weights_in(item)

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        """Yield each parameter once, with its first name."""
        return each_once(self._checked_paths().items())

    def parameters(self) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters())

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = None

    def state_dict(self) -> dict[str, Tensor]:
        """Return the parameters by name, detached. As in torch, they share the module's memory."""
        return {name: parameter.detach() for name, parameter in self._checked_paths().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Load our Tensors, torch's tensors or ndarrays. If one does not fit, nothing changes."""
        parameters = self._checked_paths()
        missing = [name for name in parameters if name not in state_dict]
        unexpected = [name for name in state_dict if name not in parameters]
        if missing or unexpected:
            raise ValueError(
                f"state_dict must have the keys of this {type(self).__name__}: "
                f"missing {missing}, unexpected {unexpected}"
            )
        arrays = {name: Tensor(value).data for name, value in state_dict.items()}
        for name, parameter in parameters.items():
            require_shape(f"state_dict[{name!r}]", arrays[name], parameter.shape)
        for name, parameter in parameters.items():
            parameter.data[...] = arrays[name]

    def train(self, mode: bool = True) -> Self:
        """Switch dropout on or off, here and in every module inside."""
        self.training = mode
        for _, child in self._attributes(Module):
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def float(self) -> Self:
        return self._cast(np.float32)

    def double(self) -> Self:
        return self._cast(np.float64)

    def _cast(self, dtype: type) -> Self:
        for parameter in self.parameters():
            parameter.data = parameter.data.astype(dtype)
            if parameter.grad is not None:
                parameter.grad = Tensor(parameter.grad.data.astype(dtype))
        return self
