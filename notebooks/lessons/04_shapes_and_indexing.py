# %% [markdown]
# # Shapes and indexing
#
# Some ops do no arithmetic. They reshape, transpose or pick, and every entry of the result is a
# copy of one entry of the input. A copy has derivative 1, so one rule covers them all: **each
# gradient goes back to where its value came from.**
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
from mytorch_lite.checks import check, trying
from mytorch_lite.validation import (
    require_dim,
    require_indices,
    require_reshapable,
    require_shape,
    require_tensor,
)
from mytorch_lite.widgets import index_explorer

# %% [markdown]
# ## A worked example
#
# `Roll` moves each entry of a vector `shift` places to the right, and wraps round at the end. Its
# backward moves the gradient as far to the left. It keeps no values on `ctx`, only the move.


# %%
class Roll(Function):
    @staticmethod
    def forward(ctx, a, shift):
        ctx.shift = shift
        return Tensor(np.roll(a.data, shift))

    @staticmethod
    def backward(ctx, grad):
        return Tensor(np.roll(grad.data, -ctx.shift)), None  # None is for shift


x = Tensor([1.0, 2.0, 3.0], requires_grad=True)
y = Roll.apply(x, 1)
y.backward(Tensor([30.0, 10.0, 20.0]))  # ten times each value, so that you can follow it
print(y.data, x.grad.data)

# %% [markdown]
# ## Reshaping
#
# A reshape reads the entries row by row, with the last index moving fastest, and writes them in the
# same order into another shape. As in `Roll`, compute on `.data` and wrap what you return.

# %% exercise="Reshape"

# %% check="Reshape" part="forward" points=1

# %% check="Reshape" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Which move puts every entry back, and what must `backward` know in order to make it?
#
# </details>
# <details><summary>A plan</summary>
#
# Keep the input's shape on `ctx`, and let NumPy reshape the data: it understands -1. In `backward`,
# reshape the gradient to the shape that you kept, and return a `None` after it.
#
# </details>
#
# ## Transposing
#
# A transpose can give the same shape as a reshape, with the entries in another order. A backward
# that confuses the two has the right shape and raises no error. It only trains badly.
#
# **Predict** both results before you run this.

# %%
m = np.array([[1, 2, 3], [4, 5, 6]])
print(m.reshape(3, 2), m.T, sep="\n\n")

# %% [markdown]
# With more than two dims, say which two change places. Turning a batch of shape (B, T, D) into
# (T, B, D) swaps dims 0 and 1, and leaves D alone. NumPy's `.T` would reverse all three.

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
# `unsqueeze` puts in a dim of size 1, which is how you line a tensor up for broadcasting. It is a
# special reshape, so it can be a plain function that calls your op, as `Reshape.apply(a, shape)`.
# The graph then does the rest.
#
# Two rules hold outside an op. Do not compute on `.data`, since the graph would not see it. And in
# this lesson write `Reshape.apply(...)` and `Slice.apply(...)`, because `a.reshape(...)` and
# `a[...]` run the framework's ops instead of yours.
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
# can take one several times. An embedding layer does just that: it picks one row of its table for
# each word, and common words come up again and again.
#
# **Predict, then try:** what is `x.grad` for the index `4, 0, -1`? Then set backward to `assigns`.
# For which indices does that give the right answer all the same?

# %% tags=["picture"]
index_explorer()

# %% [markdown]
# NumPy sets a trap here. `total[index] += g` looks like adding, but it reads all the old values
# first and then writes the sums, so among repeats the last write wins. `np.add.at` adds one entry
# at a time.

# %%
index, g = [0, 2, 2], np.array([1.0, 10.0, 100.0])

total = np.zeros(3)
total[index] += g
print("+=       ", total)

total = np.zeros(3)
np.add.at(total, index, g)
print("np.add.at", total)

# %% [markdown]
# `Slice` stands behind every `a[...]`. Python passes what is between the brackets as one object:
# `a[1:, 0]` arrives as the tuple `(slice(1, None), 0)`. You need not take it apart.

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
# A batch of sentences has shape (B, T, D): B sequences, T steps, D features. Often each sentence
# needs its own steps, such as the position of its verb. `target[:, steps]` would take the same
# steps from all of them.
#
# Index with two integer arrays instead. NumPy broadcasts them against each other and reads them in
# pairs, one array for each axis. Any axis that is left over comes along whole.

# %%
grid = np.array([[10, 11, 12], [20, 21, 22]])
columns = np.array([[2, 0], [1, 1]])

print(grid[np.array([[0], [1]]), columns])  # rows of shape (2, 1)
print(grid[np.array([0, 1]), columns])  # rows of shape (2,)

# %% [markdown]
# The first takes columns 2 and 0 from row 0, and column 1 twice from row 1. The second has the
# same shape and mixes the rows up, because broadcasting lines shapes up from the right.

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

# %%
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
