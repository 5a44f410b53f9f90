"""Gives an explorer a "your turn" mode, which draws an example and marks a learner's numbers."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any, NamedTuple, Protocol

import ipywidgets

from mytorch_lite.course.palette import GREEN, WASH, blend
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import (
    BadInput,
    button,
    checkbox,
    row_of,
    text_box,
    whole_numbers,
)
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import note

Numbers = list[int]


class Question(NamedTuple):
    answers: list[Numbers]  # all that are right
    confusions: Mapping[str, list[Numbers]]  # the wrong answers that each sentence explains


class Mark(NamedTuple):
    """Marks one place of an answer. `number` is what the learner put there, if anything."""

    number: int | None
    wrong: bool

    def cell(self, x: float, y: float) -> str:
        if self.number is None:
            return svg.cell(x, y, "?", wrong=self.wrong)
        fill = WASH if self.wrong else blend(GREEN, 30)
        return svg.cell(x, y, self.number, fill, wrong=self.wrong)


class Quiz(Protocol):
    """A quiz is one example. Its questions and their marks are named after their text boxes."""

    task: str

    def questions(self, typed: Mapping[str, Numbers]) -> dict[str, Question]: ...

    def draw(self, marks: Mapping[str, list[Mark]]) -> str: ...


class QuizExplorer(Explorer):
    """Adds the checkbox "your turn" to an Explorer. While it is ticked, a quiz is shown."""

    children: tuple[ipywidgets.Widget, ...]

    def __init__(
        self, new_quiz: Callable[[Random], Quiz], your_turn: bool, *args: Any, **kwargs: Any
    ) -> None:
        self.your_turn = checkbox("your turn")
        self._new_quiz = new_quiz
        self._boxes_row = row_of([])
        super().__init__(*args, **kwargs)
        exploring, *rest = self.children
        buttons = [button("Show the answer", self.reveal), button("New example", self.new_example)]
        answering = ipywidgets.VBox([self._boxes_row, row_of(buttons)], layout={"display": "none"})
        self.children = (self.your_turn, exploring, answering, *rest)

        def switch(change: Any) -> None:
            exploring.layout.display = "none" if change.new else None
            answering.layout.display = None if change.new else "none"
            self.new_example()

        self.your_turn.observe(switch, "value")
        self.your_turn.value = your_turn

    def new_example(self) -> None:
        self.quiz = self._new_quiz(Random())
        names = self.quiz.questions({})
        self.boxes = {name: text_box(name, "", 420 if len(names) == 1 else 270) for name in names}
        for box in self.boxes.values():
            box.continuous_update = False  # so that a half-typed answer is not marked
            box.observe(lambda change: self.redraw(), "value")
        self._boxes_row.children = list(self.boxes.values())
        self.redraw()

    def reveal(self) -> None:
        for name, question in self.quiz.questions({}).items():
            self.boxes[name].value = " ".join(map(str, question.answers[0]))

    def redraw(self) -> None:
        if self.your_turn.value:
            self._view.value = marked(self.quiz, {n: box.value for n, box in self.boxes.items()})
        else:
            super().redraw()


def marked(quiz: Quiz, texts: Mapping[str, str]) -> str:
    """Return the task, a verdict on each text that is not blank, and the picture with its marks."""
    typed, verdicts, marks = {}, {}, {}
    for name, text in texts.items():
        try:
            if text.strip():
                typed[name] = whole_numbers(text, "entry", low=0, high=99, most=30)
        except BadInput as problem:
            verdicts[name] = note(f"`{name}`: {problem}", "bad")
    for name, question in quiz.questions(typed).items():
        numbers = typed.get(name, [])
        candidates = (_marks(numbers, answer) for answer in question.answers)
        marks[name] = min(candidates, key=lambda found: sum(mark.wrong for mark in found))
        if numbers:
            verdicts[name] = _verdict(name, numbers, question, marks[name])
    task = note(f"{quiz.task} Put spaces between the numbers, and press Enter to have them marked.")
    return task + "".join(verdicts.get(name, "") for name in marks) + quiz.draw(marks)


def _marks(numbers: Numbers, answer: Numbers) -> list[Mark]:
    places = [*numbers, *[None] * len(answer)]
    return [Mark(n, bool(numbers) and n != right) for n, right in zip(places, answer, strict=False)]


def _verdict(name: str, numbers: Numbers, question: Question, marks: list[Mark]) -> str:
    if numbers in question.answers:
        return note(f"`{name}` is right.", "good")
    for explanation, confused in question.confusions.items():
        if numbers in confused:
            return note(f"`{name}` is wrong. {explanation}", "bad")
    if len(numbers) != len(marks):
        return note(f"`{name}` needs {len(marks)} numbers, and you typed {len(numbers)}.", "bad")
    wrong = ", ".join(str(place) for place, mark in enumerate(marks) if mark.wrong)
    return note(f"`{name}` is wrong at the marked places: {wrong}, counting from 0.", "bad")
