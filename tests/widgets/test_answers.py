"""No picture judges a stale answer, or praises a wrong one."""

import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from tests.answers.masters import cells_of
from tests.widgets.reading import parsed

PICTURES = [
    ("01_tensor_ops", "derivative_explorer", "Exp"),
    ("02_broadcasting", "broadcast_explorer", "unbroadcast"),
    ("06_splitting_batches", "memory_explorer", "chunked_backward"),
    ("07_packed_sequences", "packing_explorer", "pack_sequence"),
]
UNWRITTEN = """
def {name}(*args):
    raise NotImplementedError
{name}.forward = {name}
"""
# Each looks right in its picture.
WRONG_ELSEWHERE = {
    "Exp": """
class Exp(Function):
    @staticmethod
    def forward(ctx, a):
        ctx.result = np.exp(a.data)
        return Tensor(ctx.result)
    @staticmethod
    def backward(ctx, grad):
        return Tensor(ctx.result)
""",
    "unbroadcast": """
def unbroadcast(grad, shape):
    return grad.sum(axis=len(shape) - 1).reshape(shape)
""",
    "chunked_backward": "def chunked_backward(outputs, targets, loss_fn, chunk_size): pass",
    "pack_sequence": """
right = pack_sequence
def pack_sequence(sequences):
    return right(sequences if len(sequences) == 5 else sequences[:1])
""",
}


class Notebook:
    def __init__(self, shell):
        self.shell = shell

    def run(self, *cells):
        for cell in cells:
            self.shell.run_cell(cell, store_history=True).raise_error()

    def answer(self, lesson):
        self.run(*(source for _, source in cells_of(lesson)))

    def show(self, explorer, name):
        self.run(f"from mytorch_lite import widgets\nshown = widgets.{explorer}({name})\nshown")

    @property
    def verdict(self):
        return parsed(self.shell.user_ns["shown"].html).select(".mt-note")[-1].text


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield Notebook(InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}})))
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(("lesson", "explorer", "name"), PICTURES)
def test_a_picture_follows_its_answer_and_obeys_the_check(notebook, lesson, explorer, name):
    notebook.run(UNWRITTEN.format(name=name))
    notebook.show(explorer, name)
    assert "is not written yet" in notebook.verdict
    notebook.answer(lesson)
    assert any(
        words in notebook.verdict for words in ("lie on", "gives both", "peaks", "gives the")
    )
    notebook.run(WRONG_ELSEWHERE[name])
    assert notebook.verdict.startswith(f"Your {name} is wrong")


def test_in_grading_a_picture_leaves_the_verdict_to_the_check(notebook, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    notebook.run("import numpy as np", WRONG_ELSEWHERE["unbroadcast"])
    notebook.show("broadcast_explorer", "unbroadcast")
    assert parsed(notebook.shell.user_ns["shown"].html).select(".mt-note") == []


def test_it_follows_a_helper_too_and_sleeps_through_other_cells(notebook):
    notebook.answer("07_packed_sequences")
    notebook.show("packing_explorer", "pack_sequence")
    notebook.run("def batch_sizes_from_lengths(lengths): raise KeyError('mine')")
    assert "raised KeyError: 'mine'" in notebook.verdict

    shown, redraws = notebook.shell.user_ns["shown"], []
    shown.redraw = lambda: redraws.append(1)
    notebook.run("scratch = 1", "def unrelated(): pass")
    assert redraws == []
