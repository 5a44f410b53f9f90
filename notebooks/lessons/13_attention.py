# %% [markdown]
# # Attention
#
# To predict the next word of "the cats that I saw ...", a model must look back at "cats".
# **Attention** is how a transformer looks back. Each token takes a weighted mean of vectors from
# the tokens that it can see:
#
# ```
#     token        the    cats   that    I     saw
#     vector        1      8      2      3      4
#     weight       0.0    0.7    0.1    0.1    0.1      the mean for "saw" is 6.5
# ```
#
# In a batch that lies end to end, the rows before a token may belong to another text. If they get
# any weight, *attention leaks between sequences*. That is bug 3 of lesson 12.
#
# You will write softmax and its loss, attention with a mask, a faster attention that cannot leak,
# and a test that finds leaks. Allow two hours.

# %% tags=["setup"]
import math
from itertools import pairwise

import numpy as np

from mytorch_lite import Tensor, cat, split
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.validation import (
    IGNORE,
    require_attention,
    require_cu_seqlens,
    require_heads,
    require_targets,
)
from mytorch_lite.widgets import mask_explorer

# %% [markdown]
# ## Softmax
#
# You used softmax in lesson 11, and now you write it. Weights must not be negative, and must
# add up to 1. A network gives *scores*, which may be any numbers. **Softmax** turns a row of
# scores $s$ into a row of weights $p$:
#
# $$p_i = \frac{e^{s_i}}{\sum_j e^{s_j}}$$
#
# But $e^{1000}$ is too large for a float. Luckily, subtracting one number from all the scores of a
# row does not change $p$. So subtract the row's largest score first:

# %%
scores = np.array([1000.0, 1001.0, -np.inf])
exps = np.exp(scores - scores.max())
print(exps / exps.sum())

# %% [markdown]
# A score of $-\infty$ gets weight 0. We will use that to hide a token.
#
# Now backward. One score changes *all* the weights of its row: its own goes up, and the others go
# down. The slope of $p_j$ in $s_i$ is $p_j (1 - p_i)$ if $j = i$, and $-p_j p_i$ if not. Let $g$ be
# the gradient that arrives at $p$. The chain rule adds over all $j$, and gives
#
# $$\frac{\partial L}{\partial s_i} = p_i \Big(g_i - \sum_j p_j g_j\Big)$$
#
# Write this as an op, as in lesson 01: compute on `.data`, and keep on `ctx` what backward needs.
# Backward must not change what is on `ctx`, because with `retain_graph=True` it runs again. From
# here on, the checks try that.

# %% exercise="Softmax"

# %% check="Softmax" part="forward" points=1

# %% check="Softmax" part="backward" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The example has one row. With many rows, each needs its own largest score and its own sum.
#
# </details>
# <details><summary>A plan</summary>
#
# Take every maximum and every sum over the last axis, with `keepdims=True`, so that it broadcasts
# back over its row. Keep the weights on `ctx`. In backward, first compute the sum in the formula.
#
# </details>
#
# ## The loss of a prediction
#
# A language model ends with softmax too. For each row it gives one score for each token of
# the vocabulary. These scores are called **logits**, and softmax turns them into probabilities.
#
# The loss of a row is $-\log p_t$, where $t$ is its target. This is the **cross-entropy**. If the
# target gets probability 1, the loss is 0. If it gets 0.01, the loss is 4.6.
#
# Do not compute $p_t$ first: it can be so small that it rounds to 0. The logarithm of a
# fraction is a difference of logarithms, so we never need $p_t$. With $m$ for the row's largest
# logit,
#
# $$\text{loss} = \log \sum_j e^{s_j - m} - (s_t - m)$$
#
# Its slope in $s_i$ is $p_i - 1$ for the target, and $p_i$ for every other token. In backward,
# multiply each row of slopes by the gradient that arrives at that row's loss.
#
# To pick one entry from each row, index with two arrays:

# %%
table = np.array([[10, 11, 12], [20, 21, 22], [30, 31, 32]])
targets = np.array([2, IGNORE, 0])

rows = np.flatnonzero(targets != IGNORE)  # the rows that have a target
print(rows, table[rows, targets[rows]])

# %% exercise="CrossEntropy"

# %% check="CrossEntropy" part="forward" points=2

# %% check="CrossEntropy" part="backward" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# NumPy reads the index -100 as "100 from the end". So never use `IGNORE` as an index.
#
# </details>
# <details><summary>A plan</summary>
#
# Forward: shift each row by its largest logit, and sum its exponentials. Start with $N$ zeros, and
# fill in the formula for the rows that have a target. Backward: start with a copy of the
# probabilities. Subtract 1 at each target, set the ignored rows to 0, and multiply row $i$ by entry
# $i$ of `grad`.
#
# </details>
#
# ## Queries, keys and values
#
# Where do attention's scores come from? Each token has three vectors, each of $D$ numbers. Lesson
# 14 shows how the model makes them.
#
# - Its **query** says what it is looking for.
# - Its **key** says what it has to offer. A query looks most at the keys that match it.
# - Its **value** is what it gives to a token that looks at it.
#
# The score of token $i$ for token $j$ is the dot product of query $i$ and key $j$. We divide it by
# $\sqrt{D}$, because a sum of $D$ products grows with $D$, and huge scores would give one token all
# the weight. Here is one query with three keys:

# %%
query = np.array([[4.0, 0.0]])  # D is 2
keys = np.array([[0.0, 1.0], [1.0, 0.0], [-1.0, 0.0]])  # the second points as the query does
values = np.array([[10.0, 0.0], [20.0, 1.0], [30.0, 0.0]])

scores = query @ keys.T / math.sqrt(2)
weights = np.exp(scores) / np.exp(scores).sum()
print("weights:", weights.round(2))
print("result: ", (weights @ values).round(2))  # nearly the second value

# %% [markdown]
# With many queries, the scores are a matrix: a row for each query, and a column for each key. A
# **mask** is a matrix of the same shape, with True where a query may look. To hide a key, *add*
# $-\infty$ to its score before the softmax. You can add an ndarray to a Tensor.
#
# Build `attention` from ops, so that it needs no backward of its own. Run your softmax with
# `Softmax.apply(scores)`. `@` works on the last two dims, and `x.transpose(-2, -1)` swaps them.

# %% exercise="attention"

# %% check="attention" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Follow the example, with Tensors. `.T` reverses *all* dims, which is wrong if there are three.
#
# </details>
# <details><summary>A plan</summary>
#
# Compute the scores. If there is a mask, make an array with 0 where it is True and $-\infty$ where
# it is False; `np.where` can do that. Add it to the scores. Apply softmax, and multiply the weights
# by the values.
#
# </details>
#
# ## The mask of a packed batch
#
# A language model must not look at later tokens, because the next one is the answer. A mask that
# hides them is called **causal**. In our batches it must hide the other sequences too. Here it is
# for lengths 2 and 3, with `x` for True:
#
# ```
#            a0  a1  b0  b1  b2
#     a0      x   .   .   .   .
#     a1      x   x   .   .   .
#     b0      .   .   x   .   .
#     b1      .   .   x   x   .
#     b2      .   .   x   x   x
# ```
#
# Each sequence has one square on the diagonal. Such a matrix is called *block-diagonal*.

# %% exercise="packed_causal_mask"

# %% check="packed_causal_mask" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Row $i$ is True from some first column up to column $i$. Which is that first column?
#
# </details>
# <details><summary>A plan</summary>
#
# Start with an $N \times N$ array of False. For each sequence, go through its rows. In each row,
# set the columns from the sequence's offset up to and including the row's own number.
#
# </details>

# %% [markdown]
# The picture puts your mask over the right one, and marks each difference.
#
# **Predict, then try:** choose the mask that hides only later rows. Which sequence still gets the
# right result? Then enter `10, 1, 1, 1`, and see what padding would cost.

# %% tags=["picture"]
mask_explorer(packed_causal_mask)

# %% [markdown]
# ## Heads
#
# A token may need several things at once: who is acting, say, and the word just before it. So a
# transformer runs several attentions side by side. Each is called a **head**, and has its own
# queries, keys and values. Heads do not look at each other.
#
# From now on, each of the three Tensors is `(N, heads, D)`. To compute all heads at once, move the
# heads to the front, where `@` treats them as a batch:

# %%
x = np.zeros((5, 2, 4))  # 5 tokens, 2 heads, D = 4
q = k = x[2:5].swapaxes(0, 1)  # one sequence, rows 2 to 4
print(q.shape, "gives scores of shape", (q @ k.swapaxes(1, 2)).shape)

# %% [markdown]
# ## Attention without the waste
#
# The mask is right, but wasteful. For 100 texts of 30 tokens it has 9,000,000 entries, and the
# squares hold only 90,000 of them. It is better to compute only those: one small attention for
# each sequence. Then nothing can leak. This is **varlen** attention, for "variable lengths".
#
# Write it as one op, with a loop over the sequences inside. For one head of one sequence, the
# queries, keys and values are three matrices with a row for each token. From here on, $Q$, $K$ and
# $V$ stand for these matrices, and not for sizes as in the docstrings above. Forward has three
# steps. Backward applies the chain rule to step 3, then 2, then 1, starting with the arriving
# gradient $G$. We write $dX$ for the gradient of $X$.
#
# | step | forward | backward |
# |---|---|---|
# | 1 | $S = Q K^T / \sqrt{D}$ | $dQ = dS \, K / \sqrt{D}$ and $dK = dS^T Q / \sqrt{D}$ |
# | 2 | $P = \text{softmax}(S)$ | $dS$ from $P$ and $dP$, by the formula of `Softmax` |
# | 3 | $\text{result} = P V$ | $dP = G V^T$ and $dV = P^T G$ |
#
# Steps 1 and 3 use the rule of `MatMul`, from lesson 02. If `is_causal`, set the scores of later
# tokens to $-\infty$ before step 2; `np.tri(n, dtype=bool)` is the causal mask of one sequence.
# Backward needs no mask, because $P$ is 0 in those places.

# %% exercise="VarlenAttention"

# %% check="VarlenAttention" part="forward" points=3

# %% check="VarlenAttention" part="backward" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Get forward to pass first. `for start, end in pairwise(cu_seqlens)` gives each sequence's rows.
# Write the shape beside each line: `(heads, length, D)` or `(heads, length, length)`.
#
# </details>
# <details><summary>A plan</summary>
#
# Forward: for each sequence, cut its rows out of the three arrays, and move the heads to the front.
# Do the three steps. Move the heads back, and write the result into the same rows of an output
# array. Keep each sequence's $P$ in a list on `ctx`, with the inputs and the offsets.
#
# Backward: make three arrays of the inputs' shape. In the same loop, cut $G$ out of `grad.data`,
# do steps 3, 2 and 1, and write $dQ$, $dK$ and $dV$ into that sequence's rows.
#
# </details>
#
# ## A test for leaks
#
# A leak raises no error, and the shapes are right. The model even learns, only worse. So we need a
# test. It can be built on one rule: **a sequence's result must not depend on any other sequence.**
#
# Write a test that works for any layer, without reading its code. You may call the layer as often
# as you like, on any values.


# %% exercise="has_leak"
def has_leak(layer, x: Tensor, cu_seqlens: np.ndarray) -> bool:
    """Return True if some sequence's result depends on another sequence's rows, and else False.

    `layer(x, cu_seqlens)` takes a Tensor (N, E) and returns a Tensor (N, E): a row of E numbers
    for each of N tokens. It works on any batch. A leak may join any two sequences, in either
    direction, and may touch only one row. It may be tiny: a difference is rounding only if it
    is below 1e-9, however large the results are. `x` stays as it is.
    """
    together = layer(x, cu_seqlens).data
    for start, end in pairwise(cu_seqlens):
        alone = layer(x[start:end], np.array([0, end - start])).data
        if np.abs(alone - together[start:end]).max() > 1e-9:
            return True
    return False


# %% check="has_leak" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# A sequence that is alone in its batch has no neighbour to leak from.
#
# </details>
# <details><summary>A plan</summary>
#
# Run the layer on the whole batch. Then run it on each sequence alone, with the offsets of a batch
# of one. Compare that result with the same rows of the first result, and allow for rounding.
#
# </details>

# %% [markdown]
# Try your test on your own attention, with your mask and with a mask that is only causal.


# %%
def with_your_mask(x, cu_seqlens):
    return attention(x, x, x, packed_causal_mask(cu_seqlens))


def only_causal(x, cu_seqlens):
    return attention(x, x, x, np.tri(len(x), dtype=bool))


with trying():
    for layer in (with_your_mask, only_causal):
        print(layer.__name__, "leaks:", has_leak(layer, Tensor.randn(5, 4), np.array([0, 2, 5])))

# %% [markdown]
# ## The same in torch
#
# torch's `scaled_dot_product_attention` is your `attention`, and takes the same mask. Its varlen
# attention takes `cu_seqlens` like yours, but needs a GPU. In our framework, the function
# `nn.functional.varlen_attention` calls `VarlenAttention.apply`.

# %% tags=["slow"]
import torch

x = torch.tensor(np.random.default_rng(0).normal(size=(5, 2)))  # 5 tokens, D = 2
mask = torch.block_diag(torch.ones(2, 2), torch.ones(3, 3)).tril().bool()
print(torch.nn.functional.scaled_dot_product_attention(x, x, x, attn_mask=mask))

# %% [markdown]
# Your op gives the same numbers from the offsets alone.

# %%
x = Tensor(np.random.default_rng(0).normal(size=(5, 1, 2)))  # the same tokens, with 1 head
with trying():
    print(VarlenAttention.apply(x, x, x, np.array([0, 2, 5]), True)[:, 0])

# %% [markdown]
# ## A question
#
# A friend hides the other sequences in a different way. They apply softmax to the whole row of
# scores, and *afterwards* set the hidden weights to 0. No value of another sequence gets into the
# result. Does their attention still leak? Explain, and say how you would show it.

# %% [markdown] question="mask_after_softmax" points=2
# Yes. Softmax divides by a sum over the whole row, and that sum includes the scores for the other
# sequences' keys. So the weights that remain add up to less than 1, and how much less depends on
# those keys. To show it, run one sequence alone and then in a batch, as `has_leak` does: in the
# batch its result is smaller. Or change only another sequence, and see this one's result change.
#
# **Rubric.**
#
# - 1 point: it leaks, because the other sequences' keys are in the sum that softmax divides by.
# - 1 point: a test that would show it, such as comparing alone with packed, changing another
#   sequence, or finding a gradient on another sequence's rows.
