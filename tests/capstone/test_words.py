import runpy

import pytest

from mytorch_lite.capstone import STRESSES, encode, load_words, pad_words
from mytorch_lite.capstone.words import shares
from mytorch_lite.course.resources import ASSETS


def test_twelve_thousand_different_words():
    training, held_out = load_words()
    assert (len(training), len(held_out)) == (10_000, 2_000)
    assert len(dict(training + held_out)) == 12_000
    assert all(encode(word).min() > 0 for word, _ in training + held_out)
    assert shares(held_out) == pytest.approx([0.19, 0.57, 0.20, 0.04], abs=0.01)


def test_known_words_have_their_stress():
    stresses = dict(load_words()[0] + load_words()[1])
    assert [stresses[word] for word in ("fan", "zaire", "pandemic", "jeffery")] == [0, 0, 1, 2]


def test_changing_the_loaded_words_does_not_change_the_data():
    load_words()[0].clear()
    assert len(load_words()[0]) == 10_000


def test_the_sampler_counts_syllables_from_the_end():
    sampler = runpy.run_path(str(ASSETS / "cmudict" / "sample.py"))
    lines = [
        "guitar G IH0 T AA1 R # a comment 1",
        "record R EH1 K ER0 D",
        "record(2) R IH0 K AO1 R D",
        "photograph F OW1 T AH0 G R AE2 F",
        "necessarily N EH1 S AH0 S EH2 R AH0 L IY0",
        "don't D OW1 N T",
        "the DH AH0",
        "tv T IY1 V IY1",
    ]
    expected = {"guitar": 0, "record": 1, "photograph": 2, "necessarily": 3}
    assert sampler["stresses_in"](lines) == expected


def test_the_shipped_words_are_in_the_samplers_order():
    sampler = runpy.run_path(str(ASSETS / "cmudict" / "sample.py"))
    words = [word for examples in load_words() for word, _ in examples]
    assert sampler["shuffled"](sorted(words)) == words


def test_tokens_and_padding():
    assert encode("az_").tolist() == [1, 26, 0]
    assert pad_words([("a", 0), ("city", 1)]) == [("a___", 0), ("city", 1)]


@pytest.mark.parametrize("word", ["", "Cat", "café", "two words"])
def test_encode_names_a_word_that_it_cannot_spell(word):
    with pytest.raises(ValueError, match=f"a to z; got {word!r}"):
        encode(word)


def test_encode_refuses_a_whole_example():
    with pytest.raises(TypeError, match="one word"):
        encode(("cat", 0))


def test_six_training_words_end_in_eer_as_the_lesson_says():
    training, _ = load_words()
    assert [STRESSES[stress] for word, stress in training if word.endswith("eer")] == ["last"] * 6
