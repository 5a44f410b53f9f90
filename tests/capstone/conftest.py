import pytest

from tests.answers.masters import model_answers


@pytest.fixture(scope="session")
def answers():
    lesson = model_answers("11_capstone")
    return [lesson.collate, lesson.StressModel, lesson.training_step]
