"""torch's layers and losses that have no memory. Each draws its first weights as torch does."""

from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from mytorch_lite.as_torch import convolution, creation, functional, functions, init
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.module import Module
from mytorch_lite.as_torch.tensor import Parameter, Tensor, lift, lifted_from, sizes_in, wrap
from mytorch_lite.nn.functional import linear

F = SimpleNamespace(**lifted_from(functional), **lifted_from(convolution), linear=lift(linear))
for _function in vars(F).values():  # a model may hold one, and `save` finds it by this name
    _function.__module__ = "torch.nn.functional"


def _parameter(shape: Any, value: float = 0.0, **options: Any) -> Parameter:
    """`options` are a layer's `device` and `dtype`."""
    return Parameter(wrap(creation.full(shape, value, **options)))


def _draw_weights(layer: Module) -> None:
    bound = layer.weight.shape[1:].numel() ** -0.5
    for parameter in layer.weight, layer.bias:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)


class Linear(Module):
    def __init__(self, in_features: int, out_features: int, bias: bool = True, **options: Any):
        self.in_features, self.out_features = in_features, out_features
        self.weight = _parameter((out_features, in_features), **options)
        self.bias = _parameter(out_features, **options) if bias else None
        _draw_weights(self)

    reset_parameters = _draw_weights

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)


class _Convolution(Module):
    _dims: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        *,
        bias: bool = True,
    ) -> None:
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size = sizes_in(np.broadcast_to(kernel_size, self._dims))
        self.stride, self.padding, self.dilation = stride, padding, dilation
        self.weight = _parameter((out_channels, in_channels, *self.kernel_size))
        self.bias = _parameter(out_channels) if bias else None
        _draw_weights(self)

    def forward(self, input: Tensor) -> Tensor:
        return F.conv1d(input, self.weight, self.bias, self.stride, self.padding, self.dilation)


class Conv1d(_Convolution):
    _dims = 1


class Conv2d(_Convolution):
    _dims = 2


class Embedding(Module):
    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: Any = None, **options: Any
    ) -> None:
        options.pop("sparse", None)  # it only changes how torch stores the gradient
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = padding_idx
        self.weight = init.normal_(_parameter((num_embeddings, embedding_dim), **options))
        if padding_idx is not None:
            self.weight.data[padding_idx] = 0

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, padding_idx: Any = None
    ) -> Any:
        layer = cls(0, embeddings.size(1))
        layer.num_embeddings, layer.padding_idx = embeddings.size(0), padding_idx
        layer.weight = Parameter(embeddings, not freeze)
        return layer

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self.padding_idx)


class EmbeddingBag(Module):
    def __init__(
        self, num_embeddings: int, embedding_dim: int, *, mode: str = "mean", sparse: bool = False
    ) -> None:
        if mode not in ("mean", "sum"):
            raise Absent(f"EmbeddingBag with mode={mode!r}")
        self.mode, self.weight = mode, Embedding(num_embeddings, embedding_dim).weight

    def forward(self, input: Tensor, offsets: Any = None) -> Tensor:
        rows = F.embedding(input, self.weight)
        if offsets is not None:
            rows = [rows[a:b] for a, b in pairwise([*offsets.tolist(), len(rows)])]
        sums = [bag.sum(0) / (max(len(bag), 1) if self.mode == "mean" else 1) for bag in rows]
        return lift(functions.stack)(sums)


class LayerNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        **options: Any,
    ) -> None:
        self.normalized_shape, self.eps = sizes_in([normalized_shape]), eps
        self.weight = _parameter(normalized_shape, 1.0, **options) if elementwise_affine else None
        self.bias = _parameter(normalized_shape, **options) if elementwise_affine and bias else None

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(Module):
    def __init__(self, normalized_shape: Any, eps: Any = None, elementwise_affine: bool = True):
        self.normalized_shape, self.eps = sizes_in([normalized_shape]), eps
        self.weight = _parameter(normalized_shape, 1.0) if elementwise_affine else None

    def forward(self, input: Tensor) -> Tensor:
        return F.rms_norm(input, self.normalized_shape, self.weight, self.eps)


class BatchNorm1d(Module):
    def __init__(self, num_features: int, eps: float = 1e-5, momentum: float = 0.1) -> None:
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.weight, self.bias = _parameter(num_features, 1.0), _parameter(num_features)
        self.register_buffer("running_mean", wrap(creation.zeros(num_features)))
        self.register_buffer("running_var", wrap(creation.ones(num_features)))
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
        return (normalized * self.weight + self.bias).transpose(1, -1)


class Dropout(Module):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.training, self.inplace)


def _layer(name: str, function: Any, by_place: str = "", **defaults: Any) -> Any:
    """Make a layer that keeps its options and calls `function`. `by_place` orders unnamed ones."""

    def __init__(self: Module, *args: Any, **options: Any) -> None:
        named = dict(zip(by_place.split()[: len(args)], args, strict=True))
        self._options = defaults | named | options
        vars(self).update(self._options)

    def forward(self: Module, *inputs: Tensor) -> Tensor:
        return function(*inputs, **{name: getattr(self, name) for name in self._options})

    return type(name, (Module,), {"__init__": __init__, "forward": forward, "__module__": __name__})


Identity = _layer("Identity", lambda input: input)
ReLU = _layer("ReLU", F.relu, "inplace")
LeakyReLU = _layer("LeakyReLU", F.leaky_relu, "negative_slope inplace")
SiLU = _layer("SiLU", F.silu, "inplace")
GELU = _layer("GELU", F.gelu, "approximate")
Tanh = _layer("Tanh", lambda input: input.tanh())
Sigmoid = _layer("Sigmoid", lambda input: input.sigmoid())
Softmax = _layer("Softmax", F.softmax, "dim")
LogSoftmax = _layer("LogSoftmax", F.log_softmax, "dim")
Flatten = _layer("Flatten", lambda x, **dims: x.flatten(**dims), "start_dim end_dim", start_dim=1)
MaxPool1d = _layer("MaxPool1d", F.max_pool1d, "kernel_size stride padding")
AdaptiveMaxPool1d = _layer("AdaptiveMaxPool1d", F.adaptive_max_pool1d, "output_size")
AdaptiveAvgPool1d = _layer("AdaptiveAvgPool1d", F.adaptive_avg_pool1d, "output_size")
CosineSimilarity = _layer("CosineSimilarity", F.cosine_similarity, "dim eps")
CrossEntropyLoss = _layer("CrossEntropyLoss", F.cross_entropy, "weight")
NLLLoss = _layer("NLLLoss", F.nll_loss, "weight")
MSELoss = _layer("MSELoss", F.mse_loss)
BCELoss = _layer("BCELoss", F.binary_cross_entropy, "weight")
BCEWithLogitsLoss = _layer("BCEWithLogitsLoss", F.binary_cross_entropy_with_logits, "weight")
