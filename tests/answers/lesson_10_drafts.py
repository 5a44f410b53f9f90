"""A learner's right answers to lesson 10, into which lesson_10.py puts one slip at a time."""

import numpy as np

from mytorch_lite import Tensor, cat, chunk
from mytorch_lite.autograd_engine import Function
from mytorch_lite.batching import batched_index_select


def gru_step(projected, hidden, weight_hh, bias_hh):
    u_r, u_z, u_n = chunk(hidden @ weight_hh.T + bias_hh, 3, dim=1)
    x_r, x_z, x_n = chunk(projected, 3, dim=1)
    r, z = (x_r + u_r).sigmoid(), (x_z + u_z).sigmoid()
    n = (x_n + r * u_n).tanh()
    return (1 - z) * n + z * hidden


class GRUStep(Function):
    @staticmethod
    def forward(ctx, projected, hidden, weight_hh, bias_hh):
        h, w = hidden.data, weight_hh.data
        x_r, x_z, x_n = np.split(projected.data, 3, axis=1)
        u_r, u_z, u_n = np.split(h @ w.T + bias_hh.data, 3, axis=1)
        r, z = 1 / (1 + np.exp(-x_r - u_r)), 1 / (1 + np.exp(-x_z - u_z))
        n = np.tanh(x_n + r * u_n)
        ctx.kept = h, w, r, z, n, u_n
        return Tensor((1 - z) * n + z * h)

    @staticmethod
    def backward(ctx, grad):
        (h, w, r, z, n, u_n), g = ctx.kept, grad.data
        d_n = (g - g * z) * (1 - n**2)
        d_r, d_z = d_n * u_n * r * (1 - r), g * (h - n) * z * (1 - z)
        d_u = np.hstack([d_r, d_z, d_n * r])
        grads = [np.hstack([d_r, d_z, d_n]), g * z + d_u @ w, d_u.T @ h, d_u.sum(axis=0)]
        return [Tensor(array) for array in grads]


def reverse_packed(packed):
    places = [(k, t) for t, size in enumerate(packed.batch_sizes) for k in range(size)]
    starts = np.array([row for row, (k, _) in enumerate(places) if k == 0])
    lengths = np.bincount([k for k, _ in places])
    rows = [starts[lengths[k] - 1 - t] + k for k, t in places]
    return packed._replace(data=packed.data[rows])


def endpoint_spans(states, spans, start_sentinel, end_sentinel, lengths=None):
    steps = states.shape[1]
    lengths = np.full(len(states), steps) if lengths is None else np.asarray(lengths)
    starts, ends = np.moveaxis(np.asarray(spans), -1, 0)
    at_first, at_last = starts[..., None] == 0, ends[..., None] + 1 == lengths[:, None, None]
    forward, backward = chunk(states, 2, dim=2)
    before = batched_index_select(forward, np.maximum(starts - 1, 0))
    after = batched_index_select(backward, np.minimum(ends + 1, steps - 1))
    before = before * ~at_first + start_sentinel * at_first
    after = after * ~at_last + end_sentinel * at_last
    last, first = batched_index_select(forward, ends), batched_index_select(backward, starts)
    return cat([before, last, after, first], dim=2)
