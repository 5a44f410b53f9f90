"""The concat explorer's quiz: send each number of a gradient back to where it belongs."""

from collections.abc import Mapping
from random import Random

from mytorch_lite.course.palette import WASH
from mytorch_lite.widgets.concat.cut import Cut, Place, draw_cut
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.quiz import Mark, Numbers, Question


class ConcatQuiz:
    def __init__(self, random: Random) -> None:
        sizes, dim = random.sample([1, 2, 3], 3), random.choice([0, 1, -1])
        self.cut = cut = Cut(sizes, dim, across=2, joining=random.choice([True, False]))
        pieces = {f"{svg.label(n)}.grad": cut.places(cut.span(n)) for n in range(len(sizes))}
        whole = {"y.grad" if cut.joining else "x.grad": cut.reading_order(of_pieces=False)}
        self.given, self.asked = (whole, pieces) if cut.joining else (pieces, whole)
        # No gradient equals a value, so the two cannot be mixed up by luck.
        arriving = cut.reading_order(of_pieces=not cut.joining)
        self.gradient = dict(zip(arriving, random.sample(range(20, 100), 12), strict=True))
        names = ", ".join(f"`{name}`" for name in self.asked)
        self.task = (
            f"The gradient on the right arrives after `{cut.call}`. Type {names}, row by row."
        )

    def questions(self, typed: Mapping[str, Numbers]) -> dict[str, Question]:
        return {name: self._question(name, places) for name, places in self.asked.items()}

    def _question(self, name: str, places: list[Place]) -> Question:
        inputs = self.cut.reading_order(of_pieces=self.cut.joining)
        numbers, arriving = [inputs.index(p) for p in places], list(self.gradient.values())
        by_columns = sorted(places, key=lambda place: place[1 - self.cut.axis])
        from_start = [(along - places[0][0], across) for along, across in places]
        confusions = {
            "These are the values, which go forward. Send the gradients back.": [
                [n + 1 for n in numbers]
            ],
            f"This keeps the gradients in their order, as dim 0 would. But dim {self.cut.dim} "
            "is the columns, so each row holds a part of every piece.": [
                [arriving[n] for n in numbers]
            ],
            "This starts at 0. A piece starts where the one before it ends.": [
                self._at(from_start)
            ],
            "These are the right numbers, column by column. Type them row by row.": [
                self._at(by_columns)
            ],
        }
        for other in self.asked.keys() - {name}:
            explanation = f"This part belongs to `{other}`. The pieces keep their order."
            confusions[explanation] = [self._at(self.asked[other])]
        return Question([self._at(places)], confusions)

    def _at(self, places: list[Place]) -> Numbers:
        return [self.gradient[place] for place in places]

    def draw(self, marks: Mapping[str, list[Mark]]) -> str:
        mark_at = {
            place: mark
            for name, places in self.asked.items()
            for place, mark in zip(places, marks[name], strict=True)
        }

        def gradient_cell(x: float, y: float, place: Place, of_input: bool) -> str:
            return (
                mark_at[place].cell(x, y)
                if of_input
                else svg.cell(x, y, self.gradient[place], WASH)
            )

        given = (f"{name} is {self._at(places)}" for name, places in self.given.items())
        return draw_cut(self.cut, f"Row by row, {'; '.join(given)}.", gradient_cell)
