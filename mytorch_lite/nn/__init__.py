"""Layers, with torch's parameter names and shapes."""

from mytorch_lite.nn import functional, util
from mytorch_lite.nn.cells import GRUCell, LSTMCell, RNNCell
from mytorch_lite.nn.containers import ModuleDict, ModuleList, Sequential
from mytorch_lite.nn.layers import Dropout, Embedding, Linear, ReLU, Sigmoid, Tanh
from mytorch_lite.nn.module import Module, Parameter
from mytorch_lite.nn.rnn import GRU, LSTM, RNN

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "Dropout",
    "Embedding",
    "GRUCell",
    "LSTMCell",
    "Linear",
    "Module",
    "ModuleDict",
    "ModuleList",
    "Parameter",
    "RNNCell",
    "ReLU",
    "Sequential",
    "Sigmoid",
    "Tanh",
    "functional",
    "util",
]
