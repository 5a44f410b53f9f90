"""Runs a recurrent step over a packed batch, which shrinks as its sequences end."""

from collections.abc import Callable

import numpy as np

from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.nn.packing import lengths_from_batch_sizes
from mytorch_lite.tensor import Tensor, cat, split
from mytorch_lite.validation import require_choice, require_step, require_tensor, require_type


def rnn_step(
    projected: Tensor, hidden: Tensor, weight_hh: Tensor, nonlinearity: str = "tanh"
) -> Tensor:
    """Return the next state of a plain RNN, (B, H): f(x W_ih^T + b_ih + b_hh + h W_hh^T).

    `projected` (B, H) is x W_ih^T + b_ih + b_hh. It does not depend on the state, so a layer
    computes it for all steps at once. `hidden` (B, H) is h, and `weight_hh` (H, H) is W_hh, laid
    out as in torch. `nonlinearity` names f: "tanh" or "relu". Gradients flow to all three tensors.
    """
    require_step(projected, hidden, weight_hh, gates=1)
    require_choice("nonlinearity", nonlinearity, ("tanh", "relu"))
    total = projected + hidden @ weight_hh.T
    return total.tanh() if nonlinearity == "tanh" else total.relu()


def run_packed(
    step: Callable[[Tensor, Tensor], Tensor], packed: PackedSequence, hidden: Tensor
) -> tuple[PackedSequence, Tensor]:
    """Run `step(x_t, h) -> h` over a packed batch. Return (every state, the last states).

    `step` is called once for each time step, in order, with the `batch_sizes[t]` sequences that
    are still running: their rows of `packed.data`, and their states. It returns their new states.

    `hidden` (B, H) holds the first states, in sorted order: longest sequence first. Every state
    that `step` returned comes back in a PackedSequence with the sizes and indices of `packed`. The
    last states, (B, H), are each sequence's state after its own last step, in sorted order too.
    Gradients flow back from both results. `packed` and `hidden` stay as they are.
    """
    require_type("packed", packed, PackedSequence)
    require_tensor("hidden", hidden, (len(packed.sorted_indices), "H"))
    states, finished = [], []
    # One split, not a slice for each step: every slice's backward would fill a whole array.
    for x in split(packed.data, packed.batch_sizes.tolist()):
        if len(x) < len(hidden):
            hidden, ended = split(hidden, [len(x), len(hidden) - len(x)])
            finished.append(ended)
        hidden = step(x, hidden)
        states.append(hidden)
    return packed._replace(data=cat(states)), cat([hidden, *reversed(finished)])


def run_in_caller_order(
    step: Callable[[Tensor, Tensor], Tensor], packed: PackedSequence, hidden: Tensor
) -> tuple[PackedSequence, Tensor]:
    """Like `run_packed`, but `hidden` and the last states, both (B, H), are in the caller's order.

    Row i of each belongs to the i-th sequence that the caller packed. The PackedSequence of every
    state has the sizes and indices of `packed`. Gradients flow back from both results.
    """
    require_type("packed", packed, PackedSequence)
    require_tensor("hidden", hidden, (len(packed.sorted_indices), "H"))
    states, last = run_packed(step, packed, hidden[packed.sorted_indices])
    return states, last[packed.unsorted_indices]


def reverse_packed(packed: PackedSequence) -> PackedSequence:
    """Reverse each sequence in time, within its own length: "abc", "d" become "cba", "d".

    The result has the sizes and indices of `packed`, which stays as it is. Its data has the same
    shape and dtype, and gradients flow back through it.
    """
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    # Step t of the k-th longest sequence comes from its step lengths[k] - 1 - t.
    rows = [
        starts[lengths[:size] - 1 - t] + np.arange(size)
        for t, size in enumerate(packed.batch_sizes)
    ]
    return packed._replace(data=packed.data[np.concatenate(rows)])
