"""What an author says about an exercise: its inputs, torch's version and the known mistakes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from mytorch_lite.checks.step_limit import MAX_STEPS
from mytorch_lite.course.syllabus import MODEL_ANSWERS

if TYPE_CHECKING:
    from mytorch_lite.checks.failure import Failure


class Case:
    """One call to try: the arguments that the learner's answer gets.

    With `raises`, the call must raise that error, and its message must hold each of
    `mentioning`. `shown_as` stands in a report in place of the call and its inputs.
    """

    def __init__(
        self,
        *args: Any,
        raises: type[Exception] | None = None,
        mentioning: Sequence[str] = (),
        shown_as: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.args, self.kwargs = args, kwargs
        self.raises, self.mentioning, self.shown_as = raises, mentioning, shown_as


@dataclass(frozen=True)
class Mistake:
    """A known mistake, and the symptoms that give it away. Every symptom given must show.

    like:    a version of the reference with this mistake in it; the answer behaves the same.
    when:    is true of the `Failure`.
    only_if: is true of every `Failure`, and of few of the inputs that pass.

    `hints` guess at a cause, so they need evidence of their own. Each has a regular expression,
    and the first whose expression is found in the answer's code is added to the advice.
    """

    name: str
    advice: str
    _: KW_ONLY
    like: Callable[..., Any] | None = None
    when: Callable[[Failure], object] | None = None
    only_if: Callable[[Failure], object] | None = None
    hints: Mapping[str, str] = field(default_factory=dict, compare=False)


class Violation(Exception):
    """A broken rule that no comparison would show. A `drive` or a `verify` raises it.

    `nodes` are the names of the Nodes at fault. A report says what the answer did with them.
    """

    def __init__(self, what: str, mistake: Mistake | None = None, *nodes: str) -> None:
        super().__init__(what)
        self.mistake, self.nodes = mistake, nodes


@dataclass(frozen=True)
class Exercise:
    """How to check one exercise.

    reference:     torch's version, with the answer's parameter names. It gets torch tensors for
                   Tensors, also inside lists, dicts, PackedSequences and `functools.partial`s.
    cases:         yields the `Case`s, drawing their numbers from the generator that it is given.
    mistakes:      the most specific first.
    by_hand:       the answer is a Function, whose forward and backward are called with no graph.
    any_tie_order: the result is a PackedSequence, in which equal lengths may come in any order.
    repeatable:    with `by_hand`, a second backward on the same ctx must give the same gradients.
    drive:         `drive(answer, *args)` runs in place of `answer(*args)`. With `by_hand`, it is
                   `drive(answer.forward, ctx, *args)`.
    strict_drive:  replaces `drive` on the input that a report shows, which quotes its `Violation`.
    verify:        for an exercise with many right results. `verify(values, *args)` takes the place
                   of the comparison, and raises a `Violation` if the result is wrong.
                   `values["result"].array` is the result as an ndarray, or None.
    steps:         `steps(*args)` gives torch's values on the way to the result, in order, in a
                   dict whose keys describe them. A report then names the first that is wrong.
    backward_steps: the same for an op's backward, as `backward_steps(grad, *args)`.
    lesson:        the framework's answers from this lesson on are out of bounds. The syllabus
                   knows it for the framework's own exercises.
    judge:         what a report calls the expected result.
    """

    name: str
    reference: Callable[..., Any]
    cases: Callable[[np.random.Generator], Iterable[Case]]
    mistakes: Sequence[Mistake] = ()
    _: KW_ONLY
    by_hand: bool = False
    any_tie_order: bool = False
    repeatable: bool = False
    drive: Callable[..., Any] | None = None
    strict_drive: Callable[..., Any] | None = None
    verify: Callable[..., None] | None = None
    steps: Callable[..., dict[str, Any]] | None = None
    backward_steps: Callable[..., dict[str, Any]] | None = None
    lesson: str | None = None
    judge: str = "torch's"
    max_steps: int = MAX_STEPS // 10

    @property
    def taught_in(self) -> str | None:
        return MODEL_ANSWERS[self.name].lesson if self.name in MODEL_ANSWERS else self.lesson

    @property
    def versions(self) -> list[Callable[..., Any]]:
        """The reference, and then the wrong versions of it that the known mistakes give."""
        return [self.reference, *(mistake.like for mistake in self.mistakes if mistake.like)]

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        return _signature(self.reference).bind(*args, **kwargs)


DECLARED: dict[str, Exercise] = {}

_signature = cache(inspect.signature)


def declare(exercise: Exercise) -> None:
    """Make `check` know an exercise. A second declaration of a name replaces the first."""
    DECLARED[exercise.name] = exercise
