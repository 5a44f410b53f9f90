"""Lesson 07 as a learner gets it, open in JupyterLab, and answers to type into it."""

from contextlib import contextmanager
from pathlib import Path

from tests.answers.masters import answer_sources
from tests.browser.lab import jupyter_lab, learner_folder

LESSON = "07_packed_sequences"
EXPLORER = "packing_explorer()"
COMPARISON = "packing_explorer(pack_sequence)"

PERMUTATION_FOR_ITS_INVERSE = """\
def unpack_sequence(packed):
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    return [packed.data[starts[: lengths[k]] + k] for k in packed.sorted_indices]
"""


@contextmanager
def packing_lesson(browser, folder, scale=1):
    """The untouched lesson, after Run All."""
    with jupyter_lab(browser, learner_folder(Path(folder)), scale=scale) as lab:
        lab.open(f"{LESSON}.ipynb")
        lab.run_all()
        yield lab


def answer(lab, **instead):
    """Type in and run the model answers, but for those given `instead`."""
    for exercise, source in (answer_sources(LESSON) | instead).items():
        if source != lab.source(exercise):
            lab.set_source(exercise, source)
            lab.run(exercise)
