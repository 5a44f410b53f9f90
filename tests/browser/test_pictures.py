"""What only a browser can tell about a picture: where its text falls, and what lights up."""

import io
from random import Random

import pytest
from PIL import Image

from mytorch_lite import widgets
from mytorch_lite.nn.util import pack_sequence
from mytorch_lite.widgets import packing_explorer
from mytorch_lite.widgets.toolkit.quiz import marked
from tests.browser.lab import LAPTOP, lit
from tests.widgets.extremes import EXTREMES, shown

FLAWS = """() => {
    const frame = document.querySelector('svg').getBoundingClientRect();
    const boxes = selector => [...document.querySelectorAll(selector)]
        .filter(shape => shape.tagName !== 'text' || shape.textContent)
        .map(shape => [shape.textContent || shape.tagName, shape.getBoundingClientRect()]);
    const beyond = box => box.left < frame.left - 1 || box.right > frame.right + 1
        || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const texts = boxes('svg text');
    return [
        ...boxes('text, rect, path, circle').filter(([, box]) => beyond(box))
            .map(([name]) => `${name} is clipped`),
        ...texts.flatMap(([name, box], n) => texts.slice(n + 1)
            .filter(([, other]) => meet(box, other)).map(([other]) => `${name} meets ${other}`)),
    ];
}"""
SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll('text')]
    .filter(text => text.textContent)
    .map(text => parseFloat(text.style.fontSize) * text.ownerSVGElement.getScreenCTM().a))"""


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_page() as tab:
        yield tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size(LAPTOP)
    return tab


def flaws(page, name, *args):
    found = []
    for settings in [{}, *EXTREMES[name]]:
        page.set_content(shown(name, *args, **settings))
        found += [f"{settings}: {flaw}" for flaw in page.evaluate(FLAWS)]
    return found


@pytest.mark.parametrize("name", EXTREMES)
def test_nothing_is_clipped_and_no_text_meets_other_text(page, name):
    assert flaws(page, name) == []


@pytest.mark.parametrize("answer", [pack_sequence, lambda sequences: pack_sequence(sequences * 9)])
def test_nor_with_a_learners_packing_beneath(page, answer):
    assert flaws(page, "packing_explorer", answer) == []


@pytest.mark.parametrize("name", ["packing_explorer", "concat_explorer", "layouts_explorer"])
def test_nor_in_a_quiz(page, name):
    for seed in range(12):
        quiz = type(getattr(widgets, name)(your_turn=True).quiz)(Random(seed))
        page.set_content(marked(quiz, dict.fromkeys(quiz.questions({}), "3 0 99 10 1 1 1 1")))
        assert page.evaluate(FLAWS) == []


@pytest.mark.parametrize("name", EXTREMES)
def test_on_a_narrow_page_a_picture_scrolls_and_its_labels_stay_readable(page, name):
    page.set_viewport_size({"width": 400, "height": 500})
    page.set_content("".join(shown(name, **settings) for settings in [{}, *EXTREMES[name]]))
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.evaluate(SMALLEST_LABEL) >= 8


def test_on_a_feedback_page_the_still_is_light_needs_no_script_and_names_no_menu(browser):
    with browser.new_page(java_script_enabled=False, color_scheme="dark") as page:
        page.set_content(packing_explorer()._still()["text/html"])
        shades = Image.open(io.BytesIO(page.locator("img").screenshot())).convert("L")
        assert shades.getpixel((3, 40)) == 255
        assert shades.getextrema()[0] < 50
        assert page.locator("body").inner_text().strip() == ""


def test_pointing_lights_an_element_in_its_own_picture_only(page):
    page.set_content(shown("packing_explorer") * 2)
    first, second = page.locator("svg").all()
    first.get_by_text("e2", exact=True).first.hover()
    assert (lit(first), lit(second)) == (["e2"] * 4, [])


def test_the_keyboard_lights_elements_too(page):
    page.set_content(shown("packing_explorer"))
    page.mouse.move(0, 0)
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    assert lit(page.locator("svg")) == ["a1"] * 4
