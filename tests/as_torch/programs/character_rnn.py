"""Spells colours with a hand-made RNN, in the style of torch's early years."""

import random

import torch
import torch.nn as nn
from torch.autograd import Variable

WORDS = ["red", "green", "blue", "yellow", "orange", "violet", "brown", "grey"]
LETTERS = sorted({*"".join(WORDS), "."})
torch.manual_seed(1)
random.seed(1)


def one_hot(word):
    rows = torch.zeros(len(word), 1, len(LETTERS))
    for position, letter in enumerate(word):
        rows[position][0][LETTERS.index(letter)] = 1
    return Variable(rows)


class Speller(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.size = size
        self.to_state = nn.Linear(len(LETTERS) + size, size)
        self.to_scores = nn.Sequential(nn.Dropout(0.1), nn.Linear(size, len(LETTERS)))

    def forward(self, letter, state):
        state = torch.tanh(self.to_state(torch.cat((letter, state), 1)))
        return nn.functional.log_softmax(self.to_scores(state), dim=1), state


model, criterion = Speller(16), nn.NLLLoss()
for step in range(60):
    word = random.choice(WORDS)
    targets = torch.LongTensor([LETTERS.index(letter) for letter in word[1:] + "."])
    targets.unsqueeze_(-1)
    state, loss = torch.zeros(1, model.size), torch.Tensor([0])
    model.zero_grad()
    for letter, target in zip(one_hot(word), targets, strict=True):
        scores, state = model(letter, state)
        loss += criterion(scores, target)
    loss.backward()
    for weight in model.parameters():
        weight.data.add_(weight.grad.data, alpha=-0.05)
    if step % 10 == 0:
        print(step, loss.item() / len(word))

with torch.no_grad():
    word, state = "g", torch.zeros(1, model.size)
    while word[-1] != "." and len(word) < 9:
        scores, state = model(one_hot(word[-1])[0], state)
        _, best = scores.topk(1)
        word += LETTERS[best[0][0]]
print(word)
