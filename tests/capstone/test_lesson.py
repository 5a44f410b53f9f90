"""The whole lesson with its model answers, slow cells and all, in a real kernel."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from mytorch_lite.course.resources import MASTERS

pytestmark = pytest.mark.slow

TRY_ENDINGS = """
explorer = stress_explorer(run=packed)
for ending in ("ation", "ity"):
    explorer.controls["text"].value = "blorf" + ending
    print(explorer.html)
"""


@pytest.fixture(scope="module")
def output_of(tmp_path_factory):
    notebook = nbformat.read(MASTERS / "11_capstone" / "11_capstone.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(TRY_ENDINGS))
    client = NotebookClient(notebook, force_raise_errors=True, store_widget_state=False)
    client.execute(cwd=tmp_path_factory.mktemp("capstone"))

    def only_output(source):
        [cell] = [c for c in notebook.cells if c.cell_type == "code" and source in c.source]
        if "data" in cell.outputs[0]:
            return "".join(output.data["text/html"] for output in cell.outputs)
        return "".join(output.text for output in cell.outputs)

    return only_output


def percentages(text):
    return [float(number) for number in re.findall(r"([\d.]+)%", text)]


def test_training_reaches_79_percent_and_leaves_its_curves(output_of):
    curves = output_of("packed = train(")
    status = r"step (\d+) of (\d+), loss [\d.]+, ([\d.]+)% right"
    [(step, steps, accuracy)] = set(re.findall(status, curves))
    assert step == steps
    assert float(accuracy) >= 79


def test_padding_costs_little_in_batches_and_much_on_single_words(output_of):
    packed, packed_alone, padded, padded_alone = percentages(output_of("batch_size=1"))
    assert packed_alone == packed >= 79
    assert abs(packed - padded) < 2.5
    assert padded_alone < padded - 5


def test_the_widget_shows_the_trained_models_prediction(output_of):
    shown = output_of("stress_explorer(packed)")
    assert "stresses photographic on its second last syllable" in shown
    invented = output_of("blorf")
    assert "stresses blorfation on its second last syllable" in invented
    assert "stresses blorfity on its third last syllable" in invented
