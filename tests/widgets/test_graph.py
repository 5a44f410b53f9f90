import pytest
import torch

from mytorch_lite.widgets import graph_explorer
from mytorch_lite.widgets.graph import EVERY_PATH, FIRST_COME, GRAPHS, TOPOLOGICAL, backward_pass
from tests.widgets.extremes import shown
from tests.widgets.reading import cells, message, rows


@pytest.mark.parametrize("order", [TOPOLOGICAL, EVERY_PATH])
@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_the_values_and_gradients_are_what_torch_makes_of_the_formulas(graph, order):
    leaf, *results = graph
    tensors = {leaf.name: torch.tensor(float(leaf.value), requires_grad=True)}
    for vertex in results:
        tensors[vertex.name] = eval(vertex.formula, {}, tensors)
    gradients = torch.autograd.grad(tensors["y"], list(tensors.values()))
    assert [vertex.value for vertex in graph] == list(tensors.values())
    assert backward_pass(graph, order)[-1].received == gradients


def test_a_topological_order_runs_each_node_once():
    html = shown("graph_explorer", step=3)
    assert rows(html) == [["39", "13", "1", "1"]]
    assert message(html).endswith("ends at 39, which is right, and each node ran once.")


def test_running_a_node_when_first_reached_loses_the_late_gradient():
    html = shown("graph_explorer", order=FIRST_COME, step=3)
    assert [cell.text for cell in cells(html) if cell.wrong] == ["13"]
    assert "the node of h has already run" in message(html)
    assert message(html).endswith("ends at 3, and should be 39.")


def test_walking_every_path_takes_a_step_for_each():
    html = shown("graph_explorer", graph="doubled four times", order=EVERY_PATH, step=15)
    assert message(html).endswith("ends at 16, which is right, but it took 15 runs of 4 nodes.")


def test_the_slider_shrinks_with_the_pass():
    explorer = graph_explorer()
    explorer.controls["order"].value = EVERY_PATH
    explorer.controls["step"].value = 4
    explorer.controls["order"].value = TOPOLOGICAL
    assert (explorer.controls["step"].value, explorer.controls["step"].max) == (3, 3)
    assert "each node ran once" in message(explorer.html)
