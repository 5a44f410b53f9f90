"""The check of `packed_loss`, on a tiny random model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import (
    CROSSING,
    LEAK,
    as_one,
    offsets,
    pieces,
    torch_targets,
)
from mytorch_lite.checks.inputs import tensor
from mytorch_lite.nn.validation import require_tokens

_VOCABULARY = 4
_SURE = ", and predicts row 0 so well that its loss is 0"
_WRONG = ", and gives the target of row 0 a probability near 1e-22"


def _running_means(cu_seqlens: np.ndarray) -> np.ndarray:
    """The model's attention: equal weights on a row and the earlier rows of its sequence."""
    rows = np.arange(cu_seqlens[-1])
    starts = np.repeat(cu_seqlens[:-1], np.diff(cu_seqlens))
    allowed = (starts[:, None] <= rows) & (rows <= rows[:, None])
    return allowed / allowed.sum(axis=1, keepdims=True)


def _run(answer: Callable[..., Any], weight: Tensor, tokens: Any, cu_seqlens: Any) -> Any:
    def model(tokens: np.ndarray, cu_seqlens: np.ndarray) -> Tensor:
        require_tokens(tokens, cu_seqlens)
        return Tensor(_running_means(np.asarray(cu_seqlens))) @ weight[np.asarray(tokens)]

    return answer(model, tokens, cu_seqlens)


def _steps(weight: Any, tokens: np.ndarray, cu_seqlens: np.ndarray, slip: str = "") -> Any:
    one = as_one(cu_seqlens)
    means = _running_means(one if slip == "leak" else cu_seqlens)
    logits = torch.from_numpy(means) @ weight[tokens]
    targets = torch.from_numpy(torch_targets(tokens, one if slip == "crossing" else cu_seqlens))
    losses = functional.cross_entropy(logits, targets, reduction="none")
    mean = functional.cross_entropy(logits, targets)
    return {"the logits": logits, "the loss of each row": losses, "the result": mean}


def _loss(weight: Any, tokens: np.ndarray, cu_seqlens: np.ndarray, slip: str = "") -> Any:
    """Compute the loss in torch, with at most one `slip` in it."""
    _, losses, mean = _steps(weight, tokens, cu_seqlens, slip).values()
    if slip == "mean of means":
        return torch.stack([p[:-1].mean() for p in pieces(losses, cu_seqlens) if len(p) > 1]).mean()
    return {"sum": losses.sum(), "all rows": losses.mean()}.get(slip, mean)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    plain = [[2], [3], [2, 2], [1, 2], [2, 1], [2, 3, 1], [4, 1, 1, 2, 6]]
    for lengths, about in [*((n, "") for n in plain), *(([2, 3], x) for x in (_SURE, _WRONG))]:
        tokens = np.resize(rng.permutation(_VOCABULARY), sum(lengths))
        if len(lengths) > 3:  # with equal neighbours, inside a sequence and over a boundary
            tokens[:5] = 0
        shown = (
            f"packed_loss(model, tokens={tokens.tolist()}, cu_seqlens={offsets(*lengths).tolist()})"
            f"\n# the model has one matrix, `weight`{about}"
        )
        weight = tensor(rng, _VOCABULARY, _VOCABULARY)
        if about:
            weight.data[tokens[0], tokens[1 if about == _SURE else 2]] = 50
        yield Case(weight, tokens, offsets(*lengths), shown_as=shown)


EXERCISE = Exercise(
    "packed_loss",
    _loss,
    _cases,
    [
        Mistake(name, advice, like=partial(_loss, slip=slip))
        for slip, name, advice in [
            (
                "crossing",
                CROSSING,
                "The last token of every sequence has nothing to predict, and must not count.",
            ),
            ("leak", LEAK, "This is the loss if the model reads the batch as one text."),
            (
                "all rows",
                "counts the ignored rows",
                "This is the sum of the losses divided by N. Only the rows with a target count.",
            ),
            ("sum", "a sum where a mean belongs", "This is the losses' sum, and not their mean."),
            (
                "mean of means",
                "a mean of the sequences' means",
                "That gives each token of a short text more weight. Every prediction counts the "
                "same.",
            ),
        ]
    ],
    drive=_run,
    steps=_steps,
)
