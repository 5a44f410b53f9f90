"""This package gives lesson 11 its words, a training loop and pictures. It holds no answers.

words       the data, and letters as tokens
training    the loop around the learner's three answers
curves      what `train` shows while it runs
explorer    the prediction for any word
frameworks  moves answers onto the learner's own `my_mytorch`
in_torch    the same first steps in torch
finale      for lesson 14: the real GPT-2 around the learner's answers, and a book
"""

from mytorch_lite.capstone.explorer import stress_explorer
from mytorch_lite.capstone.in_torch import first_losses
from mytorch_lite.capstone.training import train
from mytorch_lite.capstone.words import STRESSES, encode, load_words, pad_words

__all__ = [
    "STRESSES",
    "encode",
    "first_losses",
    "load_words",
    "pad_words",
    "stress_explorer",
    "train",
]
