import re
import subprocess
import sys

import pytest

from mytorch_lite.cli import main
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.export import export
from mytorch_lite.course.resources import ROOT
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS
from tests.course.notebooks import CONCAT, OPS, PACKING, Notebook, exp

ALONE = "import sys; sys.modules.update(mytorch_lite=None, torch=None, IPython=None)\n"

# Right answers that copy where torch gives a view, and the other way round: (old text, new text).
OTHER_MEMORY = {
    "Slice": ("a.data[index])", "a.data[index].copy())"),
    "Reshape": ("a.data.reshape(shape)", "a.data.reshape(shape).copy()"),
    "Transpose": ("a.data.swapaxes(dim0, dim1)", "a.data.swapaxes(dim0, dim1).copy()"),
    "Split": ("Tensor(piece)", "Tensor(piece.copy())"),
    "Pow": ("return Tensor(a.data**", "return a if exponent == 1 else Tensor(a.data**"),
    "Sum": ("return Tensor(a.data.sum", "return a if a.ndim == 0 else Tensor(a.data.sum"),
    "cat": ("return Cat", "return tensors[0] if len(tensors) == 1 else Cat"),
    "pack_sequence": ("data = cat", "data = sequences[0] if len(sequences) == 1 else cat"),
}

TRAIN_A_STEP = """
called = set()
sys.setprofile(lambda f, *_: called.add((f.f_globals.get("__name__", ""), f.f_code.co_qualname)))
from PACKAGE import Tensor, manual_seed, nn
manual_seed(0)
gru, head = nn.GRU(2, 3, bidirectional=True), nn.Linear(6, 1)
packed = nn.util.pack_sequence([Tensor.randn(length, 2) for length in (1, 3, 2)])
padded, _ = nn.util.pad_packed_sequence(gru(packed)[0])
((head(padded).exp() - 1) ** 2).sum().backward()
sys.setprofile(None)
print([round(float(p.grad.data.sum()), 9) for p in gru.parameters()])
print(*{name.partition(".")[0] for module, name in called if ".answers." in module})
"""


def python(folder, code):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, encoding="utf-8")


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    folder = tmp_path_factory.mktemp("complete")
    for lesson in LESSONS:
        Notebook(lesson).solve().save(folder)
    assert f"{len(MODEL_ANSWERS)} of {len(MODEL_ANSWERS)} definitions" in export(folder, folder)
    return folder


@pytest.mark.slow
def test_operators_engine_and_layers_all_run_the_learners_code(complete):
    yours = python(complete, ALONE + TRAIN_A_STEP.replace("PACKAGE", "my_mytorch")).splitlines()
    ours = python(complete, "import sys" + TRAIN_A_STEP.replace("PACKAGE", "mytorch_lite"))
    assert yours[0] == ours.splitlines()[0]
    expected = "Exp Pow Sub Sum record run_backward Cat Split pack_sequence run_packed GRUStep"
    assert {*expected.split(), "reverse_packed", "pad_packed_sequence"} <= {*yours[1].split()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("packed_lstm", "run_backward Slice pad_sequence pack_padded_sequence run_packed"),
        ("small_gpt", "run_backward MatMul layer_norm GELU Softmax CrossEntropy attention"),
    ],
)
def test_a_torch_program_runs_on_the_learners_code(complete, program, expected):
    code = f"""
import runpy
called = set()
sys.setprofile(lambda f, *_: called.add((f.f_globals.get("__name__", ""), f.f_code.co_qualname)))
sys.argv[1:] = {str(ROOT / "tests/as_torch/programs" / f"{program}.py")!r}, "saved.pt"
try:
    runpy.run_module("PACKAGE.as_torch", run_name="__main__")
finally:
    sys.setprofile(None)
    print(*{{name.partition(".")[0] for module, name in called if ".answers." in module}})
"""
    *yours, called = python(complete, ALONE + code.replace("PACKAGE", "my_mytorch")).splitlines()
    *ours, _ = python(complete, "import sys" + code.replace("PACKAGE", "mytorch_lite")).splitlines()
    assert yours == ours
    assert {*expected.split()} <= {*called.split()}


@pytest.mark.slow
def test_no_definition_of_ours_is_left(complete):
    homes = [
        f"{a.module.replace('mytorch_lite', 'my_mytorch')}.{a.name}" for a in MODEL_ANSWERS.values()
    ]
    code = f"import my_mytorch\nfor answer in [{', '.join(homes)}]: print(answer.__module__)"
    assert python(complete, ALONE + code).split() == [
        f"my_mytorch.answers.lesson_{answer.lesson[:2]}" for answer in MODEL_ANSWERS.values()
    ]


@pytest.mark.slow
def test_a_change_in_place_reaches_what_it_would_in_torch_whatever_the_answers_share(tmp_path):
    for lesson in {MODEL_ANSWERS[name].lesson for name in OTHER_MEMORY}:
        notebook = Notebook(lesson).solve()
        for name, (old, new) in OTHER_MEMORY.items():
            if MODEL_ANSWERS[name].lesson == lesson:
                cell = notebook[name]
                assert old in cell.source
                cell.source = cell.source.replace(old, new)
        notebook.save(tmp_path)
    yours = re.findall(r"  yours: (.*)", export(tmp_path, tmp_path))
    assert {*OTHER_MEMORY} <= {*", ".join(yours).split(", ")}
    code = """
from my_mytorch import Tensor, cat, nn, stack
x, w = Tensor.zeros(2, 2), Tensor.ones(2, requires_grad=True)
for view in x[0], x.reshape(4), x.T, x.split(1)[1], x[[0]]:
    view += 1
row = x[1]
row *= w
copies = x**1, x[0, 0].sum(), cat([x]), stack([x]), nn.util.pack_sequence([x]).data
for copy in copies:
    copy += 1
copies[-1].sum().backward()
print(x.tolist(), w.grad.tolist())
"""
    assert python(tmp_path, ALONE + code) == "[[3.0, 3.0], [3.0, 3.0]] [3.0, 3.0]\n"


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """Work in progress, as learners leave it."""
    folder = tmp_path_factory.mktemp("untidy")
    (folder / "tools.py").write_text("from numpy import exp as power", encoding="utf-8")

    ops = Notebook(OPS).answer("Exp", exp("helper(a.data) * ONE.data"))
    ops["example"].source += "\nimport torch, tools as t"
    ops.add("ONE = Tensor(1.0)\nrecord = 'a name of ours'", above="Exp")
    ops.add("def helper(x: torch.Tensor): return np.array(record and t.power(x))", above="Exp")
    ops.add("print('experiment'); open('stray', 'w').close(); Exp.apply(ONE)")
    ops.solve("Log", "Tanh")["Log"].source += "\nLog.note = torch.zeros(1)"
    ops.solve("Sigmoid")["Sigmoid"].source += "\n    def plot(self):\n        import torch"
    ops.answer("ReLU", exp().replace("Exp", "ReLU")).save(folder)

    # This cat is right only with this Cat, which takes its arguments in the wrong order.
    concat = Notebook(CONCAT).solve()
    concat["Cat"].source = concat["Cat"].source.replace("class Cat(", "class Join(") + (
        "\nclass Cat(Join):\n"
        "    forward = staticmethod(lambda *args: None)\n"
        "    apply = staticmethod(lambda tensors, dim: Join.apply(dim, *tensors))"
    )
    concat.answer("cat", "def cat(tensors, dim=0):\n    return Cat.apply(tensors, dim)")
    concat.save(folder)

    packing = Notebook(PACKING).add("from mytorch_lite.nn.functional import *", above="setup")
    packing.add("def helper(p): return Slice and np.argsort(p)", above="invert_permutation")
    packing.answer("invert_permutation", "def invert_permutation(p): return helper(p)")
    packing.save(folder)

    (folder / "08_padding.ipynb").write_text('{"cells": [', encoding="utf-8")
    listing = export(folder, folder / "out")
    return folder / "out", listing


@pytest.mark.slow
def test_helpers_and_imports_come_along_and_experiments_do_not(untidy):
    code = """from my_mytorch import Tensor, nn
print(Tensor([0.0]).exp().data, nn.util.invert_permutation([1, 2, 0]))
print(nn.functional.Exp.__module__, nn.util.invert_permutation.__module__)"""
    assert python(untidy[0], ALONE + code).splitlines() == [
        "[1.] [2 0 1]",
        "my_mytorch.answers.lesson_01 my_mytorch.answers.lesson_07",
    ]
    assert not (untidy[0] / "stray").exists()


@pytest.mark.slow
def test_the_list_says_whose_each_is_and_why(untidy):
    out, listing = untidy
    assert "yours: Exp, Tanh\n" in listing and "yours: Split, split, chunk, stack\n" in listing
    assert "ReLU (yours fails: " in listing and "Cat (yours fails: " in listing
    assert "Log (yours passes only in its notebook: NameError: name 'torch'" in listing
    assert "Sigmoid (yours passes only in its notebook: it runs `import torch`)" in listing
    assert "cat (yours passes only in its notebook" in listing
    assert "Note: 08_padding.ipynb cannot be read" in listing
    assert (out / "my_mytorch" / "WHOSE.txt").read_text(encoding="utf-8") in listing


@pytest.mark.slow
def test_an_answer_that_needs_a_failing_sibling_does_not_break_the_package(untidy):
    code = "from my_mytorch import *; a = Tensor.ones(2); print(stack([a, cat([a])]).shape)"
    assert python(untidy[0], ALONE + code) == "(2, 2)\n"


def test_each_answer_keeps_the_helper_that_its_check_saw(tmp_path):
    notebook = Notebook(OPS).answer("Exp", exp("helper(a.data)"))
    notebook.add("def helper(x): return np.exp(x)", above="Exp")
    notebook.add("def helper(x): return np.tanh(x)\n1 / 0\ndef helper(x): pass", above="Tanh")
    tanh = exp("helper(a.data)", "grad.data * (1 - ctx.out**2)").replace("Exp", "Tanh")
    notebook.answer("Tanh", tanh).add("from torch import Tensor\nhelper = 3").save(tmp_path)
    assert "yours: Exp, Tanh\n" in export(tmp_path, tmp_path)
    code = "from my_mytorch import Tensor; x = Tensor(0.0); print(x.exp().item(), x.tanh().item())"
    assert python(tmp_path, ALONE + code) == "1.0 0.0\n"


def test_export_replaces_its_own_files_and_nobody_elses(tmp_path, capsys):
    Notebook(OPS).save(tmp_path)
    assert main(["export", str(tmp_path)]) == 0
    python(tmp_path, ALONE + "import my_mytorch.nn")
    assert main(["export", str(tmp_path)]) == 0

    for name in ("notes.txt", "tensor.py"):
        mine = tmp_path / "my_mytorch" / name
        mine.write_bytes(b"mine")
        with pytest.raises(UserError, match=f"{name} is your own work"):
            export(tmp_path, tmp_path)
        assert mine.read_bytes() == b"mine"
        mine.unlink()
    if sys.platform != "win32":  # where a link needs special rights
        (tmp_path / "my_mytorch" / "data").symlink_to(tmp_path.parent)
        with pytest.raises(UserError, match="data is your own work"):
            export(tmp_path, tmp_path)

    (tmp_path / "other" / "my_mytorch" / "notes").mkdir(parents=True)
    with pytest.raises(UserError, match="this command did not write it"):
        export(tmp_path, tmp_path / "other")
