# %% [markdown]
# # Packed sequences
#
# A **recurrent network** (RNN) reads a sentence one word at a time. It keeps a **state**, a summary
# of what it has read, and each **time step** makes a new state from the old one and the next word.
# A running total works in the same way: reading 4, 1, 2 gives the states 4, 5, 7.
#
# Each step must wait for the one before it. But different sentences do not depend on each other, so
# an RNN does step 0 of a whole batch in one NumPy call, then step 1, and so on. In this table it
# reads one column at a time. The three sequences have lengths 1, 3 and 2, so a third of the work is
# spent on padding (the dots):
#
# ```
#          step 0   step 1   step 2
#     a      a0       .        .
#     b      b0       b1       b2
#     c      c0       c1       .
# ```
#
# A **packed sequence** keeps only the real entries, in the order in which the network needs them.
# Put the longest sequence first, then read down each column:
#
# ```
#     b      b0       b1       b2         data             b0 c0 a0 | b1 c1 | b2
#     c      c0       c1                  batch_sizes         3         2      1
#     a      a0                           sorted_indices   [1, 2, 0]
# ```
#
# You will write `pack_sequence` and `unpack_sequence`, with gradients flowing through both, and
# three small functions that they need. You will build the RNN itself in lesson 09. This lesson
# takes about 90 minutes.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.util import PackedSequence
from mytorch_lite.validation import (
    require_batch_sizes,
    require_lengths,
    require_packable,
    require_permutation,
    require_type,
)
from mytorch_lite.widgets import packing_explorer

# %% [markdown]
# ## Batch sizes are not lengths
#
# A length counts along a row of the table above. A **batch size** counts down a column: it says
# how many sequences are still **running** at one step, which means that they have not ended yet.
# Steps count from 0, so a sequence of length 3 runs at steps 0, 1 and 2.
#
# Take lengths `[3, 1]`. Both sequences run at step 0, and only the first at steps 1 and 2. The
# batch sizes are `[2, 1, 1]`. They have the same sum as the lengths, which is the number of rows of
# `data`, and that makes the two easy to confuse.

# %% exercise="batch_sizes_from_lengths"

# %% check="batch_sizes_from_lengths" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# How many entries does the result have? What must be true of a length for its sequence to have a
# step $t$?
#
# </details>
# <details><summary>A plan</summary>
#
# There are as many steps as the longest length. At step $t$, the sequences of length $t$ or less
# have ended, and all the others are running. A loop that counts them for each $t$ is a right
# answer.
#
# For a faster one, `np.bincount` counts the sequences of each length, and `np.cumsum` of that
# counts those that have ended.
#
# </details>
#
# ## The whole picture
#
# The explorer shows every part of a packed batch. Move the slider to step through time, and hover
# over an entry to find it in the other views.
#
# **Predict, then try:** which batch sizes do lengths `4, 1, 1` have? Which of the arrays change if
# you enter `1, 4, 1` instead?

# %% tags=["picture"]
packing_explorer()

# %% [markdown]
# With the longest first, the sequences that are still running are always the *first* ones. So each
# step is one unbroken block of `data`, and sorted sequence $k$ is row $k$ of every block that is
# large enough to have one.
#
# A packed batch does not store its lengths, because the batch sizes already tell them. Batch sizes
# `[3, 1]` mean that three sequences start and one goes on: lengths `[2, 1, 1]`. They come out
# longest first. The batch sizes do not tell us the **caller's order**: the order in which the
# sequences were given to `pack_sequence`.

# %% exercise="lengths_from_batch_sizes"

# %% check="lengths_from_batch_sizes" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Draw batch sizes `[3, 1]` as columns of dots, and count along the rows. Then compare what you did
# with the last exercise.
#
# </details>
# <details><summary>A plan</summary>
#
# The first batch size is the number of sequences. Sorted sequence $k$ runs at every step whose
# batch size exceeds $k$, so count those steps. This is the same counting as in the last exercise,
# and the same method works.
#
# </details>
#
# ## Undoing the sort
#
# The caller expects results in their own order, so that result $i$ belongs to their target $i$. So
# the sort must be undone at the end. Two arrays record it. Each is a **permutation**: it holds each
# of 0, 1, 2, ... once. Each is named for what you get when you index with it:
#
# - `batch[sorted_indices]` is sorted. Entry $k$ says which of the caller's sequences stands in
#   sorted place $k$.
# - `sorted_batch[unsorted_indices]` is the caller's batch again. Entry $i$ says in which sorted
#   place the caller's sequence $i$ stands.

# %%
batch = np.array(["a", "b", "c"])  # of lengths 1, 3 and 2
sorted_indices, unsorted_indices = [1, 2, 0], [2, 0, 1]

sorted_batch = batch[sorted_indices]
print("sorted:         ", sorted_batch)
print("sorted again:   ", sorted_batch[sorted_indices])
print("the sort undone:", sorted_batch[unsorted_indices])

# %% [markdown]
# Each array is the other's **inverse**. If a sort only swaps pairs, the two are equal, and code
# that mixes them up still works. That happens for every batch of two. So test your code on lengths
# `[1, 3, 2]`. Their sort moves three sequences in a ring: `a` goes to the place of `c`, `c` to that
# of `b`, and `b` to that of `a`.
#
# **Your turn.** Pack a random batch by hand. The picture moves the rows as your indices say. This
# earns no points, so take as many new examples as you like.

# %% tags=["picture"]
packing_explorer(your_turn=True)

# %% exercise="invert_permutation"

# %% check="invert_permutation" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# In the example, `sorted_indices[0]` is 1. Which entry of `unsorted_indices` does that tell you?
#
# </details>
# <details><summary>A plan</summary>
#
# Places and values change roles. Make an integer array of the same size. Wherever the permutation
# holds value $v$ in place $i$, write $i$ into place $v$.
#
# </details>
#
# ## Packing
#
# A `PackedSequence` is given to you. It holds four fields and checks that they fit together. If you
# leave out `unsorted_indices`, it computes them from `sorted_indices`. Here is one made by hand,
# from the two sequences `[10]` and `[20, 21]`:

# %%
a = Tensor([10.0], requires_grad=True)
b = Tensor([20.0, 21.0], requires_grad=True)

PackedSequence(
    data=cat([b[0:1], a[0:1], b[1:2]]),
    batch_sizes=np.array([2, 1]),
    sorted_indices=np.array([1, 0]),
    unsorted_indices=np.array([1, 0]),
)

# %% [markdown]
# The sizes and indices have no gradients, so they are plain NumPy arrays. But `data` goes into a
# network, whose gradients must come back to `a` and `b`. So build it from ops: indexing (lesson
# 04), `cat` and `stack` (lesson 05). Then packing needs no `backward` of its own. Anything that you
# copy out of a Tensor's `.data` has left the graph.
#
# Sequences of equal length may come in any order, but `data` and the indices must use the same
# order.

# %% exercise="pack_sequence"

# %% check="pack_sequence" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Compute the sizes and indices first, from the lengths alone. Then ask, for each row of `data` in
# turn: which step is this, and which of the caller's sequences does it come from?
#
# </details>
# <details><summary>A plan</summary>
#
# Sort the positions of the sequences, longest first; `np.argsort` puts the smallest first. Get the
# batch sizes and the inverse from your own functions.
#
# Join the sequences end to end with `cat`. In that Tensor, step $t$ of a sequence is $t$ rows after
# the sequence's start. For each step, list those row numbers for the sorted sequences that are
# still running. Index the Tensor once, with all the row numbers.
#
# It is also right to take each row by itself, as `x[t : t + 1]`, and join the rows. That is slower,
# because it makes a node for each row.
#
# </details>
#
# ## Your packing in the picture
#
# Now the explorer draws your result under the expected one, and marks any difference.
#
# **Predict, then try:** for lengths `2, 2, 2`, how much does packing save, and what is the order of
# `data`?

# %% tags=["picture"]
packing_explorer(pack_sequence)

# %% [markdown]
# ## Unpacking
#
# To get a sequence back, collect its row from each block. With batch sizes `[3, 2, 1]`, the blocks
# start at rows 0, 3 and 5. Sorted sequence 1 has length 2, so it is rows $0 + 1$ and $3 + 1$: `c0`
# and `c1` in the table at the top of this lesson.
#
# Be careful with the two meanings of "data": `packed.data` is a Tensor, in the graph, and
# `packed.data.data` is its ndarray. Use the indices in `packed`, and do not sort again: whoever
# packed it may have put equal lengths in another order than you would.

# %% exercise="unpack_sequence"

# %% check="unpack_sequence" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# There are two jobs: find the rows of each sorted sequence, and hand the sequences back in the
# caller's order. "Undoing the sort", above, says which array does the second.
#
# </details>
# <details><summary>A plan</summary>
#
# Get the lengths from the batch sizes. Each block starts at the sum of the batch sizes before it.
# For each of the caller's sequences, look up its sorted place $k$, add $k$ to the starts of as many
# blocks as it is long, and index `packed.data` with those rows.
#
# For fewer nodes, index once with the rows of all the sequences, and `split` the result by their
# lengths.
#
# </details>
#
# ## Where the gradients go
#
# Packing only moves rows, so its backward only moves them back: it is an unpacking. Below, the
# gradient that arrives at each row of `data` is that row's number. Each input's gradient then says
# where its entries went.

# %%
with trying():
    inputs = [Tensor(np.zeros(length), requires_grad=True) for length in (1, 3, 2)]
    pack_sequence(inputs).data.backward(Tensor(np.arange(6.0)))
    for name, sequence in zip("abc", inputs, strict=True):
        print(name, "went to rows", sequence.grad.data)

# %% [markdown]
# ## The same in torch
#
# torch has the same four fields, in the same order. There, `enforce_sorted` is True unless you say
# otherwise: an unsorted batch is an error, and a sorted one gets `None` for both index arrays.

# %% tags=["slow"]
import torch
from torch.nn.utils import rnn

batch = [torch.tensor([10]), torch.tensor([20, 21, 22]), torch.tensor([30, 31])]
packed = rnn.pack_sequence(batch, enforce_sorted=False)
print(packed)
print(rnn.unpack_sequence(packed))

# %% [markdown]
# ## A question
#
# Suppose that we did not sort, and packed lengths `[1, 3, 2]` step by step in the caller's order.
# Would `data` and `batch_sizes` be enough to get the sequences back? What more would a recurrent
# network have to do at each step?

# %% [markdown] question="why_sort" points=2
# No. The batch sizes would still be `[3, 2, 1]`, as for every other order of these lengths. They
# say how many sequences run at a step, but not which, so we would have to keep the lengths or a
# mask too. At each step the network would have to pick the running sequences' states out of the
# batch by index, and put the new states back. After the sort, the running sequences are always the
# first `batch_sizes[t]`, so one number describes a step and one slice selects its states.
#
# **Rubric.**
#
# - 1 point: says no, because the batch sizes tell how many sequences run at a step, but not which.
# - 1 point: says that the network would have to pick out the running sequences' states by index or
#   by a mask at each step, where sorting needs only a slice.
