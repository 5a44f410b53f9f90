"""Runs a state machine on copies of the tiny course.

HISTORIES=N runs more histories, SEED=N other ones, and SHRINK=1 shortens one that fails.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from tests.grading.tiny import Tiny


class CourseMachine(RuleBasedStateMachine):
    original = scratch = None

    def __init__(self):
        super().__init__()
        self.folder = Path(mkdtemp(dir=self.scratch))
        self.tiny = Tiny(shutil.copytree(self.original.root, self.folder / "course"))

    def finish(self):
        """Make the checks that are too slow to follow every step."""

    def teardown(self):
        if not isinstance(sys.exception(), Exception):  # else the first failure is the one to see
            self.finish()


def run_histories(machine, original, scratch, histories, steps):
    machine.original, machine.scratch = original, scratch
    chosen = settings(
        max_examples=int(os.environ.get("HISTORIES", histories)),
        stateful_step_count=steps,
        phases=[Phase.generate, *([Phase.shrink] if "SHRINK" in os.environ else [])],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(int(os.environ.get("SEED", 1)))(machine), settings=chosen)
