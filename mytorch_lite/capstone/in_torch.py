"""The first steps of training, taken from equal weights by the learner's answers and by torch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mytorch_lite.capstone.frameworks import OURS
from mytorch_lite.capstone.training import MAX_NORM, SIZES, Run, schedule, unless_unwritten
from mytorch_lite.capstone.words import Example, encode

STEPS = 8


@unless_unwritten
def first_losses(
    collate: Callable[..., Any],
    model_class: type,
    training_step: Callable[..., Any],
    framework: str = OURS,
) -> np.ndarray:
    """A row for each of the first steps that `train` takes: your loss, and torch's."""
    yours = Run([collate, model_class, training_step], framework)
    theirs = _TorchRun(yours.model)
    for step in schedule()[:STEPS]:
        yours.step(*step)
        theirs.step(*step)
    return np.column_stack([yours.losses, theirs.losses])


class _TorchRun:
    """The same training in torch, which is imported late: the rest of lesson 11 needs none."""

    def __init__(self, model: Any) -> None:
        import torch

        tokens, width, hidden, classes = SIZES
        self._layers = torch.nn.ModuleDict(
            {
                "embedding": torch.nn.Embedding(tokens, width),
                "gru": torch.nn.GRU(width, hidden),
                "output": torch.nn.Linear(hidden, classes),
            }
        ).double()
        weights = {name: torch.tensor(weight.data) for name, weight in model.named_parameters()}
        self._layers.load_state_dict(weights)
        self._optimizer = torch.optim.Adam(self._layers.parameters())
        self.losses: list[float] = []

    def step(self, examples: Sequence[Example], learning_rate: float) -> None:
        import torch

        words, stresses = zip(*examples, strict=True)
        tokens = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(encode(word)) for word in words])
        states, _ = self._layers["gru"](self._layers["embedding"](tokens))
        last_states = states[[len(word) - 1 for word in words], range(len(words))]
        scores = self._layers["output"](last_states)
        loss = torch.nn.functional.cross_entropy(scores, torch.tensor(stresses))
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._layers.parameters(), MAX_NORM)
        self._optimizer.step()
        self.losses.append(loss.item())
