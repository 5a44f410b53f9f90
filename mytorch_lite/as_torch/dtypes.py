"""torch's dtypes, devices and sizes, and its rules for mixing dtypes."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from mytorch_lite.as_torch.layout import copy_like
from mytorch_lite.safety.in_place import RANK_OF_KIND
from mytorch_lite.tensor import Tensor

default = SimpleNamespace(float=np.dtype(np.float32))


class Absent(AttributeError):
    """Something that torch has and this layer lacks. `hasattr` answers False for it."""

    def __str__(self) -> str:
        return f"as_torch does not have {self.args[0]}"


@dataclass(frozen=True)
class dtype:
    name: str
    is_floating_point = property(lambda self: "float" in self.name)

    def __repr__(self) -> str:
        return f"torch.{self.name}"


_NAMES = "bool uint8 uint16 uint32 int8 int16 int32 int64 float16 bfloat16 float32 float64"
DTYPES = {name: dtype(name) for name in _NAMES.split()}
# As in `torch.LongTensor`, `torch.LongStorage` and `x.long()`.
TYPE_NAMES = {"Float": "float32", "Double": "float64", "Half": "float16", "Long": "int64"}
TYPE_NAMES |= {"Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8", "Bool": "bool"}
DTYPES |= {x.lower(): DTYPES[TYPE_NAMES[x]] for x in ("Float", "Double", "Half", "Long", "Int")}


@dataclass(unsafe_hash=True)
class device:
    type: Any

    def __post_init__(self) -> None:
        self.type = str(self.type).partition(":")[0]

    def __repr__(self) -> str:
        return self.type


class Size(tuple):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Size(part) if isinstance(index, slice) else part

    def __add__(self, other: Any) -> "Size":
        return Size((*self, *other))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


def require_cpu(wanted: Any) -> None:
    if wanted is not None and device(wanted).type != "cpu":
        raise Absent(f"the device {wanted}: use the CPU")


def numpy_dtype(wanted: Any) -> np.dtype:
    if wanted == DTYPES["bfloat16"]:
        raise Absent(wanted)
    return np.dtype(wanted.name if isinstance(wanted, dtype) else wanted)


def without_tensors(data: Any, given_dtypes: list[np.dtype]) -> Any:
    """Return `data` without Tensors, and note the dtype of each part that has one of its own."""
    if isinstance(data, list | tuple):
        parts = (x.reshape(()) if isinstance(x, Tensor) and x.data.size == 1 else x for x in data)
        return [without_tensors(part, given_dtypes) for part in parts]
    if isinstance(data, Tensor | np.ndarray | np.generic):
        given_dtypes.append(data.dtype)
    return data.data if isinstance(data, Tensor) else data


def cast(value: Any, wanted: Any) -> Tensor:
    """Return a Tensor or a number as a Tensor of the dtype `wanted`. None keeps a Tensor's own."""
    if wanted is None:
        return value
    wanted = numpy_dtype(wanted)
    if not isinstance(value, Tensor):
        return Tensor(np.array(value, wanted))
    return value if value.dtype == wanted else copy_like(value, value.data, wanted)


def as_floats(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype.kind == "f" else cast(tensor, default.float)


def promoted(*values: Any) -> list[Tensor]:
    """Cast all the values to one dtype, by torch's rules.

    Floats win over integers, and integers over booleans. Within one of these kinds, a tensor with
    dims wins over a 0-d tensor, and that wins over a number.
    """
    ranks = [_rank(value) for value in values]
    highest = max(rank for rank, _ in ranks)
    common = np.result_type(*(each for rank, each in ranks if rank == highest))
    return [cast(value, common) for value in values]


def _rank(value: Any) -> tuple[tuple[int, int], np.dtype]:
    if isinstance(value, Tensor | np.ndarray):
        return (RANK_OF_KIND[value.dtype.kind], 2 if value.ndim else 1), value.dtype
    kind = Tensor(value).dtype.kind
    of_number = default.float if kind == "f" else np.dtype(bool if kind == "b" else np.int64)
    return (RANK_OF_KIND[kind], 0), of_number
