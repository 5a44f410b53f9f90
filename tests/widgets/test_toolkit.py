import pdb
import sys
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_notebook, new_output

from mytorch_lite.course.palette import ON_PALETTE, PALETTE
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.attempt import attempt
from mytorch_lite.widgets.toolkit.controls import BadInput, slider, text_box, whole_numbers
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import linked, note, picture
from mytorch_lite.widgets.toolkit.still import as_still
from tests.widgets.reading import description, message, parsed, stored_drawing, texts

MARKUP = "<script>\"&'</svg>"


def test_text_stays_text_wherever_it_goes():
    shapes = [svg.heading(0, 0, MARKUP, MARKUP), linked(svg.cell(0, 0, MARKUP), "k", tip=MARKUP)]
    html = picture(shapes, 10, 10, MARKUP) + note(MARKUP)
    assert parsed(html).script is None
    assert texts(html) == [MARKUP] * 3
    assert description(html) == message(html) == parsed(html).title.text == MARKUP


def test_each_key_is_one_tab_stop():
    html = picture(
        [linked("", "a"), linked("", "b"), linked("", "a"), linked("", None, "b")], 1, 1, ""
    )
    assert [group["data-key"] for group in parsed(html).select("[tabindex]")] == ["a", "b"]


@pytest.mark.parametrize("fill", PALETTE)
def test_labels_have_enhanced_contrast_on_every_colour(fill):
    def luminance(colour):
        channels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]

    assert (luminance(fill) + 0.05) / (luminance(ON_PALETTE) + 0.05) >= 7


@pytest.mark.parametrize("typed", ["3 1 2", "3,1,2,", " [3, 1, 2] ", "(3; +1; 02)"])
def test_lists_are_read_however_they_are_typed(typed):
    assert whole_numbers(typed, "size", low=1, high=5, most=3) == [3, 1, 2]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (" , ", "at least one size"),
        ("1 2 3 4", "4 numbers are too many"),
        ("1 6", "6 is not"),
        ("1.5", "1.5 is not"),
        ("²", "² is not"),
        ("9" * 5000, "9… is not"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_list_is_refused_with_its_cause(typed, cause):
    with pytest.raises(BadInput, match=cause):
        whole_numbers(typed, "size", low=1, high=5, most=3)


@pytest.fixture
def explorer():
    def size(values):
        return whole_numbers(values["text"], "size", low=1, high=9, most=1)[0]

    return Explorer(
        lambda text, step: picture(svg.text(0, 0, f"{step} of {text}"), 1, 1, ""),
        {"text": text_box("size", "5"), "step": slider("step", 4, 0, 4)},
        {"step": size},
    )


def test_a_slider_follows_the_control_that_limits_it(explorer):
    assert explorer.controls["step"].max == 5
    explorer.controls["text"].value = "2"
    assert texts(explorer.html) == ["2 of 2"]


def test_bad_input_is_a_message_over_the_last_picture_until_it_is_mended(explorer):
    explorer.controls["text"].value = "x"
    assert "x is not" in message(explorer.html)
    assert texts(explorer.html) == ["4 of 5"]
    explorer.controls["text"].value = "7"
    assert (message(explorer.html), texts(explorer.html)) == ("", ["4 of 7"])


def test_an_export_shows_the_still_picture_once(explorer, monkeypatch):
    outputs = []
    for module in ("IPython.core.display_functions", "mytorch_lite.widgets.toolkit.explorer"):
        monkeypatch.setattr(f"{module}.display", lambda data, **_: outputs.append(data))
    explorer._ipython_display_()
    assert "application/vnd.jupyter.widget-view+json" in outputs[1]
    cell = new_code_cell(outputs=[new_output("display_data", data) for data in outputs])
    export, _ = HTMLExporter(template_name="basic").from_notebook_node(new_notebook(cells=[cell]))
    assert len(parsed(export).select("img, svg")) == 1
    assert texts(stored_drawing(export)) == ["4 of 5"]


def test_a_still_picture_is_a_sound_image_whatever_was_typed():
    typed = MARKUP + "\x00\x1b日本"
    html = as_still(picture(linked(svg.text(0, 0, typed), "k", tip=typed), 1, 1, MARKUP))
    assert parsed(html).select("svg, style, script") == []
    assert parsed(html).img["alt"] == MARKUP
    drawn = ElementTree.fromstring(stored_drawing(html)).findtext(".//{*}text")
    assert drawn == MARKUP + "\ufffd\ufffd日本"


def test_an_answer_is_not_heard_and_cannot_change_its_input(capsys, recwarn):
    def noisy(values):
        print("out")
        print("err", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        values[0] /= 0
        return values[0]

    values = [np.ones(1)]
    assert attempt(noisy, values).value == np.inf
    assert values[0] == 1
    assert (*capsys.readouterr(), len(recwarn)) == ("", "", 0)


@pytest.mark.parametrize("stop", [breakpoint, lambda: pdb.Pdb().set_trace()])
def test_a_breakpoint_in_an_answer_does_not_stop_its_picture(stop):
    assert attempt(lambda: stop() or 7).value == 7


def unwritten():
    raise NotImplementedError


def endless():
    while True:
        print("again")


def bottomless():
    bottomless()


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (unwritten, "Your f is not written yet"),
        (endless, "Your f did not finish"),
        (bottomless, "Your f raised RecursionError"),
        (sys.exit, "Your f raised SystemExit."),
        (lambda: [][0], "Your f raised IndexError: list index out of range."),
    ],
)
def test_an_answer_that_gives_no_result_is_reported(answer, problem):
    result = attempt(answer)
    assert problem in message(result.note("f"))
    assert result.unwritten == (answer is unwritten)
