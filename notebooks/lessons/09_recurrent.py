# %% [markdown]
# # Recurrent networks
#
# A recurrent network (RNN) keeps a **state** $h$ while it reads a sequence. Each step makes a new
# state from the input $x$ and the old state. The last state is a summary of the whole sequence. In
# a padded batch, the steps continue after a short sequence has ended, and change its summary.
#
# Take the step $h \leftarrow h / 2 + x$, from $h = 0$. The sequence `[8]` ends in state 8. Padded
# to `[8, 0, 0]`, it ends in state 2. Its result now depends on what else is in the batch.
#
# You will write the step of a plain RNN, and the loop that runs any step over a packed batch, with
# no padding at all. All the framework's recurrent layers are built on that loop. It takes about 75
# minutes.

# %% tags=["setup"]
from collections.abc import Callable

import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.packing import lengths_from_batch_sizes
from mytorch_lite.nn.util import PackedSequence, pack_sequence, pad_packed_sequence, unpack_sequence
from mytorch_lite.validation import require_choice, require_step, require_tensor, require_type
from mytorch_lite.widgets import recurrent_explorer

# %% [markdown]
# ## One step
#
# In a real RNN the state is a vector of $H$ numbers, also called the **hidden** state. A batch of
# $B$ sequences has one row for each, so $h$ has shape $(B, H)$. The step is two linear layers, one
# for the input and one for the old state, whose results are added:
#
# $$h_t = f\big({\underbrace{x_t W_{ih}^\top + b_{ih} + b_{hh}}_{\text{projected}}} +
# h_{t-1} W_{hh}^\top\big),$$
#
# where $f$ is tanh or ReLU, the **nonlinearity**. In the names, $ih$ means "input to hidden" and
# $hh$ "hidden to hidden". The same weights and biases are used at every step.
#
# The part marked "projected" does not depend on the state, so a layer computes it for all steps at
# once, before the loop. As in torch, a weight matrix has one row for each *output*. That is why the
# formula transposes it:

# %%
x = Tensor([[1.0, 2.0, 3.0]])  # one row of 3 features
weight_ih = Tensor([[0.1, 0.0, 0.0], [0.0, 0.1, -0.1]], requires_grad=True)  # H = 2
projected = x @ weight_ih.T
print(projected.data, projected.tanh().data, projected.relu().data)

# %% [markdown]
# Build the step from a Tensor's operators and methods like these. The engine then finds its
# gradients, and you write no `backward`.

# %% exercise="rnn_step"

# %% check="rnn_step" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `projected` holds both biases already. Which term of the formula is left?
#
# </details>
# <details><summary>A plan</summary>
#
# Multiply the state by the transposed weight, as matrices. Add `projected`. Apply to the sum the
# method that `nonlinearity` names.
#
# </details>
#
# ## Gradients fade through time
#
# The gradient goes back through every step, and each step multiplies it by $W_{hh}$ and by the
# slope of tanh, which is at most 1. After many steps, it is usually close to 0. Then the network
# cannot learn from what it read early. The next cell runs your step 40 times, and plots the size of
# the gradient that the last state sends to each input.
#
# **Predict, then try:** what happens to the curve if you change `scale` from 1 to 0.5? And to 5?

# %% tags=["slow"]
from mytorch_lite.widgets import line_plot

scale, rng, sizes = 1.0, np.random.default_rng(0), []
weight = Tensor(scale * rng.normal(size=(16, 16)) / 4)
steps = [Tensor(rng.normal(size=(1, 16)), requires_grad=True) for _ in range(40)]

with trying():
    h = Tensor.zeros(1, 16)
    for x_t in steps:
        h = rnn_step(x_t, h, weight)
    h.sum().backward()
    sizes = [np.linalg.norm(x_t.grad.data) for x_t in steps]

line_plot(sizes, "step of the input", "size of its gradient", log=True)

# %% [markdown]
# Read the plot from right to left, as the gradient travels. With small weights it **vanishes**, and
# with large ones it can **explode**. Lesson 10 has a solution for the first problem, and lesson 11
# for the second.
#
# ## The shrinking batch
#
# An RNN is a loop over the time steps, and a packed batch is made for that loop. Step $t$ is one
# block of `batch_sizes[t]` rows of `data`. The longest sequences come first, so those that are
# still running have the *top* rows of the state. When the batch shrinks, the bottom rows are
# finished: they are those sequences' last states.
#
# **Predict, then try:** with lengths `3, 1, 4, 3`, how many rows does `h` have at each step? Which
# sequence finishes first, and which row of the last states is its row?

# %% tags=["picture"]
recurrent_explorer()

# %% [markdown]
# Here is the loop written out by hand, for the sequences `[4, 1]` and `[8]` and the step from the
# top of the page:


# %%
def halve_and_add(x_t, h):
    return h / 2 + x_t


packed = pack_sequence([Tensor([[4.0], [1.0]]), Tensor([[8.0]])])
first = Tensor.zeros(2, 1)

after_0 = halve_and_add(packed.data[0:2], first)  # both sequences
after_1 = halve_and_add(packed.data[2:3], after_0[:1])  # only the longer one

print("every state:", cat([after_0, after_1]).data.ravel())
print("last states:", cat([after_1, after_0[1:]]).data.ravel())

# %% [markdown]
# Every input row gave one state, in the same order. So the states are packed already, and need only
# the input's sizes and indices: `packed._replace(data=...)` makes such a copy.
#
# Your loop gets the step as an argument, so the same loop serves every kind of RNN. Assume only
# that `x_t` and `h` have the same number of rows. Their other sizes can differ: `h` may be (3, 5)
# while `x_t` is (3, 2), or just (3,) if the inputs are tokens. Call `step` exactly once for each
# time step, with only the sequences that are still running.

# %% exercise="run_packed"

# %% check="run_packed" points=5

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write out a third step by hand, for lengths `[3, 2, 1]`. In which order do the sequences finish,
# and in which order must their last states stand?
#
# </details>
# <details><summary>A plan</summary>
#
# Cut `packed.data` into its blocks; `split` takes a list of sizes. Keep two lists: the new states,
# and the finished rows. Before each step, if the block has fewer rows than the state, put the
# state's bottom rows aside and go on with the top ones.
#
# At the end, join the new states into the `data` of a PackedSequence. For the last states, join the
# final state and then the finished pieces, the latest first.
#
# </details>
#
# ## In the caller's order
#
# The caller should not have to know about the sort. They give us the first states, which torch
# calls `h0`, and they get back the last states, `h_n`. In both, row $i$ must belong to the caller's
# sequence $i$, so that it matches their target $i$.
#
# A mistake here raises no error, since every shape fits. If `h0` is all zeros, forgetting to sort
# it does not even change a number. The packed states need no reordering, because a PackedSequence
# includes its indices.

# %% exercise="run_in_caller_order"

# %% check="run_in_caller_order" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Your `run_packed` does the work. In lesson 07, which index array sorted a batch, and which undid
# the sort?
#
# </details>
# <details><summary>A plan</summary>
#
# Index `hidden` so that it is in sorted order, and run. Index the last states so that they are in
# the caller's order again. Return the packed states as they are.
#
# </details>
#
# ## The last step is not the last state
#
# Call the padded states `output`, with shape (T, B, H). A common mistake is to use `output[-1]` as
# `h_n`. That is right only for the longest sequences. Sequence $i$ ends at
# `output[lengths[i] - 1, i]`, and has padding after that.
#
# **Predict, then run:** the sequences below have lengths 1, 3 and 2. What is `output[-1]`?

# %%
with trying():
    batch = [Tensor([[8.0]]), Tensor([[4.0], [1.0], [2.0]]), Tensor([[6.0], [2.0]])]
    states, h_n = run_in_caller_order(halve_and_add, pack_sequence(batch), Tensor.zeros(3, 1))
    output, lengths = pad_packed_sequence(states)
    print("h_n:              ", h_n.data.ravel())
    print("output[-1]:       ", output.data[-1].ravel())
    print("at each one's end:", output.data[lengths.data - 1, np.arange(3)].ravel())

# %% [markdown]
# ## The same in torch
#
# `torch.nn.RNN` takes a PackedSequence and returns what your `run_in_caller_order` does, except
# that its `h_n` has one more axis in front. We read `h_n[0]` now, and explain `h_n[1]` below.

# %% tags=["slow"]
import torch
from torch.nn.utils import rnn

torch.manual_seed(0)
layer = torch.nn.RNN(input_size=1, hidden_size=2, bias=False, bidirectional=True)
layer.weight_ih_l0.data = torch.tensor([[0.5], [-0.3]])
layer.weight_hh_l0.data = torch.tensor([[0.1, 0.8], [-0.6, 0.4]])
inputs = [torch.tensor(x) for x in ([[1.0]], [[2.0], [0.0], [-1.0]], [[-2.0], [1.0]])]
with torch.no_grad():
    their_states, their_h_n = layer(rnn.pack_sequence(inputs, enforce_sorted=False))
print("torch:", their_h_n[0].numpy().round(4), sep="\n")

# %% [markdown]
# Given the same weights and inputs, your functions compute the same numbers.

# %%
weight_ih, weight_hh = Tensor([[0.5], [-0.3]]), Tensor([[0.1, 0.8], [-0.6, 0.4]])
with trying():
    packed = pack_sequence([Tensor(x) for x in ([[1.0]], [[2.0], [0.0], [-1.0]], [[-2.0], [1.0]])])
    _, h_n = run_in_caller_order(
        lambda x_t, h: rnn_step(x_t, h, weight_hh),
        packed._replace(data=packed.data @ weight_ih.T),
        Tensor.zeros(3, 2),
    )
    print("yours:", h_n.data.round(4), sep="\n")

# %% [markdown]
# torch's layer is **bidirectional**: a second RNN reads each sequence from its own end back to its
# start, and fills the second half of each state. It finishes at step 0, so that is where you find
# its last state, `h_n[1]`. You will build this direction in lesson 10.

# %% tags=["slow"]
output, lengths = rnn.pad_packed_sequence(their_states)
print("forward ends at length - 1:", torch.equal(their_h_n[0], output[lengths - 1, [0, 1, 2], :2]))
print("reverse ends at step 0:    ", torch.equal(their_h_n[1], output[0, :, 2:]))

# %% [markdown]
# ## A question
#
# Suppose that you skip packing: you run an RNN over the batch padded with zeros, and read each
# sequence's state at `lengths[i] - 1`. Is that state right? Would the reverse direction of a
# bidirectional RNN be right too, read at step 0?

# %% [markdown] question="padding_and_direction" points=2
# The forward state is right. It depends only on the steps up to its own, and the padding comes
# later; the steps on padding are merely wasted. The reverse state is wrong for every sequence that
# has padding. That direction starts at step $T - 1$, so it reads the padding first. Even an input
# of zeros changes the state, through the biases and $W_{hh}$, so it reaches the real end with
# another state than `h0`. The result then depends on how long the batch's other sequences are.
# Packed, each sequence starts at its own end.
#
# **Rubric.**
#
# - 1 point: says that the forward state is right, because the padding comes only after it.
# - 1 point: says that the reverse state is wrong for padded sequences, because that direction reads
#   the padding first, and even zeros change the state.
