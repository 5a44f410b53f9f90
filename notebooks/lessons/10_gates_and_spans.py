# %% [markdown]
# # Gates and spans
#
# A plain RNN rewrites its whole state at every step, so what it read long ago fades, and so does
# the gradient that would teach it to remember. A GRU adds *gates*: numbers between 0 and 1,
# computed afresh at each step, that say how much of the state to keep.
#
# You will write the GRU's step twice: from ops, and as one fused op with a backward of your own.
# Then you will run it in both directions, and use the two to describe any stretch of a sentence.
# Allow about two and a half hours.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, chunk, split, stack
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.batching import batched_index_select
from mytorch_lite.checks import check, trying
from mytorch_lite.nn.packing import lengths_from_batch_sizes, pack_sequence, unpack_sequence
from mytorch_lite.nn.util import PackedSequence
from mytorch_lite.validation import require_spans, require_step, require_tensor, require_type

# %% [markdown]
# ## The step, from ops
#
# A gate $z$ mixes the old state $h$ with a candidate $n$, entry by entry. Here the first entry's
# gate is near 1 and the second's near 0. How much of each survives 20 steps?

# %%
start = Tensor([0.9, 0.9], requires_grad=True)
z, n = Tensor([5.0, -3.0]).sigmoid(), Tensor([0.0, 0.0])

h = start
for _ in range(20):
    h = (1 - z) * n + z * h
h.backward()
print("state   ", h.data.round(3), "\ngradient", start.grad.data.round(3))

# %% [markdown]
# The GRU learns its gates. As in lesson 09, the input arrives already multiplied by its weights,
# as `projected`. That and the state's own product are each $3H$ wide, and are cut in thirds:
#
# $$[x_r, x_z, x_n] = \texttt{projected} \qquad [h_r, h_z, h_n] = u = h\,W_{hh}^\top + b_{hh}$$
#
# $$r = \sigma(x_r + h_r) \qquad z = \sigma(x_z + h_z) \qquad n = \tanh(x_n + r\,h_n)$$
#
# $$h' = (1 - z)\,n + z\,h$$
#
# The *reset* gate $r$ says how much of the past goes into the candidate, and the *update* gate $z$
# how much of the old state stays. Every product but the one with $W_{hh}$ is entry by entry.
# A gate's input may be as large as $\pm 1000$, and must not give nan.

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
# ## The step, fused
#
# Each op of that step makes a node, a context and a Tensor, and the engine visits each node on
# the way back. On small arrays that costs more than the arithmetic. To *fuse* ops is to write them
# as one Function, which saves just what its backward needs. Here is a fused $y = \sigma(a)\,b$.
# Its backward takes the forward's lines in reverse, and `d_x` stands for $\partial L/\partial x$.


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
# Now the GRU, from its last formula to its first. Let $g$ be the gradient that arrives at $h'$.
# Write $\delta_n$, $\delta_z$ and $\delta_r$ for the gradients of what goes *into* the tanh and
# the two sigmoids. Remember that $\tanh' = 1 - \tanh^2$ and $\sigma' = \sigma\,(1 - \sigma)$.
#
# 1. In $h'$, $n$ is multiplied by $1 - z$. So $\delta_n = g\,(1 - z)\,(1 - n^2)$.
# 2. $z$ stands twice in $h'$. Find $\partial h'/\partial z$; then
#    $\delta_z = g\,\frac{\partial h'}{\partial z}\,z\,(1 - z)$.
# 3. Inside the tanh, $r\,h_n$ is a `Gate`, at which $\delta_n$ arrives. That gives you $\delta_r$,
#    and the gradient of $h_n$.
# 4. A sum hands its gradient to both terms. So the gradient of `projected` is
#    $[\delta_r, \delta_z, \delta_n]$, side by side. That of $u$, called $d_u$, differs from it only
#    in the last third.
# 5. $u$ is a linear layer, as in lesson 02. It sends $d_u W_{hh}$ to $h$, and $d_u^\top h$ to
#    $W_{hh}$. The bias was broadcast over the batch.
# 6. $h$ was used a second time, in the last formula. Its two gradients add.

# %% exercise="GRUStep"

# %% check="GRUStep" part="forward" points=1

# %% check="GRUStep" part="backward" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write the backward on paper first, with each array's shape beside it. The values that it
# mentions are what `forward` must keep on `ctx`. `np.split(x, 3, axis=1)` cuts an ndarray in
# thirds, and `np.concatenate` joins them again.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep $h$, $W_{hh}$, $r$, $z$, $n$ and $h_n$. In step 2, $\partial h'/\partial z = h - n$. In
# step 3, $\delta_r = \delta_n\,h_n\,r\,(1 - r)$, and $h_n$ gets $\delta_n\,r$. In step 5 the bias
# gets $d_u$ summed over the batch, and in step 6 $h$ also gets $g\,z$. Return four Tensors, in
# the order of `forward`'s arguments.
#
# </details>

# %% [markdown]
# What did that buy? Count the ops in your `gru_step`, and predict the size of each graph after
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
# One node a step is why `nn.GRU` runs the fused version. The price is a backward written by hand,
# which has to be derived again whenever a formula changes.
#
# ## Reading backwards
#
# A forward state knows only what came before it. A *bidirectional* layer runs a second GRU from
# each sequence's end to its start. It needs no new loop: reverse the sequences, run as usual, and
# reverse the states, so that they line up with the steps again.
#
# Predict: does flipping `data` from end to end reverse each sequence? Try all three ways, and
# then equal lengths.

# %% tags=["picture"]
from mytorch_lite.widgets import reverse_explorer

reverse_explorer()

# %% [markdown]
# Only rows of `data` move. The two directions' states will be laid side by side, row by row, so
# the result keeps the very `sorted_indices` that it was given, even where lengths tie.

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
# A layer returns `output`, its state at every step, and `h_n`, each sequence's last state. (That
# is torch's name for it, and has nothing to do with the gates' $h_n$.) It is tempting to read the
# last states from `output[-1]`. To see what is there, take a step that only adds up what it has
# read. A finished state then holds its sequence's total: 1, 9 and 11. Predict where the totals
# will stand in each direction's output.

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
# Forward, a sequence finishes at its own step `length - 1`, and for all but the longest
# `output[-1]` is padding. Backward, every sequence finishes at step 0.
#
# ## Spans
#
# Parsers and question answering score *spans*: stretches of a sentence from `start` to `end`,
# both inclusive. Running an RNN over every span would be slow. But a bidirectional layer has
# already crossed each span in both directions, so its states on entering and on leaving describe
# it, in $4H$ numbers whatever its length.
#
# At a sentence's edge there is no state to enter from, and a learned vector, a *sentinel*, stands
# in. Predict: which spans of this sentence need `end_sentinel`? What lies at `end + 1` for them?

# %% tags=["picture"]
from mytorch_lite.widgets import span_explorer

span_explorer()

# %% [markdown]
# Lesson 04's `batched_index_select` picks steps from each sequence. To put a sentinel in some
# places without leaving the graph, multiply by a mask:

# %%
picked, sentinel = Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([8.0, 9.0], requires_grad=True)
at_edge = np.array([True, False])[:, None]
picked * ~at_edge + sentinel * at_edge

# %% exercise="endpoint_spans"

# %% check="endpoint_spans" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Two of the four parts never need a sentinel. For the other two, `batched_index_select` refuses
# the steps $-1$ and $T$. Does it matter what you read in a place that the mask will overwrite?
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

# %%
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
# A classifier reads `output[-1]` of a bidirectional GRU. Its author says that this is safe, since
# all the sentences have the same length and there is no padding. How much of a sentence has each
# half of `output[-1]` read? What should the classifier read instead?

# %% [markdown] question="why_not_last_output" points=2
# With equal lengths the forward half has read the whole sentence, and is the forward `h_n`. But
# the backward GRU *starts* at the last step, so its half of `output[-1]` has read only the last
# word. It finishes at step 0. The classifier should read the two rows of `h_n` side by side,
# which are the forward half of the output at `length - 1` and the backward half at step 0. That
# stays right when the lengths differ.
