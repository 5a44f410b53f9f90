"""The end of lesson 14 in a real kernel, with a shorter fine-tuning."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from mytorch_lite.capstone.finale import load_sentences
from mytorch_lite.course.authoring.handout import write_handout
from mytorch_lite.course.learner.export import export
from mytorch_lite.course.notebook.blank import learner_notebook
from mytorch_lite.course.resources import MASTERS, master_path

LESSON = master_path(MASTERS, "14_gpt2")
WHO_RUNS = """
import sys
files = set()
sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
model.loss(tokens, right).backward()
sys.setprofile(None)
print(*files)
"""
INTERRUPTING = """
def packed_loss(model, tokens, cu_seqlens):
    logits = model(tokens, cu_seqlens)
    raise KeyboardInterrupt
"""
COUNT_NODES = """
import gc
from mytorch_lite.autograd_engine import Node
is_loaded(model)
print(sum(type(thing) is Node for thing in gc.get_objects()))
"""
EDITED = """
def layer_norm(x, weight, bias):
    return 0 * x
print("even odds:", np.isclose(model.loss(tokens, right).item(), np.log(50257)))
"""


def outputs_of(notebook, folder, *changes, then=("pass",)):
    for old, new in changes:
        [cell] = [c for c in notebook.cells if c.cell_type == "code" and old in c.source]
        cell.source = cell.source.replace(old, new)
    notebook.cells += map(nbformat.v4.new_code_cell, then)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(outputs):
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def test_no_held_out_sentence_is_trained_on():
    training, held_out = load_sentences()
    assert len(held_out) > 100
    assert set(training).isdisjoint(held_out)


@pytest.mark.slow
def test_an_untouched_notebook_downloads_nothing_and_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    outputs = outputs_of(learner_notebook(LESSON), tmp_path)
    assert "The model loads once these pass" in str(outputs)
    assert str(outputs).count("The model is not loaded") == 5
    assert not (tmp_path / "cache").exists()


@pytest.mark.slow
def test_a_wrong_helper_is_named_and_not_the_answer_that_calls_it(tmp_path):
    spoiled = "GELU.backward = staticmethod(lambda ctx, grad: grad)\nsource = "
    outputs = outputs_of(nbformat.read(LESSON, 4), tmp_path, ('source = "', f'{spoiled}"no/'))
    [waiting] = re.findall(r"pass their checks: (.*?)\. Then", str(outputs))
    assert re.findall(r">(\w+)<", waiting) == ["GELU"]


@pytest.mark.slow
def test_interrupted_tuning_keeps_no_graph_and_says_that_it_goes_on(tmp_path):
    cells = [cell for cell in nbformat.read(LESSON, 4).cells if cell.cell_type == "code"]
    [tuning] = [cell.source for cell in cells if "def batches_of" in cell.source]
    tuning = tuning.replace("[:60]", "[:1]")
    first = [c.source for c in cells if not re.search(r"check\(|is_loaded\(|torch\.nn", c.source)]
    [packing] = [
        cell.source.partition("texts = ")[0] for cell in cells if "def pack(" in cell.source
    ]
    sources = [*first, packing, INTERRUPTING, COUNT_NODES, tuning, tuning, COUNT_NODES]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True).execute()

    before, once, twice, after = (cell.outputs for cell in notebook.cells[-4:])
    assert once[-1].ename == twice[-1].ename == "KeyboardInterrupt"
    assert "tuned weights" in str(twice) and "tuned weights" not in str(once)
    assert int(printed(after)) == int(printed(before))


@pytest.mark.slow
def test_on_a_handout_the_finale_shows_what_the_lesson_says(tmp_path, monkeypatch):
    write_handout("14", tmp_path / "handout")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "handout"))
    notebook = nbformat.read(LESSON, 4)
    text = printed(outputs_of(notebook, tmp_path, ("[:60]", "[:10]"), ("[:3]", "[:1]")))

    pairs = re.findall(r"^ ([\d.]+)   ([\d.]+)   [A-Z]", text, re.MULTILINE)
    assert len(pairs) == 4
    assert all(abs(float(packed) - float(alone)) < 2e-3 for packed, alone in pairs)

    right, *bugs, together = map(float, re.findall(r"^ ([\d.]+)   [a-z]", text, re.MULTILINE))
    assert len(bugs) == 3
    assert min(bugs) > right + 0.4
    [question] = [cell.source for cell in notebook.cells if "## A question" in cell.source]
    assert re.findall(r"\d\.\d\d", question) == [f"{x:.2f}" for x in (right, bugs[0], together)]

    before, after = map(float, re.findall(r"held-out loss ([\d.]+)", text))
    assert after < before - 0.2


@pytest.mark.slow
def test_an_export_runs_gpt2_on_the_learners_definitions(tmp_path):
    lessons = ["02_broadcasting", "03_autograd_engine", "12_offsets", "13_attention", "14_gpt2"]
    for lesson in lessons:
        shutil.copy(master_path(MASTERS, lesson), tmp_path)
    assert "yours passes only" not in export(tmp_path, tmp_path)
    alone = "from my_mytorch.gpt2 import GPT2; model = None; model = GPT2.from_pretrained(source)"
    changes = [('= "mytorch_lite"', '= "my_mytorch"'), ("[:60]", "[:1]"), ("[:3]", "[:1]")]
    then = [WHO_RUNS, EDITED, alone + WHO_RUNS]
    text = printed(outputs_of(nbformat.read(LESSON, 4), tmp_path, *changes, then=then))

    assert " 4.293   no bug" in text
    in_the_lesson, edited, by_itself = text.splitlines()[-3:]
    assert edited == "even odds: True"
    assert (
        re.findall(r"/mytorch_lite/(?!capstone|widgets|course)\S*", in_the_lesson + by_itself) == []
    )
    assert set(re.findall(r"answers/lesson_(\d\d)", in_the_lesson)) == {"02", "03", "12", "13"}
    assert set(re.findall(r"answers/lesson_(\d\d)", by_itself)) == {name[:2] for name in lessons}
