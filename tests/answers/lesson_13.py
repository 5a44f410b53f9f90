from itertools import pairwise

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Function
from mytorch_lite.nn.validation import IGNORE
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("13_attention")


def stable(scores):
    return np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))


def normalised(exps):
    return exps / exps.sum(-1, keepdims=True)


def by_jacobian(p, g):
    jacobian = p[..., None] * (np.eye(p.shape[-1]) - p[..., None, :])
    return np.einsum("...ij,...j->...i", jacobian, g)


def softmax_op(weights=stable, slope=by_jacobian):
    class Op(Function):
        @staticmethod
        def forward(ctx, scores):
            ctx.p = weights(scores.data)
            return Tensor(ctx.p)

        @staticmethod
        def backward(ctx, grad):
            return Tensor(slope(ctx.p, grad.data))

    return Op


right("Softmax")(softmax_op())
for mistake, change in {
    "nan for scores far from 0": {"weights": lambda s: normalised(np.exp(s))},
    "nan in a row far below another": {"weights": lambda s: normalised(np.exp(s - s.max()))},
    "one softmax for all rows": {"weights": lambda s: stable(s.ravel()).reshape(s.shape)},
    "only each weight's own slope": {"slope": lambda p, g: g * p * (1 - p)},
    "one sum for all rows, in backward": {"slope": lambda p, g: p * (g - np.sum(p * g))},
    "sums the gradients without their weights": {
        "slope": lambda p, g: p * (g - g.sum(-1, keepdims=True))
    },
}.items():
    wrong("Softmax", mistake)(softmax_op(**change))
wrong("Softmax", named("a floor under the weights", None))(softmax_op(lambda s: stable(s) + 1e-14))
wrong("Softmax", named("takes -inf for -1000", None))(softmax_op(lambda s: stable(s.clip(-1000))))


def cross_entropy_op(
    log_p=lambda s: s - np.logaddexp.reduce(s, axis=1, keepdims=True),
    reduce=lambda losses: losses,
    slope=lambda p, hot, counted, g: (p - hot) * counted * g,
):
    class Op(Function):
        @staticmethod
        def forward(ctx, logits, targets):
            logs = log_p(logits.data)
            ctx.p, ctx.hot = np.exp(logs), targets[:, None] == np.arange(logits.shape[1])
            losses = [0.0 if t == IGNORE else -row[t] for row, t in zip(logs, targets, strict=True)]
            return Tensor(reduce(np.array(losses)))

        @staticmethod
        def backward(ctx, grad):
            counted = ctx.hot.any(1, keepdims=True)
            return Tensor(slope(ctx.p, ctx.hot, counted, grad.data.reshape(-1, 1))), None

    return Op


right("CrossEntropy")(cross_entropy_op())
for mistake, change in {
    "fails only for a very unlikely target": {"log_p": lambda s: np.log(stable(s))},
    "not finite for logits far from 0": {
        "log_p": lambda s: s - np.log(np.exp(s).sum(1, keepdims=True))
    },
    "each loss is off by its row's largest logit": {
        "log_p": lambda s: s - np.log(np.exp(s - s.max(1)[:, None]).sum(1, keepdims=True))
    },
    "only the targets' entries of the gradient are wrong": {
        "slope": lambda p, hot, counted, g: p * counted * g - hot
    },
    "the result has no axis": {"reduce": np.mean},
    "ignored rows get a gradient": {"slope": lambda p, hot, counted, g: (p - hot) * g},
    "forgets the arriving gradient": {"slope": lambda p, hot, counted, g: (p - hot) * counted},
    "the gradient lacks the target's -1": {"slope": lambda p, hot, counted, g: p * counted * g},
    "wrong on a second backward": {
        "slope": lambda p, hot, counted, g: np.subtract(p, hot, out=p) * counted * g
    },
}.items():
    wrong("CrossEntropy", mistake)(cross_entropy_op(**change))


softmax = softmax_op().apply


def attention_with(weigh=lambda s, mask: softmax(s * mask - 1e9 * ~mask), power=0.5):
    def attention(query, key, value, mask=None):
        scores = (query * query.shape[-1] ** -power) @ key.transpose(-1, -2)
        return weigh(scores, np.array(True) if mask is None else mask) @ value

    return attention


right("attention")(attention_with())
for mistake, change in {
    "scores not scaled": {"power": 0},
    "divides by D": {"power": 1},
    "fails only if a hidden score is far above the others": {
        "weigh": lambda s, mask: softmax(s * mask - 1000 * ~mask)
    },
    named("hides every score of 0", None): {
        "weigh": lambda s, mask: softmax(s - 1e9 * (s.data * mask == 0))
    },
    "ignores the mask": {"weigh": lambda s, mask: softmax(s)},
    "a hidden key counts as a score of 0": {"weigh": lambda s, mask: softmax(s * mask)},
    "the weights add up to less than 1": {"weigh": lambda s, mask: softmax(s) * mask},
}.items():
    wrong("attention", mistake)(attention_with(**change))


def mask_with(columns):
    def packed_causal_mask(cu_seqlens):
        mask = np.zeros((cu_seqlens[-1], cu_seqlens[-1]), dtype=bool)
        for start, end in pairwise(cu_seqlens):
            for row in range(start, end):
                mask[row, columns(start, row, end)] = True
        return mask

    return packed_causal_mask


right("packed_causal_mask")(mask_with(lambda start, row, end: slice(start, row + 1)))
for mistake, columns in {
    "attention leaks between sequences": lambda start, row, end: slice(row + 1),
    "looks at later tokens": lambda start, row, end: slice(start, end),
    "a token cannot see itself": lambda start, row, end: slice(start, row),
    "rows and columns swapped": lambda start, row, end: slice(row, end),
}.items():
    wrong("packed_causal_mask", mistake)(mask_with(columns))


@wrong("packed_causal_mask", "True where hidden")
def _(cu_seqlens):
    return ~model.packed_causal_mask(cu_seqlens)


def varlen_op(
    bounds=pairwise,
    causal=lambda is_causal: is_causal,
    weights=stable,
    slope=by_jacobian,
    powers=(0.5, 0.5),
    for_keys=np.transpose,
    shift=False,
):
    """One head of one sequence at a time."""

    class Op(Function):
        @staticmethod
        def forward(ctx, query, key, value, cu_seqlens, is_causal):
            ctx.arrays = q, k, v = query.data, key.data, value.data
            out, ctx.blocks = np.zeros(q.shape), []
            for start, end in bounds(cu_seqlens):
                for head in range(q.shape[1]):
                    at = slice(start, end), head
                    scores = q[at] @ k[at].T / q.shape[2] ** powers[0]
                    scores -= shift * scores.max(-1, keepdims=True)
                    if causal(is_causal):
                        scores[np.triu_indices(end - start, 1)] = -np.inf
                    ctx.blocks.append((at, p := weights(scores)))
                    out[at] = p @ v[at]
            return Tensor(out)

        @staticmethod
        def backward(ctx, grad):
            q, k, v = ctx.arrays
            dq, dk, dv = np.zeros((3, *q.shape))
            for at, p in ctx.blocks:
                ds = slope(p, grad.data[at] @ v[at].T) / q.shape[2] ** powers[1]
                dq[at], dk[at], dv[at] = ds @ k[at], for_keys(ds) @ q[at], p.T @ grad.data[at]
            return Tensor(dq), Tensor(dk), Tensor(dv), None, None

    return Op


right("VarlenAttention")(varlen_op())
for mistake, change in {
    "attention leaks between sequences": {
        "bounds": lambda cu_seqlens: [(0, cu_seqlens[-1])],
        "slope": lambda p, g: p * (g - (p * g).sum(-1, keepdims=True)),
    },
    "looks at later tokens": {"causal": lambda is_causal: False},
    "always causal": {"causal": lambda is_causal: True},
    "scores not scaled": {"powers": (0, 0)},
    "nan for scores far from 0": {"weights": lambda s: normalised(np.exp(s))},
    "fails only with a score near -1000": {"weights": lambda s: stable(s.clip(-1000))},
    "fails only if a hidden score is far above the others": {
        "weights": lambda s: np.nan_to_num(normalised(np.exp(s))),
        "shift": True,
    },
    "fails only with a sequence of one row": {
        "bounds": lambda cu_seqlens: [(a, b) for a, b in pairwise(cu_seqlens) if b - a > 1]
    },
    named("hides every score of 0", None): {"weights": lambda s: stable(s - 1e9 * (s == 0))},
    "backward forgets the scale": {"powers": (0.5, 0)},
    "backward skips the softmax": {"slope": lambda p, g: g},
    "only each weight's own slope": {"slope": lambda p, g: p * (1 - p) * g},
    "a key gets a query's row of dS": {"for_keys": lambda ds: ds},
    "nan in a row far below another": {"weights": lambda s: normalised(np.exp(s - s.max()))},
    "nan beside a large hidden score": {
        "shift": True,
        "weights": lambda s: normalised(np.exp(s)),
    },
}.items():
    wrong("VarlenAttention", mistake)(varlen_op(**change))


@wrong("VarlenAttention", "memory grows with N squared")
class _(varlen_op()):
    @staticmethod
    def forward(ctx, query, key, value, cu_seqlens, is_causal):
        ctx.mask = None if is_causal else np.ones((len(query), len(query)), dtype=bool)
        return varlen_op().forward(ctx, query, key, value, cu_seqlens, is_causal)


def changing_the_others_by(change):
    def has_leak(layer, x, cu_seqlens):
        before = layer(x, cu_seqlens).data
        for start, end in pairwise(cu_seqlens):
            changed = x.data + change(x.shape)
            changed[start:end] = x.data[start:end]
            after = layer(Tensor(changed), cu_seqlens).data
            if not np.allclose(after[start:end], before[start:end], rtol=0, atol=1e-9):
                return True
        return False

    return has_leak


right("has_leak")(changing_the_others_by(lambda shape: np.random.default_rng(0).normal(size=shape)))
wrong("has_leak", "misses a leak")(changing_the_others_by(np.ones))


@right("has_leak")
def _(layer, x, cu_seqlens):
    leaks = []
    for start, end in pairwise(cu_seqlens):
        probe = Tensor(x.data, requires_grad=True)
        layer(probe, cu_seqlens)[start:end].sum().backward()
        leaks.append(np.abs(np.delete(probe.grad.data, slice(start, end), axis=0)).max())
    return np.max(leaks) > 1e-9


def gaps(layer, x, cu_seqlens):
    together = layer(x, cu_seqlens).data
    return [
        layer(x[start:end], np.array([0, end - start])).data - together[start:end]
        for start, end in pairwise(cu_seqlens)
    ]


@wrong("has_leak", "misses a leak")
def _(layer, x, cu_seqlens):
    return not np.allclose(gaps(layer, x, cu_seqlens)[-1], 0)


@wrong("has_leak", "misses a leak")
def _(layer, x, cu_seqlens):
    return any(gap.max() > 1e-9 for gap in gaps(layer, x, cu_seqlens))


@wrong("has_leak", "misses a leak")
def _(layer, x, cu_seqlens):
    return any(abs(gap).max() > 1e-8 for gap in gaps(layer, x, cu_seqlens))


@wrong("has_leak", "misses a leak")
def _(layer, x, cu_seqlens):
    return any(abs(gap).mean() > 1e-3 for gap in gaps(layer, x, cu_seqlens))


@wrong("has_leak", "misses a leak")
def _(layer, x, cu_seqlens):
    together = layer(x, cu_seqlens).data
    alone = [layer(x[a:b], np.array([0, b - a])).data for a, b in pairwise(cu_seqlens)]
    return not np.allclose(together, np.concatenate(alone), rtol=1e-10, atol=1e-9)


@wrong("has_leak", "overwrites its input")
def _(layer, x, cu_seqlens):
    before = layer(x, cu_seqlens).data
    x.data[:] = 0
    return not np.allclose(layer(x, cu_seqlens).data, before)


@wrong("has_leak", "reports a leak that is not there")
def _(layer, x, cu_seqlens):
    return any(gap.any() for gap in gaps(layer, x, cu_seqlens))


equivalent(
    "these two arguments may come in either order",
    "attention: scores = query @ key.transpose(-1, -2) / math.sqrt(query.shape[-1])",
    "VarlenAttention: q, k, v = (x.swapaxes(1, 0) for x in (query.data * ctx.scale, key.data, "
    "value.data))",
    "VarlenAttention: return Tensor(out.swapaxes(1, 0))",
    "VarlenAttention: g = grad.data.swapaxes(1, 0)",
    "VarlenAttention: d_scores = weights * (d_weights - np.vecdot(d_weights, weights)[..., None])",
    "VarlenAttention: grad_q, grad_k, grad_v = (Tensor(d.swapaxes(1, 0)) for d in (d_q, d_k, d_v))",
    "has_leak: if np.abs(together[start:end] - alone).max() > 1e-09:",
)
equivalent(
    "adding one number to every score that counts does not change their softmax",
    "attention: scores = scores + np.where(mask, 1, -np.inf).astype(scores.dtype)",
    "attention: scores = scores + np.where(mask, -1, -np.inf).astype(scores.dtype)",
)
equivalent(
    "np.where reads 1.0 and 0.0 as True and False",
    "VarlenAttention: allowed = np.tri(np.diff(cu_seqlens).max())",
)
equivalent(
    "the three arrays are alike and empty",
    "VarlenAttention: d_k, d_q, d_v = (np.empty_like(g) for _ in ctx.inputs)",
)
equivalent(
    "a difference of exactly 1e-9 is neither rounding nor a leak",
    "has_leak: if np.abs(alone - together[start:end]).max() >= 1e-09:",
)
