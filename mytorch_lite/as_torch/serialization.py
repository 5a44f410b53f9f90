"""`torch.save` and `torch.load`, in torch's own format: each can read the other's weights.

A file is a zip. It holds a pickle, and beside it the bytes of each tensor's "storage".
"""

import io
import pickle
from collections import OrderedDict
from typing import Any
from zipfile import ZipFile

import numpy as np

from mytorch_lite.as_torch.dtypes import TYPE_NAMES
from mytorch_lite.as_torch.tensor import Parameter, Tensor, wrap

STORAGES = {
    dtype: type(f"{name}Storage", (), {"dtype": np.dtype(dtype), "__module__": "torch"})
    for name, dtype in TYPE_NAMES.items()
}


class _Storage(np.ndarray):
    """The elements of a tensor that is being saved."""


def _rebuild_tensor_v2(
    storage: np.ndarray, offset: int, shape: Any, strides: Any, requires_grad: bool, *_: Any
) -> Tensor:
    size = storage.itemsize
    array = np.ndarray(shape, storage.dtype, storage, offset * size, [n * size for n in strides])
    return wrap(array.copy()).requires_grad_(requires_grad)


def _rebuild_parameter(data: Tensor, requires_grad: bool, *_: Any) -> Parameter:
    return Parameter(data, requires_grad)


REBUILDERS = {each.__name__: each for each in (_rebuild_tensor_v2, _rebuild_parameter)}
_rebuild_tensor_v2.__module__ = _rebuild_parameter.__module__ = "torch._utils"
_HARMLESS = {*REBUILDERS.values(), *STORAGES.values(), OrderedDict, set}


def save(obj: Any, f: Any) -> None:
    storages: list[_Storage] = []

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Parameter):
                return _rebuild_parameter, (value.data, value.requires_grad, OrderedDict())
            if not isinstance(value, Tensor):
                return NotImplemented
            array = value.core.data.copy()
            strides = tuple(stride // array.itemsize for stride in array.strides)
            layout = array.view(_Storage), 0, array.shape, strides
            return _rebuild_tensor_v2, (*layout, value.requires_grad, OrderedDict())

        def persistent_id(self, value: Any) -> Any:
            if not isinstance(value, _Storage):
                return None
            storages.append(value)
            return "storage", STORAGES[value.dtype.name], str(len(storages) - 1), "cpu", value.size

    Pickler(pickled := io.BytesIO(), protocol=2).dump(obj)  # if this fails, an old file stays whole
    with ZipFile(f, "w") as archive:
        archive.writestr("archive/data.pkl", pickled.getvalue())
        archive.writestr("archive/version", "3\n")
        for key, storage in enumerate(storages):
            archive.writestr(f"archive/data/{key}", storage.tobytes())


def load(f: Any, map_location: Any = None, *, weights_only: bool = True) -> Any:
    """There is only the CPU to load to, so `map_location` changes nothing."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            names = {(each.__module__, each.__name__) for each in _HARMLESS}
            if weights_only and (module.replace("__builtin__", "builtins"), name) not in names:
                raise pickle.UnpicklingError(
                    f"the file holds a {module}.{name}, and loading that could run any code: "
                    "if you trust the file, pass weights_only=False"
                )
            return super().find_class(module, name)

        def persistent_load(self, saved: Any) -> np.ndarray:
            _, storage, key, *_ = saved
            return np.frombuffer(archive.read(f"{folder}/data/{key}"), storage.dtype)

    with ZipFile(f) as archive:
        folder = archive.namelist()[0].partition("/")[0]
        return Unpickler(io.BytesIO(archive.read(f"{folder}/data.pkl"))).load()
