"""A learner's way through lesson 07, in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab import LAPTOP, lit
from tests.browser.packing_lesson import (
    COMPARISON,
    EXPLORER,
    PERMUTATION_FOR_ITS_INVERSE,
    answer,
    packing_lesson,
)

UNWRITTEN = "def pack_sequence(sequences):\n    raise NotImplementedError()"
END_TO_END = """\
def pack_sequence(sequences):
    lengths = np.array([len(sequence) for sequence in sequences])
    order = np.argsort(-lengths)
    return PackedSequence(cat(sequences), batch_sizes_from_lengths(lengths), order)
"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with packing_lesson(browser, tmp_path_factory.mktemp("learner")) as lab:
        yield lab


@pytest.fixture
def explorer(lab):
    output = lab.output(EXPLORER).locator(".mt-live")
    output.get_by_label("lengths", exact=True).fill("1, 3, 2")
    expect(output).to_contain_text("[2, 0, 1]")
    return output


def test_the_explorer_follows_the_lengths(explorer):
    explorer.get_by_label("lengths", exact=True).fill("3, 1")
    expect(explorer.locator(".mt-picture")).to_have_accessible_name(
        re.compile(r"data is a0 b0 a1 a2; batch_sizes is \[2, 1, 1\]")
    )


def test_the_slider_steps_through_time_by_mouse_and_by_keyboard(explorer):
    handle = explorer.locator(".noUi-handle")
    handle.drag_to(explorer.locator(".widget-readout"))
    expect(explorer).to_contain_text("data[5:6]")
    handle.press("ArrowLeft")
    expect(explorer).to_contain_text("data[3:5]")


def test_the_end_key_reaches_the_last_step_of_a_longer_batch(explorer):
    explorer.get_by_label("lengths", exact=True).fill("9, 1")
    expect(explorer.locator(".noUi-handle")).to_have_attribute("aria-valuemax", "8.0")
    expect(explorer.locator(".mt-picture")).to_have_accessible_name(re.compile("a8"))
    explorer.locator(".noUi-handle").press("End")
    expect(explorer).to_contain_text("Time step 8")


def test_on_a_narrow_page_the_picture_scrolls_and_keeps_its_place(lab, explorer):
    lab.page.set_viewport_size({**LAPTOP, "width": 820})
    try:
        frame = lab.output(EXPLORER).locator(".mt-live .widget-html-content:has(.mt-picture)")
        lab.page.wait_for_function("f => f.scrollWidth > f.clientWidth", arg=frame.element_handle())
        assert explorer.locator(".mt-picture").bounding_box()["width"] > 700
        assert explorer.evaluate("live => live.scrollWidth <= live.clientWidth")
        frame.evaluate("frame => frame.scrollTo(150, 0)")
        explorer.get_by_label("lengths", exact=True).fill("3, 1")
        expect(explorer).to_contain_text("[0, 1]")
        explorer.get_by_label("lengths", exact=True).fill("3, 0")
        expect(explorer.locator(".mt-note")).to_be_visible()
        assert frame.evaluate("frame => frame.scrollLeft") == 150
        assert explorer.locator(".mt-note").bounding_box()["x"] == frame.bounding_box()["x"]
    finally:
        lab.page.set_viewport_size(LAPTOP)


def test_hovering_lights_an_element_everywhere(explorer):
    assert lit(explorer) == []
    explorer.get_by_text("c1", exact=True).last.hover()
    assert lit(explorer) == ["c1"] * 4


def test_typed_words_are_packed_and_stay_text(explorer):
    explorer.get_by_label("or words").press_sequentially("<b>x $y$")
    expect(explorer.get_by_label("lengths", exact=True)).to_have_value("4, 3")
    expect(explorer.locator(".mt-picture")).to_have_accessible_name(
        re.compile(re.escape("data is < $ b y > $ x;"))
    )
    expect(explorer.locator("b")).to_have_count(0)


def test_bad_lengths_get_a_message(explorer):
    explorer.get_by_label("lengths", exact=True).fill("3, 0")
    expect(explorer.locator(".mt-note")).to_contain_text("0 is not")


@pytest.mark.parametrize(
    ("instead", "verdict"),
    [
        ({"pack_sequence": UNWRITTEN}, "is not written yet"),
        ({"pack_sequence": END_TO_END}, "is wrong at the marked cells"),
        ({}, "gives the expected result"),
    ],
)
def test_the_explorer_judges_the_latest_packing_without_being_run_again(lab, instead, verdict):
    answer(lab, **instead)
    notes = lab.output(COMPARISON).locator(".mt-note")  # the saved picture's, and the live one's
    expect(notes).to_contain_text([verdict, verdict])


def test_a_wrong_answer_shows_its_diagnosis_once(lab):
    answer(lab, unpack_sequence=PERMUTATION_FOR_ITS_INVERSE)
    lab.run("check_unpack_sequence")
    output = lab.output("check_unpack_sequence")
    expect(output).to_contain_text("Likely mistake: the permutation where its inverse belongs")
    assert output.locator(".mytorch-check").count() == 1


def test_a_right_answer_passes(lab):
    answer(lab)
    lab.run("check_unpack_sequence")
    expect(lab.output("check_unpack_sequence")).to_contain_text("Passed")
