from itertools import pairwise

import numpy as np

from mytorch_lite import Tensor, cat, chunk, stack
from mytorch_lite.autograd_engine import Function
from mytorch_lite.nn.attention import attention, varlen_attention
from mytorch_lite.nn.functional import cross_entropy
from mytorch_lite.nn.offsets import next_token_targets
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("14_gpt2")


@right("embed_tokens")
def _(tokens, cu_seqlens, token_table, position_table):
    return cat(
        [token_table[tokens[a:b]] + position_table[: b - a] for a, b in pairwise(cu_seqlens)]
    )


@wrong("embed_tokens", "positions do not restart")
def _(tokens, cu_seqlens, token_table, position_table):
    return token_table[tokens] + position_table[np.arange(len(tokens))]


@wrong("embed_tokens", "no positions")
def _(tokens, cu_seqlens, token_table, position_table):
    return token_table[tokens]


def layer_norm_with(spread=lambda variance: (variance + 1e-5).sqrt(), dim=-1, fewer=0):
    def layer_norm(x, weight, bias):
        squares = (x - x.mean(dim, keepdim=True)) ** 2
        count = x.data.size if dim is None else x.shape[dim]
        variance = squares.sum(dim, keepdim=True) / (count - fewer)
        return bias + weight * (x - x.mean(dim, keepdim=True)) / spread(variance)

    return layer_norm


right("layer_norm")(layer_norm_with())
for mistake, change in {
    "normalises the columns": {"dim": 0},
    "one mean for all rows": {"dim": None},
    "1e-5 outside the square root": {"spread": lambda variance: variance.sqrt() + 1e-5},
    "no square root": {"spread": lambda variance: variance + 1e-5},
    "divides by E - 1": {"fewer": 1},
    "the variance is outside the graph": {"spread": lambda v: np.sqrt(v.data + 1e-5)},
}.items():
    wrong("layer_norm", mistake)(layer_norm_with(**change))

ROOT, CUBE = np.sqrt(2 / np.pi), 0.044715


def gelu_op(u=lambda x: ROOT * (x + CUBE * x**3), du=lambda x: ROOT * (1 + 3 * CUBE * x**2)):
    class Op(Function):
        @staticmethod
        def forward(ctx, a):
            ctx.save_for_backward(a)
            return Tensor(a.data / 2 * (1 + np.tanh(u(a.data))))

        @staticmethod
        def backward(ctx, grad):
            x = ctx.saved_tensors[0].data
            t = np.tanh(u(x))
            return Tensor(grad.data * ((1 + t) / 2 + x / 2 * (1 - t**2) * du(x)))

    return Op


right("GELU")(gelu_op())
for mistake, change in {
    "the root multiplies only x": {
        "u": lambda x: ROOT * x + CUBE * x**3,
        "du": lambda x: ROOT + 3 * CUBE * x**2,
    },
    "only one term of the product rule": {"du": lambda x: 0},
    "forgets the slope of u": {"du": lambda x: 1},
    "the slope of x^3 lacks its 3": {"du": lambda x: ROOT * (1 + CUBE * x**2)},
    "the slope of u lacks the root": {"du": lambda x: 1 + 3 * CUBE * x**2},
}.items():
    wrong("GELU", mistake)(gelu_op(**change))


@right("split_heads")
def _(qkv, heads):
    return [stack(chunk(third, heads, dim=1), dim=1) for third in chunk(qkv, 3, dim=1)]


@wrong("split_heads", "takes each head's three parts together")
def _(qkv, heads):
    return chunk(qkv.reshape(len(qkv), heads, -1), 3, dim=2)


@wrong("split_heads", "heads and D swapped")
def _(qkv, heads):
    return [third.reshape(len(qkv), -1, heads) for third in chunk(qkv, 3, dim=1)]


@wrong("split_heads", "the heads in front")
def _(qkv, heads):
    return [stack(chunk(third, heads, dim=1)) for third in chunk(qkv, 3, dim=1)]


def block_with(wiring, second_norm="ln_2", activation=model.GELU.apply, own_attention=False):
    def transformer_block(x, weights, heads, attend):
        def linear(name, x):
            return x @ weights[name + ".weight"] + weights[name + ".bias"]

        def norm(name):
            return lambda x: model.layer_norm(x, weights[name + ".weight"], weights[name + ".bias"])

        def look(x):
            qkv = model.split_heads(linear("attn.c_attn", x), heads)
            mixed = varlen_attention(*qkv, [0, len(x)], True) if own_attention else attend(*qkv)
            return linear("attn.c_proj", mixed.flatten(1))

        def think(x):
            return linear("mlp.c_proj", activation(linear("mlp.c_fc", x)))

        return wiring(x, norm("ln_1"), look, norm(second_norm), think)

    return transformer_block


def residual(x, n1, look, n2, think):
    middle = x + look(n1(x))
    return middle + think(n2(middle))


right("transformer_block")(block_with(residual))
for mistake, block in {
    "no residual connections": block_with(lambda x, n1, look, n2, think: think(n2(look(n1(x))))),
    "adds to the normalised x": block_with(
        lambda x, n1, look, n2, think: (h := n2(n1(x) + look(n1(x)))) + think(h)
    ),
    "the second half reads the old x": block_with(
        lambda x, n1, look, n2, think: x + look(n1(x)) + think(n2(x))
    ),
    "the second half adds to the old x": block_with(
        lambda x, n1, look, n2, think: x + think(n2(x + look(n1(x))))
    ),
    "ln_1 in both halves": block_with(residual, second_norm="ln_1"),
    "no GELU": block_with(residual, activation=lambda x: x),
    "does not call attend once": block_with(residual, own_attention=True),
}.items():
    wrong("transformer_block", mistake)(block)


@wrong("transformer_block", named("relies on the order of the dict", None))
def _(x, weights, heads, attend):
    names = sorted(weights, key=lambda name: name.endswith("bias"))
    tensors = [*list(weights.values())[::2], *list(weights.values())[1::2]]
    return model.transformer_block(x, dict(zip(names, tensors, strict=True)), heads, attend)


def head_by_head(query, keys, values):
    heads = range(query.shape[1])
    return stack([attention(query[:, h], keys[:, h], values[:, h]) for h in heads], dim=1)


@right("decoding_step")
def _(query, key, value, past_keys, past_values):
    keys, values = cat((past_keys, key), 0), cat((past_values, value), 0)
    return head_by_head(query, keys, values), keys, values


@wrong("decoding_step", "the cache does not grow")
def _(query, key, value, past_keys, past_values):
    mixed = head_by_head(query, cat([past_keys, key]), cat([past_values, value]))
    return mixed, past_keys, past_values


@wrong("decoding_step", "the new row in front")
def _(query, key, value, past_keys, past_values):
    keys, values = cat([key, past_keys]), cat([value, past_values])
    return head_by_head(query, keys, values), keys, values


@wrong("decoding_step", "the cache has its heads in front")
def _(query, key, value, past_keys, past_values):
    keys, values = cat([past_keys, key]).transpose(0, 1), cat([past_values, value]).transpose(0, 1)
    return attention(query.transpose(0, 1), keys, values).transpose(0, 1), keys, values


@wrong("decoding_step", "sees only the new token")
def _(query, key, value, past_keys, past_values):
    return head_by_head(query, key, value), cat([past_keys, key]), cat([past_values, value])


@wrong("decoding_step", "sees only the first token")
def _(query, key, value, past_keys, past_values):
    keys, values = cat([past_keys, key]), cat([past_values, value])
    inputs = (x.transpose(0, 1) for x in (query, keys, values))
    return attention(*inputs, np.tri(1, len(keys), dtype=bool)).transpose(0, 1), keys, values


@wrong("decoding_step", named("takes a cache of zeros for an empty one", None))
def _(query, key, value, past_keys, past_values):
    keys, values = cat([past_keys, key]), cat([past_values, value])
    seen = slice(0 if past_keys.data.any() else -1, None)
    return head_by_head(query, keys[seen], values[seen]), keys, values


@right("packed_loss")
def _(model, tokens, cu_seqlens):
    logits = model(tokens, cu_seqlens)
    rows = np.concatenate([np.arange(start, end - 1) for start, end in pairwise(cu_seqlens)])
    return cross_entropy(logits[rows], tokens[rows + 1])


@wrong("packed_loss", "a target crosses a boundary")
def _(model, tokens, cu_seqlens):
    return cross_entropy(model(tokens, cu_seqlens)[:-1], tokens[1:])


@wrong("packed_loss", "attention leaks between sequences")
def _(model, tokens, cu_seqlens):
    return cross_entropy(model(tokens, [0, len(tokens)]), next_token_targets(tokens, cu_seqlens))


def losses(model, tokens, cu_seqlens):
    targets = next_token_targets(tokens, cu_seqlens)
    return cross_entropy(model(tokens, cu_seqlens), targets, reduction="none")


@wrong("packed_loss", "counts the ignored rows")
def _(model, tokens, cu_seqlens):
    return losses(model, tokens, cu_seqlens).mean()


@wrong("packed_loss", named("caps a row's loss", None))
def _(model, tokens, cu_seqlens):
    each = losses(model, tokens, cu_seqlens)
    return (each - (each - 27).relu()).sum() / (len(tokens) - len(cu_seqlens) + 1)


@wrong("packed_loss", "a sum where a mean belongs")
def _(model, tokens, cu_seqlens):
    return losses(model, tokens, cu_seqlens).sum()


@wrong("packed_loss", "a mean of the sequences' means")
def _(model, tokens, cu_seqlens):
    each = losses(model, tokens, cu_seqlens)
    return stack([each[a : b - 1].mean() for a, b in pairwise(cu_seqlens) if b - a > 1]).mean()


equivalent(
    "a swap is the same in either order",
    *(
        "decoding_step: mixed = attention(query.transpose(0, 1), keys.transpose(0, 1), "
        "values.transpose(0, 1))".replace(f"{name}.transpose(0, 1)", f"{name}.transpose(1, 0)")
        for name in ("query", "keys", "values")
    ),
    "decoding_step: return (mixed.transpose(1, 0), keys, values)",
)
