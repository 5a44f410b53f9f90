# %% [markdown]
# # Padding
#
# A packed batch suits a recurrent network. But data is often stored and passed around as a
# **rectangle**: one tensor in which all sequences have the same number of steps, $T$. That is easy
# to index, and works with every op. To make one, we **pad**: we fill each sequence up to $T$ steps,
# and keep the true lengths beside the result.
#
# ```
#      padded                  lengths                     packed
#     a0  b0  c0
#      .  b1  c1              [1, 3, 2]       <-->        b0 c0 a0 | b1 c1 | b2
#      .  b2   .
# ```
#
# You will write the three functions that lead from a list to a rectangle, from the rectangle to a
# packed batch, and back. Then you will find a bug that passes most tests, and measure what padding
# costs. It takes about 90 minutes.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.packing import batch_sizes_from_lengths, lengths_from_batch_sizes
from mytorch_lite.nn.util import PackedSequence, invert_permutation, pack_sequence, unpack_sequence
from mytorch_lite.validation import (
    require_joinable,
    require_padded,
    require_total_length,
    require_type,
)
from mytorch_lite.widgets import padding_explorer

# %% [markdown]
# ## From a list to a rectangle
#
# A padded batch of $B$ sequences has shape `(T, B, ...)`, where `...` is the shape of one step:
# nothing for tokens, `(D,)` for vectors. Time comes first, so that `padded[t]` is one step of the
# whole batch. With `batch_first=True` the shape is `(B, T, ...)`.
#
# Padding is a constant, joined on with an op. Here is one sequence of vectors, padded to three
# steps:

# %%
sequence = Tensor([[1.0, 2.0]], requires_grad=True)
longer = cat([sequence, Tensor(np.zeros((2, 2)))])
longer.backward(Tensor([[10.0, 20.0], [30.0, 40.0], [50.0, 60.0]]))
print(longer.data)
print("gradient:", sequence.grad.data)

# %% [markdown]
# The real entries get their gradients, and what arrives at the padding is dropped. Be careful with
# the dtype: float64 padding would turn integer tokens into floats, which can no longer serve as
# indices.

# %% exercise="pad_sequence"

# %% check="pad_sequence" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Once the sequences are equally long, one function from lesson 05 makes a batch of them, on
# whichever axis you ask for.
#
# </details>
# <details><summary>A plan</summary>
#
# Find the longest length. For each sequence, make a Tensor of `padding_value` with the missing
# number of steps, and with the sequence's step shape and dtype (see `np.full`). Join it on at the
# end. Stack the results on the batch axis.
#
# </details>
#
# ## From a rectangle to a packed batch
#
# You cannot recognise padding by its value, because a real entry may also be 0. So
# `pack_padded_sequence` needs the lengths, and uses only them. A batch may also be padded to a
# fixed $T$ that is larger than its longest sequence. The picture calls the extra steps "spare".
#
# The explorer packs a padded batch and pads it again.
#
# **Predict, then try:** with lengths `2, 1` and two spare steps, `x` has shape `(4, 2)`. Which
# shape comes back? Does `batch_first` change anything in the packed batch?

# %% tags=["picture"]
padding_explorer()

# %% [markdown]
# You may use lesson 07's functions here: the set-up cell has imported the framework's versions. As
# in that lesson, equal lengths may be packed in any order. To swap the time and batch axes of a
# Tensor, use `x.transpose(0, 1)`.

# %% exercise="pack_padded_sequence"

# %% check="pack_padded_sequence" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `pack_sequence` packs a list of sequences. How do you get that list from the rectangle?
#
# </details>
# <details><summary>A plan</summary>
#
# First put the batch axis in front, so that the rest of your code is the same for both values of
# `batch_first`. Cut each sequence out by indexing, up to its own length, and pack the list.
#
# For fewer nodes, make a boolean mask of shape (B, T) that is True at the real steps. Indexing with
# it gives all the sequences end to end, and `split` cuts them apart.
#
# </details>
#
# ## Which axis is time?
#
# A wrong `batch_first` swaps the meanings of $T$ and $B$. Below are two sequences of lengths 3 and
# 1, batch first, and the call forgets to say so. With `enforce_sorted=False`, torch makes a wrong
# batch from this input, and shows no error. The `require_padded` line in your stub does raise one,
# because it sees three sequences but only two lengths. If $T = B$, nothing can detect this mistake.

# %%
rows = Tensor([[10, 11, 12], [20, 0, 0]])
with trying():
    try:
        pack_padded_sequence(rows, [3, 1])
    except ValueError as refusal:
        print(refusal)

# %% [markdown]
# ## And back
#
# `pad_packed_sequence` returns the rectangle and the lengths, both in the caller's order.
#
# A packed batch does not remember its padding, so the time axis comes back only as long as the
# longest sequence. If the batch was padded further, the result no longer fits your padded targets.
# `total_length` asks for the original $T$.

# %% exercise="pad_packed_sequence"

# %% check="pad_packed_sequence" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Lesson 07 gets you from a packed batch to a list, and this lesson from a list to a rectangle. That
# leaves the lengths and `total_length`.
#
# </details>
# <details><summary>A plan</summary>
#
# Unpack, and make a Tensor of the lengths in the list. Pad the list with time first. If
# `total_length` is given, join on a block of padding for the steps that are still missing, in the
# data's dtype. Swap the first two axes last, if the caller wants the batch first.
#
# </details>
#
# ## Find the bug
#
# This function pads a packed batch of tokens into a plain array, for printing. It comes with tests,
# and they pass.


# %%
def to_table(packed):
    """The tokens as a (T, B) ndarray, and the lengths, both in the caller's order."""
    sorted_indices = packed.sorted_indices
    blocks = np.split(packed.data.data, np.cumsum(packed.batch_sizes)[:-1])
    table = np.zeros((len(blocks), len(sorted_indices)), dtype=int)
    for t, block in enumerate(blocks):
        table[t, sorted_indices[: len(block)]] = block
    lengths = lengths_from_batch_sizes(packed.batch_sizes).tolist()
    return table, [lengths[i] for i in sorted_indices]


for lengths in [[3, 2, 1], [1, 2, 3], [1, 4], [2, 5, 1], [2, 2, 2], [3, 4, 1, 2]]:
    tokens = [Tensor(np.full(length, i + 1)) for i, length in enumerate(lengths)]
    table, returned = to_table(pack_sequence(tokens))
    print(lengths, "->", returned, table.T.tolist())

# %% [markdown]
# But `to_table` has a bug, and most real batches would show it. Read the function, and find what
# the six tests have in common. Try your own lengths in the cell above. When you know the cause,
# write a function that makes a failing test for a batch of any size.


# %% exercise="exposing_lengths"
def exposing_lengths(count: int) -> list[int]:
    """The lengths of a batch of `count` sequences for which `to_table` returns something wrong.

    `count` is at least 3. The result is a list of `count` integers, each at least 1. The batch
    is packed with equal lengths in the caller's order.
    """
    return [1, *range(count, 1, -1)]


# %% check="exposing_lengths" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Print `sorted_indices` and `unsorted_indices` for each of the six tests. Why does the exercise not
# ask for a batch of two?
#
# </details>
# <details><summary>A plan</summary>
#
# The last line of `to_table` sorts a second time where it should undo the sort. This gives the
# right result by luck if the sort only swaps pairs. Choose lengths whose sort moves at least three
# sequences in a ring.
#
# </details>
#
# ## Sorting by length saves padding
#
# Each batch is padded to its own longest sequence, so it matters which sequences share a batch.
# Take lengths 1, 9, 2 and 8, which are 20 real steps, in batches of two. The batches `[1, 9]` and
# `[2, 8]` need 18 + 16 = 34 steps. After sorting, `[1, 2]` and `[8, 9]` need only 4 + 18 = 22.
#
# Sorting all the data would give the same batches in every pass of training, and training works
# better when they vary. So people shuffle the data, and then sort only within **pools** of a few
# batches.
#
# **Predict, then run:** 512 sequences have random lengths from 1 to 60, and a batch holds 32. How
# much of the work is padding without sorting? A pool of one batch is that case.

# %%
all_lengths = np.random.default_rng(0).integers(1, 61, size=512)
pool_sizes, padded_lengths, shares = [1, 2, 4, 8, 16], [], []

for pool_size in pool_sizes:
    pools = np.sort(all_lengths.reshape(-1, pool_size * 32), axis=1)
    longest = pools.reshape(-1, 32).max(axis=1)  # the T of each batch
    padded_lengths.append(longest)
    shares.append(1 - all_lengths.sum() / (32 * longest.sum()))
    print(f"batches in a pool: {pool_size:2}, padding: {shares[-1]:.0%}")

# %% [markdown]
# A step of padding takes as much time as a real step. The next cell times a small recurrent
# network on the same batches, and plots the time against the padding. Your times will differ a
# little from run to run.
#
# **Try:** in the cell above, make the lengths run from 50 to 60, and run both cells again. Does
# sorting still help?

# %% tags=["slow"]
from functools import partial
from timeit import repeat

from mytorch_lite.widgets import line_plot


def read_every_batch(longest, weight):
    for steps in longest:
        state = np.ones((32, 64))
        for _ in range(steps):
            state = np.tanh(state @ weight)


weight = np.eye(64)
seconds = [min(repeat(partial(read_every_batch, T, weight), number=1)) for T in padded_lengths]
line_plot(1000 * np.array(seconds), "padding, % of all steps", "time, ms", x=100 * np.array(shares))

# %% [markdown]
# Sorting removes most of the padding, and packing removes all of it. Networks that are not
# recurrent can also work without padding. They put the sequences end to end, and remember where
# each one starts.
#
# ## The same in torch
#
# torch's functions have the same names and arguments, except for one default: `enforce_sorted` is
# True. Here the time axis shrinks from 4 to 2, and `total_length` restores it.

# %% tags=["slow"]
import torch
from torch.nn.utils import rnn

x = torch.tensor([[10, 20], [11, 0], [0, 0], [0, 0]])
packed = rnn.pack_padded_sequence(x, [2, 1], enforce_sorted=False)
print(rnn.pad_packed_sequence(packed))
print(rnn.pad_packed_sequence(packed, total_length=len(x)))

# %% [markdown]
# ## A question
#
# `to_table` indexes with `sorted_indices` twice: once for the table, which is right, and once for
# the lengths, which is not. Why is the same array right in one line and wrong in the other? Give
# two ways to fix the lengths, one with each index array.

# %% [markdown] question="scatter_or_gather" points=2
# `sorted_indices[i]` is the caller's place for sorted sequence `i`. The table's line *writes* to
# those places, which puts each sorted entry back in the caller's order. The lengths' line *reads*
# from those places, and that applies the sort a second time. Writing through a permutation is the
# same as reading through its inverse. So either read with the inverse,
# `[lengths[i] for i in packed.unsorted_indices]`, or write as the table does: make an empty array
# `restored`, and set `restored[sorted_indices] = lengths`.
#
# **Rubric.**
#
# - 1 point: says that the table's line writes to `sorted_indices`, which undoes the sort, while the
#   lengths' line reads from them, which sorts again.
# - 1 point: gives both fixes: reading with `unsorted_indices`, and writing to the places
#   `sorted_indices`.
