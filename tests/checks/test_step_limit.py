"""The step limit stops every endless loop of the learner's, and counts nothing else."""

import contextlib
import sys
import traceback

import pytest

from mytorch_lite.checks.step_limit import TooManySteps, allow_more_steps, step_limit, unwatched

ENDLESS = {
    "one line": "while True: pass",
    "one line with a test": "while not 0 < len(''): pass",
    "continue": "while True: continue",
    "bare except": "while True:\n try:\n  x = 1\n except:\n  pass",
    "one-line try": "while True:\n try: x = 1\n except: pass",
    "always raises": "while True:\n try: 1 / 0\n except: continue",
    "loop inside try": "while True:\n try:\n  while True: pass\n except BaseException: pass",
    "finally": "while True:\n try:\n  while True: pass\n finally:\n  continue",
    "suppress": "while True:\n with contextlib.suppress(BaseException):\n  while True: pass",
    "helper": "def spin():\n while True: pass\nwhile True:\n try: spin()\n except: pass",
    "swallowed once": "try:\n while True: pass\nexcept: pass",
    "loop in the handler": "try:\n while True: pass\nexcept:\n while True: pass",
    "for, ending in if": "for x in iter(int, 1):\n try: x = 0\n except: pass\n if x:\n  x = 0",
    "while, ending in if": "while True:\n try: x = 0\n except: pass\n if x:\n  x = 0",
    "nested ifs": "x = [0]\nfor _ in x:\n if x:\n  if len(x):\n   x.append(0)",
    "comprehension": "[0 for _ in iter(int, 1) if False]",
    "generator": "def ones():\n while True: yield 1\nsum(ones())",
    "callback": "sum(iter(lambda: 1, 0))",
    "recursion": "def f(n):\n try: n and f(n - 1)\n except: pass\n n and f(n - 1)\nf(99)",
    "long body": "while True:\n try: x = 1\n except: pass\n" + " x = [x, 1][0]\n" * 200,
}


def function(body):
    namespace = {"contextlib": contextlib}
    source = "def answer():\n" + "".join(f" {line}\n" for line in body.splitlines())
    exec(compile(source, "<cell>", "exec"), namespace)
    return namespace["answer"]


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_loop_is_stopped(name):
    tracer = sys.gettrace()
    for limit in range(1000, 1008):
        with pytest.raises(TooManySteps) as stopped, step_limit(limit):
            function(ENDLESS[name])()
        assert all(line is not None for _, line in traceback.walk_tb(stopped.tb))
    assert sys.gettrace() is tracer
    assert sys.exception() is None


def test_a_loop_in_the_block_itself_is_stopped():
    with pytest.raises(TooManySteps), step_limit(1000):
        while True: pass  # fmt: skip  # noqa: E701


def test_a_stopped_loop_leaves_its_with_blocks():
    left = []

    def answer():
        with contextlib.ExitStack() as stack:
            stack.callback(left.append, True)
            while True:
                pass

    with pytest.raises(TooManySteps), step_limit(1000):
        answer()
    assert left == [True]


def test_counting_goes_on_after_on_call_has_raised():
    def refuse(frame):
        if frame.f_code.co_name == "banned":
            raise PermissionError

    answer = function("def banned(): pass\nwhile True:\n try: banned()\n except: pass")
    with pytest.raises(TooManySteps), step_limit(1000, refuse):
        answer()


def test_imports_printing_and_libraries_take_no_steps_of_their_own(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "pprint", raising=False)
    answer = function("import pprint\npprint.pprint(list(range(5000)))")
    with step_limit(200):
        answer()
    assert len(capsys.readouterr().out.splitlines()) == 5000


def test_a_large_input_may_be_allowed_more():
    answer = function("for _ in range(1000):\n pass")
    with step_limit(100):
        allow_more_steps(3000)
        answer()
    with pytest.raises(TooManySteps), step_limit(100):
        answer()


def test_the_limit_holds_again_after_unwatched_work():
    with pytest.raises(TooManySteps), step_limit(1000):
        with unwatched():
            assert sys.gettrace() is None
        function(ENDLESS["one line"])()
