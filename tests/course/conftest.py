from contextlib import closing

import pytest

from mytorch_lite.learner.runner import Runner


@pytest.fixture(scope="module")
def runner():
    """One worker for a module's tests, since each new one has to import torch."""
    with closing(Runner()) as runner:
        yield runner
