# %% [markdown]
# # Splitting batches
#
# A graph holds on to its intermediate results until backward has run, so memory limits how large a
# batch can be. But gradients add up on the leaves. We can cut a batch into parts, backpropagate one
# part after another, and end with the gradient of the whole:
#
# ```
#     rows 0 1  ->  loss  ->  backward      w.grad = g0             and that graph is freed
#     row  2    ->  loss  ->  backward      w.grad = g0 + g1
# ```
#
# You will write `split_batch`, and two functions that give a whole batch's loss and gradients in a
# fraction of its memory: `microbatch_backward` and `chunked_backward`. Then you will measure the
# saving. It takes about 75 minutes.

# %% tags=["setup"]
from collections.abc import Callable

import numpy as np

from mytorch_lite import Tensor, cat, no_grad, split
from mytorch_lite.checks import check, trying
from mytorch_lite.validation import require_batch, require_integer, require_same_steps
from mytorch_lite.widgets import mean_explorer, memory_explorer

# %% [markdown]
# ## Even parts
#
# A batch is a dict of tensors with one row for each example. Every tensor must be cut in the same
# places, or inputs and targets drift apart. Here it is by hand, for 3 rows in 2 parts:

# %%
batch = {"x": Tensor([[1.0], [2.0], [3.0]]), "targets": Tensor([2.0, 4.0, 9.0])}

xs, targets = split(batch["x"], [2, 1]), split(batch["targets"], [2, 1])
parts = [{"x": xs[0], "targets": targets[0]}, {"x": xs[1], "targets": targets[1]}]
parts[1]

# %% [markdown]
# `chunk` will not do in general: it cuts 5 rows in 4 into 2, 2 and 1, which is three parts. We want
# exactly as many as were asked for, as even as they can be: 2, 1, 1 and 1. The stub's first line
# already raises the errors that its docstring names.

# %% exercise="split_batch"

# %% check="split_batch" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Share 7 rows among 3 parts. How many does every part get, and how many parts get one more?
#
# </details>
# <details><summary>A plan</summary>
#
# Take the number of rows from any tensor. Its quotient and remainder by `parts` give the list of
# sizes. Split each tensor by that list, and make a new dict from the first pieces, another from the
# second, and so on.
#
# </details>
#
# ## The mean of means is not the mean
#
# Sentences differ in length, so the short ones in a batch are filled up with **padding**. We train
# on the *mean* loss of the real tokens, in which padding must not count. So a part reports two
# numbers: its summed loss $L_i$, and its **weight** $n_i$, which is how many real tokens it has.
# The mean of the whole batch is
#
# $$L = \frac{L_1 + \dots + L_k}{N}, \qquad N = n_1 + \dots + n_k.$$
#
# It is tempting to take each part's mean $L_i / n_i$ and average those. That is right only when all
# the parts weigh the same, and with padding even equal numbers of rows seldom do.
#
# **Predict, then try:** put the same four lengths in another order, so that the two means come
# closer. Which of them moves? Then find lengths for which they agree.

# %% tags=["picture"]
mean_explorer()

# %% [markdown]
# So part $i$ should backpropagate its share, $L_i / N$. The shares add up to $L$, and their
# gradients to its gradient. Here is a loss with one parameter, and the two ways of combining parts
# beside the whole batch. A target of 0 is padding here. The checks use losses of this kind, but
# only `loss_fn` knows a part's weight, which need not be a count.

# %%
w = Tensor([1.0], requires_grad=True)


def loss_fn(part):
    real = part["targets"] != 0
    errors = (part["x"] @ w - part["targets"]) * real
    return (errors * errors).sum(), real.sum().item()


for name, pieces, divisors in [
    ("whole batch", [batch], [3]),
    ("weighted mean", parts, [3, 3]),  # the total weight
    ("mean of means", parts, [2 * 2, 1 * 2]),  # its own weight, times the number of parts
]:
    w.grad = None
    for piece, divisor in zip(pieces, divisors, strict=True):
        (loss_fn(piece)[0] / divisor).backward()
    print(f"{name:14} w.grad = {w.grad.item():.2f}")

# %% [markdown]
# There is a catch. The first part needs $N$ before the last part has been seen. Keeping every loss
# until then would keep every graph, and save nothing. Nor can you divide the gradients afterwards,
# since you do not know which parameters `loss_fn` uses.
#
# So go over the parts twice. Inside `with no_grad():` ops record no graph, and each intermediate
# result is dropped as soon as it has been used. That first pass finds $N$. In the second, each
# `backward()` frees its part's graph before the next is built.
#
# One big call would give the same numbers, so the check also watches what `loss_fn` is given, and
# how many of its graphs are alive at once.

# %% exercise="microbatch_backward"

# %% check="microbatch_backward" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The "weighted mean" line above does it for a total of 3. Where does that number come from, and
# what is left to return?
#
# </details>
# <details><summary>A plan</summary>
#
# Split the batch with your `split_batch`. Under `no_grad()`, add up the parts' weights, and raise
# if the total is 0. Then for each part compute the loss, divide by the total, call `backward`, and
# add the share's `.data` to a running sum. Return that sum in a new Tensor.
#
# </details>
#
# ## Chunks of time
#
# A decoder writes a sentence word by word. Its outputs have shape (T, B, H), with H a few hundred.
# The loss then projects each output to one score for every word of the vocabulary: (T, B, V), with
# V in the tens of thousands. Those scores, and their gradients, take most of the memory.
#
# Each step's loss needs only that step's output, so we can score a chunk of steps at a time. But
# all the chunks come out of one decoder graph, in which each step depends on those before it.
# Backpropagating each chunk all the way would go through that graph once for every chunk.
#
# Instead, cut the graph. A new leaf with the same data stops backward, and catches the gradient.
# `backward(gradient)` carries on from there later. This is the chain rule in two halves:

# %%
x = Tensor([1.0, 2.0], requires_grad=True)
outputs = 3 * x  # the decoder

leaf = Tensor(outputs.data, requires_grad=True)
(leaf * leaf).sum().backward()  # the loss
print("first half: ", leaf.grad, x.grad)

outputs.backward(leaf.grad)
print("second half:", leaf.grad, x.grad)

# %% [markdown]
# Now do that with a leaf for each chunk. The gradient of `outputs` is then the leaves' gradients,
# joined along axis 0. The check counts how often backward enters the decoder.

# %% exercise="chunked_backward"

# %% check="chunked_backward" points=5

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The middle is `microbatch_backward` again, with pairs of a chunk and its targets for parts. What
# must come before it, and what after? Remember what the backward of a split is.
#
# </details>
# <details><summary>A plan</summary>
#
# Split `outputs` and `targets` by `chunk_size`, and make each piece of `outputs` a new leaf that
# requires grad. Find the total weight and backpropagate each share, as before: the division must
# come first, because the projection's parameters get their gradients there and then. Finally join
# the leaves' gradients, and pass them to one `outputs.backward`.
#
# </details>
#
# ## What it saves
#
# The next cell runs a real loss and measures its peak memory with Python's `tracemalloc`. The first
# bars are for a single chunk, and are the least that chunking could need. Once your function is
# written, its bars stand beside them.
#
# **Predict, then try:** if you halve the chunk size, what happens to the peak? Why is the gain
# smaller for the smallest chunks?

# %% tags=["picture"]
memory_explorer(chunked_backward)

# %% [markdown]
# The peak follows the chunk size down to a floor, since the projection's gradient is as large for
# one step as for all of them. The price is time: the loss runs forward twice, and in smaller
# pieces. Where the weight can be counted straight from the targets, real training code does that
# and skips the first pass.
#
# ## The same in torch
#
# torch has no function for this. It is called gradient accumulation, and people write the loop.
# `tensor_split` cuts as your `split_batch` does, and `detach().requires_grad_()` makes a leaf.

# %%
import torch

x, targets = torch.tensor([[1.0], [2.0], [3.0]]), torch.tensor([2.0, 4.0, 9.0])
w = torch.ones(1, requires_grad=True)

total_weight = (targets != 0).sum()
for its_x, its_targets in zip(x.tensor_split(2), targets.tensor_split(2), strict=True):
    errors = (its_x @ w - its_targets) * (its_targets != 0)
    (errors.square().sum() / total_weight).backward()
print(w.grad)

# %% [markdown]
# ## A question
#
# A batch has two parts, one with 90 real tokens and one with 10. A training loop backpropagates
# each part's mean loss, divided by 2. How much does one token of each part count, and how much
# should it? Could a smaller or larger learning rate make up for the error?

# %% [markdown] question="why_weigh" points=2
# A token of the first part counts $1/180$ and one of the second $1/20$, nine times as much. Every
# token should count $1/100$. No learning rate can mend that, because it scales all tokens alike.
# The error changes the direction of the gradient, towards the tokens of the lighter part, and the
# result depends on how the batch happened to be cut.
