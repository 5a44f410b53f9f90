"""Cases and results that were prepared for forks are those that a check would work out itself."""

import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from mytorch_lite.checks.declaration import EXERCISES
from mytorch_lite.checks.running.trials import Trials
from mytorch_lite.checks.values import differences

COMPARE = """
from dataclasses import replace
from mytorch_lite.checks import declare
from mytorch_lite.checks.declaration import EXERCISES
from mytorch_lite.checks.running import prepared, trials
from mytorch_lite.course.syllabus import MODEL_ANSWERS

calls = [("pack_sequence", None, 7), ("Split", "backward", 7), ("stack", None, 7)]
prepared.prepare([("no_such_exercise", None, 0), *calls])
declare(replace(EXERCISES["stack"]))
real_run, runs = trials.TorchRun, []
trials.TorchRun = lambda *args: runs.append(args) or real_run(*args)

def needs_torch(name, part, seed):
    runs.clear()
    found = prepared.trials_for(EXERCISES[name], part, seed)
    assert not found.run_all(MODEL_ANSWERS[name].load()).failures
    return bool(runs)

assert needs_torch("Split", "backward", 8), "another seed"
assert [needs_torch(*call) for call in calls] == [False, False, True], "stack was declared anew"
assert needs_torch(*calls[0]), "they serve once"
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")
def test_prepared_trials_serve_their_own_call_once_and_need_no_torch():
    subprocess.run([sys.executable, "-c", COMPARE], check=True)  # pytest's threads must not fork


@pytest.mark.parametrize("name", ["pack_sequence", "split", "run_backward"])
def test_results_survive_the_trip_between_processes(name):
    first, second = (Trials(EXERCISES[name], None, 7) for _ in range(2))
    sent = pickle.loads(pickle.dumps(first.worked_out()))
    assert len(sent) == sum(case.raises is None for case in second.cases)
    for position, order, theirs in sent:
        yours = SimpleNamespace(sorted_indices=np.array(order))
        ours = second.expected(second.cases[position], yours)
        for side in ("outputs", "gradients"):
            assert getattr(theirs, side).keys() == getattr(ours, side).keys()
            assert not differences(getattr(theirs, side), getattr(ours, side))
