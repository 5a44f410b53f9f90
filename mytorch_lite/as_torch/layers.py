"""torch's layers and losses that have no memory. Each draws its first weights as torch does."""

from types import SimpleNamespace
from typing import Any

from mytorch_lite.as_torch import creation, functional, init
from mytorch_lite.as_torch.module import Module
from mytorch_lite.as_torch.tensor import Parameter, Tensor, lifted_from, sizes_in, wrap

F = SimpleNamespace(**lifted_from(functional))
for _function in vars(F).values():  # a model may hold one, and `save` finds it by this name
    _function.__module__ = "torch.nn.functional"


def _parameter(shape: Any, value: float = 0.0, **options: Any) -> Parameter:
    """`options` are a layer's `device` and `dtype`."""
    return Parameter(wrap(creation.full(shape, value, **options)))


class Linear(Module):
    def __init__(self, in_features: int, out_features: int, bias: bool = True, **options: Any):
        self.in_features, self.out_features = in_features, out_features
        self.weight = _parameter((out_features, in_features), **options)
        self.bias = _parameter(out_features, **options) if bias else None
        Linear.reset_parameters(self)

    def reset_parameters(self) -> None:
        for parameter in self.weight, self.bias:
            if parameter is not None:
                init.uniform_(parameter, -(self.in_features**-0.5), self.in_features**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)


class Embedding(Module):
    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: Any = None, **options: Any
    ) -> None:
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
                raise ValueError(
                    f"training needs two values or more for each feature: {input.shape}"
                )
            self.num_batches_tracked.add_(1)
            mean.add_(rows.data.mean(0) - mean, alpha=self.momentum)
            variance.add_(rows.data.var(0) - variance, alpha=self.momentum)
            mean, variance = rows.mean(0), rows.var(0, unbiased=False)
        return ((x - mean) / (variance + self.eps).sqrt() * self.weight + self.bias).transpose(
            1, -1
        )


class Identity(Module):
    def forward(self, input: Any) -> Any:
        return input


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


ReLU = _layer("ReLU", F.relu, "inplace")
LeakyReLU = _layer("LeakyReLU", F.leaky_relu, "negative_slope inplace")
SiLU = _layer("SiLU", F.silu, "inplace")
GELU = _layer("GELU", F.gelu, "approximate")
Tanh = _layer("Tanh", lambda input: input.tanh())
Sigmoid = _layer("Sigmoid", lambda input: input.sigmoid())
Softmax = _layer("Softmax", F.softmax, "dim")
LogSoftmax = _layer("LogSoftmax", F.log_softmax, "dim")
Flatten = _layer("Flatten", lambda x, **dims: x.flatten(**dims), "start_dim end_dim", start_dim=1)
CrossEntropyLoss = _layer("CrossEntropyLoss", F.cross_entropy, "weight")
NLLLoss = _layer("NLLLoss", F.nll_loss, "weight")
MSELoss = _layer("MSELoss", F.mse_loss)
L1Loss = _layer("L1Loss", F.l1_loss)
BCELoss = _layer("BCELoss", F.binary_cross_entropy, "weight")
BCEWithLogitsLoss = _layer("BCEWithLogitsLoss", F.binary_cross_entropy_with_logits, "weight")
