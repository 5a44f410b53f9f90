"""Works out cases, and torch's results for them, once for all the kernels that a process forks."""

import multiprocessing
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection

from mytorch_lite.checks.declaration import EXERCISES, Exercise
from mytorch_lite.checks.running.trials import Trials

Call = tuple[str, str | None, int]  # of `check`: the exercise, the part and the seed

_prepared: dict[Call, Trials] = {}


def trials_for(exercise: Exercise, part: str | None, seed: int) -> Trials:
    """Prepared ones serve once, so they are as untouched as new ones."""
    trials = _prepared.pop((exercise.name, part, seed), None)
    return trials if trials and trials.exercise is exercise else Trials(exercise, part, seed)


def prepare(calls: Iterable[Call]) -> None:
    """It only saves time: whatever fails here is tried again, and reported, by its check."""
    for name, part, seed in calls:
        with suppress(Exception):
            _prepared[name, part, seed] = Trials(EXERCISES[name], part, seed)
    # Elsewhere: with a GPU, torch refuses a backward pass in the forks of a process that ran one.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    helper = context.Process(target=_send_results, args=(theirs,))
    helper.start()
    theirs.close()
    with ours, suppress(EOFError):
        for trials in _prepared.values():
            trials.adopt(ours.recv())
    helper.join()


def _send_results(line: Connection) -> None:
    with suppress(Exception):
        for trials in _prepared.values():
            line.send(trials.worked_out())
