# %% [markdown]
# # Sequences end to end
#
# Lessons 00 to 11 are a whole course. This lesson begins **part two**, which you may add to it. In
# three lessons you pack batches for a *transformer*, the kind of network behind today's language
# models. At the end, a real GPT-2 writes text with your code. You need not know transformers yet.
#
# A recurrent network reads one step at a time, so lesson 07 stored a batch step by step. A
# transformer reads all steps at once. So we can do something simpler: put the sequences **end to
# end**, and note where each one starts. Here are three sequences, of lengths 2, 3 and 1:
#
# ```
#     row            0    1    2    3    4    5
#     data          a0   a1   b0   b1   b2   c0
#                 ^         ^              ^    ^
#     cu_seqlens  0         2              5    6
# ```
#
# Nothing is padded, and nothing is sorted. But the data no longer shows where a sequence ends.
# Code that forgets this still runs, and gives wrong numbers. Three such bugs are common:
#
# 1. Positions do not restart.
# 2. A target crosses a boundary.
# 3. Attention leaks between sequences.
#
# You will meet the first two here, and the third in lesson 13. This lesson has six short
# functions, and takes about an hour.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.packing import batch_sizes_from_lengths, invert_permutation, pack_sequence
from mytorch_lite.nn.validation import (
    IGNORE,
    require_cu_seqlens,
    require_longest_first,
    require_rows,
    require_tokens,
    require_within_budget,
)
from mytorch_lite.validation import require_lengths
from mytorch_lite.widgets import layouts_explorer

# %% [markdown]
# ## Offsets
#
# An **offset** is the number of the row at which a sequence starts. The array of offsets is called
# `cu_seqlens`, short for "cumulative sequence lengths". It has one more entry at the end: the
# number of all rows. We write $B$ for the number of sequences, and $N$ for the number of rows.
#
# So sequence `i` is always `data[cu_seqlens[i] : cu_seqlens[i + 1]]`, even the last one:

# %%
data = np.array(["a0", "a1", "b0", "b1", "b2", "c0"])
cu_seqlens = np.array([0, 2, 5, 6])

for i in range(3):
    print("sequence", i, "is", data[cu_seqlens[i] : cu_seqlens[i + 1]])
print("the lengths are", np.diff(cu_seqlens))  # each entry minus the one before it

# %% exercise="cu_seqlens_from_lengths"

# %% check="cu_seqlens_from_lengths" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# In the example, sequence 2 starts at row 5. How do you get 5 from the lengths 2, 3 and 1?
#
# </details>
# <details><summary>A plan</summary>
#
# Begin with 0. Each further offset is the one before it, plus one length. `np.cumsum` makes such
# running sums.
#
# </details>
#
# ## One batch, three layouts
#
# You now know three ways to store a batch. Point at an entry to find it in the other two.
#
# **Predict, then try:** change the lengths to `4, 4, 3, 2, 1`, the same numbers in another order.
# Does `batch_sizes` change? Does `cu_seqlens`?

# %% tags=["picture"]
layouts_explorer()

# %% [markdown]
# ## Positions
#
# A recurrent network knows the order of the steps, because it reads them in that order. A
# transformer must be told. Each row gets its **position**: 0 for the first row of a sequence, 1 for
# the second, and so on.
#
# ```
#     data          a0   a1   b0   b1   b2   c0
#     position       0    1    0    1    2    0      right
#     row            0    1    2    3    4    5      bug 1: positions do not restart
# ```
#
# With bug 1, the model is told that `b0` stands in the middle of a text. The result for `b` then
# depends on the length of `a`.
#
# **Your turn.** Find the offsets and the positions of a random batch. This earns no points, so take
# as many new examples as you like.

# %% tags=["picture"]
layouts_explorer(your_turn=True)

# %% exercise="token_positions"

# %% check="token_positions" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# What are the positions of one sequence of length 3, if it is alone?
#
# </details>
# <details><summary>A plan</summary>
#
# Get the lengths from the offsets. For each length, count from 0 up to one less than that length.
# Join the counts into one array.
#
# </details>
#
# ## Tokens and targets
#
# A network needs numbers. So a text is cut into pieces, such as words, and each different piece
# gets a number. A piece, or its number, is a **token**. The list of all different pieces is the
# **vocabulary**.

# %%
vocabulary = ["cats", "sleep", "dogs", "chase", "run"]
texts = ["cats sleep", "dogs chase cats", "run"]

tokens = np.array([vocabulary.index(word) for text in texts for word in text.split()])
print(tokens)

# %% [markdown]
# A **language model** reads the start of a text, and predicts the next token. It does that at
# every row. The right answer for a row is called its **target**: it is the token in the next row.
#
# ```
#     token       cats    sleep  |  dogs    chase   cats   |  run
#     target      sleep   -      |  chase   cats    -      |  -        right
#     target      sleep   dogs   |  chase   cats    run    |  -        bug 2
# ```
#
# The place between two sequences is a **boundary**. With bug 2, *a target crosses a boundary*: the
# model is taught that "dogs" follows "cats sleep". But those texts only share a batch, by chance.
#
# The last token of a text has nothing to predict. Its target is the special number `IGNORE`, which
# is -100. No token has that number, and the loss will skip such rows. So the targets above are
# `[1, -100, 3, 0, -100, -100]`.

# %% exercise="next_token_targets"

# %% check="next_token_targets" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# With offsets `[0, 2, 5, 6]`, rows 1, 4 and 5 get `IGNORE`. Compare those rows with the offsets.
#
# </details>
# <details><summary>A plan</summary>
#
# Make a new integer array, in which each row holds the token of the row after it. Then write
# `IGNORE` into the last row of each sequence. That is the row just before each offset, except the
# first offset. A slice of `tokens` is not a new array: writing into it would change `tokens`.
#
# </details>
#
# ## A mean for each sequence
#
# A model gives a result for each row, but we often want one for each text. For example, the mean of
# a text's losses says how hard that text was to predict. Values `[1, 3, 2, 4, 9, 7]` with offsets
# `[0, 2, 5, 6]` have the means `[2, 5, 7]`.
#
# These values are a Tensor, and gradients must flow back to them. So use ops, and not `.data`.
# Here is the mean of all rows:

# %%
values = Tensor([[1.0, 10.0], [3.0, 20.0]], requires_grad=True)
values.mean(dim=0)

# %% exercise="sequence_means"

# %% check="sequence_means" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Lesson 05 has a function that cuts a Tensor into pieces of given sizes. It takes sizes, and not
# offsets.
#
# </details>
# <details><summary>A plan</summary>
#
# Split the values by the lengths. Take the mean of each piece over its first axis only. That axis
# is then gone, so join the means along a new one.
#
# </details>
#
# ## Batches with a budget
#
# Eight long texts need far more memory than eight short ones. With no padding, the memory follows
# the number of tokens. So we do not fix the number of texts in a batch. We fix a **budget**: the
# largest number of tokens that a batch may hold.
#
# Take lengths `[2, 3, 4, 1]` and a budget of 6. Sequences 0 and 1 use 5 tokens. Sequence 2 does not
# fit beside them, so it starts a new batch. Sequence 3 joins that newest batch. We never go back to
# an older one, so the texts stay in order.

# %% exercise="fill_batches"

# %% check="fill_batches" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# While you go through the lengths, you need to remember only one number about the newest batch.
# A batch may be exactly full.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep a list of batches, and the number of tokens in the newest one. For each sequence, first start
# a new, empty batch if the sequence would go over the budget. Then add the sequence's number to the
# newest batch, and its length to the count.
#
# </details>
#
# ## From here to a PackedSequence
#
# Both layouts hold the same rows, in different orders. So one array of row numbers turns one
# layout into the other. In our example `b` is the longest, then `a`, then `c`, so `sorted_indices`
# is `[1, 0, 2]`:
#
# ```
#     row            0    1    2    3    4    5
#     end to end    a0   a1   b0   b1   b2   c0
#
#     packed        b0   a0   c0 | b1   a1 | b2
#     rows           2    0    5 |  3    1 |  4
# ```
#
# The functions of lesson 07 are imported above, and you may use them.

# %% exercise="packed_rows"

# %% check="packed_rows" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# In which row of the end-to-end layout is step $t$ of sequence $i$?
#
# </details>
# <details><summary>A plan</summary>
#
# Go through the steps, up to the longest length. In each step, go through the sequences in the
# order of `sorted_indices`, and skip those that have ended. For each of the others, note its offset
# plus the step.
#
# </details>

# %% [markdown]
# Indexing with `rows` packs the batch. Indexing with its inverse brings the batch back:

# %%
with trying():
    rows = packed_rows(np.array([0, 2, 5, 6]), np.array([1, 0, 2]))
    names = np.array(["a0", "a1", "b0", "b1", "b2", "c0"])
    print("packed:    ", names[rows])
    print("back again:", names[rows][invert_permutation(rows)])

# %% [markdown]
# ## The same in torch
#
# torch calls this layout *jagged*. It keeps the same two arrays, as `values` and `offsets`.

# %% tags=["slow"]
import torch

batch = [torch.tensor([10, 11]), torch.tensor([20, 21, 22]), torch.tensor([30])]
jagged = torch.nested.nested_tensor(batch, layout=torch.jagged)
print(jagged.values())
print(jagged.offsets())

# %% [markdown]
# ## A question
#
# A friend's code has bug 2: its targets cross the boundaries. Their tests use one text in each
# batch, and all pass. Why? Then they train on batches of 512 tokens. Is the harm greater if each
# text has 4 tokens, or if each has 256? Count the wrong targets in both cases.

# %% [markdown] question="crossing_targets" points=2
# A batch of one text has no boundary between two texts, so no target can cross one. With $B$ texts
# there are $B - 1$ boundaries, and each gives one wrong target. Texts of 4 tokens make $B = 128$,
# so 127 of the 511 targets are wrong: about a quarter. Texts of 256 tokens make $B = 2$, so only 1
# of 511 is wrong. Short texts suffer far more.
#
# **Rubric.**
#
# - 1 point: one text has no boundary with another text, so the bug cannot show.
# - 1 point: short texts suffer more, with one wrong target for each boundary: 127 against 1. Accept
#   128 against 2.
