"""The step limit stops every endless loop of the learner's, and counts nothing else."""

import contextlib
import gc
import inspect
import itertools
import subprocess
import sys
import textwrap
import traceback
import zipfile
from pathlib import Path

import pytest

from mytorch_lite.checks import trying
from mytorch_lite.checks.step_limit import TooManySteps, allow_more_steps, step_limit, unwatched

pytestmark = pytest.mark.filterwarnings("ignore:.continue. in a .finally. block")

ENDLESS = {
    "one line": "while True: pass",
    "one line with a test": "while not 0 < len(''): pass",
    "a test that stays true": "x = 0\nwhile x < 5: y = 1",
    "ending in `is None`": "x = 0\nwhile True:\n if x is None:\n  y = 1",
    "a jump with no line": "x = 1\nwhile True:\n try: continue\n finally:\n  if not x: x = 1",
    "long body with a test": "x = 0\nwhile x < 5:\n" + " x = [x, 1][0]\n" * 200,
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
    namespace = {"contextlib": contextlib, "step_limit": step_limit, "TooManySteps": TooManySteps}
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


@pytest.mark.parametrize("name", ENDLESS)
def test_a_loop_in_the_block_itself_is_stopped_inside_the_block(name):
    block = textwrap.indent(ENDLESS[name], " ")
    answer = function(f"with contextlib.suppress(TooManySteps), step_limit(1000):\n{block}")
    tracer = sys.gettrace()
    answer()
    assert sys.gettrace() is tracer


def test_trying_reports_an_endless_loop(capsys):
    exec("i = 0\nwith trying():\n while i < 5: x = 1", {"trying": trying})
    assert "stopped with TooManySteps" in capsys.readouterr().out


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
    with pytest.raises(TooManySteps), step_limit(1000, {answer.__module__: refuse}):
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


def test_a_zipped_standard_library_takes_no_steps(tmp_path):
    with zipfile.ZipFile(tmp_path / "python.zip", "w") as zipped:
        for module in ("inspect.py", "graphlib.py"):
            zipped.write(Path(inspect.__file__).with_name(module), module)
    program = f"""
import runpy, sys
sys.path.insert(0, {zipped.filename!r})
import graphlib
assert "python.zip" in graphlib.__file__
with runpy.run_path({inspect.getfile(step_limit)!r})["step_limit"](200):
    graphlib.TopologicalSorter(dict.fromkeys(range(5000), ())).prepare()
"""
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)


def interrupt_at(moment):
    """A profiler that stands for Ctrl+C, which Python looks for around each call."""
    moments = itertools.count()

    def profiler(frame, event, argument):
        if event != "return" and next(moments) == moment:
            raise KeyboardInterrupt

    return profiler


@pytest.mark.filterwarnings("error")  # Python only warns of an interrupt that it has to drop
@pytest.mark.parametrize("limit", [step_limit, trying])
def test_an_interrupt_at_any_moment_ends_the_limit(limit):
    def interrupted_at(moment):
        try:
            sys.setprofile(interrupt_at(moment))
            with limit():
                with unwatched():
                    pass
                len("")
            sys.setprofile(None)
        except KeyboardInterrupt as interrupt:
            return interrupt  # as IPython does, keep the frames that were cut short

    gc.collect()  # or an interrupt could fall in the finalizer of another test's garbage
    tracer, interrupts = sys.gettrace(), []
    while interrupt := interrupted_at(len(interrupts)):
        assert sys.gettrace() is tracer
        interrupts.append(interrupt)
    assert len(interrupts) > 20

    with pytest.raises(TooManySteps), step_limit(1000):
        interrupts.clear()  # their half-finished blocks end now, and must not touch this limit
        gc.collect()
        function("for _ in range(2000): pass")()
    assert sys.gettrace() is tracer


def test_a_loop_is_stopped_again_after_a_profiler_has_watched_it():
    def count_to(end):
        for _ in range(end):
            pass

    for _ in range(2):
        finished = False
        with pytest.raises(TooManySteps), step_limit(100):
            count_to(100_000)
            finished = True
        assert not finished
        sys.setprofile(lambda *_: None)
        with step_limit(100):
            count_to(1)
        sys.setprofile(None)
