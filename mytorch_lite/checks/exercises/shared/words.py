"""Words as tokens, for the capstone."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence, pack_sequence


def tokens_of(word: str) -> list[int]:
    return [f"_{ascii_lowercase}".index(letter) for letter in word]


def words(rng: np.random.Generator, lengths: Sequence[int]) -> list[str]:
    return ["".join(rng.choice(list(ascii_lowercase), length)) for length in lengths]


def packed_words(batch: Sequence[str]) -> PackedSequence:
    return pack_sequence([Tensor(tokens_of(word)) for word in batch])
