"""The site's own Python gives each answer the verdict and the name that it gets natively.

tests/checks/test_answers.py holds the native checks to the same list.
"""

import json
import subprocess

import pytest

from mytorch_lite.course.resources import ROOT
from tests.checks.without_torch import all_answers

pytestmark = pytest.mark.site

CHECK_ALL = """
import json
from tests.checks.prove import named_failure_of
from tests.checks.without_torch import all_answers

failures = [named_failure_of(answer) for answer, *_ in all_answers()]
print(json.dumps([[not failed, failed and failed.mistake, str(failed)] for failed in failures]))
"""
CHECK_WITHOUT_A_RECORDING = """
from mytorch_lite.checks.running.expected import RECORDINGS
from tests.checks.prove import named_failure_of
from tests.checks.without_torch import all_answers

RECORDINGS.clear()
named_failure_of(all_answers()[-1][0])
"""


def in_pyodide(site, code):
    command = ["node", ROOT / "tests" / "site" / "in_pyodide.mjs", site, ROOT, code]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_every_answer_gets_its_native_verdict_and_name(site):
    done = in_pyodide(site, CHECK_ALL)
    assert done.returncode == 0, done.stderr[-3000:]
    said = json.loads(done.stdout.splitlines()[-1])
    differences = [
        f"{answer.__qualname__}, which should be {native}:\n{report}"
        for (answer, *native), (*verdict, report) in zip(all_answers(), said, strict=True)
        if verdict != native
    ]
    assert not differences, "\n\n".join(differences)


def test_a_missing_recording_is_an_error(site):
    done = in_pyodide(site, CHECK_WITHOUT_A_RECORDING)
    assert done.returncode != 0
    assert "TorchIsAbsent" in done.stderr
