import numpy as np

from mytorch_lite import Tensor, nn, stack
from mytorch_lite.capstone import encode, pad_words
from mytorch_lite.nn.functional import cross_entropy, log_softmax
from mytorch_lite.nn.util import (
    PackedSequence,
    clip_grad_norm_,
    pack_padded_sequence,
    pack_sequence,
    pad_packed_sequence,
    pad_sequence,
    unpack_sequence,
)
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("11_capstone")


@wrong("collate", "the batch comes back sorted")
def _(examples):
    return model.collate(sorted(examples, key=lambda example: len(example[0]), reverse=True))


@wrong("collate", "overwrites its input")
def _(examples):
    examples.sort(key=lambda example: -len(example[0]))
    return model.collate(examples)


@wrong("collate", named("stresses in sorted order", "the stresses are in another order"))
def _(examples):
    letters, stresses = model.collate(examples)
    return letters, stresses[letters.sorted_indices]


@wrong("collate", named("pads the words", "a word is longer than it was"))
def _(examples):
    return model.collate(pad_words(examples))


@wrong("collate", named("tokens of its own", "every token is 1 too small"))
def _(examples):
    words = [Tensor([ord(letter) - ord("a") for letter in word]) for word, _ in examples]
    return pack_sequence(words), model.collate(examples)[1]


@wrong("collate", "not the pair (letters, stresses)")
def _(examples):
    return model.collate(examples)[::-1]


@wrong("collate", "floats where integers belong")
def _(examples):
    stresses = np.zeros(len(examples))
    for i, (_, stress) in enumerate(examples):
        stresses[i] = stress
    return model.collate(examples)[0], Tensor(stresses)


@wrong("collate", named("a dict merges repeated words", "an example is missing"))
def _(examples):
    return model.collate(list(dict(examples).items()))


@wrong("collate", named("drops the token 0", None))
def _(examples):
    return model.collate([(word.strip("_"), stress) for word, stress in examples])


@right("collate")
def _(examples):
    words, stresses = zip(*examples, strict=True)
    padded = pad_sequence([Tensor(encode(word).astype(np.int32)) for word in words])
    return [pack_padded_sequence(padded, list(map(len, words))), Tensor(list(stresses))]


@right("collate")
def _(examples):
    """Ties in the other order."""
    order = np.argsort([len(word) for word, _ in examples], kind="stable")[::-1]
    letters = pack_sequence([Tensor(encode(examples[i][0])) for i in order], enforce_sorted=True)
    stresses = Tensor([stress for _, stress in examples])
    return PackedSequence(letters.data, letters.batch_sizes, order), stresses


class Reader(model.StressModel):
    def read(self, letters):
        return self.gru(letters._replace(data=self.embedding(letters.data)))


@wrong("StressModel", "not the three layers")
class _(Reader):
    def __init__(self, vocabulary_size, embedding_size, hidden_size, classes):
        self.embedding = nn.Embedding(vocabulary_size, embedding_size)
        self.gru = nn.GRU(embedding_size, hidden_size)
        self.sizes = hidden_size, classes

    def forward(self, letters):
        return nn.Linear(*self.sizes)(self.read(letters)[1][0])


@wrong("StressModel", "a layer of the wrong size")
class _(Reader):
    def __init__(self, vocabulary_size, embedding_size, hidden_size, classes):
        super().__init__(vocabulary_size, embedding_size, hidden_size, 4)


@wrong("StressModel", named("a PackedSequence given to the embedding", None))
class _(Reader):
    def forward(self, letters):
        return self.output(self.gru(self.embedding(letters))[1][0])


@wrong("StressModel", "the batch read as one long word")
class _(Reader):
    def forward(self, letters):
        return self.output(self.gru(self.embedding(letters.data))[1][0])


@wrong(
    "StressModel", named("keeps the first axis of h_n", "the scores have an extra axis in front")
)
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[1])


@wrong(
    "StressModel",
    named("loses the batch axis of one word", "fails only when a size is 1"),
)
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[1].squeeze())


@wrong("StressModel", named("scores every letter", "a row of scores for each letter"))
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[0].data)


@wrong("StressModel", "rows in sorted order")
class _(Reader):
    def forward(self, letters):
        vectors = PackedSequence(self.embedding(letters.data), letters.batch_sizes)
        return self.output(self.gru(vectors)[1][0])


@wrong("StressModel", "unsorts twice")
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[1][0][letters.unsorted_indices])


@wrong("StressModel", "scores the last rows of the packed output")
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[0].data[-letters.batch_sizes[0] :])


@wrong("StressModel", "shorter words are scored from padding")
class _(Reader):
    def forward(self, letters):
        return self.output(pad_packed_sequence(self.read(letters)[0])[0][-1])


@wrong(
    "StressModel",
    named("a softmax in the model", "the scores are probabilities, or their logarithms"),
)
class _(Reader):
    def forward(self, letters):
        return log_softmax(super().forward(letters))


@wrong("StressModel", "leaves the graph")
class _(Reader):
    def forward(self, letters):
        vectors = Tensor(self.embedding.weight.data[letters.data.data])
        return self.output(self.gru(letters._replace(data=vectors))[1][0])


@wrong("StressModel", named("keeps the first order", "fails only after a call on other words"))
class _(Reader):
    def forward(self, letters):
        order = vars(self).setdefault("order", letters.sorted_indices)
        return super().forward(PackedSequence(letters.data, letters.batch_sizes, order))


@wrong("StressModel", named("the first states", "a word is scored from another state"))
class _(Reader):
    def forward(self, letters):
        return self.output(self.read(letters)[0].data[letters.unsorted_indices])


@right("StressModel")
class _(nn.Module):
    def __init__(self, vocabulary_size, embedding_size, hidden_size, classes):
        self.output = nn.Linear(hidden_size, classes)
        self.gru = nn.GRU(input_size=embedding_size, hidden_size=hidden_size)
        self.embedding = nn.Embedding(vocabulary_size, embedding_size)

    def forward(self, letters):
        words = [self.embedding(word) for word in unpack_sequence(letters)]
        states, _ = self.gru(pack_sequence(words))
        return stack([self.output(word[-1]) for word in unpack_sequence(states)])


def step_that(*calls):
    """A training step that makes these calls, in this order, after computing the loss."""

    def training_step(model, optimizer, letters, stresses, max_norm):
        loss = cross_entropy(model(letters), stresses)
        actions = {
            "zero": optimizer.zero_grad,
            "backward": loss.backward,
            "clip": lambda: clip_grad_norm_(model.parameters(), max_norm),
            "step": optimizer.step,
        }
        for call in calls:
            actions[call]()
        return float(loss)

    return training_step


wrong("training_step", "gradients pile up")(step_that("backward", "clip", "step"))
wrong("training_step", "the weights never move")(step_that("zero", "backward", "clip"))
wrong("training_step", "the weights never move")(step_that("backward", "zero", "clip", "step"))
wrong("training_step", "the step uses unclipped gradients")(
    step_that("zero", "clip", "backward", "step")
)
wrong("training_step", "the step uses unclipped gradients")(
    step_that("zero", "backward", "step", "clip")
)
right("training_step")(step_that("backward", "clip", "step", "zero"))


@wrong("training_step", named("a Tensor where a float belongs", "the loss is a Tensor"))
def _(*arguments):
    return Tensor(model.training_step(*arguments))


@wrong("training_step", named("does not return the loss", "the loss is None"))
def _(*arguments):
    model.training_step(*arguments)


@wrong("training_step", "each gradient clipped alone")
def _(network, optimizer, letters, stresses, max_norm):
    optimizer.zero_grad()
    (loss := cross_entropy(network(letters), stresses)).backward()
    for parameter in network.parameters():
        clip_grad_norm_([parameter], max_norm)
    optimizer.step()
    return loss.item()


@wrong("training_step", "the loss after the move")
def _(network, optimizer, letters, stresses, max_norm):
    model.training_step(network, optimizer, letters, stresses, max_norm)
    return cross_entropy(network(letters), stresses).item()


@right("training_step")
def _(model, optimizer, letters, stresses, max_norm):
    model.train().zero_grad()
    size = letters.batch_sizes[0]
    loss = -log_softmax(model(letters))[np.arange(size), stresses].sum() / size
    loss.backward()
    clip_grad_norm_(list(model.parameters()), max_norm=max_norm)
    optimizer.step()
    return loss.data


equivalent("Module keeps no state of its own", "StressModel: without super().__init__()")
equivalent("h_n has one layer", "StressModel: return self.output(h_n[-1])")
