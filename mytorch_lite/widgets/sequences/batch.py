"""Describes the batch that a picture shows: its lengths, and where each element belongs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from ipywidgets import Text

from mytorch_lite.course.palette import PALETTE
from mytorch_lite.widgets.toolkit.controls import (
    BadInput,
    require_at_most,
    shortened,
    text_box,
    whole_numbers,
)
from mytorch_lite.widgets.toolkit.svg import label

MOST_SEQUENCES = len(PALETTE)
MOST_STEPS = 10
MOST_ELEMENTS = 40


def lengths_box(width: int = 240) -> Text:
    """Make the box for lengths. Its example has a tie, and its sort is not its own inverse."""
    return text_box("lengths", "2, 4, 1, 4, 3", width)


class Element(NamedTuple):
    sequence: int  # its sequence's place in the caller's order
    step: int

    @property
    def key(self) -> str:
        return f"e{self.sequence}-{self.step}"


@dataclass(frozen=True)
class Batch:
    lengths: list[int]
    order: list[int]  # the sequences, longest first
    words: list[str] = field(default_factory=list)

    @classmethod
    def from_lengths(cls, text: str) -> Self:
        return cls.of(whole_numbers(text, "length", low=1, high=MOST_STEPS, most=MOST_SEQUENCES))

    @classmethod
    def from_words(cls, text: str) -> Self:
        """Make a batch with one sequence of characters for each word."""
        words = text.split()
        require_at_most(MOST_SEQUENCES, len(words), "words")
        for word in words:
            if len(word) > MOST_STEPS:
                rule = f"a word may have at most {MOST_STEPS} letters"
                raise BadInput(f"{shortened(word)} is too long to draw: {rule}.")
        return cls.of([len(word) for word in words], *words)

    @classmethod
    def of(cls, lengths: list[int], *words: str) -> Self:
        require_at_most(MOST_ELEMENTS, sum(lengths), "elements", "the lengths may add up to")
        return cls(lengths, sorted(range(len(lengths)), key=lambda i: -lengths[i]), list(words))

    @property
    def size(self) -> int:
        return len(self.lengths)

    @property
    def steps(self) -> int:
        return max(self.lengths)

    @property
    def places(self) -> list[int]:
        """List the place of each sequence in `order`."""
        return [self.order.index(i) for i in range(self.size)]

    @property
    def batch_sizes(self) -> list[int]:
        return [len(block) for block in self.blocks]

    def is_longest_first(self, order: Sequence[float]) -> bool:
        """Say whether `order` sorts the sequences. Equal lengths may come in any order."""
        if sorted(order) != list(range(self.size)):
            return False
        return [self.lengths[int(i)] for i in order] == sorted(self.lengths, reverse=True)

    @cached_property
    def blocks(self) -> list[list[Element]]:
        """List the elements of each time step, in the order in which they are packed."""
        return [
            [Element(i, t) for i in self.order if t < self.lengths[i]] for t in range(self.steps)
        ]

    @cached_property
    def packed(self) -> list[Element]:
        return [element for block in self.blocks for element in block]

    @property
    def end_to_end(self) -> list[Element]:
        return sorted(self.packed)

    @property
    def offsets(self) -> list[int]:
        return [0, *accumulate(self.lengths)]

    def rows(self, step: int) -> range:
        """Return the rows of the packed data that hold `step`."""
        first = self.packed.index(self.blocks[step][0])
        return range(first, first + len(self.blocks[step]))

    def name(self, element: Element) -> str:
        sequence, step = element
        return self.words[sequence][step] if self.words else f"{label(sequence)}{step}"

    def names(self, elements: list[Element]) -> str:
        return " ".join(map(self.name, elements))
