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

_MANY = offsets(*[16] * 64)

_QUADRATIC = Mistake(
    "memory grows with N squared",
    "Compute the scores of one sequence at a time. No array, and no mask, may have an entry for "
    "every pair of rows in the batch.",
)


def _watching_memory(forward: Callable[..., Any], ctx: Any, query: Tensor, *others: Any) -> Any:
    rows = len(query)
    if rows < _MANY[-1]:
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
        ([4, 1, 5, 2], 3, 2),
    ]:
        for is_causal in (False, True):
            inputs = [tensor(rng, sum(lengths), heads, size) for _ in range(3)]
            yield Case(*inputs, offsets(*lengths), is_causal)
    large = leaf([[[30]], [[-30]], [[30.1]]]), leaf([[[-30]], [[30]], [[30.1]]])
    # Each query's scores are near 900 in one head, and near -900 in the other.
    apart = leaf([[[30], [-30]], [[-30], [30]]]), leaf([[[30], [30]], [[30.01], [30.02]]])
    for is_causal in (False, True):
        yield Case(*large, tensor(rng, 3, 1, 1), offsets(3), is_causal)
        yield Case(*apart, tensor(rng, 2, 2, 1), offsets(2), is_causal)
    yield Case(
        *(tensor(rng, _MANY[-1], 1, 1) for _ in range(3)),
        _MANY,
        True,
        shown_as="64 sequences of 16 rows each, with 1 head, D = 1 and is_causal=True",
    )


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
            "If `is_causal`, the scores above the diagonal must be -inf before the softmax.",
            hints={"return Tensor.*(exp|[sS]oftmax)": "That holds in `backward` too."},
            like=_with(always=False),
        ),
        Mistake(
            "always causal",
            "If `is_causal` is False, a row looks at its whole sequence.",
            like=_with(always=True),
        ),
        Mistake(
            "scores not scaled",
            "The scores are divided by the square root of D before the softmax.",
            like=_with(scaled=lambda product, root: product),
        ),
        Mistake(
            "overflow",
            "e^900 is inf. Subtract each row's largest score first, as in `Softmax`.",
            like=_shifted_by(lambda scores, unmasked: 0),
        ),
        Mistake(
            "the maximum includes hidden scores",
            "If a hidden score is far larger than the others, subtracting it turns their row into "
            "0 / 0. Hide the later rows first, and take the maximum after that.",
            like=_shifted_by(lambda scores, unmasked: unmasked.amax(-1, keepdim=True)),
        ),
        Mistake(
            "one maximum for several rows",
            "A row far below the largest score turns into 0 / 0. Each row needs its own maximum.",
            like=_shifted_by(lambda scores, unmasked: scores.max()),
        ),
        Mistake(
            "backward forgets the scale",
            "Forward divided the scores by the square root of D, so dQ and dK are divided by it "
            "too.",
            like=_with(
                scaled=lambda product, root: with_slope(product / root, product, lambda g: g)
            ),
        ),
        Mistake(
            "backward skips the softmax",
            "dP is the gradient of the weights. It must go back through the softmax, to dS, "
            "before it reaches the queries and the keys.",
            like=_through_softmax(lambda p, g: g),
        ),
        Mistake(
            "dS is not transposed for the keys",
            "A query's scores are a row of S, but a key's are a column. S is square, so no shape "
            "error warns you.",
            like=_with(lambda q, k: q @ k.detach().mT + (k - k.detach()) @ q.detach().mT),
        ),
        Mistake(
            "fails only with several heads",
            "The heads are axis 1 of (N, heads, D), and each has an attention of its own.",
            hints={
                "reshape": "`reshape` keeps the order of the entries, so it cannot move an axis."
            },
            only_if=lambda f: f["query"].shape[1] > 1,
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
