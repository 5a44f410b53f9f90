"""Training on a package that `mytorch-lite export` really wrote."""

import sys

import numpy as np
import pytest

from mytorch_lite import Tensor
from mytorch_lite.capstone import first_losses, train
from mytorch_lite.checks import check
from mytorch_lite.learner.export import export
from tests.answers.masters import model_answers
from tests.course.notebooks import Notebook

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


def test_helpers_aliases_and_inner_imports_move_to_it_too(exported):
    lesson = model_answers("11_capstone", StressModel=IN_ANOTHER_STYLE)
    answers = [lesson.collate, lesson.StressModel, lesson.training_step]
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Tensor, "__init__")
        yours, torchs = first_losses(*answers, "my_mytorch").T
    np.testing.assert_allclose(yours, torchs, rtol=0, atol=1e-10)


def test_the_checks_pass_after_training_on_it(answers, exported, capsys):
    first_losses(*answers, "my_mytorch")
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
