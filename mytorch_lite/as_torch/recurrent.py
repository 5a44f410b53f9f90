"""torch's recurrent layers and `torch.nn.utils.rnn`: the framework's own, with torch's defaults."""

from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from mytorch_lite import nn as framework
from mytorch_lite.as_torch import creation, functional, functions, init
from mytorch_lite.as_torch.module import Module
from mytorch_lite.as_torch.sorting import unstable_order
from mytorch_lite.as_torch.tensor import Parameter, Tensor, unwrap, wrap
from mytorch_lite.nn import util
from mytorch_lite.validation import require_padded


class PackedSequence(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None = None
    unsorted_indices: Tensor | None = None

    def _core(self) -> util.PackedSequence:
        return util.PackedSequence(*unwrap(self))

    def to(self, *args: Any, **options: Any) -> "PackedSequence":
        return self._replace(data=self.data.to(*args, **options))


def pack_sequence(sequences: Any, enforce_sorted: bool = True) -> PackedSequence:
    lengths = [len(sequence) for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, False, enforce_sorted)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    lengths = np.array([int(length) for length in lengths])
    require_padded(input.core, lengths, batch_first, enforce_sorted)
    order = np.array(range(len(lengths)) if enforce_sorted else unstable_order([*-lengths]))
    batch = functions.select(input.core, 0 if batch_first else 1, order)
    packed = util.pack_padded_sequence(batch, lengths[order], batch_first)
    order = order[packed.sorted_indices]  # a learner's packing may reorder ties again
    indices = () if enforce_sorted and (np.diff(order) == 1).all() else (order, order.argsort())
    return PackedSequence(*wrap((*packed[:2], *indices)))


def pad_packed_sequence(sequence: PackedSequence, *args: Any, **options: Any) -> Any:
    padded, lengths = wrap(util.pad_packed_sequence(sequence._core(), *args, **options))
    return padded if sequence.sorted_indices is None else padded.contiguous(), lengths


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return [wrap(each) for each in util.unpack_sequence(packed_sequences._core())]


def pad_sequence(sequences: Any, batch_first: bool = False, padding_value: float = 0.0) -> Tensor:
    return wrap(util.pad_sequence(unwrap(list(sequences)), batch_first, padding_value))


class RNNBase(Module):
    """Holds the weights and options. Each call builds the framework's layer from them."""

    _defaults: Any = {n: x.default for n, x in signature(framework.GRU).parameters.items()}  # noqa: RUF012
    _flat_weights_names = property(lambda self: list(self._parameters))

    def __init__(self, *args: Any, device: Any = None, dtype: Any = None, **options: Any) -> None:
        for name, value in vars(self._layer_type(*args, **options)).items():
            if isinstance(value, framework.Parameter):
                value = Parameter(wrap(creation.zeros(value.shape, dtype=dtype, device=device)))
            setattr(self, name, value)
        RNNBase.reset_parameters(self)

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            init.uniform_(parameter, -(self.hidden_size**-0.5), self.hidden_size**-0.5)

    def flatten_parameters(self) -> None:
        """Do nothing, as torch does on a CPU."""

    def forward(self, input: Any, hx: Any = None) -> Any:
        layer = object.__new__(self._layer_type)
        vars(layer).update({name: unwrap(value) for name, value in vars(self).items()})
        layer._drop = functional.dropout
        if not isinstance(input, PackedSequence):
            return _apart(layer(unwrap(input), unwrap(hx)))
        output, last = layer(input._core(), unwrap(hx))
        return input._replace(data=_apart(output.data)), _apart(last)


def _apart(result: Any) -> Any:
    """Copy each tensor. An LSTM's h and c lie side by side, so `view` could not give a view."""
    return tuple(map(_apart, result)) if isinstance(result, tuple) else wrap(result).clone()


def _layer(name: str) -> Any:
    return type(name, (RNNBase,), {"_layer_type": getattr(framework, name), "__module__": __name__})


RNN, GRU, LSTM = map(_layer, ("RNN", "GRU", "LSTM"))
RNNCell, GRUCell, LSTMCell = map(_layer, ("RNNCell", "GRUCell", "LSTMCell"))
