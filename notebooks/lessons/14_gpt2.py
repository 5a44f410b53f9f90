# %% [markdown]
# # GPT-2 on your own framework
#
# GPT-2 is a language model: it reads tokens, and gives logits for the next one. Its trained weights
# are public. The code that uses them is short, and in this lesson you write it:
#
# ```
#     tokens    (N,)
#        |      look up a vector for each token and its position
#        x      (N, E)
#        |      a block: attention, then a small network for each token      six times
#        x      (N, E)
#        |      normalise, and score every token of the vocabulary
#     logits    (N, V)
# ```
#
# We use a small version, DistilGPT2. It has $E = 768$ numbers for each token, 12 heads, and a
# vocabulary of $V = 50{,}257$. At the end it writes text, shows what the three packing bugs cost,
# and learns from a book. Allow two hours. The exercises use tiny random weights, and need no
# download.

# %% tags=["setup"]
import math
from collections.abc import Callable

import numpy as np

from mytorch_lite import Tensor, cat, chunk, split
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.attention import attention, varlen_attention
from mytorch_lite.nn.offsets import (
    cu_seqlens_from_lengths,
    fill_batches,
    next_token_targets,
    token_positions,
)
from mytorch_lite.nn.projection import project
from mytorch_lite.nn.softmax import CrossEntropy
from mytorch_lite.nn.validation import (
    IGNORE,
    require_embeddable,
    require_heads,
    require_qkv,
    require_some_target,
)
from mytorch_lite.validation import require_tensor
from mytorch_lite.widgets import derivative_explorer

# %% [markdown]
# ## From tokens to vectors
#
# The model has a table with a learned vector for each token. Looking tokens up in it is called
# **embedding** them, and it is only indexing:

# %%
table = Tensor([[0.0, 0.1], [1.0, 1.1], [2.0, 2.1]], requires_grad=True)  # 3 tokens, E = 2
table[np.array([2, 0, 2])]

# %% [markdown]
# A second table has a learned vector for each *position*. The model adds the two vectors, so it
# knows both what a token is and where it stands. The functions of lessons 12 and 13 are imported
# above, and you may use them.

# %% exercise="embed_tokens"

# %% check="embed_tokens" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Which of the three bugs of lesson 12 could you make here?
#
# </details>
# <details><summary>A plan</summary>
#
# Get the positions with `token_positions`. Index one table with the tokens and the other with the
# positions, and add the results.
#
# </details>
#
# ## Layer normalisation
#
# As vectors pass through many layers, their numbers can grow very large. **Layer norm** brings each
# row back to a mean of 0 and a variance of 1. Then it multiplies by a learned `weight`, and adds a
# learned `bias`.
#
# Take the row `[1, 5]`. Its mean is 3, so its distances from the mean are `[-2, 2]`. The
# **variance** is the mean of their squares, 4. Dividing by $\sqrt{4}$ gives `[-1, 1]`. We add
# $10^{-5}$ to the variance first, so that we never divide by 0.
#
# Each row is treated alone, so nothing can leak. A Tensor has `.mean(dim=..., keepdim=True)` and
# `.sqrt()`.

# %% exercise="layer_norm"

# %% check="layer_norm" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The mean and the variance both have shape `(N, 1)`. Both depend on `x`, so both must stay in the
# graph.
#
# </details>
# <details><summary>A plan</summary>
#
# Subtract each row's mean. Square the distances, and take each row's mean again. Add the small
# number, take the square root, and divide the distances by it. Apply the weight, and then the bias.
#
# </details>
#
# ## GELU
#
# **GELU** is a ReLU with a smooth corner. It is nearly 0 for very negative $x$, and nearly $x$ for
# large $x$. GPT-2 was trained with this formula, so we must use exactly the same one:
#
# $$y = \tfrac{1}{2} \, x \, (1 + \tanh u), \qquad u = \sqrt{2 / \pi} \; (x + 0.044715 \, x^3)$$
#
# It runs on the largest arrays in a block, so make it one op with its own backward. You need the
# product rule and the chain rule. The slope of $\tanh u$ in $u$ is $1 - \tanh^2 u$.

# %% exercise="GELU"

# %% check="GELU" part="forward" points=1

# %% check="GELU" part="backward" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# $y$ is a product of two factors, $\frac{1}{2} x$ and $1 + \tanh u$. Both depend on $x$, so the
# slope has two terms.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep $x$ and $\tanh u$ on `ctx`. The first term is the slope of $\frac{1}{2} x$, times the second
# factor. The second term is $\frac{1}{2} x$, times the slope of tanh, times the slope of $u$ in
# $x$. Multiply their sum by the arriving gradient.
#
# </details>

# %% [markdown]
# **Predict, then try:** the slope of ReLU is always 0 or 1. Can the slope of GELU be below 0?

# %% tags=["picture"]
derivative_explorer(GELU)

# %% [markdown]
# ## Making queries, keys and values
#
# `project(x, weight, bias)` is given to you. It is a linear layer: `x @ weight + bias`. GPT-2 uses
# one such layer to turn each token's $E$ numbers into $3E$. Those are the query, the key and the
# value of every head, side by side. Here is one row, for 2 heads and $D = 2$:
#
# ```
#     column     0   1    2   3  |  4   5    6   7  |  8   9   10  11
#                     query      |        key       |       value
#               head 0   head 1  | head 0   head 1  | head 0   head 1
# ```

# %% exercise="split_heads"

# %% check="split_heads" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Cut at the two bars first. `split` takes the size of a piece, and not the number of pieces.
#
# </details>
# <details><summary>A plan</summary>
#
# Split the columns into three equal parts. In each part, the heads already follow each other, so
# a reshape turns $E$ columns into `heads` rows of $D$.
#
# </details>
#
# ## A block
#
# A **block** has two halves. In the first, tokens look at each other. In the second, each token
# goes through a small network by itself. Each half ends with `x = x + result`, so what was in
# `x` is never lost. This is called a **residual** connection. Do not write `x += result`, which
# would change the caller's Tensor.
#
# The table gives every step, with the name that its weights have in GPT-2's file. A step takes the
# result of the step before it. In those names, `ln` is layer norm and `attn` is attention. `mlp`,
# for "multi-layer perceptron", is the small network. `c_attn`, `c_fc` and `c_proj` are all linear
# layers: the first makes queries, keys and values, `c_fc` widens each row, and `c_proj` gives the
# $E$ numbers that are added to `x`.
#
# | half | step | weights | shape after it |
# |---|---|---|---|
# | 1 | `layer_norm` of `x` | `ln_1` | `(N, E)` |
# | 1 | `project` | `attn.c_attn` | `(N, 3E)` |
# | 1 | `split_heads`, then `attend` | | `(N, heads, D)` |
# | 1 | join the heads, with a reshape | | `(N, E)` |
# | 1 | `project`, then `x = x + ...` | `attn.c_proj` | `(N, E)` |
# | 2 | `layer_norm` of the new `x` | `ln_2` | `(N, E)` |
# | 2 | `project`, then `GELU.apply` | `mlp.c_fc` | `(N, 4E)` |
# | 2 | `project`, then `x = x + ...` | `mlp.c_proj` | `(N, E)` |
#
# `attend` is a function that your block is given. For a packed batch, it is the causal varlen
# attention of lesson 13, and it knows the batch's offsets, so you do not pass them. It is the only
# step in which rows meet, so the rest of the block need not know where a text ends.

# %% exercise="transformer_block"

# %% check="transformer_block" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write one line for each row of the table. Give the results their own names, so that `x` is still
# there when you need to add to it.
#
# </details>
# <details><summary>A plan</summary>
#
# Every layer takes its input, then `weights[name + ".weight"]`, then `weights[name + ".bias"]`.
# Write `x = x + ...` twice, at the end of each half. What you add to is `x` from *before* that
# half's layer norm.
#
# </details>
#
# ## Writing, one token at a time
#
# To write text, the model predicts a token, adds it to the text, and predicts again. This is called
# **decoding**. Must it compute the whole text again each time? No: attention is causal, so a new
# token changes nothing in the rows before it.
#
# The new token only needs the keys and values of the earlier tokens. So each block keeps them, in
# a **cache**, which grows by one row at each step:
#
# ```
#     new token    cached keys    its query looks at
#     the          (none)         k0
#     cat          k0             k0 k1
#     sat          k0 k1          k0 k1 k2
# ```
#
# While the model writes, your `decoding_step` does the work of `attend` in your block. Use
# `attention(query, key, value)` from lesson 13. It wants the heads in front: `(heads, rows, D)`.

# %% exercise="decoding_step"

# %% check="decoding_step" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The new token looks at itself too, so the cache must grow first. Is there any later token to hide?
#
# </details>
# <details><summary>A plan</summary>
#
# Join the new key to the end of the past keys with `cat`, and do the same for the values. Swap the
# first two dims of the query, the keys and the values, and call `attention` with no mask. Swap the
# result's dims back. Return the keys and values as they were before the swap.
#
# </details>
#
# ## The loss of a packed batch
#
# To train, we need one number for the whole batch. `CrossEntropy.apply(logits, targets)` gives a
# loss for each row, with 0 where the target is `IGNORE`. Those rows must not count in the mean. For
# lengths 2, 3 and 1 there are six rows, but only $1 + 2 + 0 = 3$ predictions.

# %% exercise="packed_loss"

# %% check="packed_loss" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# You have written every piece before. What is left is the number to divide by.
#
# </details>
# <details><summary>A plan</summary>
#
# Get the logits from the model, and the targets from `next_token_targets`. Add up the rows' losses,
# and divide by the number of targets that are not `IGNORE`.
#
# </details>
#
# ## The real model
#
# The exercises end here. Below, only the closing question is graded. Once your answers pass, the
# next cells put DistilGPT2's weights into them. **The first run downloads 353 MB.** If you have no
# connection, set `source` to a folder that holds the model's `config.json`, `model.safetensors` and
# `tokenizer.json`.
#
# The model always runs this lesson's answers, also if you change one after loading it. To run it on
# your ops, your engine and your attention too, save your notebooks and run
# `mytorch-lite export --out .` in a terminal, as in lesson 11. Then change `framework`, and run the
# next two cells.

# %%
from mytorch_lite.capstone.finale import is_loaded, load_gpt2, load_sentences

framework = "mytorch_lite"  # or "my_mytorch"
source = "distilbert/distilgpt2"  # or a folder

model = None  # until it is loaded

# %% tags=["slow"]
model = None  # if there is an older one, free its memory first
model, tokenizer = load_gpt2(
    source, framework, embed_tokens, layer_norm, transformer_block, decoding_step, packed_loss
)

# %% [markdown]
# A **tokenizer** turns text into tokens, and back. GPT-2's tokens are common words, and pieces of
# rarer ones. `generate` starts from a **prompt**, and adds the likeliest token again and again.
# Try a prompt of your own. The model is small and learned from web pages, so it may repeat itself,
# or write things that are false or rude.

# %% tags=["slow"]
if is_loaded(model):
    prompt = tokenizer.encode("When I opened the door, I saw").ids
    print(prompt, "=", [tokenizer.decode([token]) for token in prompt])
    print(tokenizer.decode(model.generate(prompt, 6)))

# %% [markdown]
# ## Packed equals alone
#
# Now score four texts in one batch, and then each text alone. `model(tokens, cu_seqlens)` gives the
# logits. If nothing leaks, they differ only by rounding.


# %% tags=["slow"]
def pack(texts):
    """The tokens of all the texts, end to end, and their offsets."""
    pieces = [tokenizer.encode(text).ids for text in texts]
    return np.concatenate(pieces), cu_seqlens_from_lengths([len(piece) for piece in pieces])


texts = [
    "The cat sat on the mat and went to sleep.",
    "Paris is the capital of France.",
    "Please close the door when you leave the room.",
    "Water boils at one hundred degrees.",
]
if is_loaded(model):
    tokens, cu_seqlens = pack(texts)
    logits = model(tokens, cu_seqlens)
    print("packed   alone")
    for i, text in enumerate(texts):
        its_logits = logits[cu_seqlens[i] : cu_seqlens[i + 1]]
        packed = model.loss_of(its_logits, *pack([text])).item()
        alone = model.loss(*pack([text])).item()
        print(f"{packed:6.3f}  {alone:6.3f}   {text}")

# %% [markdown]
# ## What the three bugs cost
#
# The offsets are used in three places: for the positions, for attention, and for the targets. Each
# bug is the same mistake in one place: treating the batch as one long text, with offsets `[0, N]`.
# Predict first: which bug raises the loss most? What happens with all three together?

# %% tags=["slow"]
if is_loaded(model):
    tokens, right = pack(texts)
    wrong = np.array([0, len(tokens)])
    for name, for_positions, for_attention, for_targets in [
        ("no bug", right, right, right),
        ("positions do not restart", wrong, right, right),
        ("a target crosses a boundary", right, right, wrong),
        ("attention leaks", right, wrong, right),
        ("all three", wrong, wrong, wrong),
    ]:
        logits = model.predict(model.embed(tokens, for_positions), for_attention)
        print(f"{model.loss_of(logits, tokens, for_targets).item():6.3f}   {name}")

# %% [markdown]
# ## Teach it a book
#
# To **fine-tune** a model is to train it a little more, on new text. Ours is Lewis Carroll's
# *Alice's Adventures in Wonderland* (1865, public domain). We train on sentences from the first ten
# chapters. The *held-out* sentences come from the last two and are never trained on, so their loss
# shows whether the model has learned the book's style.
#
# Training all 82 million weights would need too much memory. So they are **frozen**: they do not
# require grad. We unfreeze only the layer norms, about 20,000 numbers. The loop is that of lesson
# 11, and takes about two minutes. You may interrupt it. If you run it again, it goes on from the
# weights that it has reached.


# %% tags=["slow"]
def batches_of(texts, budget=256):
    lengths = [len(tokenizer.encode(text).ids) for text in texts]
    return [pack([texts[i] for i in batch]) for batch in fill_batches(lengths, budget)]


if is_loaded(model):
    from importlib import import_module

    training, held_out = load_sentences()
    training, held_out = batches_of(training)[:60], batches_of(held_out)[:3]

    norms = [weight for name, weight in model.named_parameters() if "ln_" in name]
    for weight in norms:
        weight.requires_grad = True
    optimizer = import_module(f"{framework}.optim").Adam(norms, lr=0.003)

    def report(step):
        loss = np.mean([model.loss(*batch).item() for batch in held_out])
        print(f"step {step:2} of {len(training)}: held-out loss {loss:.3f}")

    report(0)
    for step, batch in enumerate(training, 1):
        optimizer.zero_grad()
        model.loss(*batch).backward()
        optimizer.step()
        if step % 10 == 0:
            report(step)

# %% [markdown]
# The held-out loss should fall from about 4.5 to about 3.8. Here is the first prompt again. It may
# still repeat itself: always taking the likeliest token often leads a small model into a loop.

# %% tags=["slow"]
if is_loaded(model):
    print(tokenizer.decode(model.generate(prompt, 20)))

# %% [markdown]
# ## The same in torch
#
# torch has your layer norm and your GELU under almost the same names. The library `transformers`
# builds GPT-2 from them, and with the same weights it gives the same logits as your model.

# %% tags=["slow"]
import torch

normal = torch.nn.functional.layer_norm(torch.tensor([[1.0, 5.0, -3.0]]), [3])
print(torch.nn.functional.gelu(normal, approximate="tanh"))

# %%
with trying():
    print(GELU.apply(layer_norm(Tensor([[1.0, 5.0, -3.0]]), Tensor.ones(3), Tensor.zeros(3))))

# %% [markdown]
# ## A question
#
# On our four texts, the right loss is 4.29. With only the positions wrong it is 7.71, but with all
# three bugs together it is 4.38. Why do three bugs look better than one? Why is the result still
# wrong, and which test would show that?

# %% [markdown] question="three_bugs" points=3
# With all three bugs, the model correctly reads *one long text*, made of our four. It was trained
# on such input, so its loss looks normal. With only the positions wrong, a text's first token has a
# late position but nothing before it to look at, which never happened in training.
#
# The result is still wrong, because we asked about four separate texts. Each text's logits now
# depend on the texts that happen to stand before it, and the model is scored on guessing how an
# unrelated text begins. The size of the loss cannot show this. Comparing each text's logits in the
# batch with its logits alone does.
#
# **Rubric.**
#
# - 1 point: the three bugs together treat the batch as one long text, which is normal input for the
#   model.
# - 1 point: a text's result then depends on its neighbours, or targets cross the boundaries.
# - 1 point: a test that compares packed with alone, or that changes or reorders the other texts.
