"""One time step of a GRU, from ops and fused into one node, and one step of an LSTM."""

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor, chunk
from mytorch_lite.validation import require_step, require_tensor


def gru_step(projected: Tensor, hidden: Tensor, weight_hh: Tensor, bias_hh: Tensor) -> Tensor:
    """Return the next state of a GRU, (B, H), from Tensor ops, so gradients flow to all four.

    `projected` (B, 3H) is x W_ih^T + b_ih, which a layer computes for all steps at once. `hidden`
    (B, H) is h, `weight_hh` (3H, H) is W_hh and `bias_hh` (3H,) is b_hh. As in torch, the thirds of
    `projected` are x_r, x_z, x_n, and those of u = h W_hh^T + b_hh are u_r, u_z, u_n:

        r = sigmoid(x_r + u_r)    z = sigmoid(x_z + u_z)    n = tanh(x_n + r * u_n)
        next state = (1 - z) * n + z * h
    """
    require_step(projected, hidden, weight_hh, gates=3)
    require_tensor("bias_hh", bias_hh, (len(weight_hh),))
    x_r, x_z, x_n = chunk(projected, 3, dim=1)
    u_r, u_z, u_n = chunk(hidden @ weight_hh.T + bias_hh, 3, dim=1)
    r = (x_r + u_r).sigmoid()
    z = (x_z + u_z).sigmoid()
    n = (x_n + r * u_n).tanh()
    return (1 - z) * n + z * hidden


class GRUStep(Function):
    """`gru_step` as a single node of the graph, with its gradients worked out by hand."""

    @staticmethod
    def forward(
        ctx: ContextManager, projected: Tensor, hidden: Tensor, weight_hh: Tensor, bias_hh: Tensor
    ) -> Tensor:
        """Take the arguments of `gru_step` and return its result, (B, H), computed on `.data`."""
        require_step(projected, hidden, weight_hh, gates=3)
        require_tensor("bias_hh", bias_hh, (len(weight_hh),))
        x, h, H = projected.data, hidden.data, hidden.shape[1]
        u = h @ weight_hh.data.T + bias_hh.data
        x_r, x_z, x_n = x[:, :H], x[:, H : 2 * H], x[:, 2 * H :]
        u_r, u_z, u_n = u[:, :H], u[:, H : 2 * H], u[:, 2 * H :]
        r = Tensor(x_r + u_r).sigmoid().data
        z = Tensor(x_z + u_z).sigmoid().data
        n = np.tanh(x_n + r * u_n)
        ctx.save_for_backward(hidden, weight_hh)
        ctx.r, ctx.z, ctx.n, ctx.u_n = r, z, n, u_n
        return Tensor((1 - z) * n + z * h)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the gradients of `projected`, `hidden`, `weight_hh` and `bias_hh`."""
        hidden, weight_hh = ctx.saved_tensors
        g, h, r, z, n, u_n = grad.data, hidden.data, ctx.r, ctx.z, ctx.n, ctx.u_n
        # Each delta is the gradient of what goes into that gate's tanh or sigmoid.
        delta_n = g * (1 - z) * (1 - n**2)
        delta_z = g * (h - n) * z * (1 - z)
        delta_r = delta_n * u_n * r * (1 - r)
        d_projected = np.concatenate([delta_r, delta_z, delta_n], axis=1)
        d_u = np.concatenate([delta_r, delta_z, delta_n * r], axis=1)
        d_hidden = d_u @ weight_hh.data + g * z
        return Tensor(d_projected), Tensor(d_hidden), Tensor(d_u.T @ h), Tensor(d_u.sum(axis=0))


class LSTMStep(Function):
    """One step of an LSTM as a single node. Its state (B, 2H) is h and c side by side.

    `projected` (B, 4H) is x W_ih^T + b_ih + b_hh. Its quarters feed the gates i, f, g and o.
    """

    @staticmethod
    def forward(ctx: ContextManager, projected: Tensor, state: Tensor, weight_hh: Tensor) -> Tensor:
        H = weight_hh.shape[1]
        h, c = state.data[:, :H], state.data[:, H:]
        total = projected.data + h @ weight_hh.data.T
        to_i, to_f, to_g, to_o = total.reshape(len(h), 4, H).swapaxes(0, 1)
        i, f, o = Tensor([to_i, to_f, to_o]).sigmoid().data
        g = np.tanh(to_g)
        next_c = f * c + i * g
        squashed = np.tanh(next_c)
        ctx.save_for_backward(weight_hh)
        ctx.values = h, c, i, f, g, o, squashed
        return Tensor(np.concatenate([o * squashed, next_c], axis=1))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (weight_hh,) = ctx.saved_tensors
        h, c, i, f, g, o, squashed = ctx.values
        H = weight_hh.shape[1]
        d_h = grad.data[:, :H]
        d_c = grad.data[:, H:] + d_h * o * (1.0 - squashed**2)
        d_i = d_c * g * i * (1.0 - i)
        d_f = d_c * c * f * (1.0 - f)
        d_g = d_c * i * (1.0 - g**2)
        d_o = d_h * squashed * o * (1.0 - o)
        d_total = np.concatenate([d_i, d_f, d_g, d_o], axis=1)
        d_state = np.concatenate([d_total @ weight_hh.data, d_c * f], axis=1)
        return Tensor(d_total), Tensor(d_state), Tensor(d_total.T @ h)
