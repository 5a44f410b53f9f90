import numpy as np
import pytest

from mytorch_lite.widgets import mean_explorer
from mytorch_lite.widgets.means import MEAN_AT, draw
from tests.widgets.reading import cells, message, rows


@pytest.mark.parametrize(("lengths", "parts"), [([6, 4, 1, 1], 2), ([1, 5, 2, 6, 3], 3), ([2], 1)])
def test_both_means_are_those_of_the_tokens_on_show(lengths, parts):
    html = draw(str(lengths), parts)
    losses = [[int(text) for text in row] for row in rows(html, right=MEAN_AT)]
    groups = np.array_split(range(len(lengths)), parts)
    means = [np.concatenate([losses[i] for i in group]).mean() for group in groups]

    assert [len(row) for row in losses] == lengths
    expected = [np.concatenate(losses).mean(), np.mean(means)]
    assert rows(html, left=MEAN_AT) == [[f"{mean:.2f}" for mean in expected]]


@pytest.mark.parametrize(("lengths", "marked"), [("6 4 1 1", True), ("4 1 2 3", False)])
def test_the_plain_mean_is_marked_when_it_is_wrong(lengths, marked):
    assert cells(draw(lengths, 2))[-1].wrong == marked


def test_more_parts_than_rows_gets_a_message():
    explorer = mean_explorer()
    explorer.controls["parts"].value = 5
    assert "5 parts need at least 5 lengths" in message(explorer.html)
