"""The runner needs no torch, and the judge believes nothing but right values."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mytorch_lite.checks import check
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.recording import record
from mytorch_lite.checks.remote import RemoteCheck, respond
from mytorch_lite.checks.running import expected, plain_data
from mytorch_lite.checks.torch_stand_in import TorchIsAbsent
from mytorch_lite.course.resources import ROOT
from tests.answers.masters import model_answers
from tests.checks.without_torch import all_answers

SEED = 987_654_321


def model(name):
    return getattr(model_answers(all_exercises()[name].lesson), name)


@pytest.fixture(scope="module")
def cat():
    remote = RemoteCheck("Cat", None, [0, SEED])
    return remote, respond(model("Cat"), remote.request)


@pytest.mark.slow
def test_every_answer_gets_its_verdict_and_its_name_where_there_is_no_torch(tmp_path):
    remotes = {name: RemoteCheck(name, None, [SEED]) for name in all_exercises()}
    requests = {name: remote.request for name, remote in remotes.items()}
    file = tmp_path / "answers"
    file.write_bytes(pickle.dumps(({name: record(name) for name in remotes}, requests)))
    subprocess.run([sys.executable, "-m", "tests.checks.without_torch", file], cwd=ROOT, check=True)
    faults = []
    for (answer, right, mistake), response, said in zip(
        all_answers(), *pickle.loads(file.read_bytes()), strict=True
    ):
        failed = remotes[answer.__name__].judge(response)
        if (not failed) != right or "cannot be read" in str(failed) or said != (right, mistake):
            faults.append((answer.__name__, mistake, said, str(failed)))
    assert faults == []


@pytest.mark.parametrize("name", all_exercises())
def test_a_response_that_computes_nothing_fails(name):
    remote = RemoteCheck(name, None, [0])
    count = len(pickle.loads(remote.request)[1])
    nothing = {"values": {}, "changes": [], "error": None}
    none = nothing | {"values": {"result": ["None", ""]}}
    for stage in (nothing, none):
        assert remote.judge(json.dumps([[stage, stage]] * count).encode())


def test_a_right_response_passes_only_whole_and_on_its_own_inputs(cat):
    remote, response = cat
    assert remote.judge(response) is None
    assert RemoteCheck("Cat", None, [0, SEED + 1]).judge(response)
    trials = json.loads(response)
    assert remote.judge(json.dumps(trials[:-1]).encode())
    assert remote.judge(json.dumps([stages[:1] for stages in trials]).encode())
    trials[-1][-1]["values"].popitem()
    assert "is missing" in remote.judge(json.dumps(trials).encode()).headline


def test_a_request_holds_neither_the_seed_nor_a_result():
    remote = RemoteCheck("Exp", None, [SEED])
    for seed in (SEED, SEED + 1):
        assert str(seed).encode() not in remote.request
        assert seed.to_bytes(4, "little") not in remote.request
    arrays = [each.args[0].data for each in pickle.loads(remote.request)[1]]
    ordinary = [array for array in arrays if array.size > 1 and 0.05 < abs(array).min() < 3]
    assert ordinary
    for array in ordinary:
        assert array.ravel()[0].tobytes() in remote.request
        assert np.exp(array.ravel()[0]).tobytes() not in remote.request


_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["O", "<f8", "V8", "None", "\ud800"]),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.just("result"), inner),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 4), _JSON)
def test_a_value_with_anything_else_in_it_fails_with_a_report(cat, place, junk):
    remote, response = cat
    trials = json.loads(response)
    value = trials[0][0]["values"]["result"]
    if place != 1 and junk != value[place]:  # the caption is only shown
        value[place] = junk
        assert str(remote.judge(json.dumps(trials).encode())).encode()


@pytest.mark.parametrize(
    "response",
    [b"", b"true", b"[]", b"[" * 100_000, pickle.dumps([]), b" " * plain_data.MAX_BYTES + b"[]"],
    ids=len,
)
def test_a_malformed_response_fails(cat, response):
    assert "cannot be read" in cat[0].judge(response).headline


def test_a_missing_recording_is_an_error_and_no_weaker_report(monkeypatch):
    def cube_gradient(x, grad):
        return 3 * x**2

    recorded = pickle.loads(expected.zlib.decompress(record("cube_gradient")))
    references = {key: pickle.loads(result) for key, result in recorded.items() if key[2] == 0}
    monkeypatch.setitem(expected.RECORDINGS, "cube_gradient", expected.packed(references))
    check(model("cube_gradient"))
    with pytest.raises(TorchIsAbsent):
        check(cube_gradient)


def test_the_runner_and_the_judge_load_no_torch():
    code = "import sys, mytorch_lite.checks.remote; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gradients_that_share_memory_fail_on_inputs_that_were_sent():
    # An unpickled array has a dtype object of its own, which must not make the engine copy.
    sharing = [x for x, _, mistake in all_answers() if mistake == "a .grad that shares memory"]
    remote = RemoteCheck("run_backward", None, [SEED])
    verdicts = [remote.judge(respond(answer, remote.request)) for answer in sharing]
    assert verdicts
    assert all(verdicts)
