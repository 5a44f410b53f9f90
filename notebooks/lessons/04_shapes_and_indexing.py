# %% [markdown]
# # Shapes and indexing
#
# Some ops do no arithmetic: every entry of the result is a copy of one entry of the input. A copy
# has slope 1, so one rule covers them all: **each gradient goes back to where its value came
# from.**
#
# ```
#     forward     x = [a, b, c]               ->    y = x[[2, 0, 2]] = [c, a, c]
#     backward    x.grad = [q, 0, p + r]      <-    y.grad = [p, q, r]
# ```
#
# `b` was never used and gets 0. `c` was used twice and gets the sum. You will write `Reshape`,
# `Transpose` and `Slice`, and two functions on top of them. It takes about an hour.

# %% tags=["setup"]
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.validation import (
    require_dim,
    require_indices,
    require_reshapable,
    require_shape,
    require_tensor,
)
from mytorch_lite.widgets import index_explorer

# %% [markdown]
# ## Reshaping
#
# A reshape reads the entries row by row, and writes them in the same order into another shape:
# `[[a, b], [c, d]]` in shape `(4,)` is `[a, b, c, d]`. Its gradient `[p, q, r, s]` goes back as
# `[[p, q], [r, s]]`. As in lesson 01, compute on `.data`, and return `None` for an argument that is
# not a Tensor.

# %% exercise="Reshape"

# %% check="Reshape" part="forward" points=1

# %% check="Reshape" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Which NumPy function puts every entry back in its place? What must `backward` know in order to
# call it?
#
# </details>
# <details><summary>A plan</summary>
#
# Keep the input's shape on `ctx`, and let NumPy reshape the data: it understands -1. In `backward`,
# reshape the gradient to the shape that you kept, and return a `None` after it.
#
# </details>

# %% [markdown]
# To run an op inside the graph, call its `apply`. The argument of `y.backward(...)` is the gradient
# that arrives at `y`. Here it is ten times each value, so that you can see where each one goes.

# %%
with trying():
    x = Tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    y = Reshape.apply(x, (4,))
    y.backward(Tensor([10.0, 20.0, 30.0, 40.0]))
    print(y.data, x.grad.data, sep="\n")

# %% [markdown]
# ## Transposing
#
# A transpose can give the same shape as a reshape, with the entries in another order. A `backward`
# that confuses the two returns the right shape, so you get no error. But the gradients go to the
# wrong entries, and the network learns badly.
#
# **Predict** both results before you run this.

# %%
m = np.array([[1, 2, 3], [4, 5, 6]])
print(m.reshape(3, 2), m.T, sep="\n\n")

# %% [markdown]
# torch calls an axis a **dim**, short for dimension, and we use both words. With more than two
# dims, a transpose names the two that change places. Swapping dims 0 and 1 turns shape (2, 3, 4)
# into (3, 2, 4). NumPy's `.T` is different: it would reverse all three.

# %% exercise="Transpose"

# %% check="Transpose" part="forward" points=1

# %% check="Transpose" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# What happens when you swap the same two things twice?
#
# </details>
# <details><summary>A plan</summary>
#
# NumPy's name for this move is `swapaxes`. Keep both dims on `ctx`, and make the same swap on the
# gradient. `forward` has three arguments, so `backward` returns three entries.
#
# </details>
#
# ## A function needs no backward
#
# `unsqueeze` adds a dim of size 1, which is often needed before broadcasting. This is a special
# case of a reshape. So it can be a plain function that calls `Reshape.apply(a, shape)`. The graph
# records that call, and your `Reshape.backward` handles the gradient.
#
# Two rules hold for such functions:
#
# 1. Do not compute on `.data`. The graph would not record that, and no gradient would come back.
# 2. In this lesson, call your own ops by name, as in `Reshape.apply(...)`. The short forms
#    `a.reshape(...)` and `a[...]` run the framework's ops, not yours.
#
# `dim` is the new dim's position in the *result*. For a shape of (2, 3):
#
# | `dim` | or | result |
# |---|---|---|
# | 0 | -3 | (1, 2, 3) |
# | 1 | -2 | (2, 1, 3) |
# | 2 | -1 | (2, 3, 1) |

# %% exercise="unsqueeze"

# %% check="unsqueeze" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# What must you add to the second column of the table to get the first? It is not `a.ndim`.
#
# </details>
# <details><summary>A plan</summary>
#
# Turn a negative `dim` into a position, using the result's number of dims. Make the new shape from
# the sizes before that position, a 1, and the sizes from there on. Apply your `Reshape`.
#
# </details>
#
# ## Picking
#
# So far each entry was used exactly once. An index can leave entries out, and a list of integers
# can take one several times. A common example is an **embedding**: a table of weights with one row
# for each word that a network knows. If "the" is word 0 and "cat" is word 1, then "the cat the"
# becomes `table[[0, 1, 0]]`. Row 0 is used twice.
#
# **Predict, then try:** what is `x.grad` for the index `4, 0, -1`? Then set backward to `assigns`.
# For which indices does that still give the right answer?

# %% tags=["picture"]
index_explorer()

# %% [markdown]
# Be careful: `total[index] += g` does not add up repeats. It reads all the old values first, and
# then writes the sums, so for a repeated index only the last write stays. `np.add.at` adds one
# entry at a time, which is what we need.

# %%
index, g = [0, 2, 2], np.array([1.0, 10.0, 100.0])

total = np.zeros(3)
total[index] += g
print("+=       ", total)

total = np.zeros(3)
np.add.at(total, index, g)
print("np.add.at", total)

# %% [markdown]
# `Slice` is the op for every kind of `a[...]`. Python passes what is between the brackets as one
# object: `a[1:, 0]` arrives as the tuple `(slice(1, None), 0)`. You do not have to look inside it:
# NumPy accepts it as it is.

# %% exercise="Slice"

# %% check="Slice" part="forward" points=1

# %% check="Slice" part="backward" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The index that read from `a` can also say where to write, in any array of `a`'s shape.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep the index and the input's shape. In `backward`, make zeros of that shape and add the gradient
# into them at the index, so that repeats count. `np.add.at` takes every kind of index, changes its
# first argument, and returns nothing.
#
# </details>
#
# ## Different steps from each sequence
#
# A sentence is a **sequence**, and each position in it is a **step**. After an embedding, each step
# is a vector of D numbers, its **features**. So a batch of B sentences with T steps each has shape
# (B, T, D).
#
# Often we need different steps from each sentence, such as the position of its verb.
# `target[:, steps]` would take the same steps from all of them.
#
# Index with two integer arrays instead. NumPy broadcasts them against each other and reads them in
# pairs, one array for each axis. Any further axis, such as D, is kept whole.

# %%
grid = np.array([[10, 11, 12], [20, 21, 22]])
columns = np.array([[2, 0], [1, 1]])

print(grid[np.array([[0], [1]]), columns])  # rows of shape (2, 1)
print(grid[np.array([0, 1]), columns])  # rows of shape (2,)

# %% [markdown]
# The first takes columns 2 and 0 from row 0, and column 1 twice from row 1. That is what we want.
# The second has the same shape, but takes entries from the wrong rows: broadcasting compares shapes
# from the right, so `[0, 1]` runs along the columns.

# %% exercise="batched_index_select"

# %% check="batched_index_select" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Each entry of `indices` is a step. Which second array would tell each entry its sequence? Which
# shape must that array have when `indices` is (B,), (B, S) or (B, S, 2)?
#
# </details>
# <details><summary>A plan</summary>
#
# Turn `indices` into an ndarray. Number the sequences, and shape those numbers as B followed by a 1
# for each further dim of `indices`. Apply your `Slice` to the tuple of the two arrays. Indices have
# no gradient, so NumPy's own `reshape` is fine for them.
#
# </details>

# %% [markdown]
# With a gradient of ones, `target.grad` counts how often each step was picked.

# %%
with trying():
    target = Tensor.zeros(2, 3, 1, requires_grad=True)
    batched_index_select(target, np.array([[2, 0], [1, 1]])).backward()
    print(target.grad.data[..., 0])

# %% [markdown]
# ## The same in torch
#
# `reshape`, `transpose`, `unsqueeze` and indexing are methods there, as they are on our Tensors.
# This is an embedding table of four words, reading a sentence in which word 1 comes three times.

# %% tags=["slow"]
import torch

table = torch.zeros(4, 2, requires_grad=True)
sentence = torch.tensor([1, 3, 1, 0, 1])
features = table[sentence].unsqueeze(0).transpose(1, 2)
features.sum().backward()
print(features.shape)
print(table.grad)

# %% [markdown]
# ## A question
#
# Someone writes `Slice.backward` with `=` where it should add. Their tests use integers, slices and
# masks, and all pass. Why? What then goes wrong when they train an embedding table, and for which
# words most of all?

# %% [markdown] question="why_add" points=2
# An integer, a slice or a mask picks each entry at most once, and then assigning to a zero and
# adding to it are the same. Only a list or array of integers can repeat. An embedding repeats a row
# whenever a word occurs twice in a batch, and by the chain rule that row's gradient is the sum over
# all its uses. Assigning keeps only one of them. The commonest words lose the most, and since the
# shape is right, nothing raises an error.
#
# **Rubric.**
#
# - 1 point: says that integers, slices and masks never pick an entry twice, so assigning and adding
#   give the same result.
# - 1 point: says that a word that repeats in a batch keeps only one of its gradients instead of
#   their sum, so the commonest words lose the most.
