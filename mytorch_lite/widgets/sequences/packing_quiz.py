"""The packing explorer's quiz: find a batch's sizes and its two index arrays."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from random import Random

from mytorch_lite.widgets.sequences.batch import Batch
from mytorch_lite.widgets.sequences.shapes import Grid
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.page import WIDTH, picture
from mytorch_lite.widgets.toolkit.quiz import Mark, Numbers, Question

_SORTED = "Entry k of `sorted_indices` says which sequence goes to sorted place k."
_UNSORTED = "Entry i of `unsorted_indices` says in which sorted place sequence i stands."


class PackingQuiz:
    def __init__(self, random: Random) -> None:
        while True:  # until no confusion gives a right answer by luck
            lengths = random.sample(range(1, 6), random.choice([3, 4]))
            lengths.insert(random.randrange(len(lengths)), random.choice(lengths))
            self.batch = batch = Batch.of(lengths)
            orders = map(list, permutations(range(batch.size)))
            self.orders = list(filter(batch.is_longest_first, orders))
            mixes_up = any(_inverse(order) in self.orders for order in self.orders)
            if not mixes_up and batch.batch_sizes != sorted(lengths, reverse=True):
                break
        self.task = f"Pack sequences of lengths {lengths}. Equal lengths may come in any order."

    def questions(self, typed: Mapping[str, Numbers]) -> dict[str, Question]:
        lengths, sizes, orders = self.batch.lengths, self.batch.batch_sizes, self.orders
        longest_first = sorted(lengths, reverse=True)
        inverses = [_inverse(order) for order in orders]
        yours = typed.get("sorted_indices", [])
        counts = {
            "These are the lengths, which count along a row. A batch size counts down a column: "
            "how many sequences are still running at that step?": [lengths, longest_first],
            "This counts each sequence for one step too many. Steps count from 0, so a sequence "
            "of length 2 has ended at step 2.": [[sizes[0], *sizes], [sizes[0], *sizes[:-1]]],
            "This starts at the last step. Start at step 0.": [sizes[::-1]],
        }
        sorting = {
            f"This is the inverse permutation, `unsorted_indices`. {_SORTED}": inverses,
            "This puts the shortest sequence first, not the longest.": [o[::-1] for o in orders],
            f"These are the sorted lengths. {_SORTED}": [longest_first],
            "Indices count from 0, not from 1.": [[i + 1 for i in order] for order in orders],
        }
        unsorting = {
            f"This is the permutation that sorts, not its inverse. {_UNSORTED}": orders,
            "This fits the other order of the equal lengths. It must undo your own sort.": inverses,
            "This undoes your `sorted_indices`, so correct those first.": [_inverse(yours)],
            f"This is the sort read backwards. {_UNSORTED}": [order[::-1] for order in orders],
            "Indices count from 0, not from 1.": [[k + 1 for k in places] for places in inverses],
        }
        undoing = [_inverse(yours)] if yours in orders else inverses
        return {
            "batch_sizes": Question([sizes], counts),
            "sorted_indices": Question(orders, sorting),
            "unsorted_indices": Question(undoing, unsorting),
        }

    def draw(self, marks: Mapping[str, list[Mark]]) -> str:
        foot = Grid(self.batch, 0, 68, svg.PITCH).foot + 10
        description = f"Sequences of lengths {self.batch.lengths}, moved as your indices say."
        return picture(self._shapes(marks, foot), WIDTH, foot + 38, description)

    def _shapes(self, marks: Mapping[str, list[Mark]], foot: float) -> Iterator[str]:
        """Move the rows as the learner's indices say, so that a wrong index shows its effect."""
        batch = self.batch
        given, ordered, restored = (Grid(batch, left, 68, svg.PITCH) for left in (24, 348, 672))
        rows: Sequence[int | None] = range(batch.size)
        yield svg.heading(given.x, 14, "The batch", "in the caller's order")
        yield given.draw(rows)
        for source, target, name, title, goal in [
            (given, ordered, "sorted_indices", "Sorted", "must be longest first"),
            (ordered, restored, "unsorted_indices", "Unpacked", "must be the batch again"),
        ]:
            yield svg.heading(target.x, 14, title, goal)
            yield svg.centred_heading(target.x - 88, 14, name, code=True)
            before, rows = dict(enumerate(rows)), []
            for row, mark in enumerate(marks[name]):
                yield mark.cell(target.x - 56, target.top(row))
                rows.append(None if mark.number is None else before.get(mark.number))
                if mark.number in before:
                    start = source.right + 4, source.middle(mark.number)
                    yield svg.arrow(start, (target.x - 60, target.middle(row)), bend="x")
            yield target.draw(rows)
        yield svg.heading(ordered.x - 12, foot + 15, "batch_sizes", code=True, anchor="end")
        yield from (mark.cell(ordered.left(t), foot) for t, mark in enumerate(marks["batch_sizes"]))


def _inverse(order: Numbers) -> Numbers:
    """Return the inverse of a permutation, and an empty list for any other numbers."""
    places = range(len(order))
    return [order.index(i) for i in places] if set(order) == set(places) else []
