# %% [markdown]
# # Padding
#
# A recurrent network wants its batch packed. Nearly everything else, from a data loader to an
# attention layer, wants a rectangle. So we **pad**: we fill each sequence up to a common number of
# steps $T$, and keep the true lengths beside the result.
#
# ```
#      padded                  lengths                     packed
#     a0  b0  c0
#      .  b1  c1              [1, 3, 2]       <-->        b0 c0 a0 | b1 c1 | b2
#      .  b2   .
# ```
#
# You will write the three functions that lead from a list to a rectangle, from the rectangle to a
# packed batch, and back. Then you will expose a bug that passes most tests. It takes about 75
# minutes.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.checks import check, trying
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
# The real entries get their gradients, and what arrives at the padding is dropped. Mind the dtype:
# float64 padding would turn integer tokens into floats, which can no longer serve as indices.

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
# Padding cannot be told from data by its value: a real entry may well be 0. So
# `pack_padded_sequence` needs the lengths, and goes by them alone. A data loader may also pad to a
# fixed $T$, beyond the longest sequence.
#
# The explorer packs a padded batch and pads it again.
#
# **Predict, then try:** with lengths `2, 1` and two spare steps, `x` has shape `(4, 2)`. Which
# shape comes back? Does `batch_first` change anything in the packed batch?

# %% tags=["picture"]
padding_explorer()

# %% [markdown]
# From here on, lesson 07's functions are yours to use; the first cell imported ours. As in that
# lesson, equal lengths may be packed in any order. To swap the time and batch axes of a Tensor,
# use `x.transpose(0, 1)`.

# %% exercise="pack_padded_sequence"

# %% check="pack_padded_sequence" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# You have a function that packs a list of sequences. What stands between the rectangle and that
# list?
#
# </details>
# <details><summary>A plan</summary>
#
# Bring the batch into one layout first, so that the rest need not ask about `batch_first`. Cut each
# sequence out by indexing, up to its own length, and pack the list.
#
# For fewer nodes, work out in NumPy the step and the sequence of each row of `data`, and index the
# rectangle once with those two arrays.
#
# </details>
#
# ## Which axis is time?
#
# A wrong `batch_first` swaps the meanings of $T$ and $B$. Below are two sequences of lengths 3 and
# 1, batch first, and the call forgets to say so. With `enforce_sorted=False`, torch makes a corrupt
# batch of this input without a word. The validation in your stub refuses it, since there are not as
# many lengths as sequences. If $T = B$, no validation can tell.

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
# A packed batch keeps no trace of its padding, so the time axis comes back only as long as the
# longest sequence. If the batch was padded further, the result no longer fits your padded
# targets. `total_length` asks for the original $T$.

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
# Yet `to_table` has a bug, which most real batches would meet. Read it, and work out what the six
# tests have in common. Try your own lengths in the cell above. Then show that you know the cause,
# with a recipe for a failing test of any size.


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
# Print `sorted_indices` and `unsorted_indices` for each of the six tests. Why does the exercise
# not ask for a batch of two?
#
# </details>
# <details><summary>A plan</summary>
#
# The last line of `to_table` sorts a second time where it should undo the sort. That goes unseen
# if the sort only swaps pairs. Choose lengths whose sort moves at least three sequences in a ring.
#
# </details>
#
# ## The same in torch
#
# torch's functions have the same names and arguments, but for one default: `enforce_sorted` is
# True. Here the time axis shrinks from 4 to 2, and `total_length` restores it.

# %%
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
# two ways to mend the lengths, one with each index array.

# %% [markdown] question="scatter_or_gather" points=2
# `sorted_indices[i]` is the caller's place for sorted sequence `i`. The table's line *writes* to
# those places, which sends each sorted entry home. The lengths' line *reads* from those places, and
# that applies the sort a second time. Writing through a permutation is the same as reading through
# its inverse. So either read with the inverse, `[lengths[i] for i in packed.unsorted_indices]`, or
# write as the table does: make an empty array `restored`, and set
# `restored[sorted_indices] = lengths`.
