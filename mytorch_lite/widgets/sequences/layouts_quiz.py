"""The layouts explorer's quiz: find the offsets and the positions of a batch laid end to end."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from random import Random

from mytorch_lite.course.palette import INK, colour
from mytorch_lite.widgets.sequences.batch import Batch
from mytorch_lite.widgets.sequences.shapes import Grid
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, picture
from mytorch_lite.widgets.toolkit.quiz import Mark, Numbers, Question

_LEFT, _PITCH = 330, 38  # of the tokens
_OFFSET = "An offset is the number of the row at which a sequence starts."


class LayoutsQuiz:
    def __init__(self, random: Random) -> None:
        lengths: Numbers = []
        while lengths == sorted(lengths, reverse=True):  # so that sorting them would show
            lengths = random.sample(range(1, 5), random.choice([3, 4]))
        self.batch = Batch.of(lengths)
        self.task = f"Lay sequences of lengths {lengths} end to end."

    def questions(self, typed: Mapping[str, Numbers]) -> dict[str, Question]:
        batch, lengths, offsets = self.batch, self.batch.lengths, self.batch.offsets
        positions, last_rows = [t for _, t in batch.end_to_end], [end - 1 for end in offsets[1:]]
        longest_first = Batch.of(sorted(lengths, reverse=True))
        of_offsets = {
            f"These are the lengths. {_OFFSET}": [lengths, [0, *lengths]],
            "The first offset is missing: the first sequence starts at row 0.": [offsets[1:]],
            "The last entry is missing: it is the number of all rows.": [offsets[:-1]],
            f"These are the sequences' last rows. {_OFFSET}": [last_rows, [0, *last_rows]],
            "This sorts the sequences. Here they keep their order.": [longest_first.offsets],
            "This adds up batch sizes, not lengths.": [[0, *accumulate(batch.batch_sizes)]],
            "Rows count from 0, not from 1.": [[offset + 1 for offset in offsets]],
        }
        of_positions = {
            "These are row numbers. Positions restart at 0 in each sequence.": [
                list(range(offsets[-1]))
            ],
            "Positions count from 0, not from 1.": [[t + 1 for t in positions]],
            "This says which sequence a token is in, not where it stands in that sequence.": [
                [sequence for sequence, _ in batch.end_to_end]
            ],
            "This goes step by step, as a PackedSequence does. Go sequence by sequence.": [
                sorted(positions)
            ],
        }
        return {
            "cu_seqlens": Question([offsets], of_offsets),
            "positions": Question([positions], of_positions),
        }

    def draw(self, marks: Mapping[str, list[Mark]]) -> str:
        description = f"Sequences of lengths {self.batch.lengths}, padded and end to end."
        return picture(self._shapes(marks), WIDTH, 208, description)

    def _shapes(self, marks: Mapping[str, list[Mark]]) -> Iterator[str]:
        batch, tokens = self.batch, self.batch.end_to_end
        yield svg.heading(12, 14, "Padded")
        yield Grid(batch, 30, 56, svg.PITCH).draw(range(batch.size))
        yield svg.heading(220, 14, "End to end", "each offset is drawn as a cut before that row")
        for y, name in [(71, "positions"), (109, "tokens"), (185, "cu_seqlens")]:
            yield svg.text(220, y, name, size=12, code=True)
        for row, ((sequence, _), mark) in enumerate(zip(tokens, marks["positions"], strict=True)):
            yield mark.cell(_LEFT + row * _PITCH, 56)
            yield svg.cell(_LEFT + row * _PITCH, 94, svg.label(sequence), colour(sequence))
        for place, mark in enumerate(marks["cu_seqlens"]):
            x = _LEFT - 4 + place * len(tokens) * _PITCH / batch.size
            yield mark.cell(x - 15, 170)
            if mark.number is not None and mark.number <= len(tokens):
                cut = _LEFT - 4 + mark.number * _PITCH
                yield svg.line([(cut, 91), (cut, 127)], INK, 2)
                yield svg.arrow((x, 168), (cut, 128), bend="y")
