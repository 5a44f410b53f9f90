"""Layers, with torch's parameter names and shapes."""

# ruff: noqa: F401
from mytorch_lite.nn import functional, util
from mytorch_lite.nn.cells import GRUCell, LSTMCell, RNNCell
from mytorch_lite.nn.containers import ModuleDict, ModuleList, Sequential
from mytorch_lite.nn.layers import Dropout, Embedding, Linear, ReLU, Sigmoid, Tanh
from mytorch_lite.nn.module import Module, Parameter
from mytorch_lite.nn.rnn import GRU, LSTM, RNN

__all__ = [name for name in dir() if name[0].isupper()] + ["functional", "util"]
