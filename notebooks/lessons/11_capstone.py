# %% [markdown]
# # Capstone: where is the stress?
#
# In a spoken English word, one syllable is **stressed**: it is louder and longer than the others.
# We say PHO-to-graph, pho-TO-gra-phy and pho-to-GRA-phic. The spelling does not show the stress,
# and gives only clues. In this lesson a GRU reads a word letter by letter, and predicts which
# syllable is stressed: the last, the second last, the third last, or an earlier one. These four
# possible answers are called **classes**.
#
# You write the three parts that every project of this kind needs: a function that makes a batch, a
# model, and a training step. Then you train, on the framework that you built if you wish, and
# measure what packing is good for. Allow about 90 minutes. This notebook needs none of the others.

# %% tags=["setup"]
import numpy as np

from mytorch_lite import Tensor, nn
from mytorch_lite.capstone import STRESSES, encode, load_words
from mytorch_lite.checks import check, debug
from mytorch_lite.nn.functional import cross_entropy
from mytorch_lite.nn.util import PackedSequence, clip_grad_norm_, pack_sequence

# %% [markdown]
# ## The words
#
# The data is a sample of Carnegie Mellon University's Pronouncing Dictionary: American English,
# with many names. An *example* is a word and its class, an index into `STRESSES`. `encode` turns
# the letters into integer *tokens*. We keep some words out of training, and call them *held out*.
# They show whether the model has learned rules that work for new words, or has only memorised the
# training words.

# %%
training, held_out = load_words()
for word, stress in training[:4]:
    print(f"{word:10} {stress} = {STRESSES[stress]:12} {encode(word)}")

commonest = np.bincount([stress for _, stress in held_out]).max() / len(held_out)
print(f"\n{len(training)} training words, {len(held_out)} held out")
print(f"Always guessing the commonest class gets {commonest:.0%} right.")

# %% [markdown]
# ## A batch
#
# A function that turns a list of examples into a batch is called a *collate* function. Ours packs
# the words, as in lesson 07. Integer tokens pack like any other data:

# %%
pack_sequence([Tensor(np.array([1, 20])), Tensor(np.array([3, 1, 2]))])  # "at" and "cab"

# %% [markdown]
# The data is now in sorted order, but `unsorted_indices` remembers yours, and the GRU will hand its
# last states back in that order. So nothing else needs sorting.


# %% exercise="collate"
def collate(examples: list[tuple[str, int]]) -> tuple[PackedSequence, Tensor]:
    """Make a batch from B examples, each a (word, stress). Return (letters, stresses).

    `letters` packs the words' integer tokens, so its data has shape (all the letters,).
    `stresses` is an integer Tensor of shape (B,). Both keep the order of `examples`: unpacking
    `letters` gives the words as they came.
    """
    letters = pack_sequence([Tensor(encode(word)) for word, _ in examples])
    stresses = Tensor(np.array([stress for _, stress in examples]))
    return letters, stresses


# %% check="collate" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The example above does it for two words whose tokens were typed in by hand.
#
# </details>
# <details><summary>A plan</summary>
#
# Make one Tensor of tokens for each word, and pack that list. Gather the stresses in one integer
# array, and wrap it in a Tensor. Sort nothing.
#
# </details>

# %% [markdown]
# ## The model
#
# With $N$ letters in a batch of $B$ words, the data passes through three layers:
#
# 1. `nn.Embedding(vocabulary_size, E)` takes a Tensor of tokens, $(N,)$, and gives a learned vector
#    for each, $(N, E)$. It is the embedding table of lesson 04, with a row for each letter.
# 2. `nn.GRU(E, H)` takes a PackedSequence of vectors and gives `output, h_n`: the state after every
#    letter, packed, and each word's last state, $(1, B, H)$.
# 3. `nn.Linear(H, C)` takes a state for each word, $(B, H)$, and gives a score for each of the $C$
#    classes, $(B, C)$.
#
# The first axis of `h_n` counts layers and directions, and we have one of each. Return the scores
# as they are. The next section turns them into probabilities, with a function called softmax.
#
# A model is a subclass of `nn.Module`. Its `__init__` keeps the layers as attributes, which is how
# `parameters()` finds their weights, and calling the model runs its `forward`. Only recurrent
# layers accept a PackedSequence. Other layers treat each step by itself, so you apply them to
# `data`, and `_replace` puts the result in a PackedSequence with the same sizes and indices. Here
# is a model that does only that:


# %%
class Widen(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.linear = nn.Linear(size, 2 * size)

    def forward(self, steps):
        return steps._replace(data=self.linear(steps.data))


widen = Widen(3)
print([name for name, _ in widen.named_parameters()])
print(widen(pack_sequence([Tensor.ones(1, 3), Tensor.ones(4, 3)])).data.shape)


# %% exercise="StressModel"
class StressModel(nn.Module):
    """Reads each word's letters with a GRU, and scores the classes from its last state."""

    def __init__(
        self, vocabulary_size: int, embedding_size: int, hidden_size: int, classes: int
    ) -> None:
        """Keep three layers: `self.embedding`, `self.gru` and `self.output`, the linear one.

        The GRU has one layer and one direction, and every layer has its default options.
        """
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, embedding_size)
        self.gru = nn.GRU(embedding_size, hidden_size)
        self.output = nn.Linear(hidden_size, classes)

    def forward(self, letters: PackedSequence) -> Tensor:
        """From the packed tokens of B words to raw scores of shape (B, classes), with no softmax.

        Row i belongs to word i in the caller's order. The GRU starts from zeros.
        """
        vectors = self.embedding(letters.data)
        _, h_n = self.gru(letters._replace(data=vectors))
        return self.output(h_n[0])


# %% check="StressModel" part="forward" points=3

# %% check="StressModel" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `forward` begins like `Widen.forward`. Of the two things that the GRU returns, which has exactly
# one row for each word?
#
# </details>
# <details><summary>A plan</summary>
#
# Look up the vectors of the flat tokens. Wrap them with the batch's sizes and its indices, and run
# the GRU. Take the first axis off `h_n`, in a way that works when B is 1 too, and apply the linear
# layer.
#
# </details>

# %% [markdown]
# ## From scores to a loss
#
# The model gives one score for each class. Scores can be any numbers, and a higher score means a
# more likely class. **Softmax** turns them into probabilities. It takes $e$ to the power of each
# score, which makes them positive, and divides by the total, so that they add up to 1:
#
# $$p_i = \frac{e^{s_i}}{\sum_j e^{s_j}}$$
#
# The loss for one word is $-\log p$, where $p$ is the probability that the model gave to the *true*
# class. It is 0 if $p = 1$, and grows without limit as $p$ goes to 0. This loss is called
# **cross-entropy**. Here it is for one word, for each class that could be the true one:

# %%
scores = np.array([2.0, 1.0, 0.0, -1.0])
probabilities = np.exp(scores) / np.exp(scores).sum()
print("probabilities:", probabilities.round(2))
print("losses:       ", -np.log(probabilities).round(2))

print("cross_entropy, if class 1 is true:", cross_entropy(Tensor([scores]), Tensor([1])))

# %% [markdown]
# `cross_entropy(scores, stresses)` does both steps for a batch, and returns the mean of the words'
# losses. It applies the softmax itself, which is why your model returns plain scores.
#
# ## A training step
#
# One step of training lowers that loss a little, by gradient descent as in lesson 03. There you
# moved the weights yourself. Here you are given an **optimiser**, an object that holds the weights
# and a rule for moving them. Besides computing the loss, a step needs these four calls. They are
# listed in the wrong order, and you must find the right one:
#
# - `optimizer.step()` moves each weight, using its `.grad`.
# - `clip_grad_norm_(model.parameters(), max_norm)` **clips** the gradients. Think of all of them as
#   one long vector: if its length is above `max_norm`, it is scaled down to that length. This
#   protects the weights from an exploding gradient (lesson 09).
# - `optimizer.zero_grad()` removes the old gradients.
# - `loss.backward()` *adds* the loss's gradients to `.grad`.


# %% exercise="training_step"
def training_step(model, optimizer, letters, stresses, max_norm: float) -> float:
    """Move the model's weights once, by this batch's gradients alone, clipped to `max_norm`.

    `model(letters)` gives the scores. Return the batch's mean cross entropy before the move,
    as a number and not a Tensor. The first step finds no gradients in the model, and each later
    one finds what the step before it left.
    """
    optimizer.zero_grad()
    loss = cross_entropy(model(letters), stresses)
    loss.backward()
    clip_grad_norm_(model.parameters(), max_norm)
    optimizer.step()
    return loss.item()


# %% check="training_step" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# For each of the four calls, ask what must be in `.grad` at that moment. What is in it when the
# second step begins?
#
# </details>
# <details><summary>A plan</summary>
#
# Forget the old gradients, compute the loss, compute its gradients, clip them, and move. `.item()`
# gives the number in a Tensor.
#
# </details>

# %% [markdown]
# ## Training
#
# The exercises end here. Below, only the closing question is graded. Now choose what to train on.
# To use your own ops, engine and packing, save your notebooks and run
#
# ```
# mytorch-lite export --out .
# ```
#
# in a terminal, in this notebook's folder. That writes the package `my_mytorch`, from your answers
# to the earlier lessons. Where an answer does not pass yet, it uses ours. Then change the first
# line of the next cell, and run it. Your three answers stay as they are, and must not import
# `my_mytorch`. `train` runs them with `Tensor`, `nn` and the other names of the package you choose.
# A browser tab has no terminal, so keep the first line as it is there.

# %%
framework = "mytorch_lite"  # or "my_mytorch"

packed = padded = None  # the two models, until they are trained

# %% [markdown]
# `train` shuffles the words, and calls your `collate` and `training_step` on batches of 64, with a
# learning rate that falls towards zero. Its optimiser is Adam, a kind of gradient descent that
# adapts the step size for each weight. An *epoch* is one pass over the training words, and all six
# take about a minute in a browser tab, and less elsewhere.
#
# **Predict, then run:** what is the loss of a model that gives each of the four classes a
# probability of 1/4?

# %% tags=["slow"]
from mytorch_lite.capstone import train

packed = train(collate, StressModel, training_step, framework)

# %% [markdown]
# The loss starts near $-\log(1/4) \approx 1.39$, and the model should end with about four in five
# of the held-out words right.
#
# ## Try any word
#
# Each column is what the model would say if the word ended at that letter. If you have just trained
# the model, run this cell again.
#
# **Predict, then try:** does the beginning or the end of a word decide its stress? Compare
# *photograph*, *photography* and *photographic*, then invent a word and give it the endings
# *-ation*, *-ity* and *-eer*.

# %% tags=["picture"]
from mytorch_lite.capstone import stress_explorer

stress_explorer(packed)

# %% [markdown]
# The end decides. The model stresses *-ation* on the second last syllable and *-ity* on the third
# last, even in a word that it has never seen. English stresses *-eer* on the last syllable, as in
# *engineer*. But only six training words have that ending, so the model often gets it wrong.
#
# ## What packing is good for
#
# The common shortcut is to pad every word to the longest in its batch, and to read the GRU's state
# at the last step. We can try that with the same three answers, by padding the words before
# `collate` sees them. The padding `_` has a token, 0, and a learned vector like any letter.

# %%
from mytorch_lite.capstone import pad_words

print(pad_words([("guitar", 0), ("pandemic", 1)]))
print(pad_words([("guitar", 0), ("responsibility", 2)]))
print(pad_words([("guitar", 0)]))

# %% [markdown]
# Train that model from the same first weights, on the same batches. Then test both models twice: on
# 64 words at a time, as in training, and on one at a time, as a user would ask.
#
# **Predict, then run:** which of the four results will be the lowest?

# %% tags=["slow"]
padded = train(collate, StressModel, training_step, framework, padded=True)

# %% tags=["slow"]
if packed and padded:
    print("          64 at a time   one at a time")
    for name, run in [("packed", packed), ("padded", padded)]:
        print(f"{name:8}{run.accuracy(batch_size=64):14.1%}{run.accuracy(batch_size=1):16.1%}")
else:
    print("Train both models first: run the two cells that call train.")

# %% [markdown]
# In batches, the padded model is at most one or two percentage points worse. A GRU can learn to
# keep its state across the padding, so the training curves give no warning. But that model's
# prediction for a word depends on the other words in the batch, and on single words it does much
# worse. The packed model gives a word the same prediction in every batch. That is the main benefit
# of packing.
#
# ## The same in torch
#
# Your three answers are torch code already, except for the imports and two details:
# `torch.tensor(...)` stands for `Tensor(...)`, and torch's `pack_sequence` needs
# `enforce_sorted=False`. The cell below gives your model and torch's layers the same first
# weights, and trains both on a few batches. Each row is one step: your loss, then torch's.

# %% tags=["slow"]
from mytorch_lite.capstone import first_losses

first_losses(collate, StressModel, training_step, framework)

# %% [markdown]
# ## A torch program on your framework
#
# Your framework can also run programs that were written for torch. Save this as `train.py`, beside
# your exported `my_mytorch`:
#
# ```python
# import torch
# from torch import nn
#
# torch.manual_seed(0)
# text = torch.tensor(list(b"a framework of your own"))
# model = nn.ModuleList([nn.Embedding(128, 16), nn.GRU(16, 32), nn.Linear(32, 128)])
# embedding, gru, output = model
# optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
# for step in range(10):
#     states, _ = gru(embedding(text[:-1]))
#     loss = nn.functional.cross_entropy(output(states), text[1:])
#     optimizer.zero_grad()
#     loss.backward()
#     optimizer.step()
#     print(f"loss {loss.item():.3f}")
# ```
#
# Then run it twice in a terminal:
#
# ```
# python train.py
# python -m my_mytorch.as_torch train.py
# ```
#
# The first run is on torch. In the second, `import torch` gets your ops, your engine and your GRU.
# Both print the same losses.

# %% [markdown]
# ## A question
#
# A word that comes alone has no padding at all, which sounds like the easiest case. Why does the
# padded model do worst on it? Name a way to fix that model while keeping its padded batches.

# %% [markdown] question="why_padding_fails_alone" points=2
# In a batch of 64 nearly every word is shorter than the longest, so in training the last state
# nearly always came after several steps of padding. The model learned to rely on them: the first
# `_` tells it that the word has ended, and it may take further steps to settle on its answer. A
# word that comes alone gets none, and the linear layer reads a kind of state that it was hardly
# trained on. To fix it, read each word's state at its own step `length - 1`, which no padding has
# touched. That gives the packed model's results, and wastes only the work on the padding.
#
# **Rubric.**
#
# - 1 point: says that in training the last state nearly always came after padding, so a word with
#   none is unlike what the model learned from.
# - 1 point: names a fix that works, such as reading each word's state at its own last step, masking
#   the state's update on padding, or padding single words as in training.
