"""RNN, GRU and LSTM: layers of recurrence over packed or padded batches."""

from typing import Any

import numpy as np

from mytorch_lite.nn.cells import Recurrence
from mytorch_lite.nn.functional import dropout, linear
from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.nn.recurrent import reverse_packed, run_in_caller_order
from mytorch_lite.ops.extras import ByNumPy
from mytorch_lite.safety.saved_data import watched_as_one
from mytorch_lite.tensor import Tensor, cat, chunk, stack
from mytorch_lite.validation import (
    require_between,
    require_choice,
    require_integer,
    require_tensor,
    require_type,
)


class RNNBase(Recurrence):
    _drop = staticmethod(dropout)  # `as_torch` puts its own here, for torch's random numbers

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        require_integer("num_layers", num_layers, at_least=1)
        require_between("dropout", dropout, 0, 1)
        self.num_layers, self.batch_first = num_layers, batch_first
        self.dropout, self.bidirectional = dropout, bidirectional
        self._directions = ("", "_reverse") if bidirectional else ("",)
        for layer in range(num_layers):
            width = len(self._directions) * hidden_size if layer else input_size
            for direction in self._directions:
                self._add_weights(f"_l{layer}{direction}", width)

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        """Return (the top layer's h at every step, every layer's last state).

        `input` is a PackedSequence, or a Tensor (T, B, input_size), or (B, T, input_size) if
        `batch_first`, or one sequence (T, input_size). The first result is laid out the same way.
        `hx` and the last state are (num_layers * directions, B, H), in the caller's order, and
        have no B for one sequence. An LSTM's are pairs (h, c). `hx` defaults to zeros.
        """
        count = self.num_layers * len(self._directions)
        if isinstance(input, PackedSequence):
            require_tensor("input.data", input.data, ("rows", self.input_size))
            first = self._state_from(hx, (count, len(input.sorted_indices)), input.data.dtype)
            packed, last = self._run_layers(input, first)
            return packed, self._hx_from(last)

        require_type("input", input, Tensor)
        if input.ndim == 2:
            require_tensor("input", input, ("T", self.input_size))
            first = self._state_from(hx, (count,), input.dtype)
            output, last = self._run_padded(input.unsqueeze(1), first.unsqueeze(1))
            return output.squeeze(1), self._hx_from(last.squeeze(1))

        require_tensor("input", input, (*("BT" if self.batch_first else "TB"), self.input_size))
        padded = input.transpose(0, 1) if self.batch_first else input
        first = self._state_from(hx, (count, padded.shape[1]), input.dtype)
        output, last = self._run_padded(padded, first)
        return output.transpose(0, 1) if self.batch_first else output, self._hx_from(last)

    def _run_padded(self, padded: Tensor, first: Tensor) -> tuple[Tensor, Tensor]:
        """Run a batch (T, B, ...) as a packed batch that never shrinks."""
        steps, batch, _ = padded.shape
        if steps == 0 or batch == 0:
            raise ValueError(f"input must not be empty, but has T = {steps} and B = {batch}")
        packed = PackedSequence(padded.reshape(steps * batch, -1), np.full(steps, batch))
        output, last = self._run_layers(packed, first)
        return output.data.reshape(steps, batch, -1), last

    def _run_layers(self, packed: PackedSequence, first: Tensor) -> tuple[PackedSequence, Tensor]:
        # The steps save these weights. The input and the other weights are copied by `cat`.
        saved = [weight for name, weight in self._attributes(Tensor) if "_hh_" in name]
        rows, last = watched_as_one(lambda: self._run_each_layer(packed, first), saved)
        return packed._replace(data=rows), last

    def _run_each_layer(self, packed: PackedSequence, first: Tensor) -> tuple[Tensor, Tensor]:
        lasts: list[Tensor] = []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                packed = packed._replace(data=self._drop(packed.data, self.dropout, self.training))
            outputs = []
            for direction in self._directions:
                output, last = self._run_direction(packed, first[len(lasts)], layer, direction)
                outputs.append(output)
                lasts.append(last)
            packed = packed._replace(data=cat(outputs, 1) if self.bidirectional else outputs[0])
        return packed.data, stack(lasts)

    def _run_direction(
        self, packed: PackedSequence, first: Tensor, layer: int, direction: str
    ) -> tuple[Tensor, Tensor]:
        backwards = direction == "_reverse"
        rows = (reverse_packed(packed) if backwards else packed).data
        weight_ih, weight_hh, *biases = self._weights(f"_l{layer}{direction}")
        # For a small `h`, `h @ W.T` is much quicker if W is stored column by column.
        by_columns = ByNumPy.apply(weight_hh, np.asfortranarray(weight_hh.data), np.asarray)
        step, bias = self._step(by_columns, *biases)
        # All steps are projected at once. A column of ones adds the bias within the same product.
        ones = Tensor(np.ones((len(rows), 1), rows.dtype))
        projected = linear(cat([rows, ones], 1), cat([weight_ih, bias.unsqueeze(1)], 1))
        states, last = run_in_caller_order(step, packed._replace(data=projected), first)
        by_columns.data = weight_hh.data  # but backward is quicker if W is stored row by row
        rows = (reverse_packed(states) if backwards else states).data
        return chunk(rows, 2, dim=1)[0] if self.mode == "LSTM" else rows, last


class RNN(RNNBase):
    mode = "RNN"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *options: Any,
        **named_options: Any,
    ) -> None:
        require_choice("nonlinearity", nonlinearity, ("tanh", "relu"))
        super().__init__(input_size, hidden_size, num_layers, *options, **named_options)
        self.nonlinearity = nonlinearity


class GRU(RNNBase):
    mode = "GRU"


class LSTM(RNNBase):
    mode = "LSTM"
