"""Collects the wrong answers, and the right ones in other styles, from the lesson_NN modules."""

from importlib import import_module
from pathlib import Path

from tests.answers.reported import REPORTED

WRONG = []  # (answer, the name that its report must give, or None if it must give none)
RIGHT = []
EQUIVALENT = {}  # mutant -> why it behaves as the model answer does


def wrong(exercise, cause):
    def register(answer):
        answer.__name__ = exercise
        WRONG.append((answer, REPORTED.get(exercise, {}).get(cause, cause)))
        return answer

    return register


def right(exercise):
    def register(answer):
        answer.__name__ = exercise
        RIGHT.append(answer)
        return answer

    return register


def equivalent(why, *mutants):
    EQUIVALENT.update(dict.fromkeys(mutants, why))


def load(number="*"):
    for path in sorted(Path(__file__).parent.glob(f"lesson_{number}.py")):
        import_module(f"tests.answers.{path.stem}")
