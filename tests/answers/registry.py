"""Collects the wrong answers, and the right ones in other styles, from the lesson_NN modules."""

from importlib import import_module
from pathlib import Path

WRONG = []  # (answer, the name that its report must give, or None if it must give none)
RIGHT = []
EQUIVALENT = {}  # mutant -> why it behaves as the model answer does


def named(cause, name):
    """For a wrong answer whose report must not give its true cause as the name.

    A report names a cause only if a wrong version predicts the answer on every input. Otherwise it
    says what was seen, which must be true of that answer. With None it gives no name.
    """
    return cause, name


def wrong(exercise, cause):
    def register(answer):
        answer.__name__ = exercise
        WRONG.append((answer, cause if isinstance(cause, str) else cause[1]))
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
