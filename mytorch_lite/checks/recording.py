"""Records torch's results for a check, so that it can run and explain itself without torch."""

from collections.abc import Iterator

from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.explaining.traits import is_about_entries, traits_of, without
from mytorch_lite.checks.running import expected
from mytorch_lite.checks.running.expected import VISIBLE_SEED, Question
from mytorch_lite.checks.running.trials import Trials


def record(name: str) -> bytes:
    """Ask torch all that this exercise's check can ever ask, on the visible seed."""
    from mytorch_lite.checks.running.torch_results import compute

    exercise = all_exercises()[name]
    trials, results = Trials(exercise, None, VISIBLE_SEED), {}
    for question in _questions(trials):
        key = expected.key_of(exercise, question, trials.positions.get(question.case))
        results[key] = compute(exercise, question, VISIBLE_SEED)
    return expected.packed(results)


def replay(name: str, recording: bytes) -> None:
    """Make this exercise's check use the recording, in place of torch, on the visible seed."""
    expected.RECORDINGS[name] = recording


def _questions(trials: Trials) -> Iterator[Question]:
    exercise = trials.exercise
    for case in trials.cases:
        if case.raises:
            continue
        backward = trials.has_gradients(case)
        yield from (Question(case, version, backward) for version in exercise.versions)
        for steps in filter(None, [exercise.steps, exercise.backward_steps if backward else None]):
            yield Question(case, steps, backward)
        if backward and exercise.by_hand:
            yield Question(case, exercise.reference, backward, ones=True)
        for clause, holds in traits_of(exercise, case).items():
            if holds and is_about_entries(clause):  # a report may experiment with such entries
                yield Question(without(clause, exercise, case), exercise.reference, backward)
