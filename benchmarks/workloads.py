"""The same work for the framework and for torch, on the same numbers: forward plus backward."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import autograd
import autograd.numpy as hips
import numpy as np
import torch
from torch.nn.utils import rnn as torch_util

from benchmarks.timing import Work
from mytorch_lite import Tensor, cat, nn
from mytorch_lite.nn import util
from mytorch_lite.nn.functional import cross_entropy
from mytorch_lite.optim import Adam

FEATURES, HIDDEN = 32, 64
CHAINS = ("with tensors", "with Python numbers")


class Rivals(NamedTuple):
    ours: Work
    torch: Work


def our_leaf(array: np.ndarray) -> Tensor:
    return Tensor(array, requires_grad=True)


def torch_leaf(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).requires_grad_()


def run_chain(kind: str, depth: int, tanh: Callable[[Any], Any], leaves: list[Any]) -> Any:
    x, weight, bias = leaves if kind == "with tensors" else (leaves[0], 1.01, 0.01)
    for _ in range(depth // 3):
        x = tanh(x * weight + bias)
    return x.sum()


def chain_inputs() -> list[np.ndarray]:
    return [np.linspace(-1, 1, 8), np.full(8, 1.01), np.full(8, 0.01)]


def chain(kind: str, depth: int) -> Rivals:
    def run(leaf: Callable[..., Any], tanh: Callable[[Any], Any]) -> None:
        run_chain(kind, depth, tanh, [leaf(array) for array in chain_inputs()]).backward()

    return Rivals(partial(run, our_leaf, Tensor.tanh), partial(run, torch_leaf, torch.tanh))


def chain_and_hips(kind: str, depth: int) -> tuple[Work, Work]:
    gradient = autograd.grad(partial(run_chain, kind, depth, hips.tanh))
    return chain(kind, depth).ours, partial(gradient, chain_inputs())


def sequences(batch: int, longest: int, dtype: str = "float64") -> list[np.ndarray]:
    """Lengths spread evenly from 1 to `longest`, in a shuffled order."""
    rng = np.random.default_rng(0)
    lengths = rng.permutation(np.linspace(1, longest, batch).round().astype(int))
    return [rng.standard_normal((length, FEATURES)).astype(dtype) for length in lengths]


def packing(batch: int, longest: int) -> Rivals:
    return round_trip(sequences(batch, longest))


def uneven_packing(size: int) -> Rivals:
    """Padded, this batch would grow with the square of `size`."""
    return round_trip([np.ones(length) for length in [10 * size, *[1] * size]])


def round_trip(arrays: list[np.ndarray]) -> Rivals:
    upstream = np.concatenate(arrays)

    def run(leaf: Callable[..., Any], tools: Any, join: Callable[..., Any]) -> None:
        packed = tools.pack_sequence([leaf(array) for array in arrays], enforce_sorted=False)
        join(tools.unpack_sequence(packed)).backward(leaf(upstream).detach())

    return Rivals(
        partial(run, our_leaf, util, cat), partial(run, torch_leaf, torch_util, torch.cat)
    )


def recurrent(
    mode: str, batch: int, longest: int, dtype: str = "float64", torch_pads: bool = False
) -> Rivals:
    """The layer alone, on a batch that is already packed or padded and that needs a gradient."""
    theirs = getattr(torch.nn, mode)(FEATURES, HIDDEN, dtype=getattr(torch, dtype))
    ours = getattr(nn, mode)(FEATURES, HIDDEN)
    ours = ours.float() if dtype == "float32" else ours
    ours.load_state_dict(theirs.state_dict())
    tensors = [torch.from_numpy(array) for array in sequences(batch, longest, dtype)]
    packed = torch_util.pack_sequence(tensors, enforce_sorted=False)
    padded = torch_util.pad_sequence(tensors)

    def run_ours() -> None:
        ours.zero_grad()
        output, _ = ours(util.PackedSequence(our_leaf(packed.data.numpy()), *packed[1:]))
        output.data.sum().backward()

    def run_packed() -> None:
        theirs.zero_grad()
        output, _ = theirs(packed._replace(data=packed.data.detach().requires_grad_()))
        output.data.sum().backward()

    def run_padded() -> None:
        theirs.zero_grad()
        output, _ = theirs(padded.detach().requires_grad_())
        output.sum().backward()

    return Rivals(run_ours, run_padded if torch_pads else run_packed)


def training_step() -> Work:
    """One step of Adam on a small classifier of sequences."""
    gru, head = nn.GRU(FEATURES, HIDDEN), nn.Linear(HIDDEN, 4)
    optimizer = Adam([*gru.parameters(), *head.parameters()])
    packed = util.pack_sequence([Tensor(array) for array in sequences(4, 5)])

    def step() -> None:
        optimizer.zero_grad()
        _, last = gru(packed)
        cross_entropy(head(last[0]), np.arange(4)).backward()
        optimizer.step()

    return step
