"""What the three kinds of recurrence have in common, and the cells: one time step of each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.nn.functional import linear
from mytorch_lite.nn.gates import GRUStep, LSTMStep
from mytorch_lite.nn.module import Module, uniform_parameter
from mytorch_lite.nn.recurrent import rnn_step
from mytorch_lite.tensor import Tensor, cat, chunk
from mytorch_lite.validation import require_choice, require_integer, require_tensor, require_type

Step = Callable[[Tensor, Tensor], Tensor]


class Recurrence(Module):
    """The weights and the step of an "RNN", a "GRU" or an "LSTM", whichever `mode` names.

    A module has one set of weights for each `suffix`, such as "_l0_reverse". Inside it the state
    is always one tensor: an LSTM carries h and c side by side.
    """

    mode: str
    nonlinearity = "tanh"

    def __init__(self, input_size: int, hidden_size: int, bias: bool) -> None:
        require_integer("input_size", input_size, at_least=1)
        require_integer("hidden_size", hidden_size, at_least=1)
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias

    def _add_weights(self, suffix: str, input_size: int) -> None:
        rows = {"RNN": 1, "GRU": 3, "LSTM": 4}[self.mode] * self.hidden_size
        shapes: dict = {"weight_ih": (rows, input_size), "weight_hh": (rows, self.hidden_size)}
        if self.bias:
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)}
        for name, shape in shapes.items():
            setattr(self, name + suffix, uniform_parameter(shape, self.hidden_size))

    def _weights(self, suffix: str) -> list[Tensor]:
        """Return weight_ih, weight_hh, bias_ih and bias_hh. Without a bias, those are zeros."""
        weights = [getattr(self, f"weight_{part}{suffix}") for part in ("ih", "hh")]
        no_bias = Tensor(np.zeros(len(weights[1]), weights[1].dtype))
        return weights + [getattr(self, f"bias_{part}{suffix}", no_bias) for part in ("ih", "hh")]

    def _step(self, weight_hh: Tensor, bias_ih: Tensor, bias_hh: Tensor) -> tuple[Step, Tensor]:
        """Return the step and a bias. The step's input is x W_ih^T plus that bias."""
        if self.mode == "GRU":  # its reset gate scales a part of bias_hh, which must stay apart
            return lambda x, h: GRUStep.apply(x, h, weight_hh, bias_hh), bias_ih
        if self.mode == "LSTM":
            return lambda x, state: LSTMStep.apply(x, state, weight_hh), bias_ih + bias_hh
        return lambda x, h: rnn_step(x, h, weight_hh, self.nonlinearity), bias_ih + bias_hh

    def _state_from(self, hx: Any, leading: tuple[int, ...], dtype: np.dtype) -> Tensor:
        """Return `hx`, which may be None, as one tensor of shape (*leading, H or 2H)."""
        shape = (*leading, self.hidden_size)
        if hx is None:
            zeros = Tensor(np.zeros(shape, dtype))
            hx = (zeros, zeros) if self.mode == "LSTM" else zeros
        if self.mode != "LSTM":
            require_tensor("hx", hx, shape)
            return hx
        if not isinstance(hx, tuple | list) or len(hx) != 2:
            raise TypeError(f"hx must be a pair (h_0, c_0), but got {hx!r:.60}")
        for i, part in enumerate(hx):
            require_tensor(f"hx[{i}]", part, shape)
        return cat(hx, dim=-1)

    def _hx_from(self, state: Tensor) -> Any:
        return chunk(state, 2, dim=-1) if self.mode == "LSTM" else state


class Cell(Recurrence):
    def __init__(self, input_size: int, hidden_size: int, bias: bool = True) -> None:
        super().__init__(input_size, hidden_size, bias)
        self._add_weights("", input_size)

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        """Return the state after `input` (B, input_size) and `hx` (B, H). B may be left out."""
        require_type("input", input, Tensor)
        batched = input.ndim != 1
        require_tensor("input", input, ("B", self.input_size) if batched else (self.input_size,))
        weight_ih, *others = self._weights("")
        step, bias = self._step(*others)
        projected = linear(input if batched else input.unsqueeze(0), weight_ih, bias)
        state = self._state_from(hx, input.shape[:-1], projected.dtype)
        if batched:
            return self._hx_from(step(projected, state))
        return self._hx_from(step(projected, state.unsqueeze(0)).squeeze(0))


class RNNCell(Cell):
    mode = "RNN"

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, nonlinearity: str = "tanh"
    ) -> None:
        require_choice("nonlinearity", nonlinearity, ("tanh", "relu"))
        super().__init__(input_size, hidden_size, bias)
        self.nonlinearity = nonlinearity


class GRUCell(Cell):
    mode = "GRU"


class LSTMCell(Cell):
    """Its state is the pair (h, c)."""

    mode = "LSTM"
