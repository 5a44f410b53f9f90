"""`debug`, `failing_input` and breakpoints. tests/browser tries them in the real debuggers."""

import pdb
import sys
import traceback

import pytest

from mytorch_lite.checks import debug, debugging, failing_input, passes
from mytorch_lite.checks.step_limit import TooManySteps
from tests.answers.masters import model_answers, run_cells
from tests.checks.slips import slip


@pytest.fixture(autouse=True)
def after_a_restart(monkeypatch):
    monkeypatch.setattr(debugging, "_last_shown", {})


def cube_gradient(body):
    return run_cells(
        "import pdb, numpy as np", f"def cube_gradient(x, grad):\n    {body}"
    ).cube_gradient


def last_frame(error):
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    return frame


def test_an_op_runs_forward_and_backward_with_its_prints_and_no_tracer(capsys):
    spy = "print('traced:', __import__('sys').gettrace()); slope = -ctx.n"
    with pytest.raises(debugging.WrongResult) as caught:
        debug(slip("Pow", "slope = ctx.n", spy))
    assert capsys.readouterr().out.count(f"traced: {sys.gettrace()}") == 1
    assert last_frame(caught.value).f_code.co_qualname == "Pow.backward"
    assert "slope" in last_frame(caught.value).f_locals


def test_an_error_ends_in_the_learners_code_and_not_in_numpy():
    with pytest.raises(ValueError, match="same shape") as caught:
        debug(cube_gradient("return np.stack([x, x[:0]])"))
    assert last_frame(caught.value).f_code.co_name == "cube_gradient"


def test_an_endless_loop_is_still_stopped():
    with pytest.raises(TooManySteps):
        debug(cube_gradient("while True: x = +x"))


@pytest.mark.parametrize("stop", ["pdb.set_trace()", "breakpoint()"])
def test_a_check_skips_a_breakpoint_and_debug_stops_there_once(stop, monkeypatch):
    stops = []
    monkeypatch.setattr(
        pdb, "set_trace", lambda: pdb.Pdb(nosigint=True).set_trace(sys._getframe(1))
    )
    monkeypatch.setattr(sys, "breakpointhook", pdb.set_trace)

    def prompt(debugger, frame, _traceback):
        stops.append(frame.f_code.co_name)
        debugger.set_continue()

    monkeypatch.setattr(pdb.Pdb, "interaction", prompt)
    assert passes(cube_gradient(f"{stop}\n    return 3 * x**2 * grad"))
    assert stops == []
    with pytest.raises(debugging.WrongResult):
        debug(cube_gradient(f"{stop}\n    return x"))
    assert stops == ["cube_gradient"]


def test_once_the_check_passes_both_ways_only_say_so(capsys):
    right = model_answers("01_tensor_ops").Exp
    debug(right)
    assert capsys.readouterr().out == "Exp passes its check, so there is nothing to debug.\n"
    (a,), grad = failing_input(right)
    assert grad.shape == a.shape
    assert "an input that passes" in capsys.readouterr().out


def test_an_unwritten_answer_raises_nothing(capsys):
    debug(cube_gradient("raise NotImplementedError()"))
    assert "not written yet" in capsys.readouterr().out


def test_the_failing_input_is_found_without_an_earlier_check():
    wrong = cube_gradient("return 3 * x**2 * grad * (x.ndim < 2)")
    assert failing_input(wrong).args[0].ndim >= 2
