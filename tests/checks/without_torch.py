"""Runs every answer of tests/answers where there is no torch, as a grading kernel would.

`python -m tests.checks.without_torch FILE` reads recordings and requests from FILE, and replaces
them by each answer's response and by what its own check says.
"""

import pickle
import sys
from pathlib import Path

from mytorch_lite.checks import torch_stand_in
from mytorch_lite.checks.recording import replay
from mytorch_lite.checks.remote import respond
from mytorch_lite.course.syllabus import LESSONS


def all_answers():
    """Each answer, with whether it is right and the name of its mistake."""
    from tests.answers import registry
    from tests.answers.masters import answer_sources, model_answers

    registry.load()
    models = [getattr(model_answers(x), name) for x in LESSONS for name in answer_sources(x)]
    right = [(answer, True, None) for answer in models + registry.RIGHT]
    return right + [(answer, False, mistake) for answer, mistake in registry.WRONG]


def main(file):
    torch_stand_in.install()
    from tests.checks.prove import named_failure_of

    recordings, requests = pickle.loads(file.read_bytes())
    answers = [answer for answer, *_ in all_answers()]
    for name, recording in recordings.items():
        replay(name, recording)
    said = [(not failed, failed and failed.mistake) for failed in map(named_failure_of, answers)]
    responses = [respond(answer, requests[answer.__name__]) for answer in answers]
    assert not torch_stand_in.is_real_torch_loaded()
    file.write_bytes(pickle.dumps((responses, said)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
