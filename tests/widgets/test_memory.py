import re
import tracemalloc

import pytest

from mytorch_lite.batching import chunked_backward
from mytorch_lite.widgets import memory_explorer
from mytorch_lite.widgets.memory import BATCH, CHUNK_SIZES, STEPS, VOCABULARY
from tests.widgets.reading import message, texts

SCORES = STEPS * BATCH * VOCABULARY * 8 / 1e6


def bars(explorer):
    """The heights on show: those of one chunk alone, and the answer's."""
    figures = [float(text) for text in texts(explorer.html) if re.fullmatch(r"\d+\.\d", text)]
    return figures[: len(CHUNK_SIZES)], figures[len(CHUNK_SIZES) :]


def in_one_piece(outputs, targets, loss_fn, chunk_size):
    loss_fn(outputs, targets)[0].backward()


def unwritten(*args):
    raise NotImplementedError


def endless(outputs, targets, loss_fn, chunk_size):
    losses = []
    while True:
        losses.append(loss_fn(outputs, targets))


def test_real_chunking_stays_close_to_one_chunk_alone():
    one_chunk, yours = bars(memory_explorer(chunked_backward))
    assert one_chunk == sorted(one_chunk)
    assert one_chunk[0] < SCORES / 2 < SCORES < one_chunk[-1]
    assert yours == pytest.approx(one_chunk, abs=1)


def test_one_big_call_saves_nothing():
    one_chunk, yours = bars(memory_explorer(in_one_piece))
    assert yours == pytest.approx([one_chunk[-1]] * len(CHUNK_SIZES), abs=1)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [(unwritten, "not written yet"), (endless, "more than 8 times"), (len, "raised TypeError")],
)
def test_an_answer_that_cannot_be_measured_leaves_the_other_bars(answer, problem):
    explorer = memory_explorer(answer)
    one_chunk, yours = bars(explorer)
    assert (len(one_chunk), yours) == (len(CHUNK_SIZES), [])
    assert problem in message(explorer.html)
    assert not tracemalloc.is_tracing()


def test_the_message_follows_the_chosen_size():
    explorer = memory_explorer()
    explorer.controls["chunk_size"].value = 16
    assert f"One chunk of 16 needs {bars(explorer)[0][-2]} MB" in message(explorer.html)
