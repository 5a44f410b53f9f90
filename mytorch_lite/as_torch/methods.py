"""Gives torch's Tensor its methods: all of `functions`, their forms in place, and the operators."""

from typing import Any

import numpy as np

from mytorch_lite.as_torch import autograd, creation, functional, functions, sampling
from mytorch_lite.as_torch import tensor as wrapper
from mytorch_lite.as_torch.dtypes import DTYPES, TYPE_NAMES, Absent, cast, require_cpu
from mytorch_lite.as_torch.functions import Op
from mytorch_lite.as_torch.layout import contiguous
from mytorch_lite.as_torch.options import respelled
from mytorch_lite.as_torch.tensor import defined_in, lift
from mytorch_lite.safety import in_place
from mytorch_lite.tensor import Tensor


def dtype_in(*args: Any, dtype: Any = None, device: Any = None, **speed: Any) -> Any:
    """Return the dtype that the arguments of `to` ask for, or None. The device must be the CPU."""
    require_cpu(device, **respelled(speed))
    for arg in args:
        if arg in DTYPES.values() or arg in (int, float, bool):
            dtype = arg
        elif hasattr(arg, "dtype"):
            dtype = arg.dtype
        else:
            require_cpu(arg)
    return dtype


def _as_mask(part: Any) -> Any:
    """Turn a tensor of bytes into booleans. Older programs write their masks that way."""
    return part != 0 if isinstance(part, Tensor) and part.dtype == np.uint8 else part


def _select(x: Tensor, index: Any) -> tuple[Tensor, Any]:
    """Apply an index's integers first, as torch does. NumPy would treat them as index arrays."""
    if isinstance(index, list) and len(index) < 32 and not all(map(np.isscalar, index)):
        index = tuple(index)  # an old rule of NumPy's, which torch still has
    parts = tuple(map(_as_mask, index if isinstance(index, tuple) else (index,)))
    is_integer = [np.ndim(part) == 0 and hasattr(part, "__index__") for part in parts]
    if not any(is_integer) or not any(map(np.ndim, parts)):
        return x, parts
    first: list[Any] = []
    for part, integer in zip(parts, is_integer, strict=True):
        if integer or part is ...:
            first.append(part)
        elif part is not None:
            first += [slice(None)] * (np.ndim(part) if np.asarray(part).dtype == bool else 1)
    return x[tuple(first)], tuple(p for p, i in zip(parts, is_integer, strict=True) if not i)


def _get(x: Tensor, index: Any) -> Tensor:
    part = Tensor.__getitem__(*_select(x, index))
    is_copy = not np.may_share_memory(part.data, x.data)
    return contiguous(part) if is_copy and x.data.flags.c_contiguous else part


def _set(x: Tensor, index: Any, value: Any) -> Tensor:
    Tensor.__setitem__(*_select(x, index), value)
    return x


def _in_place(op: Op) -> Op:
    def method(x: Tensor, *args: Any, **options: Any) -> Tensor:
        others = (arg for arg in (*args, *options.values()) if getattr(arg, "requires_grad", False))
        return in_place.update(x, lambda old, _: op(old, *args, **options), next(others, None))

    return method


def _replacing(name: str) -> Op:
    """Make a method such as `unsqueeze_`, which changes no element."""

    def method(self: wrapper.Tensor, *args: Any, **options: Any) -> wrapper.Tensor:
        if self.requires_grad and self.is_leaf and name != "detach":
            raise Absent(f"{name}_ for a leaf that requires grad")
        self.core = getattr(self, name)(*args, **options).core
        return self

    return method


def _add(x: Tensor, *args: Any, **options: Any) -> Tensor:
    """Add, and also accept the order of older programs: `x.add_(alpha, other)`."""
    if len(args) == 2:
        return functions.add(x, args[1], alpha=args[0])
    return functions.add(x, *args, **options)


def _new(make: Op) -> Op:
    return lambda x, *args, dtype=None, **options: make(*args, dtype=dtype or x.dtype, **options)


def _comparing(op: Op) -> Op:
    """Make `x == None` give False instead of an error."""
    numbers = Tensor | np.ndarray | np.generic | int | float
    return lambda x, other: op(x, other) if isinstance(other, numbers) else NotImplemented


_THE_FRAMEWORKS = "abs relu transpose unsqueeze squeeze chunk detach"

# Those that torch also has as functions.
FUNCTIONS: dict[str, Op] = {
    **defined_in(functions),
    **functions.FORMULAS,
    **{name: getattr(Tensor, name) for name in _THE_FRAMEWORKS.split()},
    "softmax": functional.softmax,
    "log_softmax": functional.log_softmax,
    "multinomial": sampling.multinomial,
    "bernoulli": sampling.bernoulli,
}
_SYNONYMS = {"matmul": "mm bmm mv dot", "clamp": "clip", "cat": "concat concatenate"}
_SYNONYMS |= {"repeat": "tile", "transpose": "swapaxes", "addmm": "baddbmm"}
FUNCTIONS |= {new: FUNCTIONS[old] for old, names in _SYNONYMS.items() for new in names.split()}
_IN_PLACE = """sub mul div pow addcmul addcdiv clamp clip masked_fill scatter tril triu exp log sqrt
    abs neg relu tanh sigmoid round floor remainder floor_divide bitwise_and bitwise_or
    scatter_add index_fill clamp_min clamp_max lerp"""
_THE_SAME = "item tolist __len__ __bool__ __int__ __float__ __neg__ __abs__"
_TYPES = {dtype: f"torch.{name}Tensor" for name, dtype in TYPE_NAMES.items()}
_NEW = "zeros ones empty full tensor"
_OPERATORS = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "pow": "pow"}
_OPERATORS |= {"floordiv": "floor_divide", "mod": "remainder", "matmul": "matmul"}
_OPERATORS |= {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"}

_METHODS: dict[str, Op] = {
    **FUNCTIONS,
    **sampling.FILLS,
    **{f"{name}_": _in_place(FUNCTIONS[name]) for name in _IN_PLACE.split()},
    **{name: getattr(Tensor, name) for name in _THE_SAME.split()},
    **{f"new_{name}": _new(getattr(creation, name)) for name in _NEW.split()},
    **{name.lower(): (lambda x, to=to: cast(x, to)) for name, to in TYPE_NAMES.items()},
    **{f"__{name}__": _comparing(FUNCTIONS[name]) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{f"__{name}__": FUNCTIONS[op] for name, op in _OPERATORS.items()},
    **{f"__r{name}__": lambda x, y, op=op: FUNCTIONS[op](y, x) for name, op in _OPERATORS.items()},
    **{f"__i{name}__": _in_place(FUNCTIONS[op]) for name, op in _OPERATORS.items()},
    "__index__": lambda x: x.data.reshape(()).__index__() if x.data.size == 1 else x.__index__(),
    "__contains__": lambda x, value: functions.eq(x, value).data.any().item(),
    "__iter__": lambda x: map(wrapper.wrap, x),
    "__array_wrap__": lambda x, array, *_: array,
    "__reversed__": lambda x: functions.flip(x, 0),
    "__invert__": functions.bitwise_not,
    "__getitem__": _get,
    "__setitem__": _set,
    "add_": _in_place(_add),
    "fill_": lambda x, value: _set(x, ..., value),
    "zero_": lambda x: _set(x, ..., 0),
    "copy_": lambda x, src: _set(x, ..., src),
    "fill_diagonal_": lambda x, value: _set(x, np.eye(*x.shape, dtype=bool), value),
    **dict.fromkeys(["dim", "ndimension"], lambda x: x.ndim),
    "nelement": FUNCTIONS["numel"],
    "element_size": lambda x: x.dtype.itemsize,
    "view": FUNCTIONS["reshape"],
    **dict.fromkeys(["view_as", "reshape_as"], lambda x, other: x.reshape(other.shape)),
    "expand_as": lambda x, other: functions.expand(x, other.shape),
    "is_contiguous": lambda x: x.data.flags.c_contiguous,
    "contiguous": contiguous,
    "where": lambda x, condition, other: functions.where(condition, x, other),
    "to": lambda x, *args, **options: cast(x, dtype_in(*args, **options)),
    "type": lambda x, dtype=None: cast(x, dtype_in(dtype)) if dtype else _TYPES[x.dtype.name],
    "type_as": lambda x, other: cast(x, other.dtype),
    "new": lambda x, *data: wrapper.Tensor(*data, dtype=x.dtype),
    "cpu": lambda x: x,
    "cuda": lambda x, *_, **__: require_cpu("cuda"),
}
del _METHODS["__imatmul__"]  # `x @= y` makes a new tensor

for _name, _method in _METHODS.items():
    setattr(wrapper.Tensor, _name, lift(_method, _name))
for _name in ("backward", "register_hook", "retain_grad"):
    setattr(wrapper.Tensor, _name, getattr(autograd, _name))
for _name in ("unsqueeze", "squeeze", "transpose", "t", "detach"):
    setattr(wrapper.Tensor, f"{_name}_", _replacing(_name))
