import re

import pytest

from mytorch_lite.capstone import stress_explorer
from mytorch_lite.capstone.training import Run
from tests.widgets.reading import description


@pytest.fixture(scope="module")
def run(answers):
    return Run(answers)


def shown_for(run, text):
    explorer = stress_explorer(run)
    explorer.controls["text"].value = text
    return explorer.html


def test_before_training_it_says_so_and_draws_the_shares():
    still = stress_explorer(None).html
    assert "No model has been trained yet" in still
    assert "<svg" in still
    assert ">57%<" in still


def test_each_column_is_the_prediction_for_the_word_so_far(run):
    html = shown_for(run, " Cat ")
    [c], [ca], [cat] = (run.probabilities([word]) for word in ("c", "ca", "cat"))
    assert re.findall(r">(\d+%)<", html) == [f"{p:.0%}" for p in (*c, *ca, *cat, *cat)]
    assert f"{cat.max():.0%}" in description(html)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Type a word"),
        ("café", "é"),
        ("two words", "only the letters a to z"),
        ("pad_", "only the letters a to z"),
        ("<script>alert(1)</script>", "&lt;"),
        ("a" * 51, "51 letters are too many"),
    ],
)
def test_bad_text_gets_a_message_and_stays_text(run, text, message):
    html = shown_for(run, text)
    assert message in html
    assert "<script" not in html


def test_a_long_word_widens_the_picture_and_keeps_its_labels(run):
    html = shown_for(run, "pneumonoultramicroscopicsilicovolcanoconiosis")
    assert min(map(float, re.findall(r"font-size:([\d.]+)px", html))) >= 10


def test_a_model_with_scores_of_the_wrong_shape_gets_a_message(answers):
    collate, model_class, training_step = answers

    class Transposed(model_class):
        def forward(self, letters):
            return super().forward(letters).T

    html = shown_for(Run([collate, Transposed, training_step]), "cat")
    assert "must have shape (3, 4); got (4, 3)" in html


def test_a_model_whose_weights_became_nan_gets_a_message(answers):
    broken = Run(answers)
    for weight in broken.model.parameters():
        weight.data[...] = float("nan")
    assert "scores are nan" in shown_for(broken, "cat")
