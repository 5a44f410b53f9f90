"""The layers that have no memory."""

import numpy as np

from mytorch_lite.nn.functional import dropout, linear
from mytorch_lite.nn.module import Module, Parameter, uniform_parameter
from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.ops.extras import Where
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_between, require_indices, require_integer


class Linear(Module):
    """x W^T + b, from (..., in_features) to (..., out_features)."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        require_integer("in_features", in_features, at_least=1)
        require_integer("out_features", out_features, at_least=1)
        self.in_features, self.out_features = in_features, out_features
        self.weight = uniform_parameter((out_features, in_features), in_features)
        self.bias = uniform_parameter((out_features,), in_features) if bias else None

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Embedding(Module):
    """A row of `weight` for each integer token. Row `padding_idx` starts at 0 and never learns."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: int | None = None
    ) -> None:
        require_integer("num_embeddings", num_embeddings, at_least=1)
        require_integer("embedding_dim", embedding_dim, at_least=1)
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = Parameter(Tensor.randn(num_embeddings, embedding_dim))
        if padding_idx is not None:
            require_between("padding_idx", padding_idx, -num_embeddings, num_embeddings - 1)
            padding_idx %= num_embeddings
            self.weight.data[padding_idx] = 0
        self.padding_idx = padding_idx

    def forward(self, input: Tensor | np.ndarray) -> Tensor:
        return embedding(input, self.weight, self.padding_idx)


def embedding(input: Tensor | np.ndarray, weight: Tensor, padding_idx: int | None = None) -> Tensor:
    if isinstance(input, PackedSequence):
        raise TypeError("input must be a Tensor, but got a PackedSequence: embed its .data")
    require_indices("input", input, len(weight))
    tokens = np.asarray(input)
    rows = weight[tokens.reshape(-1)].reshape(*tokens.shape, weight.shape[1])  # never a view
    if padding_idx is None:
        return rows
    return Where.apply((tokens == padding_idx)[..., None], rows.detach(), rows)


class Dropout(Module):
    """Zeroes each element with probability `p` in training, and does nothing after `eval()`."""

    def __init__(self, p: float = 0.5) -> None:
        require_between("p", p, 0, 1)
        self.p = p

    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training)


class ReLU(Module):
    def forward(self, input: Tensor) -> Tensor:
        return input.relu()


class Sigmoid(Module):
    def forward(self, input: Tensor) -> Tensor:
        return input.sigmoid()


class Tanh(Module):
    def forward(self, input: Tensor) -> Tensor:
        return input.tanh()
