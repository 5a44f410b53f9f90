"""The pictures of lessons 01 to 03 stay inside their frames, whatever is chosen."""

from itertools import product

from mytorch_lite.nn.functional import Exp, Log, Pow, ReLU, Sigmoid, Tanh, unbroadcast
from mytorch_lite.widgets.derivative import CURVES, STEPS, draw_derivative
from mytorch_lite.widgets.graph import GRAPHS, ORDERS
from tests.browser.test_pictures import FLAWS
from tests.widgets.extremes import shown


def pictures():
    for op, point in product([Exp, Log, ReLU, Sigmoid, Tanh, Pow], [0, STEPS]):
        yield from (
            draw_derivative(op.__name__, op, curve, point, -2) for curve in CURVES[op.__name__]
        )
    for a, b in [("4 4", "4 4"), ("", "4 4"), ("", ""), ("4 1", "4")]:
        yield shown("broadcast_explorer", unbroadcast, a=a, b=b)
    for graph, order, step in product(GRAPHS, ORDERS, [1, 99]):
        yield shown("graph_explorer", graph=graph, order=order, step=step)


def test_nothing_is_clipped_and_no_text_meets_other_text(browser):
    flaws = []
    with browser.new_page() as page:
        for html in pictures():
            page.set_content(html)
            flaws += page.evaluate(FLAWS)
    assert flaws == []
