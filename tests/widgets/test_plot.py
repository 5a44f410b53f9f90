import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

from mytorch_lite.widgets.plot import draw


def plot(curves, x=None, log=False):
    page = BeautifulSoup(draw(curves, "step", "loss", x, log), "html.parser")
    paths = [path["d"] for path in page.select("path[style*=dasharray]")]
    lines = [np.array(re.findall(r"[-\d.]+", d), float).reshape(-1, 2) for d in paths]
    return page, lines


def height_of(label, page):
    return float(page.find("text", string=label, attrs={"text-anchor": "end"})["y"])


@pytest.mark.parametrize(
    ("values", "log", "labels"),
    [([4, 1, 0], False, ["4", "1", "0"]), ([1e-3, 10, 1], True, ["1e-3", "1e1", "1e0"])],
)
def test_each_value_stands_at_the_height_of_its_label(values, log, labels):
    page, [line] = plot({"": values}, log=log)
    assert line[:, 1] == pytest.approx([height_of(label, page) for label in labels], abs=0.1)


def test_x_places_the_values():
    _, [line] = plot({"": [1, 1, 1]}, x=[0, 30, 40])
    assert (line[1, 0] - line[0, 0]) / (line[2, 0] - line[0, 0]) == pytest.approx(0.75)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
def test_a_loss_that_blows_up_is_drawn_as_far_as_it_can_be(log):
    page, lines = plot({"": [1, 1e200, np.inf, np.nan, 1e-200, 2]}, log=log)
    assert [len(line) for line in lines] == [2, 2]
    assert all(0 <= y <= 180 for line in lines for y in line[:, 1])
    assert "2 of 6 values" in page.text


@pytest.mark.parametrize("curves", [{}, {"": []}])
def test_no_numbers_give_a_note(curves):
    assert "no numbers" in plot(curves)[0].text


def test_curves_are_labelled_as_text():
    page, _ = plot({"<b>": [0], "bias 3": [0]})
    assert {"<b>", "bias 3"} <= {text.string for text in page.select("text")}


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="equally long"):
        plot({"": [1, 2]}, x=[1])
