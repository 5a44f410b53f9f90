"""Takes the first steps of training twice: with the learner's answers, and with torch."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.capstone.frameworks import OURS
from mytorch_lite.capstone.training import MAX_NORM, SIZES, Run, schedule, unless_unwritten
from mytorch_lite.capstone.words import encode
from mytorch_lite.course.resources import RECORDED_LOSSES

STEPS = 8


@unless_unwritten()
def first_losses(
    collate: Callable[..., Any],
    model_class: type,
    training_step: Callable[..., Any],
    framework: str = OURS,
) -> np.ndarray:
    """Return a row for each of the first steps of training: your loss, and torch's."""
    yours = Run([collate, model_class, training_step], framework)
    yours.model.load_state_dict(_first_weights(yours.model))
    for step in schedule()[:STEPS]:
        yours.step(*step)
    is_recorded = RECORDED_LOSSES.exists()
    theirs = json.loads(RECORDED_LOSSES.read_bytes()) if is_recorded else torch_losses()
    return np.column_stack([yours.losses, theirs])


def torch_losses() -> list[float]:
    import torch  # the rest of lesson 11 needs none
    from torch.nn.utils.rnn import pad_sequence

    tokens, width, hidden, classes = SIZES
    layers = torch.nn.ModuleDict(
        {
            "embedding": torch.nn.Embedding(tokens, width),
            "gru": torch.nn.GRU(width, hidden),
            "output": torch.nn.Linear(hidden, classes),
        }
    ).double()
    layers.load_state_dict({name: torch.tensor(w) for name, w in _first_weights(layers).items()})
    optimizer, losses = torch.optim.Adam(layers.parameters()), []
    for examples, learning_rate in schedule()[:STEPS]:
        words, stresses = zip(*examples, strict=True)
        letters = pad_sequence([torch.from_numpy(encode(word)) for word in words])
        states, _ = layers["gru"](layers["embedding"](letters))
        scores = layers["output"](states[[len(word) - 1 for word in words], range(len(words))])
        loss = torch.nn.functional.cross_entropy(scores, torch.tensor(stresses))
        optimizer.param_groups[0]["lr"] = learning_rate
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers.parameters(), MAX_NORM)
        optimizer.step()
        losses.append(loss.item())
    return losses


def _first_weights(model: Any) -> dict[str, np.ndarray]:
    """Draw the same weights for either model, in whatever order it made its layers."""
    rng, weights = np.random.default_rng(0), dict(model.named_parameters())
    return {name: rng.normal(0, 0.1, tuple(weights[name].shape)) for name in sorted(weights)}
