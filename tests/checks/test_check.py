"""What `check` promises for every exercise, shown on a few."""

import logging
import subprocess
import sys
import warnings
from textwrap import dedent

import numpy as np
import pytest
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks import (
    Case,
    CheckFailed,
    Exercise,
    Mistake,
    check,
    declare,
    trying,
)
from mytorch_lite.checks.declaration import DECLARED
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.showing.html import as_html
from mytorch_lite.nn import functional
from tests.answers.masters import answer_sources, model_answers, run_cells
from tests.checks.prove import failure_of

CONCAT = "05_concat_and_split"


@pytest.fixture(autouse=True)
def double_is_an_exercise():
    def cases(rng):
        yield from (Case(numbers(rng, *shape)) for shape in [(3, 4), (2,), (2, 2)])
        yield Case(np.ones((0,)), raises=ValueError, mentioning=["empty"])

    tripled = Mistake("triples", "Twice is enough.", like=lambda x: 3 * x)
    declare(Exercise("double", lambda x: (2 * torch.from_numpy(x)).numpy(), cases, [tripled]))
    yield
    del DECLARED["double"]


def double(body):
    source = "def double(x):\n    if not x.size: raise ValueError('x is empty')\n    " + body
    return run_cells("import numpy as np, torch", source).double


def exp(forward="out = np.exp(a.data); ctx.out = out", backward="grad.data * ctx.out"):
    source = f"""
        class Exp(Function):
            @staticmethod
            def forward(ctx, a):
                {forward}
                return Tensor(out)

            @staticmethod
            def backward(ctx, grad):
                return Tensor({backward})
        """
    return model_answers("01_tensor_ops", Exp=dedent(source)).Exp


def test_a_pass_is_confirmed_and_returns_none(capsys):
    assert check(double("return x + x")) is None
    assert capsys.readouterr().out == "Passed. double is right on all 4 inputs.\n"


def test_a_failure_shows_the_smallest_input_both_results_and_the_mistake():
    text = str(failure_of(double("return 3 * x")))
    assert "3 of 4 inputs fail" in text
    assert "x, shape (2,)" in text
    assert "yours: shape (2,)" in text
    assert "torch's: shape (2,)" in text


def test_only_the_entries_that_differ_are_marked():
    text = str(failure_of(double("y = 2 * x; y.flat[0] = 77; return y")))
    assert "differs from torch's in 1 of 2 entries" in text
    assert "77*" in text
    assert text.partition("result (")[2].count("*") == 3  # the legend, and one entry on each side


def test_a_tiny_difference_is_shown_with_enough_digits():
    assert "0001*" in str(failure_of(double("return 2 * x + np.sign(x) * 1e-6")))


@pytest.mark.parametrize(
    ("body", "saying"),
    [
        ("return (2 * x)[None]", "has shape (1, 2), but must have shape (2,)"),
        ("return (2 * x).astype('float32')", "has dtype float32"),
        ("return (2 * x).tolist()", "must be an ndarray"),
        ("2 * x", "returns nothing"),
        ("x *= 2; return x", "overwrites its input"),
        ("return -2 * x", "the wrong sign"),
        ("return np.full(x.shape, 'a')", "has dtype <U1"),
        ("return (value for value in x)", "is a generator"),
        ("return y", "an undefined name"),
        ("return double(x)", "recursion"),
        ("while True: x = x + 0", "an endless loop, or far too much work"),
        ("raise SystemExit(3)", "raised SystemExit: 3"),
        ("return torch.mul(torch.from_numpy(x), 2).numpy()", "calls `torch.mul`"),
        ("try: torch.ones(1)\n    except: pass\n    return 2 * x", "calls torch"),
    ],
)
def test_mistakes_that_any_exercise_knows(body, saying):
    assert saying in str(failure_of(double(body)))


def test_an_error_shows_the_learners_line_and_what_they_printed():
    text = str(failure_of(double("print('saw', x.shape); return np.stack([x, x[:1]])")))
    assert "Line 3, in your `double`:\n    print('saw', x.shape); return np.stack" in text
    assert "printed:\n    saw (2,)" in text
    assert "site-packages" not in text


@pytest.mark.parametrize(
    ("guard", "saying"),
    [
        ("pass", "must raise a ValueError"),
        ("raise KeyError('empty')", "in place of a ValueError"),
        ("raise ValueError('no')", "must mention 'empty'"),
    ],
)
def test_an_error_that_is_asked_for_must_come(guard, saying):
    answer = run_cells(f"def double(x):\n    if not x.size: {guard}\n    return 2 * x").double
    assert saying in str(failure_of(answer))


def test_an_unwritten_answer_gets_one_calm_line():
    failure = failure_of(double("raise NotImplementedError()"))
    assert failure.unwritten
    assert str(failure).startswith("`double` is not written yet.")
    assert "\n" not in str(failure)


def test_a_right_answer_may_print_and_warn(capfd):
    def double(x):
        if not x.size:
            raise ValueError("x is empty")
        print("out")
        print("err", file=sys.stderr)
        logging.getLogger("learner").warning("logged")
        warnings.warn("careful", stacklevel=1)
        return 2 * x + 0 * np.isinf(np.exp(x + 1000))

    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        check(double)
    assert tuple(capfd.readouterr()) == ("Passed. double is right on all 4 inputs.\n", "")


def test_the_seed_decides_the_inputs_and_is_never_shown():
    wrong = double("return 3 * x")
    first, again, other = (str(failure_of(wrong, seed=seed)) for seed in (987654, 987654, 5))
    assert first == again != other
    assert "987654" not in first


def test_the_learners_text_stays_text_in_html():
    failure = failure_of(double("print('<i>'); raise ValueError('<script>`<b>`')"))
    html = as_html(failure._report)
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<i>" not in html


def test_forward_and_backward_are_judged_apart():
    wrong_forward = exp(forward="ctx.out = np.exp(a.data); out = ctx.out + 1")
    assert failure_of(wrong_forward, "forward")
    assert failure_of(wrong_forward, "backward") is None
    wrong_backward = exp(backward="ctx.out")
    assert failure_of(wrong_backward, "forward") is None
    assert failure_of(wrong_backward, "backward").mistake == "forgets the chain rule"


def test_an_operator_that_reaches_the_framework_is_named_with_the_way_out():
    text = str(failure_of(exp(backward="(grad * Tensor(ctx.out)).data")))
    assert "`Exp.backward` uses `*` on a Tensor" in text
    assert "a Tensor's is its `.data`" in " ".join(text.split())


def test_state_outside_ctx_is_caught():
    answer = exp(forward="Exp.out = out = np.exp(a.data)", backward="grad.data * Exp.out")
    assert failure_of(answer, "backward").mistake == "keeps its state outside ctx"


def test_backward_may_not_write_into_the_arriving_gradient():
    answer = exp(backward="np.multiply(grad.data, ctx.out, out=grad.data)")
    assert "changed `grad`" in failure_of(answer).headline


def test_inheriting_the_frameworks_answer_fails_but_it_passes_itself():
    class Exp(functional.Exp):
        pass

    assert "the framework's own `Exp`" in failure_of(Exp).headline
    assert failure_of(functional.Exp) is None


def cat_on(backward):
    broken = f"{answer_sources(CONCAT)['Cat']}\n\n    @staticmethod\n    def backward(ctx, grad):"
    return model_answers(CONCAT, Cat=f"{broken}\n        {backward}").cat


def test_a_wrong_earlier_answer_gets_the_blame():
    assert failure_of(cat_on("return None")).mistake == "builds on a wrong Cat"
    assert failure_of(cat_on("return None"), "forward") is None


def test_an_unwritten_earlier_answer_is_named():
    failure = failure_of(cat_on("raise NotImplementedError()"))
    assert str(failure) == "`cat` needs your `Cat.backward`, which is not written yet."


def test_misuse_is_an_error_and_no_verdict():
    def doubled(x): ...

    with pytest.raises(ValueError, match="Did you mean double"):
        check(doubled)
    with pytest.raises(TypeError, match="the function or class itself"):
        check(Tensor(1.0))
    with pytest.raises(ValueError, match="'forward', 'backward' or None"):
        check(double("return 2 * x"), "sideways")
    with pytest.raises(ValueError, match="no case that could check backward"):
        check(double("return 2 * x"), "backward")
    assert issubclass(CheckFailed, AssertionError)


def test_trying_turns_trouble_into_a_note(capsys):
    for body in ("raise NotImplementedError()", "return 1 / 0", "while True: x = x"):
        with trying():
            double(body)(np.ones(1))
    unwritten, raised, endless = capsys.readouterr().out.splitlines()
    assert "once the exercises that it uses are written" in unwritten
    assert "ZeroDivisionError" in raised
    assert "still running" in endless


def test_a_script_gets_the_report_without_the_checkers_stack(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        "from mytorch_lite.checks import check\n"
        "def cube_gradient(x, grad): return 3 * x**2\n"
        "check(cube_gradient)\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert run.returncode == 1
    assert "Likely mistake: forgets the chain rule" in run.stderr
    assert run.stderr.count('  File "') == 2  # the script, and the call of check
