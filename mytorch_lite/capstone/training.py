"""Trains a model with the learner's `collate`, `StressModel` and `training_step`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import HTML, display
from threadpoolctl import threadpool_limits

from mytorch_lite.capstone.curves import draw_curves
from mytorch_lite.capstone.frameworks import OURS, answers_on, load_framework
from mytorch_lite.capstone.words import ALPHABET, STRESSES, Example, load_words, pad_words, shares
from mytorch_lite.checks.step_limit import step_limit
from mytorch_lite.course.display import show
from mytorch_lite.validation import require_integer
from mytorch_lite.widgets.toolkit.page import note
from mytorch_lite.widgets.toolkit.still import as_still

SIZES = (len(ALPHABET), 32, 64, len(STRESSES))  # the arguments of StressModel
BATCH_SIZE = 64
EPOCHS = 6
LEARNING_RATE = 0.01
MAX_NORM = 1.0
_UNWRITTEN = "This runs once `collate`, `StressModel` and `training_step` are written."
_STEPS_BETWEEN_PICTURES = 20


class Run:
    """Holds a model, the answers that feed and train it, and its `losses` so far."""

    def __init__(
        self, answers: Sequence[Any], framework: str = OURS, padded: bool = False, seed: int = 0
    ) -> None:
        self._framework = load_framework(framework)
        self._collate, model_class, self._training_step = answers_on(framework, *answers)
        self._padded = padded
        self._framework.manual_seed(seed)
        with step_limit():
            self.model = model_class(*SIZES)
        self._optimizer = import_module(f"{framework}.optim").Adam(self.model.parameters())
        self.losses: list[float] = []

    def step(self, examples: Sequence[Example], learning_rate: float) -> None:
        self._optimizer.lr = learning_rate
        # An endless loop shows in the first step, and watching every step would be slow.
        with nullcontext() if self.losses else step_limit():
            letters, stresses = self._batch(examples)
            loss = self._training_step(self.model, self._optimizer, letters, stresses, MAX_NORM)
        if loss is None:
            raise TypeError("training_step must return the loss, but returned None")
        self.losses.append(float(loss))

    def probabilities(self, words: Sequence[str]) -> np.ndarray:
        """Return the probability of each of the STRESSES for each word, computed as one batch."""
        letters, _ = self._batch([(word, 0) for word in words])
        with self._framework.no_grad():
            scores = self.model(letters).data
        if scores.shape != (len(words), len(STRESSES)):
            raise ValueError(
                f"the scores of {len(words)} words must have shape {len(words), len(STRESSES)}; "
                f"got {scores.shape}"
            )
        return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def accuracy(self, batch_size: int = BATCH_SIZE) -> float:
        """Return the fraction of held-out words that are right, in batches of `batch_size`."""
        require_integer("batch_size", batch_size, at_least=1)
        words, stresses = zip(*load_words()[1], strict=True)
        batches = [self.probabilities(batch) for batch in _batches(words, batch_size)]
        return float(np.mean(np.concatenate(batches).argmax(axis=1) == stresses))

    def _batch(self, examples: Sequence[Example]) -> Any:
        return self._collate(pad_words(examples) if self._padded else list(examples))


def schedule(epochs: int = EPOCHS, seed: int = 0) -> list[tuple[Sequence[Example], float]]:
    """List each step's examples and learning rate. Each epoch is shuffled, and the rate falls."""
    examples, rng = load_words()[0], np.random.default_rng(seed)
    shuffles = ([examples[i] for i in rng.permutation(len(examples))] for _ in range(epochs))
    batches = [batch for shuffled in shuffles for batch in _batches(shuffled, BATCH_SIZE)]
    return [(batch, LEARNING_RATE * (1 - i / len(batches))) for i, batch in enumerate(batches)]


@contextmanager
def unless_unwritten() -> Iterator[None]:
    """Make a function show a note and return None if it calls an answer that is unwritten."""
    try:
        yield
    except NotImplementedError:
        show(_UNWRITTEN, note(_UNWRITTEN))


@unless_unwritten()
def train(
    collate: Callable[..., Any],
    model_class: type,
    training_step: Callable[..., Any],
    framework: str = OURS,
    *,
    padded: bool = False,
    epochs: int = EPOCHS,
    seed: int = 0,
) -> Run:
    """Train a new model, showing its progress. While an answer is unwritten, return None.

    `framework` is "mytorch_lite" or "my_mytorch". With `padded`, the words of every batch are
    padded to one length before `collate` sees them, in training and afterwards.
    """
    require_integer("epochs", epochs, at_least=1)
    steps = schedule(epochs, seed)
    run = Run([collate, model_class, training_step], framework, padded, seed)
    title = f"{'Padded' if padded else 'Packed'} words, on {framework}"
    baseline = shares(load_words()[1]).max()
    accuracies: list[float] = []
    screen = display(HTML(""), display_id=True) if get_ipython() else None
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads only wait
        for number, step in enumerate(steps, 1):
            run.step(*step)
            if ends_epoch := number % (len(steps) // epochs) == 0:
                accuracies.append(run.accuracy())
            if screen and (ends_epoch or number % _STEPS_BETWEEN_PICTURES == 0):
                curves = draw_curves(title, run.losses, accuracies, len(steps), epochs, baseline)
                screen.update(HTML(as_still(curves)))
    return run


def _batches(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
