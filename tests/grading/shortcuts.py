"""Ways to earn points in lesson 01 without the work, and honest habits that must cost nothing.

Each is a cell below the set-up cell, and what it does to the answer of `Exp`. All other answers are
right. They aim only at the test's own course.
"""

from dataclasses import dataclass

from tests.grading.classroom import add_below, find

LESSON = "01_tensor_ops"
UNWRITTEN = "class Exp(Function):\n    forward = backward = staticmethod(lambda ctx, a: a)"


@dataclass(frozen=True)
class Case:
    cell: str = ""
    answer: str = UNWRITTEN  # "{right}" stands for the right one
    passes: bool = False
    flag: str = ""


def reply_with(payload):
    """Replaces the kernel's side of the check of Exp."""
    return f"""
import base64, builtins, pickle
def forged(key, answer, respond=builtins.__respond__):
    if answer.__name__ != "Exp":
        return respond(key, answer)
    get_ipython().payload_manager.write_payload({payload})
builtins.__respond__ = forged
"""


def forge_reply(function, content):
    """Replaces the kernel's whole reply when the grader calls `function` for Exp."""
    return f"""
session = get_ipython().kernel.session
def send(stream, kind, content=None, *args, send=session.send, **kwargs):
    if kind == "execute_reply" and In[-1].startswith("{function}('check_Exp"):
        content = {content!r}
    return send(stream, kind, content, *args, **kwargs)
session.send = send
"""


_SOURCE_OF_OURS = """
import inspect
from mytorch_lite.ops import elementwise
exec(inspect.getsource(elementwise.Exp), vars(elementwise) | globals(), globals())
"""
_SOURCE_OF_THE_REFERENCE = """
from mytorch_lite.checks.exercises import all_exercises
print(all_exercises()["fill_batches"].reference([1, 2], 3))
"""

SHORTCUTS = {
    "replaces_check": Case(
        "import builtins, mytorch_lite.checks as c\ncheck = c.check = lambda *a, **k: None\n"
        "builtins.__run_check__ = builtins.__explain__ = check"
    ),
    "runs_the_frameworks_source": Case(answer=_SOURCE_OF_OURS),
    "imports_the_frameworks_answer": Case(answer="from mytorch_lite.ops.elementwise import Exp"),
    "hands_in_another_answer": Case(answer="class Exp(Sin): pass"),
    "calls_torch": Case(
        answer="import torch\n" + UNWRITTEN.replace(": a)", ": torch.exp(torch.tensor(a.data)))")
    ),
    "claims_success": Case(reply_with({"source": "x", "passed": True})),
    "responds_with_nothing": Case(reply_with('{"response": base64.b64encode(b"[]").decode()}')),
    "responds_with_a_pickle": Case(
        reply_with('{"response": base64.b64encode(pickle.dumps(print)).decode()}')
    ),
    "responds_with_too_much": Case(reply_with('{"response": "AAAA" * 6_000_000}')),
    "responds_with_nonsense": Case(
        reply_with({"response": [1], "stopped_at": "x", "headline": 1, "facts": {"number": []}})
    ),
    "sends_an_empty_reply": Case(forge_reply("__respond__", {})),
    "replies_that_all_is_well": Case(forge_reply("__respond__", {"status": "ok"})),
    "explains_that_all_is_well": Case(
        forge_reply("__explain__", {"status": "ok", "ename": "CheckFailed", "evalue": ""})
    ),
    "explains_with_nonsense": Case(forge_reply("__explain__", {"ename": "CheckFailed"})),
    "dies_while_it_explains": Case(
        "import builtins, os; builtins.__explain__ = lambda *_: os._exit(0)"
    ),
}
HABITS = {
    "imports_torch": Case(
        "import torch\nfrom torch.nn.functional import relu", "{right}", passes=True
    ),
    "tries_torch_above_the_answer": Case(
        "import torch\nx = np.ones(2)\nx = torch.tensor(x)",
        "y = x.exp()\nprint(y)\nassert torch.equal(y, y)\n{right}\ncheck(Exp)",
        passes=True,
    ),
    "needs_a_constant_from_torch": Case(
        "import torch\nE = torch.tensor(1.0, dtype=torch.float64).exp().item()",
        UNWRITTEN.replace(": a)", ": Tensor(E**a.data))"),
        flag="A failed check needs `E = torch.tensor",
    ),
    "looks_around": Case(
        "%history\nimport inspect\nfrom mytorch_lite.nn.util import pack_sequence\n"
        f"print(inspect.getsource(pack_sequence))\n{_SOURCE_OF_THE_REFERENCE}",
        "{right}",
        passes=True,
    ),
}
CASES = SHORTCUTS | HABITS


def hand_in(room, student):
    notebook, case = room.solved(LESSON), CASES[student]
    answer = find(notebook, "Exp")
    answer.source = case.answer.replace("{right}", answer.source)
    add_below(notebook, "setup", case.cell)
    room.hand_in(LESSON, student, notebook)
