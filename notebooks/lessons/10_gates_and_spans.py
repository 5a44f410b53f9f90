# %% [markdown]
# # Gates and spans
#
# A plain RNN replaces its whole state at every step. So it forgets what it read long ago, and, as
# you saw in lesson 09, the gradient fades too. A **GRU** (gated recurrent unit) adds **gates**:
# numbers between 0 and 1 that say how much of the state to keep. It computes new gates at each
# step.
#
# This lesson is long, about two and a half hours, so it is made for three sittings:
#
# 1. **The GRU's step** (an hour and a quarter). You write it twice: from ops, and as one op with a
#    `backward` of your own.
# 2. **Reading backwards** (half an hour). You reverse a packed batch, so that a GRU can read in
#    both directions.
# 3. **Spans** (45 minutes). You use both directions to describe any part of a sentence.
#
# No sitting needs your answers from another. After a break, run the set-up cell below, and go on
# where you stopped.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, chunk, split, stack
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.batching import batched_index_select
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.packing import lengths_from_batch_sizes, pack_sequence, unpack_sequence
from mytorch_lite.nn.util import PackedSequence
from mytorch_lite.validation import require_spans, require_step, require_tensor, require_type

# %% [markdown]
# ## Sitting 1: the GRU's step
#
# ### From ops
#
# A gate $z$ mixes the old state $h$ with a **candidate** $n$ for the new state, entry by entry:
# $h' = (1 - z)\,n + z\,h$. With $z = 1$ the old state stays, and with $z = 0$ the candidate
# replaces it. A gate is the result of a sigmoid, written $\sigma$, so it is always between 0 and 1.
#
# **Predict, then run:** below, the first entry's gate is near 1 and the second's is near 0. How
# much of each entry, and of its gradient, is left after 20 steps?

# %%
start = Tensor([0.9, 0.9], requires_grad=True)
z, n = Tensor([5.0, -3.0]).sigmoid(), Tensor([0.0, 0.0])

h = start
for _ in range(20):
    h = (1 - z) * n + z * h
h.backward()
print("state   ", h.data.round(3), "\ngradient", start.grad.data.round(3))

# %% [markdown]
# The GRU computes two gates, $r$ and $z$, and the candidate $n$. Each needs $H$ numbers from the
# input and $H$ from the state. As in lesson 09, the input is already multiplied by its weights, and
# is called `projected`. The state times its weights is called $u$. Both have $3H$ columns, which we
# cut into three equal parts:
#
# $$[x_r, x_z, x_n] = \texttt{projected} \qquad [u_r, u_z, u_n] = u = h\,W_{hh}^\top + b_{hh}$$
#
# $$r = \sigma(x_r + u_r) \qquad z = \sigma(x_z + u_z) \qquad n = \tanh(x_n + r\,u_n)$$
#
# $$h' = (1 - z)\,n + z\,h$$
#
# The *reset* gate $r$ says how much of the past goes into the candidate, and the *update* gate $z$
# how much of the old state stays. The product with $W_{hh}$ is a matrix product, and all the others
# are entry by entry. A gate's input may be as large as $\pm 1000$, and must not give nan.

# %% exercise="gru_step"

# %% check="gru_step" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `chunk` from lesson 05 cuts a Tensor into equal pieces. On which dim do the thirds lie?
#
# </details>
# <details><summary>A plan</summary>
#
# Compute $u$ with one matrix product, and cut both it and `projected` in three. Then follow the
# formulas, with the Tensor methods `.sigmoid()` and `.tanh()`. Don't touch `.data`.
#
# </details>

# %% [markdown]
# Does the gate help the gradient? This is lesson 09's plot, for your GRU. A large bias in the
# update gate pushes $z$ towards 1.
#
# **Predict, then try:** which of the three curves will be the flattest? Add a bias of your own to
# the list.

# %% tags=["slow"]
from mytorch_lite.widgets import line_plot

rng, curves = np.random.default_rng(0), {}
weight, numbers = Tensor(rng.normal(size=(48, 16)) / 4), rng.normal(size=(40, 1, 48))

with trying():
    for update_bias in [-2.0, 0.0, 3.0]:
        bias = Tensor(np.repeat([0.0, update_bias, 0.0], 16))  # for r, z and n
        h, steps = Tensor.zeros(1, 16), [Tensor(x, requires_grad=True) for x in numbers]
        for x_t in steps:
            h = gru_step(x_t, h, weight, bias)
        h.sum().backward()
        curves[f"bias {update_bias}"] = [np.linalg.norm(x_t.grad.data) for x_t in steps]

line_plot(curves, "step of the input", "size of its gradient", log=True)

# %% [markdown]
# With $z$ near 1, the gradient reaches even the first step. A GRU learns its gates, so it can learn
# what to remember.
#
# ### As one op
#
# Each op in your `gru_step` makes a node, a `ctx` and a Tensor, and the engine visits each node on
# the way back. On small arrays that takes more time than the arithmetic. To **fuse** ops is to
# write them as one Function, with one `backward` for all of them.
#
# Here is a fused $y = \sigma(a)\,b$. Its `backward` goes through the lines of `forward` in reverse
# order, and `d_x` stands for $\partial L/\partial x$.


# %%
class Gate(Function):
    @staticmethod
    def forward(ctx, a, b):
        gate = Tensor(a.data).sigmoid().data  # lesson 01's op, kept out of the graph
        ctx.save_for_backward(b)
        ctx.gate = gate
        return Tensor(gate * b.data)

    @staticmethod
    def backward(ctx, grad):
        (b,) = ctx.saved_tensors
        d_gate, d_b = grad.data * b.data, grad.data * ctx.gate
        d_a = d_gate * ctx.gate * (1 - ctx.gate)
        return Tensor(d_a), Tensor(d_b)


a, b = Tensor([0.0], requires_grad=True), Tensor([8.0], requires_grad=True)
Gate.apply(a, b).backward()
print(a.grad, b.grad)

# %% [markdown]
# Now do the same for the GRU, from its last formula to its first. Let $g$ be the gradient that
# arrives at $h'$. Write $\delta_n$ for the gradient of the tanh's *input*, $x_n + r\,u_n$. In the
# same way, $\delta_z$ and $\delta_r$ are the gradients of the two sigmoids' inputs. From lesson 01,
# the slope of the tanh is $1 - n^2$, and the slopes of the sigmoids are $z\,(1 - z)$ and
# $r\,(1 - r)$.
#
# 1. In the formula for $h'$, $n$ is multiplied by $1 - z$. So $\delta_n = g\,(1 - z)\,(1 - n^2)$.
# 2. $z$ appears twice in that formula. Find $\partial h'/\partial z$. Then
#    $\delta_z = g\,\frac{\partial h'}{\partial z}\,z\,(1 - z)$.
# 3. The product $r\,u_n$ is a sigmoid times a value, like `Gate` above, and the gradient that
#    arrives at it is $\delta_n$. Follow `Gate.backward`: its `d_a` is your $\delta_r$, and its
#    `d_b` is the gradient of $u_n$.
# 4. A sum passes its gradient unchanged to both terms. So the gradient of `projected` is
#    $[\delta_r, \delta_z, \delta_n]$, side by side. The gradient of $u$, which we call $d_u$, also
#    begins with $\delta_r$ and $\delta_z$. Its last third is the gradient of $u_n$, from step 3.
# 5. $u$ is a linear layer, as in lesson 02. So $h$ gets $d_u W_{hh}$, and $W_{hh}$ gets
#    $d_u^\top h$. The bias was broadcast over the rows of the batch, so undo that for its gradient.
# 6. $h$ is also used directly in the formula for $h'$. Add the gradient from that use to the one
#    from step 5.

# %% exercise="GRUStep"

# %% check="GRUStep" part="forward" points=1

# %% check="GRUStep" part="backward" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write the backward on paper first, with each array's shape beside it. The values that it mentions
# are what `forward` must keep on `ctx`. Slices such as `x[:, :H]` cut an ndarray into thirds, and
# `np.concatenate` joins them again.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep $h$, $W_{hh}$, $r$, $z$, $n$ and $u_n$. In step 2, $\partial h'/\partial z = h - n$. In step
# 3, $\delta_r = \delta_n\,u_n\,r\,(1 - r)$, and $u_n$ gets $\delta_n\,r$. In step 5 the bias gets
# $d_u$ summed over the batch, and in step 6 $h$ also gets $g\,z$. Return four Tensors, in the order
# of `forward`'s arguments.
#
# </details>

# %% [markdown]
# What did fusing save? Count the ops in your `gru_step`, and predict the size of each graph after
# 50 steps.

# %%
from mytorch_lite.autograd_engine import topological_order

weight, bias = Tensor.randn(12, 4, requires_grad=True), Tensor.randn(12, requires_grad=True)
with trying():
    for name, step in [("from ops", gru_step), ("fused", GRUStep.apply)]:
        h = Tensor.zeros(2, 4)
        for _ in range(50):
            h = step(Tensor.randn(2, 12, requires_grad=True), h, weight, bias)
        print(f"{name:8} {len(topological_order(h.grad_fn)):4} nodes")

# %% [markdown]
# The fused version makes only one node for each step, which is why the framework's `nn.GRU` uses
# it. The disadvantage is a backward written by hand, which has to be derived again whenever a
# formula changes.
#
# This is the end of the first sitting.
#
# ## Sitting 2: reading backwards
#
# The state at a step depends only on the words up to that step. But the meaning of a word often
# depends on later ones: compare "bank account" and "bank of the river". A *bidirectional* layer
# runs a second GRU from each sequence's end to its start. It needs no new loop: reverse the
# sequences, run as usual, and reverse the states, so that they line up with the steps again.
#
# **Predict, then try:** if you reverse all the rows of `data`, is each sequence reversed? Try the
# three ways in the list, and then try equal lengths.

# %% tags=["picture"]
from mytorch_lite.widgets import reverse_explorer

reverse_explorer()

# %% [markdown]
# Reversing changes no length, so only the rows of `data` move. Keep the batch sizes and both index
# arrays exactly as they are, also for sequences of equal length. The states of the two directions
# will be joined row by row, so their rows must be in the same order.

# %% exercise="reverse_packed"

# %% check="reverse_packed" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The picture's "from row" numbers are an index: `packed.data[rows]` moves every row at once, and
# keeps the graph. In which row does step $t$ of the $k$-th longest sequence lie?
#
# </details>
# <details><summary>A plan</summary>
#
# Find the row at which each time step begins, and the lengths, longest first. Go through the
# result's rows in order. Step $t$ of sequence $k$ comes from that sequence's step
# $\text{length}_k - 1 - t$, which lies $k$ rows after the beginning of that step. Index once, and
# keep the layout with `packed._replace(data=...)`.
#
# </details>

# %% [markdown]
# ### `output[-1]` is not `h_n`
#
# A layer returns `output`, its state at every step, and `h_n`, each sequence's last state. In
# lesson 09 you saw that `output[-1]` is not always `h_n`. What about the backward direction? Take a
# step that only adds up what it has read, and the sequences `[1]`, `[2, 3, 4]` and `[5, 6]`. Their
# last states are their totals: 1, 9 and 11.
#
# **Predict, then run:** where are these totals in each direction's output?

# %%
from mytorch_lite.nn.recurrent import run_in_caller_order
from mytorch_lite.nn.util import pad_packed_sequence


def add_up(batch):
    return run_in_caller_order(lambda x, h: x + h, batch, Tensor.zeros(3, 1))


def show(direction, output, h_n):
    padded, _ = pad_packed_sequence(output)
    print(f"{direction} output, a row for each step:\n{padded.data[..., 0]}")
    print(f"h_n: {h_n.data[:, 0]}\n")


batch = pack_sequence([Tensor(x).unsqueeze(1) for x in ([1.0], [2.0, 3.0, 4.0], [5.0, 6.0])])
show("forward", *add_up(batch))
with trying():
    output, h_n = add_up(reverse_packed(batch))
    show("backward", reverse_packed(output), h_n)

# %% [markdown]
# Forward, a sequence finishes at its own step `length - 1`, so `output[-1]` is padding for all
# except the longest. Backward, every sequence finishes at step 0.
#
# This is the end of the second sitting.
#
# ## Sitting 3: spans
#
# A **span** is a part of a sentence, from step `start` to step `end`, both included. In "the old
# man the boats", the span (1, 2) is "old man". Some models give a score to each span, for example
# to find the words that answer a question. So they need a vector that describes a span.
#
# Running an RNN over every span would be slow. But a bidirectional layer has already read each span
# in both directions. So we take its states just before and just after it read the span:
#
# | direction | before reading the span | after reading it |
# |:--|:--|:--|
# | forward | the state at `start - 1` | the state at `end` |
# | backward | the state at `end + 1` | the state at `start` |
#
# These four states have $4H$ numbers together, for a span of any length.
#
# If a span begins the sentence, there is no state at `start - 1`. We use a learned vector in its
# place, called a **sentinel**. A second sentinel replaces the state at `end + 1` if the span ends
# the sentence.
#
# **Predict, then try:** which spans of this sentence need `end_sentinel`? In a padded batch, what
# would you read at `end + 1` for them?

# %% tags=["picture"]
from mytorch_lite.widgets import span_explorer

span_explorer()

# %% [markdown]
# Lesson 04's `batched_index_select` picks steps from each sequence. To put a sentinel in some
# places without leaving the graph, multiply by a mask of booleans. True counts as 1 and False as 0,
# and `~` swaps them:

# %%
picked, sentinel = Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([8.0, 9.0], requires_grad=True)
at_edge = np.array([True, False])[:, None]
picked * ~at_edge + sentinel * at_edge

# %% exercise="endpoint_spans"

# %% check="endpoint_spans" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Two of the four parts never need a sentinel. For the other two, `batched_index_select` raises an
# error for the steps $-1$ and $T$. Does it matter what you read in a place that the mask will
# overwrite?
#
# </details>
# <details><summary>A plan</summary>
#
# Cut the states in their two halves. Make two masks of shape $(B, S)$: the spans that start at 0,
# and those that end at their own sequence's last step. Select the four parts, with the indices
# clipped to steps that exist. Give the masks a last axis, put the sentinels in, and concatenate.
#
# </details>

# %% [markdown]
# ## The same in torch
#
# `torch.nn.GRU(..., bidirectional=True)` is your step, your reversal and lesson 09's loop. Its
# output has the forward half first, ready for `endpoint_spans`, which torch does not have.

# %% tags=["slow"]
import torch
from torch.nn.utils import rnn

H, lengths = 4, torch.tensor([1, 3, 2])
gru = torch.nn.GRU(5, H, bidirectional=True)
states, h_n = gru(rnn.pack_sequence([torch.randn(n, 5) for n in lengths], enforce_sorted=False))
output, _ = rnn.pad_packed_sequence(states)

print("forward h_n is at length - 1:", h_n[0].equal(output[lengths - 1, range(3), :H]))
print("backward h_n is at step 0:   ", h_n[1].equal(output[0, :, H:]))
print("output[-1] is h_n:           ", output[-1].equal(torch.cat([h_n[0], h_n[1]], dim=1)))

# %% [markdown]
# ## A question
#
# A classifier (a model that gives one label to a whole sentence) reads `output[-1]` of a
# bidirectional GRU. Its author says that this is safe, since all the sentences have the same length
# and there is no padding. How much of a sentence has each half of `output[-1]` read? What should
# the classifier read instead?

# %% [markdown] question="why_not_last_output" points=2
# With equal lengths the forward half has read the whole sentence, and is the forward `h_n`. But the
# backward GRU *starts* at the last step, so its half of `output[-1]` has read only the last word.
# It finishes at step 0. The classifier should read the two rows of `h_n` side by side, which are
# the forward half of the output at `length - 1` and the backward half at step 0. That stays right
# when the lengths differ.
#
# **Rubric.**
#
# - 1 point: says that the forward half has read the whole sentence, but the backward half only the
#   last word.
# - 1 point: says to read `h_n` of both directions, or the forward half at the last step and the
#   backward half at step 0.
