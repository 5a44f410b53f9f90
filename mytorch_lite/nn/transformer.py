"""The parts of GPT-2, for sequences that lie end to end. `mytorch_lite.gpt2` puts them together."""

import math
from collections.abc import Callable

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.nn.attention import attention
from mytorch_lite.nn.offsets import next_token_targets, token_positions
from mytorch_lite.nn.projection import project
from mytorch_lite.nn.softmax import CrossEntropy
from mytorch_lite.nn.validation import (
    IGNORE,
    require_embeddable,
    require_heads,
    require_qkv,
    require_some_target,
)
from mytorch_lite.tensor import Tensor, cat, split
from mytorch_lite.validation import require_tensor


def embed_tokens(
    tokens: np.ndarray, cu_seqlens: np.ndarray, token_table: Tensor, position_table: Tensor
) -> Tensor:
    """Return (N, E): for each token, its row of `token_table` plus a row of `position_table`.

    That second row is chosen by the token's position in its own sequence. `tokens` (N,) is an
    integer ndarray, the tables are (V, E) and (P, E), and gradients flow back to both.
    """
    require_embeddable(tokens, cu_seqlens, token_table, position_table)
    return token_table[tokens] + position_table[token_positions(cu_seqlens)]


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return (x - mean) / sqrt(variance + 1e-5) * weight + bias, from Tensor ops.

    `x` is (N, E), and each row has its own mean and variance. The variance is the mean of the E
    squared distances from the mean. `weight` and `bias` are (E,). Gradients flow to all three.
    """
    require_tensor("x", x, ("N", "E"))
    require_tensor("weight", weight, x.shape[1:])
    require_tensor("bias", bias, x.shape[1:])
    centred = x - x.mean(dim=1, keepdim=True)
    variance = (centred * centred).mean(dim=1, keepdim=True)
    return centred * (variance + 1e-5) ** -0.5 * weight + bias


class GELU(Function):
    """0.5 x (1 + tanh(u)) for each element x, where u = sqrt(2 / pi) (x + 0.044715 x^3)."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape, computed on `.data`."""
        x = a.data
        u = math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)  # x**3 is far slower
        ctx.x, ctx.tanh = x, np.tanh(u)
        return Tensor(0.5 * x * (1 + ctx.tanh))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`."""
        x, tanh = ctx.x, ctx.tanh
        slope_of_u = math.sqrt(2 / math.pi) * (1 + 3 * 0.044715 * x * x)
        return Tensor(grad.data * (0.5 * (1 + tanh + x * (1 - tanh * tanh) * slope_of_u)))


def split_heads(qkv: Tensor, heads: int) -> tuple[Tensor, Tensor, Tensor]:
    """Cut `qkv` (N, 3E) into the query, the key and the value, each (N, heads, D). E is heads * D.

    The first E columns are the query, the next E the key, and the last E the value. In each of
    them, the first D columns are head 0, the next D head 1, and so on. Gradients flow back.
    """
    require_qkv(qkv, heads)
    thirds = split(qkv, qkv.shape[1] // 3, dim=1)
    query, key, value = (third.reshape(len(qkv), heads, -1) for third in thirds)
    return query, key, value


def transformer_block(
    x: Tensor, weights: dict[str, Tensor], heads: int, attend: Callable[..., Tensor]
) -> Tensor:
    """Run one block of GPT-2, from (N, E) to (N, E). Gradients flow to `x` and to all `weights`.

    Six layers have a weight and a bias, as in `weights["ln_1.weight"]` and `weights["ln_1.bias"]`.
    ln_1 and ln_2 are for `layer_norm`, and the other four for `project`. There are two halves:

        x = x + (x -> ln_1 -> attn.c_attn -> split_heads -> attend -> join heads -> attn.c_proj)
        x = x + (x -> ln_2 -> mlp.c_fc -> GELU -> mlp.c_proj)

    Call `attend(query, key, value)` once. It takes three Tensors (N, heads, D) and returns one.
    """
    require_tensor("x", x, ("N", "E"))

    def layer(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    qkv = project(layer_norm(x, *layer("ln_1")), *layer("attn.c_attn"))
    mixed = attend(*split_heads(qkv, heads)).reshape(x.shape)
    x = x + project(mixed, *layer("attn.c_proj"))

    wide = project(layer_norm(x, *layer("ln_2")), *layer("mlp.c_fc"))
    return x + project(GELU.apply(wide), *layer("mlp.c_proj"))


def decoding_step(
    query: Tensor, key: Tensor, value: Tensor, past_keys: Tensor, past_values: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Let one new token look at all the earlier tokens of its text, and at itself.

    `query`, `key` and `value` are the new token's, each (1, heads, D). `past_keys` and
    `past_values` are the cache, each (T, heads, D), where T may be 0. Return three Tensors, made
    by ops: the attention's result (1, heads, D), and the keys and the values with the new token's
    at the end, each (T + 1, heads, D).
    """
    require_heads(query, key, value, rows=1)
    keys, values = cat([past_keys, key]), cat([past_values, value])
    mixed = attention(query.transpose(0, 1), keys.transpose(0, 1), values.transpose(0, 1))
    return mixed.transpose(0, 1), keys, values


def packed_loss(model: Callable[..., Tensor], tokens: np.ndarray, cu_seqlens: np.ndarray) -> Tensor:
    """Return the model's mean loss at predicting the next token, as a Tensor of shape ().

    `model(tokens, cu_seqlens)` gives logits (N, V), and gradients flow back through them. The mean
    is over all the rows that have a next token in their own sequence; each counts the same. There
    is at least one such row.
    """
    require_some_target(tokens, cu_seqlens)
    targets = next_token_targets(tokens, cu_seqlens)
    losses = CrossEntropy.apply(model(tokens, cu_seqlens), targets)
    return losses.sum() / np.count_nonzero(targets != IGNORE)
