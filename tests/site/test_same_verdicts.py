"""The site's own Python gives an answer the verdict and the name that it gets natively.

tests/checks/test_answers.py holds the native checks to the same list.
"""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.learner.progress_view import as_text
from mytorch_lite.course.resources import ROOT
from tests.checks.without_torch import all_answers
from tests.course.notebooks import OPS, Notebook, exp

pytestmark = pytest.mark.site

CHECK_ALL = """
import json
from tests.checks.prove import named_failure_of
from tests.checks.without_torch import all_answers

answers = all_answers()
failures = [named_failure_of(answers[i][0]) for i in {positions}]
print(json.dumps([[not failed, failed and failed.mistake, str(failed)] for failed in failures]))
"""
CHECK_WITHOUT_A_RECORDING = """
from mytorch_lite.checks.running.expected import RECORDINGS
from tests.checks.prove import named_failure_of
from tests.checks.without_torch import all_answers

RECORDINGS.clear()
named_failure_of(all_answers()[-1][0])
"""
PROGRESS = """
import json
from pathlib import Path
from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.learner.progress_view import as_text

Path("work").mkdir()
Path("work/{name}").write_bytes({content!r})
print(json.dumps(as_text(progress(Path("work")))))
"""


def in_pyodide(site, code):
    command = ["node", ROOT / "tests" / "site" / "in_pyodide.mjs", site, ROOT, code]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def printed_in_pyodide(site, code):
    done = in_pyodide(site, code)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_answers_get_their_native_verdicts_and_names(site):
    every, known = 1 if os.environ.get("EVERY_WRONG_ANSWER") else 3, all_answers()
    chosen = [i for i, (_, is_right, _) in enumerate(known) if is_right or i % every == 0]
    halves = [CHECK_ALL.format(positions=chosen[start::2]) for start in (0, 1)]
    with ThreadPoolExecutor() as pool:
        even, odd = pool.map(lambda code: printed_in_pyodide(site, code), halves)
    answers = [known[i] for i in chosen[::2] + chosen[1::2]]
    differences = [
        f"{answer.__qualname__}, which should be {native}:\n{report}"
        for (answer, *native), (*verdict, report) in zip(answers, even + odd, strict=True)
        if verdict != native
    ]
    assert not differences, "\n\n".join(differences)


def test_a_missing_recording_is_an_error(site):
    done = in_pyodide(site, CHECK_WITHOUT_A_RECORDING)
    assert done.returncode != 0
    assert "TorchIsAbsent" in done.stderr


def test_progress_says_of_an_untidy_notebook_what_it_says_natively(site, tmp_path):
    notebook = Notebook(OPS).solve("Log", "Tanh").answer("Exp", exp(backward="grad.data"))
    for source in ("%time base = 2", "base\n1 / 0", "def (", "import sys; sys.exit()", "check = 1"):
        notebook.add(source, above="Log")
    path = notebook.save(tmp_path)
    code = PROGRESS.format(name=path.name, content=path.read_bytes())
    texts = printed_in_pyodide(site, code), as_text(progress(tmp_path))
    in_browser, native = (re.sub(r"\(\S+, line 1\)", "", text) for text in texts)  # a cell's file
    assert in_browser == native
