"""Training on a package that `mytorch-lite export` really wrote."""

import importlib
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mytorch_lite import Tensor
from mytorch_lite.capstone import first_losses, train
from mytorch_lite.checks import check
from mytorch_lite.course.learner.export import export
from tests.answers.masters import cells_of
from tests.course.notebooks import Notebook

pytestmark = pytest.mark.slow

IN_ANOTHER_STYLE = """
import mytorch_lite.nn.util
from mytorch_lite import nn as layers


def with_data(letters, data, layout=PackedSequence):
    return layout(data, *letters[1:])


class Reader(layers.Module):
    @staticmethod
    def last(h_n):
        return mytorch_lite.cat(list(h_n), dim=1)


class StressModel(Reader):
    def __init__(self, *sizes):
        super(StressModel, self).__init__()
        from mytorch_lite.nn import GRU

        self.embedding, self.gru = layers.Embedding(*sizes[:2]), GRU(*sizes[1:3])
        self.output = nn.Linear(*sizes[2:])

    def forward(self, letters):
        _, h_n = self.gru(with_data(letters, self.embedding(letters.data)))
        return self.output(self.last(h_n))
"""

HELPERS = {
    "cache": """
from functools import cache
@cache
def tokens(word):
    return Tensor(encode(word))
""",
    "a table of Tensors": """
TABLE = {}
for word, _ in load_words()[0]:
    TABLE[word] = Tensor(encode(word))
tokens = TABLE.get
""",
    "partial": """
from functools import partial
from mytorch_lite import capstone
tokens = partial(lambda kind, word: kind(capstone.encode(word)), Tensor)
""",
    "an object": """%%time
from dataclasses import dataclass
@dataclass
class Reader:
    kind: type = Tensor
    @property
    def read(self):
        return lambda word: self.kind(encode(word))
tokens = Reader().read
""",
}
WITH_A_HELPER = """
def collate(examples):
    words, stresses = zip(*examples)
    return pack_sequence([tokens(word) for word in words]), Tensor(np.array(stresses))
"""
NAMES = ("collate", "StressModel", "training_step")


@pytest.fixture
def notebook(monkeypatch):
    """Runs the lesson's answers in IPython, then further cells, and returns the answers."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))

    def run(*cells):
        for cell in [*(source for _, source in cells_of("11_capstone")), *cells]:
            shell.run_cell(cell, store_history=True)
        return [shell.user_ns[name] for name in NAMES]

    yield run
    InteractiveShell.clear_instance()


@pytest.fixture
def answers(notebook):
    return notebook()


def assert_torchs_losses_with_none_of_our_tensors(answers):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Tensor, "__init__")
        yours, torchs = first_losses(*answers, "my_mytorch").T
    np.testing.assert_allclose(yours, torchs, rtol=0, atol=1e-10)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    for lesson in ("03_autograd_engine", "07_packed_sequences", "10_gates_and_spans"):
        Notebook(lesson).solve().save(folder)
    export(folder, folder)
    return folder


@pytest.fixture
def exported(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    yield
    for name in [name for name in sys.modules if name.startswith("my_mytorch")]:
        del sys.modules[name]


def test_training_on_it_makes_none_of_our_tensors_and_gives_our_losses(answers, exported):
    ours = train(*answers, epochs=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Tensor, "__init__")
        yours = train(*answers, "my_mytorch", epochs=1)
    assert sys.modules["my_mytorch.nn.cells"].GRUStep.__module__.startswith("my_mytorch.answers")
    np.testing.assert_allclose(yours.losses, ours.losses, rtol=1e-8)
    assert yours.accuracy() == ours.accuracy() > 0.7


def test_helpers_aliases_and_inner_imports_move_to_it_too(notebook, exported):
    assert_torchs_losses_with_none_of_our_tensors(notebook(IN_ANOTHER_STYLE))


@pytest.mark.parametrize("helper", HELPERS)
def test_so_does_a_helper_that_holds_tensors(notebook, exported, helper):
    answers = notebook(HELPERS[helper], WITH_A_HELPER)
    first_losses(*answers)  # fills a cache with our Tensors
    assert_torchs_losses_with_none_of_our_tensors(answers)


def test_cells_that_the_answers_do_not_need_are_not_run_again(notebook, exported, capsys):
    answers = notebook("def (", "1 / 0", "print('scratch')", "model = StressModel(1, 1, 1, 1)")
    capsys.readouterr()
    assert_torchs_losses_with_none_of_our_tensors(answers)
    assert "scratch" not in capsys.readouterr().out


def test_answers_may_come_from_a_file(exported, tmp_path, monkeypatch):
    (tmp_path / "in_a_file.py").write_text("\n".join(text for _, text in cells_of("11_capstone")))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("in_a_file")
    assert_torchs_losses_with_none_of_our_tensors([getattr(module, name) for name in NAMES])


def test_an_answer_with_no_name_is_refused(answers, exported):
    with pytest.raises(ValueError, match="needs a name at the top level"):
        train(lambda examples: answers[0](examples), *answers[1:], "my_mytorch")


def test_the_checks_pass_after_training_on_it(answers, exported, capsys):
    first_losses(*answers, "my_mytorch")
    capsys.readouterr()
    for answer in answers:
        check(answer)
    assert capsys.readouterr().out.count("Passed") == 3


def test_a_new_export_is_read_without_restarting_the_kernel(answers, exported):
    first_losses(*answers, "my_mytorch")
    sys.modules["my_mytorch"].manual_seed = None  # what the old export left in memory
    assert first_losses(*answers, "my_mytorch").shape == (8, 2)


def test_without_an_export_the_error_gives_the_command(answers):
    with pytest.raises(ModuleNotFoundError, match="run `mytorch-lite export --out"):
        train(*answers, "my_mytorch")


def test_an_answer_that_ipython_also_holds_as_its_last_result_moves_too(notebook, exported):
    assert_torchs_losses_with_none_of_our_tensors(notebook("collate"))
