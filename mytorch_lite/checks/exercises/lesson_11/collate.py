"""The check of `collate`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.words import tokens_of, words
from mytorch_lite.checks.values import Values
from mytorch_lite.nn.util import PackedSequence, unpack_sequence


def _batch(examples: list[tuple[str, int]]) -> dict[str, Any]:
    return {
        "words": [torch.tensor(tokens_of(word)) for word, _ in examples],
        "stresses": torch.tensor([stress for _, stress in examples]),
    }


def _longest_first(examples: list[tuple[str, int]]) -> dict[str, Any]:
    return _batch(sorted(examples, key=lambda example: -len(example[0])))


def _unpacked(collate: Callable[..., Any], examples: list[tuple[str, int]]) -> Any:
    """Call `collate` and unpack its words, so that the order of ties does not matter."""
    match batch := collate(examples):
        case None:
            return batch
        case (PackedSequence() as letters, stresses):
            return {"words": unpack_sequence(letters), "stresses": stresses}
    advice = "Return two things: first the PackedSequence, and then the Tensor of stresses."
    raise Violation(
        "it must return a pair that begins with a PackedSequence",
        Mistake("not the pair (letters, stresses)", advice),
    )


def _words_in(values: Values) -> list[Any]:
    words = (value.array for label, value in values.items() if "['words'][" in label)
    return sorted(np.asarray(word).tolist() for word in words)


def _collate_cases(rng: np.random.Generator) -> Iterator[Case]:
    edges = [
        [("a", 0)],
        [("a", 0), ("ago", 0)],
        [("a", 0), ("zebra", 1)],
        [("any", 1), ("ago", 0)],
        [("i", 3), ("a", 0)],
        [("object", 1), ("go", 0), ("object", 0), ("go", 0)],
        [("any", 1), ("go_", 0)],  # the lesson also trains on padded words
        [("antidisestablishmentarianism", 3), ("go", 0)],
        [("go", 0), ("animal", 2), ("city", 1)],
    ]
    invented = [
        [(word, int(rng.integers(4))) for word in words(rng, rng.integers(1, 9, size).tolist())]
        for size in (5, 18)
    ]
    for examples in edges + invented:
        call = f"letters, stresses = collate({examples})"
        result = "result = {'words': unpack_sequence(letters), 'stresses': stresses}"
        yield Case(examples, shown_as=f"{call}\n{result}")


EXERCISE = Exercise(
    "collate",
    _batch,
    _collate_cases,
    [
        Mistake(
            "the batch comes back sorted",
            "The words and the stresses come back longest word first. Both must keep the order of "
            "`examples`.",
            like=_longest_first,
        ),
        Mistake(
            "the stresses are in another order",
            "Stress i must be that of example i, because row i of the model's scores is.",
            when=lambda f: (
                f.label == "result['stresses']"
                and f.problem == "values"
                and sorted(f.yours) == sorted(f.expected)
            ),
        ),
        Mistake(
            "the words are in another order",
            "Unpacking `letters` must give the words as they came, so that each meets its own "
            "stress.",
            when=lambda f: "words" in f.label and _words_in(f.observed) == _words_in(f.wanted),
        ),
        Mistake(
            "a word is longer than it was",
            "A word has one token for each of its letters, and no more.",
            when=lambda f: (
                sum(map(len, _words_in(f.observed))) > sum(map(len, _words_in(f.wanted)))
            ),
        ),
        Mistake(
            "an example is missing",
            "B examples give B words and B stresses, also if a word comes twice.",
            when=lambda f: 0 < len(_words_in(f.observed)) < len(f["examples"]),
            only_if=lambda f: len(dict(f["examples"])) < len(f["examples"]),
        ),
        Mistake(
            "every token is 1 too small",
            "The model and the pictures rely on the numbers that `encode` gives: a is 1.",
            when=lambda f: "words" in f.label and f.yours_is(f.expected - 1),
        ),
    ],
    drive=_unpacked,
)
