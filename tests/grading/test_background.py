"""Work for a second core gives its result, or its error, wherever that is needed."""

import os
import signal
import threading
from multiprocessing import get_context

import pytest

from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK
from mytorch_lite.grading.background import Background

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="needs fork")


@pytest.fixture(autouse=True)
def threads(monkeypatch):
    """pytest has threads of its own, which hold no lock that these tests need."""
    count = [1]
    monkeypatch.setattr(threading, "active_count", lambda: count[0])
    return count


def test_later_forks_get_the_result_of_the_one_call():
    background = Background(lambda: (os.getpid(), bytes(1_000_000)))
    context = get_context("fork")
    pids = context.SimpleQueue()
    for _ in range(2):
        context.Process(target=lambda: pids.put(background.result()[0])).start()
    pid, data = background.result()
    assert pid != os.getpid()
    assert (pids.get(), pids.get(), len(data)) == (pid, pid, 1_000_000)


def test_an_error_is_raised_where_the_result_is_needed():
    background = Background(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        background.result()


def test_a_fork_that_is_killed_costs_only_time():
    background = Background(os.getpid, set_up=lambda: signal.raise_signal(signal.SIGKILL))
    assert background.result() == os.getpid()


def test_a_process_with_threads_does_the_work_itself_and_skips_the_set_up(threads):
    threads[0], set_up = 2, []
    assert Background(os.getpid, lambda: set_up.append(True)).result() == os.getpid()
    assert not set_up
