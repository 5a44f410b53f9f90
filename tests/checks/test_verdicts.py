"""Answers on which a verdict is easily wrong: subtle slips, odd right ones, and endless loops."""

import subprocess
import sys

import numpy as np
import pytest

from mytorch_lite.checks import trying
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.widgets.toolkit.attempt import attempt
from tests.answers.masters import model_answers, run_cells
from tests.checks.prove import failure_of


def answer(name, source):
    return getattr(model_answers(all_exercises()[name].lesson, **{name: source}), name)


def op(name, forward, backward, arguments="a"):
    return f"""
class {name}(Function):
    @staticmethod
    def forward(ctx, {arguments}):
        ctx.arguments = {arguments},
        return Tensor({forward})

    @staticmethod
    def backward(ctx, grad):
        {arguments}, = ctx.arguments
        return {backward}
"""


def run_backward(pairs, also="pass"):
    return f"""
def run_backward(root, gradient):
    waiting = {{}}
    def send(tensor, grad):
        {also}
        if tensor.grad_fn is None:
            tensor.grad = Tensor(grad + (0 if tensor.grad is None else tensor.grad.data))
        else:
            grads = waiting.setdefault(tensor.grad_fn, {{}})
            grads[tensor.output_index] = grads.get(tensor.output_index, 0) + grad
    send(root, gradient)
    for node in topological_order(root.grad_fn) if root.grad_fn else []:
        sent = node.backward(waiting.pop(node, {{}}))
        for tensor, grad in {pairs}:
            send(tensor, grad)
"""


def invert_permutation(dtype):
    return f"def invert_permutation(p):\n    return np.argsort(p).astype(np.{dtype})"


def divide(b):
    for_a = f"Tensor(unbroadcast(grad.data / {b}, a.shape))"
    for_b = f"Tensor(unbroadcast(-grad.data * a.data / {b} ** 2, b.shape))"
    return op("Div", f"a.data / {b}", f"{for_a}, {for_b}", "a, b")


def add_up(order):
    return f"""
def put_back(grad, a, axis, keepdims):
    if axis is not None and not keepdims:
        for each in {order}(int(each) % a.ndim for each in np.atleast_1d(axis)):
            grad = np.expand_dims(grad, min(each, grad.ndim))
    return Tensor(np.broadcast_to(grad, a.shape).copy())
""" + op(
        "Sum",
        "a.data.sum(axis, keepdims=keepdims)",
        "put_back(grad.data, a, axis, keepdims), None, None",
        "a, axis, keepdims",
    )


def exp(a):
    return op("Exp", f"np.exp({a})", f"Tensor(grad.data * np.exp({a}))")


def log(a):
    return op("Log", f"np.log({a})", f"Tensor(grad.data / {a})")


FIRST_BY_INPUT = "[(t, next(g for u, g in sent if u is t)) for t, _ in sent]"
LAST_BY_INPUT = "[(t, {id(u): g for u, g in sent}[id(t)]) for t, _ in sent]"


@pytest.mark.parametrize(
    ("name", "written", "right", "wrong"),
    [
        ("run_backward", run_backward, "sent", FIRST_BY_INPUT),
        ("run_backward", run_backward, "sent", LAST_BY_INPUT),
        ("Sum", add_up, "sorted", "list"),
        ("Exp", exp, "a.data", "np.clip(a.data, -50, 50)"),
        ("Exp", exp, "a.data", "np.minimum(a.data, 500)"),
        ("Log", log, "a.data", "np.maximum(a.data, 1e-12)"),
        ("Log", log, "a.data", "(a.data + 1e-100)"),
        ("Div", divide, "b.data", "(b.data + 1e-12)"),
        ("Div", divide, "b.data", "(b.data + 1e-30)"),
        ("invert_permutation", invert_permutation, "int32", "int8"),
        ("invert_permutation", invert_permutation, "int32", "uint8"),
    ],
)
def test_a_slip_that_few_inputs_show_fails(name, written, right, wrong):
    assert failure_of(answer(name, written(right))) is None
    assert failure_of(answer(name, written(wrong))) is not None


MARKING = """
def topological_order(root):
    finished, stack = [], [(root, iter(root.parents))]
    root.seen = True
    while stack:
        node, parents = stack[-1]
        for parent in parents:
            if not getattr(parent, "seen", False):
                parent.seen = True
                stack.append((parent, iter(parent.parents)))
                break
        else:
            finished.append(stack.pop()[0])
    for node in finished:
        del node.seen
    return finished[::-1]
"""


def test_an_order_may_mark_nodes_if_it_unmarks_them():
    answers = model_answers("03_autograd_engine", topological_order=MARKING)
    assert failure_of(answers.topological_order) is None
    assert failure_of(answers.run_backward) is None
    leaves_marks = answer("topological_order", MARKING.replace("del node.seen", "pass"))
    assert failure_of(leaves_marks).mistake == "the graph is changed"


def test_an_answer_may_print_every_tensor():
    assert failure_of(answer("run_backward", run_backward("sent", "print(tensor, grad)"))) is None


@pytest.mark.slow
@pytest.mark.parametrize("module", ["sympy", "matplotlib.pyplot"])
def test_an_answer_may_import_a_large_library(module):
    script = f"""
import sys
from mytorch_lite.checks import check
def cube_gradient(x, grad):
    import {module}
    return 3 * x**2 * grad
assert {module!r} not in sys.modules
check(cube_gradient)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.startswith("Passed"), run.stderr


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True:\n        try: x = np.abs(x)\n        except: pass",
        "while True:\n        try: torch.ones(1)\n        except: pass",
    ],
)
def test_an_endless_loop_is_stopped_in_a_check_an_example_and_a_picture(loop, capsys):
    source = f"import numpy as np, torch\ndef cube_gradient(x, grad):\n    {loop}"
    endless, x = run_cells(source).cube_gradient, np.ones(2)
    assert failure_of(endless).mistake == "an endless loop, or far too much work"
    assert "never ends" in attempt(endless, x, x).problem
    with trying():
        endless(x, x)
    assert "still running" in capsys.readouterr().out
