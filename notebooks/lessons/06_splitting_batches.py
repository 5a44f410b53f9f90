# %% [markdown]
# # Splitting batches
#
# A graph keeps its intermediate results in memory until backward has run. So a large batch may not
# fit in memory. But gradients add up on the leaves. We can cut the batch into parts, and
# **backpropagate** (call `backward` on) one part after another. At the end, each leaf has the
# gradient of the whole batch:
#
# ```
#     rows 0 1  ->  loss  ->  backward      w.grad = g0             and that graph is freed
#     row  2    ->  loss  ->  backward      w.grad = g0 + g1
# ```
#
# You will write `split_batch`, and two functions that give a whole batch's loss and gradients with
# much less memory: `microbatch_backward` and `chunked_backward`. Then you will measure the saving.
# It takes about 75 minutes.

# %% tags=["setup"]
from collections.abc import Callable

import numpy as np

from mytorch_lite import Tensor, cat, no_grad, split
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.validation import require_batch, require_integer, require_same_steps
from mytorch_lite.widgets import mean_explorer, memory_explorer

# %% [markdown]
# ## Even parts
#
# A batch is a dict of tensors with one row for each example. Every tensor must be cut in the same
# places, so that each input stays with its target (the right answer for that input). Here it is by
# hand, for 3 rows in 2 parts:

# %%
batch = {"x": Tensor([[1.0], [2.0], [3.0]]), "targets": Tensor([2.0, 4.0, 9.0])}

xs, targets = split(batch["x"], [2, 1]), split(batch["targets"], [2, 1])
parts = [{"x": xs[0], "targets": targets[0]}, {"x": xs[1], "targets": targets[1]}]
parts[1]

# %% [markdown]
# We cannot use `chunk` for this. Asked to cut 5 rows into 4 parts, it gives only three, of sizes 2,
# 2 and 1. We want exactly four, as equal in size as possible: 2, 1, 1 and 1. The stub's first line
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
# A network reads a sentence as a list of **tokens**: one integer for each word. Sentences differ in
# length, but all rows of a tensor are equally long. So short sentences are filled up with
# **padding**, here 0:
#
# ```
#     7  2  9  4        4 real tokens
#     5  0  0  0        1 real token
# ```
#
# Each real token has a loss, and we train on the *mean* of these. Padding must not count. So each
# part reports two numbers: its summed loss $L_i$, and its number of real tokens $n_i$. We call
# $n_i$ the part's **weight**, as in a weighted mean. To avoid confusion, this lesson calls the
# numbers that a network learns its **parameters**. The mean of the whole batch is
#
# $$L = \frac{L_1 + \dots + L_k}{N}, \qquad N = n_1 + \dots + n_k.$$
#
# A common mistake is to take each part's mean $L_i / n_i$, and then the mean of those. Suppose that
# the four tokens in the first row each have loss 1, and the token in the second row has loss 6. The
# true mean is $10 / 5 = 2$, but the mean of the two means is $(1 + 6) / 2 = 3.5$. This method is
# only safe when all parts have the same weight.
#
# **Predict, then try:** put the same four lengths in another order, so that the two means come
# closer. Which of the two means changes? Then find lengths for which they agree.

# %% tags=["picture"]
mean_explorer()

# %% [markdown]
# So part $i$ should backpropagate its **share**, $L_i / N$. The shares add up to $L$, so their
# gradients add up to the gradient of $L$.
#
# The next cell compares the gradient of the whole batch with both ways of combining parts.
# `loss_fn` returns a part's summed loss and its weight. Here a target of 0 is padding, but another
# `loss_fn` may have another rule, and its weight may be any number, such as 2.5. So always take the
# weight from `loss_fn`.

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
# One problem is left. The first part needs $N$, but $N$ depends on all the parts. If you computed
# and kept every loss first, you would keep every graph, and save no memory. You cannot divide the
# gradients afterwards either, because you do not know which parameters `loss_fn` uses.
#
# So go over the parts twice. Inside `with no_grad():` ops record no graph, and each intermediate
# result is dropped as soon as it has been used. That first pass finds $N$. In the second, each
# `backward()` frees its part's graph before the next is built.
#
# The aim is to save memory, so the right numbers are not enough. Give `loss_fn` one part at a time,
# and call `backward` on that part's share before you go on to the next.

# %% exercise="microbatch_backward"

# %% check="microbatch_backward" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The "weighted mean" line above divides by 3. How can your function find that number for any batch?
# And how can it get the mean loss, which it must return, from the shares?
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
# A **decoder** is a network that writes a sentence, one word at each step, as in translation. Its
# **vocabulary** is the list of all V words that it can write. At each step it outputs a vector of H
# numbers. A matrix of shape (H, V), the **projection**, turns that vector into one **score** for
# each word. The loss is small when the right word has the highest score. Here is one step, with
# H = 2 and V = 3:

# %%
vocabulary = ["the", "cat", "sleeps"]
output = np.array([1.0, 2.0])  # (H,)
projection = np.array([[1.0, 0.0, -1.0], [0.0, 2.0, 1.0]])  # (H, V)

scores = output @ projection
print(scores, "so the decoder writes:", vocabulary[scores.argmax()])

# %% [markdown]
# For T steps and B sentences, the outputs have shape (T, B, H) and the scores (T, B, V). In a real
# decoder H may be 500, and V may be 50,000. The scores then need 100 times as much memory as the
# outputs.
#
# Each step's loss needs only that step's output, so we can compute the scores for a few steps at a
# time: a **chunk**. But all the chunks come from one decoder graph, in which each step depends on
# those before it. If each chunk's backward went on through the decoder, we would repeat the
# decoder's work for every chunk.
#
# Instead, cut the graph in two. Make a new leaf with the same data as the outputs, and compute the
# loss from it. Backward stops at that leaf, and leaves the gradient in its `.grad`. Later,
# `outputs.backward(leaf.grad)` continues from there. This is the chain rule in two halves:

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
# joined along axis 0. Send it through the decoder with one call of `backward`, at the end.

# %% exercise="chunked_backward"

# %% check="chunked_backward" points=5

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The middle of this function is like `microbatch_backward`, where each part is now a chunk with its
# targets. What must come before that, and what after? Remember that the backward of a split is a
# `cat`.
#
# </details>
# <details><summary>A plan</summary>
#
# Split `outputs` and `targets` by `chunk_size`, and make each piece of `outputs` a new leaf that
# requires grad. Find the total weight and backpropagate each share, as before. Divide before you
# call `backward`, because that call also adds to the gradient of the projection. Finally join the
# leaves' gradients, and pass them to one `outputs.backward`.
#
# </details>
#
# ## What it saves
#
# The next cell measures the **peak** memory: the most that is in use at one moment. It runs a loss
# like the one above on 32 steps, with several chunk sizes. Each chunk size has up to two bars:
#
# - "One chunk alone" is the memory for the loss and backward of just one chunk. Your function must
#   process a chunk, so it cannot use less than this.
# - "Your chunked_backward" is the memory that your function uses for all 32 steps. It appears once
#   your function runs. It should be only a little higher than the first bar, because you keep one
#   chunk's scores at a time.
#
# **Predict, then try:** if you halve the chunk size, what happens to the peak? Why is the saving
# smaller for the smallest chunks?

# %% tags=["picture"]
memory_explorer(chunked_backward)

# %% [markdown]
# Half the chunk size needs about half the memory, until the chunks are very small. Then the saving
# is smaller, because the projection's gradient does not shrink: it has shape (H, V) for any chunk
# size.
#
# We pay for the saving with time: the loss runs forward twice, and in smaller pieces. If the weight
# can be counted directly from the targets, real training code does that, and skips the first pass.
#
# ## The same in torch
#
# torch has no function for this. It is called gradient accumulation, and people write the loop.
# `tensor_split` cuts as your `split_batch` does, and `detach().requires_grad_()` makes a leaf.

# %% tags=["slow"]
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
# should it? Could a smaller or larger learning rate correct the error?

# %% [markdown] question="why_weigh" points=2
# A token of the first part counts $1/180$ and one of the second $1/20$, nine times as much. Every
# token should count $1/100$. No learning rate can fix that, because it scales all tokens alike. The
# error changes the direction of the gradient, towards the tokens of the lighter part, and the
# result depends on how the batch happened to be cut.
#
# **Rubric.**
#
# - 1 point: finds $1/180$ and $1/20$, where each token should count $1/100$.
# - 1 point: says no, because a learning rate scales all tokens alike, and cannot change how they
#   count against each other.
