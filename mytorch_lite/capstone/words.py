"""Loads the capstone's data: words of the CMU Pronouncing Dictionary, with their stresses."""

import csv
from collections.abc import Sequence
from functools import cache
from string import ascii_lowercase

import numpy as np

from mytorch_lite.course.resources import ASSETS

Example = tuple[str, int]  # a word, and its place in STRESSES

STRESSES = ("last", "second last", "third last", "earlier")
PADDING = "_"
ALPHABET = PADDING + ascii_lowercase


def load_words() -> tuple[list[Example], list[Example]]:
    """Return the training examples and the held-out examples."""
    return list(_read("train.csv")), list(_read("held_out.csv"))


@cache
def _read(name: str) -> tuple[Example, ...]:
    with (ASSETS / "cmudict" / name).open(encoding="utf-8-sig", newline="") as file:
        return tuple((row["word"], int(row["stress"])) for row in csv.DictReader(file))


def encode(word: str) -> np.ndarray:
    """Return the tokens of a word's letters: a is 1, z is 26, and the padding _ is 0."""
    if not isinstance(word, str):
        raise TypeError(f"encode takes one word, as a str; got {word!r}")
    if not word or set(word) - set(ALPHABET):
        raise ValueError(f"encode takes a word spelled with the letters a to z; got {word!r}")
    return np.array([ALPHABET.index(letter) for letter in word])


def pad_words(examples: Sequence[Example]) -> list[Example]:
    """Return the same examples, with each word padded to the length of the longest."""
    longest = max(len(word) for word, _ in examples)
    return [(word.ljust(longest, PADDING), stress) for word, stress in examples]


def shares(examples: Sequence[Example]) -> np.ndarray:
    """Return the fraction of `examples` that has each of the STRESSES."""
    return np.bincount([stress for _, stress in examples], minlength=len(STRESSES)) / len(examples)
