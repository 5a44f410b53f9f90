"""One time step of a GRU, from ops and fused into one node, and those of an LSTM and an RNN."""

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor, chunk
from mytorch_lite.validation import require_step, require_tensor


def gru_step(projected: Tensor, hidden: Tensor, weight_hh: Tensor, bias_hh: Tensor) -> Tensor:
    """Return the next state of a GRU, (B, H), from Tensor ops, so gradients flow to all four.

    `projected` (B, 3H) is x W_ih^T + b_ih, which a layer computes for all steps at once. `hidden`
    (B, H) is h, `weight_hh` (3H, H) is W_hh and `bias_hh` (3H,) is b_hh. As in torch, the thirds of
    `projected` are x_r, x_z, x_n, and those of h W_hh^T + b_hh are h_r, h_z, h_n:

        r = sigmoid(x_r + h_r)    z = sigmoid(x_z + h_z)    n = tanh(x_n + r * h_n)
        next state = (1 - z) * n + z * h
    """
    require_step(projected, hidden, weight_hh, gates=3)
    require_tensor("bias_hh", bias_hh, (len(weight_hh),))
    x_r, x_z, x_n = chunk(projected, 3, dim=1)
    h_r, h_z, h_n = chunk(hidden @ weight_hh.T + bias_hh, 3, dim=1)
    r = (x_r + h_r).sigmoid()
    z = (x_z + h_z).sigmoid()
    n = (x_n + r * h_n).tanh()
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
        B, H = hidden.shape
        # Both are (3, B, H). NumPy is faster on whole blocks than on some columns of a matrix.
        from_x = projected.data.reshape(B, 3, H).swapaxes(0, 1)
        from_h = hidden.data @ weight_hh.data.reshape(3, H, H).mT + bias_hh.data.reshape(3, 1, H)
        gates = Tensor(from_x[:2] + from_h[:2]).sigmoid().data
        r, z, h_n = gates[0], gates[1], from_h[2].copy()  # a view would keep all of from_h alive
        n = np.tanh(from_x[2] + r * h_n)
        ctx.save_for_backward(hidden, weight_hh)
        ctx.gates = r, z, n, h_n
        return Tensor(n + z * (hidden.data - n))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the gradients of `projected`, `hidden`, `weight_hh` and `bias_hh`."""
        hidden, weight_hh = ctx.saved_tensors
        r, z, n, h_n = ctx.gates
        # Each d_ is the gradient of what goes into that gate's tanh or sigmoid.
        to_hidden = grad.data * z
        to_n = grad.data - to_hidden
        d_n = to_n * (1.0 - n**2)
        d_z = to_n * z * (hidden.data - n)
        d_h_n = d_n * r
        d_r = d_h_n * h_n * (1.0 - r)
        d_from_x = np.concatenate([d_r, d_z, d_n], axis=1)
        d_from_h = np.concatenate([d_r, d_z, d_h_n], axis=1)
        d_hidden = to_hidden + d_from_h @ weight_hh.data
        d_weight = d_from_h.T @ hidden.data
        return Tensor(d_from_x), Tensor(d_hidden), Tensor(d_weight), Tensor(d_from_h.sum(axis=0))


class LSTMStep(Function):
    """One step of an LSTM as a single node. Its state (B, 2H) is h and c side by side.

    `projected` (B, 4H) is x W_ih^T + b_ih + b_hh. Its quarters feed the gates i, f, g and o.
    """

    @staticmethod
    def forward(ctx: ContextManager, projected: Tensor, state: Tensor, weight_hh: Tensor) -> Tensor:
        H = weight_hh.shape[1]
        h, c = state.data[:, :H], state.data[:, H:]
        total = projected.data + h @ weight_hh.data.T
        gates = Tensor(total).sigmoid().data
        i, f, o = gates[:, :H], gates[:, H : 2 * H], gates[:, 3 * H :]
        g = np.tanh(total[:, 2 * H : 3 * H])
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


class RNNStep(Function):
    """`rnn_step` with tanh, as one node in place of four."""

    @staticmethod
    def forward(
        ctx: ContextManager, projected: Tensor, hidden: Tensor, weight_hh: Tensor
    ) -> Tensor:
        ctx.save_for_backward(hidden, weight_hh)
        ctx.out = np.tanh(projected.data + hidden.data @ weight_hh.data.T)
        return Tensor(ctx.out)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden, weight_hh = ctx.saved_tensors
        d_total = grad.data * (1.0 - ctx.out**2)
        return Tensor(d_total), Tensor(d_total @ weight_hh.data), Tensor(d_total.T @ hidden.data)
