"""The long proofs of the checks: `python -m tests.checks.prove [--seeds N] [LESSON ...]`."""

import argparse
import contextlib
import io
import os
import sys
from unittest.mock import patch

from mytorch_lite.checks import CheckFailed, check, passes
from mytorch_lite.course.syllabus import LESSONS
from tests.answers import registry
from tests.answers.masters import answer_sources, model_answers
from tests.checks.mutants import mutants_of

KILL_RATE = 0.98


def failure_of(answer, part=None, seed=None):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            check(answer, part, seed=seed)
    except CheckFailed as failure:
        return failure
    return None


def named_failure_of(answer, seed=None):
    """As in grading, which names the same mistake but spares the search for a line to mend."""
    with patch.dict(os.environ, NBGRADER_EXECUTION="autograde"):
        return failure_of(answer, seed=seed)


def mutate(lesson, every=1):
    """Whether the visible check kills each mutant of the lesson's answers."""
    return {
        description: not passes(getattr(model_answers(lesson, **{name: mutant}), name))
        for name, source in answer_sources(lesson).items()
        for description, mutant in list(mutants_of(name, source).items())[::every]
    }


def complaints_about_answers(lesson, seeds):
    """Right answers that fail on some seed, and wrong ones that pass or are misnamed."""
    model, names = model_answers(lesson), list(answer_sources(lesson))
    others = [answer for answer in registry.RIGHT if answer.__name__ in names]
    for seed in range(seeds):
        for answer in [getattr(model, name) for name in names] + others:
            if failure := failure_of(answer, seed=seed):
                yield f"seed {seed}: a right answer fails\n{failure}"
    for seed in range(min(seeds, 10)):
        for answer, mistake in registry.WRONG:
            if answer.__name__ in names:
                failure = named_failure_of(answer, seed)
                if failure is None or failure.mistake != mistake:
                    yield f"seed {seed}: {answer.__name__}, {mistake!r}: {failure or 'passes'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="numbers, such as 05; all by default")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--no-mutants", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each wrong answer's report")
    options = parser.parse_args()
    complaints, killed = [], {}
    for lesson in LESSONS:
        if options.lessons and lesson[:2] not in options.lessons:
            continue
        print(lesson, flush=True)
        registry.load(lesson[:2])
        complaints += complaints_about_answers(lesson, options.seeds)
        killed |= {} if options.no_mutants else mutate(lesson)
    for answer, mistake in registry.WRONG if options.show else ():
        print(f"\n===== {answer.__name__}: {mistake}\n{failure_of(answer)}")
    complaints += [f"killed, so not equivalent: {m}" for m in registry.EQUIVALENT if killed.get(m)]
    complaints += [
        f"no such mutant: {m}" for m in registry.EQUIVALENT if killed and m not in killed
    ]
    changing = [mutant for mutant in killed if mutant not in registry.EQUIVALENT]
    survivors = [mutant for mutant in changing if not killed[mutant]]
    print(*complaints, *(f"survived: {mutant!r}" for mutant in survivors), sep="\n")
    print(
        f"{len(registry.WRONG)} wrong answers, {len(registry.RIGHT)} other right ones, "
        f"{options.seeds} seeds: {len(complaints)} complaints\n"
        f"{len(killed)} mutants, {len(killed) - len(changing)} of them equivalent; "
        f"{len(changing) - len(survivors)} of the other {len(changing)} killed"
    )
    return bool(complaints) or len(survivors) > (1 - KILL_RATE) * len(changing)


if __name__ == "__main__":
    sys.exit(main())
