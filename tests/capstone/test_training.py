import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mytorch_lite.capstone import first_losses, load_words, train
from mytorch_lite.capstone.curves import draw_curves
from mytorch_lite.capstone.training import Run, schedule
from mytorch_lite.checks.step_limit import TooManySteps


def unwritten(*arguments):
    raise NotImplementedError


def endless(*arguments):
    while True:
        pass


def test_first_losses_equal_torchs_from_the_same_weights(answers):
    yours, torchs = first_losses(*answers).T
    np.testing.assert_allclose(yours, torchs, rtol=0, atol=1e-10)
    assert yours[0] == pytest.approx(np.log(4), abs=0.2)
    assert yours[-1] < yours[0]


def test_first_losses_show_a_step_that_does_not_learn(answers):
    collate, model_class, training_step = answers
    yours, torchs = first_losses(collate, model_class, lambda *a: training_step(*a[:-1], 0.0)).T
    assert yours[0] == pytest.approx(torchs[0])
    assert (yours[1:] > torchs[1:]).all()


def test_each_epoch_has_every_training_word_once_in_a_new_order():
    batches, rates = zip(*schedule(epochs=2), strict=True)
    examples = [example for batch in batches for example in batch]
    first, second = examples[:10_000], examples[10_000:]
    assert first != second
    assert sorted(first) == sorted(second) == sorted(load_words()[0])
    assert (np.diff([*rates, 0]) < 0).all()


@pytest.mark.parametrize("padded", [False, True])
def test_only_a_padded_prediction_depends_on_the_rest_of_the_batch(answers, padded):
    run = Run(answers, padded=padded)
    alone, in_company = run.probabilities(["cat"]), run.probabilities(["cat", "elephant"])[:1]
    assert alone.sum() == pytest.approx(1)
    assert np.allclose(alone, in_company, atol=1e-12) != padded


@pytest.mark.parametrize("function", [train, first_losses])
@pytest.mark.parametrize("position", range(3))
def test_an_unwritten_answer_is_no_error(answers, function, position):
    assert function(*answers[:position], unwritten, *answers[position + 1 :]) is None


def test_training_takes_one_thread_and_gives_the_others_back(answers):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def step_that_tells(*arguments):
        during.update(threads())
        raise NotImplementedError

    during = set()
    with threadpool_limits(2, "blas"):
        train(*answers[:2], step_that_tells)
        assert (during, threads()) == ({1}, {2})


def test_an_endless_step_is_stopped(answers):
    with pytest.raises(TooManySteps):
        train(*answers[:2], endless)


def test_a_step_that_returns_no_loss_is_named(answers):
    with pytest.raises(TypeError, match="training_step must return the loss"):
        train(*answers[:2], lambda *arguments: None)


@pytest.mark.parametrize("options", [{"epochs": 0}, {"epochs": 1.5}, {"framework": "torch"}])
def test_a_bad_option_is_named(answers, options):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(options))} must be"):
        train(*answers, **options)


def test_a_loss_that_blows_up_is_drawn_at_its_height_until_it_is_nan():
    html = draw_curves("Run", [1.0] * 20 + [50.0] * 20 + [np.nan] * 20, [0.25], 120, 2, 0.57)
    assert "step 60 of 120, loss nan, 25.0% right" in html
    assert ">50<" in html and 'd="M2.9 156.8L58.3 156.8L116.7 0.0"' in html
