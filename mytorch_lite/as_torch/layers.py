"""torch's layers and losses that have no memory. Each draws its first weights as torch does."""

import inspect
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from mytorch_lite.as_torch import convolution, creation, functional, functions, init
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.module import Module
from mytorch_lite.as_torch.options import by_name, constructor, taking
from mytorch_lite.as_torch.tensor import Parameter, Tensor, lift, lifted_from, sizes_in, wrap
from mytorch_lite.nn.functional import linear

F = SimpleNamespace(**lifted_from(functional), **lifted_from(convolution))
F.linear = lift(linear, "linear")
for _name, _function in vars(F).items():  # a model may hold one, and `save` finds it by this name
    _function.__module__, _function.__qualname__ = "torch.nn.functional", _name


def _options_of(function: Any) -> list[inspect.Parameter]:
    """Return the arguments of `function` that a layer keeps as attributes."""
    arguments = [*inspect.signature(function).parameters.values()]
    if any(each.name == "target" for each in arguments):
        arguments += by_name(reduction="mean").values()
    return [each for each in arguments if each.name not in ("input", "target", "x1", "x2")]


def _calling(function: Any) -> Any:
    """Make a `forward` that gives `function` the layer's attributes, by their names."""
    names = [each.name for each in _options_of(function)]

    def forward(self: Module, *inputs: Tensor, **named_inputs: Tensor) -> Tensor:
        options = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return function(*inputs, **named_inputs, **options)

    return forward


def _parameter(shape: Any, value: float = 0.0) -> Parameter:
    return Parameter(wrap(creation.full(shape, value)))


class _Affine(Module):
    def _add_weights(self, *shape: int) -> None:
        self.weight = _parameter(shape)
        self.bias: Any = _parameter(shape[0]) if self.bias else None
        _Affine.reset_parameters(self)

    def reset_parameters(self) -> None:
        bound = self.weight.shape[1:].numel() ** -0.5
        for parameter in self.weight, self.bias:
            if parameter is not None:
                init.uniform_(parameter, -bound, bound)


class Linear(_Affine):
    __init__ = taking("in_features out_features", bias=True)
    forward = _calling(F.linear)

    def _set_up(self) -> None:
        self._add_weights(self.out_features, self.in_features)


class _Conv(_Affine):
    __init__ = taking(
        "in_channels out_channels kernel_size", stride=1, padding=0, dilation=1, groups=1, bias=True
    )
    forward = _calling(F.conv1d)

    def _set_up(self) -> None:
        for name in "kernel_size", "stride", "padding", "dilation":
            if not isinstance(value := getattr(self, name), str):
                setattr(self, name, sizes_in(np.broadcast_to(value, self._dims)))
        self._add_weights(self.out_channels, self.in_channels // self.groups, *self.kernel_size)


Conv1d, Conv2d = (type(f"Conv{n}d", (_Conv,), {"_dims": n, "__module__": __name__}) for n in (1, 2))


class Embedding(Module):
    _LATER = by_name(sparse=False, _weight=None)
    __init__ = taking("num_embeddings embedding_dim", padding_idx=None, max_norm=None, **_LATER)

    def _set_up(self) -> None:
        given, shape = vars(self).pop("_weight", None), (self.num_embeddings, self.embedding_dim)
        self.weight = _parameter(shape) if given is None else Parameter(given)
        if self.padding_idx is not None:
            self.padding_idx: Any = range(self.num_embeddings)[self.padding_idx]
        if given is None:
            Embedding.reset_parameters(self)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.data[self.padding_idx] = 0

    @classmethod
    def from_pretrained(cls, embeddings: Tensor, freeze: bool = True, **options: Any) -> Any:
        return cls(*embeddings.shape, **options, _weight=embeddings).requires_grad_(not freeze)

    def forward(self, input: Tensor) -> Tensor:
        rows = F.embedding(input, self.weight, self.padding_idx, vars(self).get("max_norm"))
        notes = vars(self.weight)
        if vars(self).get("sparse") and rows.requires_grad:  # SparseAdam needs to know the rows
            tokens = input.flatten().tolist()
            rows.register_hook(lambda _: notes.setdefault("_looked_up", []).extend(tokens))
        return rows


class EmbeddingBag(Module):
    __init__ = taking("num_embeddings embedding_dim", **by_name(mode="mean", sparse=False))
    padding_idx, reset_parameters = None, Embedding.reset_parameters

    def _set_up(self: Any) -> None:
        if self.mode not in ("mean", "sum"):
            raise Absent(f"EmbeddingBag with mode={self.mode!r}")
        Embedding._set_up(self)

    def forward(self: Any, input: Tensor, offsets: Any = None) -> Tensor:
        rows: Any = Embedding.forward(self, input)
        if offsets is not None:
            rows = [rows[a:b] for a, b in pairwise([*offsets.tolist(), len(rows)])]
        sums = [bag.sum(0) / (max(len(bag), 1) if self.mode == "mean" else 1) for bag in rows]
        return lift(functions.stack, "embedding_bag")(sums)


class _Norm(Module):
    def reset_parameters(self) -> None:
        for name, tensor in self.state_dict().items():
            tensor.fill_(1 if name in ("weight", "running_var") else 0)


class RMSNorm(_Norm):
    __init__ = taking("normalized_shape", eps=None, elementwise_affine=True)
    forward = _calling(F.rms_norm)

    def _set_up(self) -> None:
        self.normalized_shape: Any = sizes_in([self.normalized_shape])
        self.weight = _parameter(self.normalized_shape, 1.0) if self.elementwise_affine else None


class LayerNorm(_Norm):
    __init__ = taking("normalized_shape", eps=1e-5, elementwise_affine=True, bias=True)
    forward = _calling(F.layer_norm)

    def _set_up(self: Any) -> None:
        RMSNorm._set_up(self)
        has_bias = self.elementwise_affine and self.bias
        self.bias = _parameter(self.normalized_shape) if has_bias else None


class BatchNorm1d(_Norm):
    __init__ = taking("num_features", eps=1e-5, momentum=0.1)
    affine = track_running_stats = True

    def _set_up(self) -> None:
        self.weight, self.bias = _parameter(self.num_features, 1.0), _parameter(self.num_features)
        self.register_buffer("running_mean", self.bias.data.clone())
        self.register_buffer("running_var", self.weight.data.clone())
        self.register_buffer("num_batches_tracked", wrap(creation.tensor(0)))

    def forward(self, input: Tensor) -> Tensor:
        x, mean, variance = input.transpose(1, -1), self.running_mean, self.running_var
        if self.training:
            rows = x.flatten(0, -2)
            if len(rows) < 2:
                raise ValueError(f"training needs two values or more per feature: {input.shape}")
            self.num_batches_tracked.add_(1)
            mean.add_(rows.data.mean(0) - mean, alpha=self.momentum)
            variance.add_(rows.data.var(0) - variance, alpha=self.momentum)
            mean, variance = rows.mean(0), rows.var(0, unbiased=False)
        normalized = (x - mean) / (variance + self.eps).sqrt()
        return (normalized * self.weight + self.bias).transpose(1, -1).contiguous()


def _layer(name: str, function: Any) -> type:
    options = [each for each in _options_of(function) if each.name != "training"]
    methods = {"__init__": constructor(options), "forward": _calling(function)}
    return type(name, (Module,), {**methods, "__module__": __name__})


_FUNCTION_OF: dict[str, Any] = {
    **{name.replace("_", ""): function for name, function in vars(F).items()},
    "identity": lambda input: input,
    "tanh": lambda input: input.tanh(),
    "sigmoid": lambda input: input.sigmoid(),
    "flatten": lambda input, start_dim=1, end_dim=-1: input.flatten(start_dim, end_dim),
    "crossentropyloss": F.cross_entropy,
    "kldivloss": F.kl_div,
    "bceloss": F.binary_cross_entropy,
    "bcewithlogitsloss": F.binary_cross_entropy_with_logits,
}
_WITHOUT_WEIGHTS = """Identity Flatten ReLU LeakyReLU SiLU GELU Softplus Tanh Sigmoid LogSigmoid
    Softmax LogSoftmax MaxPool1d MaxPool2d AvgPool1d AdaptiveMaxPool1d AdaptiveAvgPool1d
    CosineSimilarity CrossEntropyLoss NLLLoss KLDivLoss MSELoss BCELoss BCEWithLogitsLoss
    ELU GLU Dropout1d Dropout2d"""
Dropout = _layer("Dropout", F.dropout)
globals().update({n: _layer(n, _FUNCTION_OF[n.lower()]) for n in _WITHOUT_WEIGHTS.split()})
