"""The check of `VarlenAttention`."""

import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.end_to_end import (
    LEAK,
    as_one,
    offsets,
    pieces,
    with_heads,
    with_slope,
)
from mytorch_lite.checks.exercises.shared.steps import gradients_of
from mytorch_lite.checks.inputs import leaf, tensor

_MANY = 1024  # rows

_QUADRATIC = Mistake(
    "memory grows with N squared",
    "Only rows of one sequence meet. No array or mask may have an entry for every pair of rows.",
)


def _watching_memory(forward: Callable[..., Any], ctx: Any, query: Tensor, *others: Any) -> Any:
    rows = len(query)
    if rows < _MANY:
        return forward(ctx, query, *others)
    result, peak = _with_peak(lambda: forward(ctx, query, *others))
    # Even an N x N mask needs a byte for each entry. A leak is left to the comparison with torch.
    if peak >= rows**2 and _keeps_apart(forward):
        raise Violation(f"for {rows} rows it used more than {rows} x {rows} bytes", _QUADRATIC)
    return result


def _keeps_apart(forward: Callable[..., Any]) -> bool:
    x = Tensor([[[0.0]], [[1.0]]])
    return np.allclose(forward(ContextManager(), x, x, x, offsets(1, 1), True), x)


def _with_peak(call: Callable[[], Any]) -> tuple[Any, int]:
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        return call(), tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths, heads, size in [
        ([2], 1, 1),
        ([2], 1, 2),
        ([2], 2, 2),
        ([1], 1, 2),
        ([1, 1], 1, 2),
        ([1, 2], 1, 2),
        ([2, 2], 2, 2),
        ([3], 2, 3),
        ([2, 3, 1], 2, 4),
        ([3, 2, 5, 3], 3, 2),
    ]:
        for is_causal in (False, True):
            inputs = [tensor(rng, sum(lengths), heads, size) for _ in range(3)]
            yield Case(*inputs, offsets(*lengths), is_causal)
    large = leaf([[[40]], [[-40]], [[39.9]]]), leaf([[[-25]], [[25]], [[24.98]]])
    low = leaf([[[40]], [[39.9]], [[39.99]]]), leaf([[[-25]], [[-24.98]], [[-24.99]]])
    zeros = leaf([[[0]], [[1.5]], [[0]]]), leaf([[[0.7]], [[0]], [[-1.2]]])  # which are no padding
    # Each query's scores are near 900 in one head, and near -900 in the other.
    apart = leaf([[[30], [-30]], [[-30], [30]]]), leaf([[[30], [30]], [[30.01], [30.02]]])
    for is_causal in (False, True):
        for pair, lengths in [(large, [3]), (low, [2, 1]), (zeros, [3])]:
            yield Case(*pair, tensor(rng, 3, 1, 1), offsets(*lengths), is_causal)
        yield Case(*apart, tensor(rng, 2, 2, 1), offsets(2), is_causal)
    for rows, is_causal in [(16, True), (8, False)]:
        shown = f"{_MANY // rows} sequences of {rows} rows, with 1 head, D = 1 and {is_causal=}"
        inputs = [tensor(rng, _MANY, 1, 1) for _ in range(3)]
        yield Case(*inputs, np.arange(0, _MANY + 1, rows), is_causal, shown_as=shown)


def _softmax(scores: Any) -> Any:
    return scores.softmax(-1)


def _shifted_by(shift: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Make the op with a softmax that subtracts `shift(scores, the scores before the mask)`."""

    def softmax(scores: Any, unmasked: Any) -> Any:
        exps = (scores - shift(scores.detach(), unmasked.detach())).exp()
        return exps / exps.sum(-1, keepdim=True)

    return _with(softmax=softmax)


def _through_softmax(slope: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Make the op with a backward in which dS is `slope(P, dP)`."""
    return _with(softmax=lambda s, _: with_slope(_softmax(s), s, lambda g: slope(_softmax(s), g)))


def _with(
    multiply: Callable[[Any, Any], Any] = lambda q, k: q @ k.mT,
    scaled: Callable[[Any, float], Any] = lambda product, root: product / root,
    softmax: Callable[[Any, Any], Any] = lambda scores, unmasked: _softmax(scores),
    bounds: Callable[[np.ndarray], np.ndarray] = lambda cu_seqlens: cu_seqlens,
    always: bool | None = None,
) -> Callable[..., Any]:
    """The op with one of its steps replaced. `always` stands in for `is_causal`."""

    def varlen(query: Any, key: Any, value: Any, cu_seqlens: np.ndarray, is_causal: bool) -> Any:
        results = []
        sequences = (pieces(x, bounds(cu_seqlens)) for x in (query, key, value))
        for q, k, v in zip(*sequences, strict=True):
            scores = unmasked = scaled(
                multiply(q.transpose(0, 1), k.transpose(0, 1)), q.shape[-1] ** 0.5
            )
            if is_causal if always is None else always:
                scores = scores + torch.full_like(scores, -torch.inf).triu(1)
            results.append((softmax(scores, unmasked) @ v.transpose(0, 1)).transpose(0, 1))
        return torch.cat(results)

    return varlen


def _torch_varlen(query: Any, key: Any, value: Any, cu_seqlens: np.ndarray, is_causal: bool) -> Any:
    sequences = zip(*(pieces(x, cu_seqlens) for x in (query, key, value)), strict=True)
    return torch.cat([with_heads(*sequence, is_causal=is_causal) for sequence in sequences])


def _steps(query: Any, key: Any, value: Any, cu_seqlens: Any, is_causal: bool) -> dict[str, Any]:
    if len(cu_seqlens) > 2:  # then each step has a value for each sequence
        return {}
    scores = torch.einsum("ihd,jhd->hij", query, key) / query.shape[-1] ** 0.5
    weights = _softmax(scores + torch.full_like(scores, -torch.inf if is_causal else 0).triu(1))
    result = torch.einsum("hij,jhd->ihd", weights, value)
    return {"the scores": scores, "the weights": weights, "the result": result}


EXERCISE = Exercise(
    "VarlenAttention",
    _torch_varlen,
    _cases,
    [
        Mistake(
            LEAK,
            "These are the results for one long sequence. Each sequence needs its own attention, "
            "on its own rows only.",
            like=_with(bounds=as_one),
        ),
        Mistake(
            "looks at later tokens",
            "This is attention on whole sequences. If `is_causal`, a later row must get weight 0.",
            hints={r"def backward.*(exp|softmax|apply)\(": "That holds in `backward` too."},
            like=_with(always=False),
        ),
        Mistake(
            "always causal",
            "Later rows get no weight. If `is_causal` is False, a row looks at its whole sequence.",
            like=_with(always=True),
        ),
        Mistake(
            "scores not scaled",
            "The weights are those of plain dot products. A score must be sqrt(D) times smaller.",
            like=_with(scaled=lambda product, root: product),
        ),
        Mistake(
            "nan for scores far from 0",
            "A float cannot hold e^900 or e^-900. The weights must be right even so: they depend "
            "only on how far each score is below its row's largest.",
            like=_shifted_by(lambda scores, unmasked: 0),
        ),
        Mistake(
            "nan beside a large hidden score",
            "A row turns into nan if a hidden score is far above the others. A hidden score must "
            "have no effect, not even on a row's maximum.",
            like=_shifted_by(lambda scores, unmasked: unmasked.amax(-1, keepdim=True)),
        ),
        Mistake(
            "nan in a row far below another",
            "A row of scores turns into nan if scores elsewhere are far larger. Its "
            "weights must depend on its own scores alone.",
            like=_shifted_by(lambda scores, unmasked: scores.max()),
        ),
        Mistake(
            "backward forgets the scale",
            "dQ and dK are sqrt(D) times too large. The scores' divisor is part of their slopes.",
            like=_with(
                scaled=lambda product, root: with_slope(product / root, product, lambda g: g)
            ),
        ),
        Mistake(
            "backward skips the softmax",
            "dQ and dK are as if dS were dP. But dP is the gradient of the weights, and the "
            "softmax lies between them and the scores.",
            like=_through_softmax(lambda p, g: g),
        ),
        Mistake(
            "a key gets a query's row of dS",
            "Yours gives key j the gradients of row j of S. But a query's scores are a row of S, "
            "and a key's are a column.",
            like=_with(lambda q, k: q @ k.detach().mT + (k - k.detach()) @ q.detach().mT),
        ),
        Mistake(
            "fails only with several heads",
            "Each head works by itself, and keeps its place on axis 1 in every input and result.",
            hints={r"reshape\([^)]*\b(H|\w*heads),": "`reshape` cannot swap two axes."},
            only_if=lambda f: f["query"].shape[1] > 1,
        ),
        Mistake(
            "fails only with a sequence of one row",
            "That row gives all its weight to itself. Its result is its value, which gets `grad`.",
            only_if=lambda f: 1 in np.diff(f["cu_seqlens"]),
        ),
        Mistake(
            "fails only if a hidden score is far above the others",
            "A later row's score must have no effect, not even on a row's maximum.",
            when=lambda f: f.stage == "forward",
            only_if=lambda f: f["is_causal"] and np.ptp(f["query"][0] * f["key"]) > 1900,
        ),
        Mistake(
            "fails only with a score near -1000",
            "Even then a row's weights add up to 1, and what it may not look at gets none.",
            only_if=lambda f: (f["query"][0] * f["key"][0] < -999).all(),
        ),
        Mistake(
            "only each weight's own slope",
            "This dS is P (1 - P) dP. A score also changes the other weights of its row.",
            like=_through_softmax(lambda p, g: p * (1 - p) * g),
        ),
    ],
    by_hand=True,
    repeatable=True,
    drive=_watching_memory,
    steps=_steps,
    backward_steps=gradients_of(_steps),
)
