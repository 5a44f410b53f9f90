# %% [markdown]
# # Concatenating and splitting
#
# Networks often join tensors and cut them apart. Entries only move, so each gradient must move
# back:
#
# ```
#     forward          a = [1, 2]        b = [3]    ->         y = [1, 2, 3]
#     backward    a.grad = [p, q]   b.grad = [r]    <-    y.grad = [p, q, r]
# ```
#
# So the backward of joining is cutting, and the backward of cutting is joining. You will write
# those two ops, `Cat` and `Split`, and then `cat`, `split`, `chunk` and `stack` on top of them. It
# takes about 75 minutes.

# %% tags=["setup"]
from collections.abc import Sequence

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.ops.shapes import unsqueeze
from mytorch_lite.validation import (
    require_integer,
    require_joinable,
    require_sizes,
    require_splittable,
    require_stackable,
    require_tensors,
)
from mytorch_lite.widgets import concat_explorer

# %% [markdown]
# ## Joining
#
# Tensors are joined along one axis, `dim`. To cut the gradient apart again, use `np.split`. It
# takes the positions of the cuts, not the sizes: `np.split(grad, [1, 4])` cuts six entries into
# pieces of sizes 1, 3 and 2.
#
# `Cat` takes any number of tensors, so `dim` comes first. As always, `backward` returns one entry
# for each argument: for `Cat.forward(ctx, 0, a, b)`, that is the tuple `(None, grad_a, grad_b)`.

# %% exercise="Cat"

# %% check="Cat" part="forward" points=1

# %% check="Cat" part="backward" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `backward` sees only one big gradient. What must it know about the inputs to cut that up? It does
# not need their values.
#
# </details>
# <details><summary>A plan</summary>
#
# In `forward`, keep `dim` and each tensor's size along it on `ctx`, and join the arrays. In
# `backward`, turn the sizes into cut positions with a running total (`np.cumsum`), leaving out the
# last. Cut the gradient there along `dim`, wrap each piece in a Tensor, and return them after a
# `None`.
#
# </details>

# %% [markdown]
# The picture shows both halves of `Cat`. Point at an entry to follow it in both directions.
#
# **Predict, then try:** with sizes `1, 3, 2` on dim 1, which columns of `y.grad` does `b` get?

# %% tags=["picture"]
concat_explorer()

# %% [markdown]
# ## One argument for each tensor
#
# It is more convenient to write `cat([a, b], dim=1)`. But the engine of lesson 03 finds a node's
# inputs by looking for Tensors among the arguments of `apply`. It does not look inside a list or a
# tuple, and a tensor that it does not see gets no gradient. So `cat` takes the list, and passes
# each tensor to `Cat` as a separate argument.
#
# From here on, call your own definitions by name, as in `Cat.apply(...)`. The graph records those
# calls, so a function such as `cat` needs no `backward`.

# %% exercise="cat"

# %% check="cat" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# How do you call a function with the items of a list as separate arguments?
#
# </details>
# <details><summary>A plan</summary>
#
# Apply your `Cat` to `dim` and to the tensors, with a star: `f(*[a, b])` means `f(a, b)`. That
# works for lists and tuples. Do not use `.data`: what is computed on it is outside the graph.
#
# </details>

# %% [markdown]
# A tensor may be joined to itself. `Cat` then returns two gradients for it, and the engine adds
# them. **Predict** `a.grad` before you run this.

# %%
with trying():
    a = Tensor([1.0, 2.0], requires_grad=True)
    cat([a, a]).backward(Tensor([1.0, 2.0, 30.0, 40.0]))
    print(a.grad)

# %% [markdown]
# ## An op with several outputs
#
# `Split` is the opposite of `Cat`: it takes one tensor and returns several. Its `forward` returns a
# tuple of Tensors. The engine makes one node for them all, waits until each has its gradient, and
# then calls `backward` once, with one gradient for each piece. If the loss never used a piece, its
# gradient is all zeros, so you need no special case.
#
# **Predict, then try:** set the explorer above to `split`. What will its two panels look like,
# compared with `cat`?

# %% exercise="Split"

# %% check="Split" part="forward" points=2

# %% check="Split" part="backward" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# You have written both halves already, in the other order. Inside an op, work on `.data`.
#
# </details>
# <details><summary>A plan</summary>
#
# `forward` keeps `dim`, turns the sizes into cut positions, and returns the pieces as a tuple of
# Tensors. `backward` joins the gradients' arrays along `dim`. It returns three entries, since
# `forward` has three arguments.
#
# </details>

# %% [markdown]
# Only the middle piece is used here. The other two get gradients of zero, which you can see at both
# ends of `x.grad`.

# %%
with trying():
    x = Tensor(np.arange(6.0), requires_grad=True)
    first, middle, last = Split.apply(x, [1, 3, 2], 0)
    (10 * middle).sum().backward()
    print(x.grad)

# %% [markdown]
# **Your turn.** This picture shows a random `cat` or `split`, and the gradient that arrives. Type
# where each of its numbers goes. This earns no points, so take as many new examples as you like.

# %% tags=["picture"]
concat_explorer(your_turn=True)

# %% [markdown]
# ## By size, or by count
#
# It is tiring to list every size, so two functions compute the sizes for you. Each takes one
# number, and they mean different things by it. For an axis of length 7:
#
# | call | the number is | sizes |
# |---|---|---|
# | `split(x, 3)` | the size of each piece | 3, 3, 1 |
# | `split(x, 2)` | the size of each piece | 2, 2, 2, 1 |
# | `chunk(x, 2)` | the largest number of pieces | 4, 3 |
#
# In both, only the last piece may be smaller. `split` also accepts the sizes themselves. Be
# careful: NumPy is different, and `np.split(x, 3)` means three pieces.

# %% exercise="split"

# %% check="split" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Work out by hand the sizes for a length of 7 and of 6, with size 3, and for a length of 2 with
# size 5. Which two numbers decide them?
#
# </details>
# <details><summary>A plan</summary>
#
# If you were given one number, divide the length along `dim` by it. The quotient counts the full
# pieces, and the remainder, if there is one, is the last. A length of 0 is a case of its own. Hand
# the sizes, given or worked out, to your `Split`.
#
# </details>

# %% [markdown]
# `chunk` divides the length by `chunks`, rounds up, and splits by that size. For 7 rows in 2
# chunks, $7 / 2$ rounds up to 4, so the sizes are 4 and 3.
#
# **Predict:** which sizes do 5 rows in 4 chunks have? How many pieces is that?

# %% exercise="chunk"

# %% check="chunk" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Your `split` already deals with the last piece. All that it needs is the size.
#
# </details>
# <details><summary>A plan</summary>
#
# Divide the length along `dim` by `chunks`, round up to an integer, and split along the same `dim`.
# For a length of 0, list the sizes yourself.
#
# </details>

# %%
with trying():
    for chunks in range(1, 6):
        sizes = [piece.shape[0] for piece in chunk(Tensor(np.arange(5.0)), chunks)]
        print(f"5 rows in {chunks} chunks: {sizes}")

# %% [markdown]
# Asked for four pieces, `chunk` gave three, and so does torch's. Code such as
# `a, b, c, d = chunk(x, 4)` works for 4 rows or 7, and fails for 5 or 9. The next lesson cuts a
# batch into an exact number of parts, and needs another rule.
#
# ## Joining along a new axis
#
# `cat` makes an axis longer. `stack` makes a new one, and its `dim` says where that axis stands in
# the *result*. For two tensors of shape (3, 4):
#
# | `dim` | `cat` gives | `stack` gives |
# |---|---|---|
# | 0 | (6, 4) | (2, 3, 4) |
# | 1 | (3, 8) | (3, 2, 4) |
# | -1 | (3, 8) | (3, 4, 2) |
#
# It needs no new op. The set-up cell has imported `unsqueeze`, from the last lesson.

# %% exercise="stack"

# %% check="stack" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Which shape would two tensors need for `cat` on dim 1 to give (3, 2, 4)?
#
# </details>
# <details><summary>A plan</summary>
#
# Give each tensor a new axis of size 1 at `dim`, and join them along it with your `cat`. Both steps
# count a negative `dim` from the end of the result, so it needs no adjusting.
#
# </details>
#
# ## The same in torch
#
# The four functions have the same names and arguments there. All the pieces of a split share one
# node, as those of your `Split` do.

# %% tags=["slow"]
import torch

x = torch.arange(5.0, requires_grad=True)
pieces = torch.chunk(x, 4)
print(*pieces, sep="\n")

torch.cat(pieces[::-1]).backward(torch.tensor([10.0, 20.0, 30.0, 40.0, 50.0]))
print("x.grad:", x.grad)

# %% [markdown]
# ## A question
#
# There are two ways to take the $T$ rows of a matrix `x` apart: `split(x, 1)`, or `x[t : t + 1]`
# for each `t`, with the `Slice` of the last lesson. Values and gradients come out the same. How
# does the work of the backward pass grow with $T$ in each, and why?

# %% [markdown] question="split_or_slice" points=2
# With `split` it grows as $T$, and with slices as $T^2$. Each slice is a node of its own that knows
# nothing of the others. Its backward makes an array of zeros as large as all of `x` and fills in
# one row, and the engine then adds up $T$ such arrays of $T$ rows. `Split` is a single node that
# gets all the pieces' gradients at once and joins them, so it writes each row once.
#
# **Rubric.**
#
# - 1 point: says that the work grows as $T$ with `split`, and as $T^2$ with slices.
# - 1 point: explains why: each slice's backward makes an array as large as all of `x`, while one
#   `Split` node writes each row once.
