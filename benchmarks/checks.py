"""Times the first passing check of every exercise, forward and backward together, after imports."""

import sys
from statistics import median
from time import perf_counter

from mytorch_lite.common.syllabus import LESSONS
from tests.answers.masters import answer_sources, model_answers
from tests.checks.prove import failure_of


def main() -> int:
    seconds = {}
    for lesson in LESSONS:
        answers = model_answers(lesson)
        for name in answer_sources(lesson):
            start = perf_counter()
            if failure := failure_of(getattr(answers, name)):
                raise failure
            seconds[name] = perf_counter() - start
    slowest = max(seconds, key=seconds.__getitem__)
    rows = [
        (f"median of {len(seconds)}", median(seconds.values()), 0.3),
        (f"slowest, `{slowest}`", seconds[slowest], 2.0),
    ]
    print("| passing check | time | target | |\n|---|---|---|---|")
    for name, time, target in rows:
        print(f"| {name} | {time:.2f} s | {target} s | {'met' if time <= target else 'MISSED'} |")
    return int(any(time > target for _, time, target in rows))


if __name__ == "__main__":
    sys.exit(main())
