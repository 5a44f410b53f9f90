"""Every check passes right answers and names wrong ones. `make prove` does this at full length."""

from importlib import import_module

import pytest

from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS
from tests.answers import registry
from tests.answers.masters import answer_sources, model_answers
from tests.checks.prove import KILL_RATE, failure_of, mutate, named_failure_of

registry.load()
LESSON_OF = {name: lesson for lesson in LESSONS for name in answer_sources(lesson)}


def name_of(value):
    return getattr(value, "__name__", value)


def test_every_exercise_is_taught_and_checked():
    assert set(LESSON_OF) == set(all_exercises())
    assert all(LESSON_OF[name] == answer.lesson for name, answer in MODEL_ANSWERS.items())


@pytest.mark.parametrize("name", LESSON_OF)
def test_a_check_stands_in_the_file_named_after_it(name):
    file = name.lower() + ("_op" if all_exercises()[name].by_hand else "")
    module = import_module(f"mytorch_lite.checks.exercises.lesson_{LESSON_OF[name][:2]}.{file}")
    assert module.EXERCISE.name == name


@pytest.mark.parametrize("name", LESSON_OF)
def test_model_answer_passes_as_a_learners_own(name):
    answer = getattr(model_answers(LESSON_OF[name]), name)
    assert [failure_of(answer, seed=seed) for seed in (None, 1, 2)] == [None] * 3


@pytest.mark.parametrize("name", LESSON_OF)
def test_exercise_has_two_wrong_answers_and_another_right_one(name):
    assert len({mistake for answer, mistake in registry.WRONG if answer.__name__ == name}) >= 2
    assert name in map(name_of, registry.RIGHT)


@pytest.mark.parametrize(("answer", "mistake"), registry.WRONG, ids=name_of)
def test_wrong_answer_gets_its_true_name_and_no_other(answer, mistake):
    failure = named_failure_of(answer)
    assert failure is not None
    assert failure.mistake == mistake, str(failure)


@pytest.mark.parametrize("answer", registry.RIGHT, ids=name_of)
def test_right_answer_in_another_style_passes(answer):
    assert failure_of(answer) is None


@pytest.mark.slow
def test_checks_kill_a_sample_of_mutants():
    killed = {name: dead for lesson in LESSONS for name, dead in mutate(lesson, every=5).items()}
    changing = [mutant for mutant in killed if mutant not in registry.EQUIVALENT]
    survivors = [mutant for mutant in changing if not killed[mutant]]
    assert len(changing) > 100
    assert len(survivors) <= (1 - KILL_RATE) * len(changing), survivors
