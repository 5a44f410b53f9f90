"""Small parts of torch that belong to none of the other files."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from mytorch_lite import optim
from mytorch_lite.as_torch.dtypes import DTYPES, TYPE_NAMES, Absent, default, numpy_dtype
from mytorch_lite.as_torch.tensor import Tensor, listed, unwrap, wrap


def finfo(type: Any = None) -> Any:
    limits = np.finfo(numpy_dtype(type or default.float))
    return SimpleNamespace(**{n: float(getattr(limits, n)) for n in ("min", "max", "eps", "tiny")})


def set_default_dtype(d: Any) -> None:
    default.float = numpy_dtype(d)


def linalg_norm(A: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False) -> Tensor:
    if ord not in (None, "fro") and (A.ndim if dim is None else np.size(dim)) > 1:
        raise Absent(f"the matrix norm ord={ord!r}")
    return A.norm(ord, dim, keepdim)


def meshgrid(*tensors: Any, indexing: Any = "ij") -> tuple[Tensor, ...]:
    vectors = tensors[0] if isinstance(tensors[0], list | tuple) else tensors
    places = np.meshgrid(*map(np.arange, map(len, vectors)), indexing=indexing)
    return tuple(vector[place] for vector, place in zip(vectors, places, strict=True))


def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float = 2.0) -> Tensor:
    return wrap(optim.clip_grad_norm_(unwrap(listed(parameters)), max_norm, float(norm_type)))


def clip_grad_value_(parameters: Any, clip_value: float) -> None:
    for parameter in listed(parameters):
        if parameter.grad is not None:
            parameter.grad.clamp_(-clip_value, clip_value)


class TensorType(type):
    """The type of `torch.LongTensor` and its like, which make tensors of one dtype."""

    dtype = property(lambda cls: DTYPES[TYPE_NAMES[cls.__name__]])

    def __call__(cls, *data: Any) -> Tensor:
        return Tensor(*data, dtype=numpy_dtype(cls.dtype))

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and instance.dtype == cls.dtype


class Categorical:
    def __init__(self, probs: Any = None, logits: Any = None) -> None:
        if logits is None:
            self.probs, eps = probs / probs.sum(-1, keepdim=True), finfo(probs.dtype).eps
            self.logits = self.probs.clamp(eps, 1 - eps).log()
        else:
            self.probs, self.logits = logits.softmax(-1), logits.log_softmax(-1)

    def sample(self) -> Tensor:
        *shape, classes = self.probs.shape
        return self.probs.reshape(-1, classes).multinomial(1).view(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self.logits.gather(-1, value.unsqueeze(-1)).squeeze(-1)


class GradScaler:
    """It does nothing, like torch's without a GPU. Programs for a GPU often make one anyway."""

    def __init__(self, device: str = "cuda", *, enabled: bool = True) -> None:
        if enabled and device != "cuda":
            raise Absent("loss scaling")

    scale = staticmethod(lambda outputs: outputs)
    step = staticmethod(lambda optimizer: optimizer.step())
    update = unscale_ = load_state_dict = staticmethod(lambda *_: None)
    state_dict = staticmethod(dict[str, Any])


def autocast(device_type: str = "cuda", dtype: Any = None, enabled: bool = True) -> Any:
    """Do nothing, as torch does when autocast is for a GPU and there is none."""
    if enabled and device_type == "cpu" and dtype != DTYPES["float32"]:
        raise Absent("autocast on the CPU")
    return nullcontext()


class SummaryWriter:
    def __init__(self, *_: Any, **__: Any) -> None:
        print("as_torch writes no logs for TensorBoard.", file=sys.stderr)

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: None
