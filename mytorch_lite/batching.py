"""Picks from a batch, and backpropagates a batch that is too big in pieces."""

from collections.abc import Callable, Sequence

import numpy as np

from mytorch_lite.modes import no_grad
from mytorch_lite.ops.shapes import Slice
from mytorch_lite.tensor import Tensor, cat, chunk, split
from mytorch_lite.validation import (
    require_batch,
    require_indices,
    require_integer,
    require_same_steps,
    require_shape,
    require_spans,
    require_tensor,
)


def batched_index_select(target: Tensor, indices: Tensor | np.ndarray) -> Tensor:
    """Pick steps from each sequence of a batch: `result[b, ...]` is `target[b, indices[b, ...]]`.

    `target` is (B, T, D). `indices` is (B, ...), with any number of further dims or none, and the
    result is (B, ..., D). It holds integers from 0 to T - 1, which may repeat, as a Tensor or an
    ndarray (`np.asarray` takes both). Gradients flow back to `target`.
    """
    require_tensor("target", target, ("B", "T", "D"))
    require_shape("indices", indices, (len(target), *np.shape(indices)[1:]))
    require_indices("indices", indices, target.shape[1])
    steps = np.array(indices)  # a copy: the caller may change theirs before backward
    owners = np.arange(len(target)).reshape(len(target), *[1] * (steps.ndim - 1))
    return Slice.apply(target, (owners, steps))


def split_batch(batch: dict[str, Tensor], parts: int) -> list[dict[str, Tensor]]:
    """Split every tensor of `batch` on axis 0, to give a list of exactly `parts` dicts.

    Each has all the keys, and the rows stay in order. The parts' sizes differ by at most 1, and
    the larger come first: 7 rows in 3 parts gives 3, 2, 2. Gradients flow back to `batch`, which
    stays as it is. Unequal row counts, or more parts than rows, are a ValueError.
    """
    require_batch(batch, parts)
    size, larger = divmod(len(next(iter(batch.values()))), parts)
    sizes = [size + 1] * larger + [size] * (parts - larger)
    pieces = {key: split(tensor, sizes) for key, tensor in batch.items()}
    return [{key: pieces[key][i] for key in batch} for i in range(parts)]


def microbatch_backward(
    loss_fn: Callable[[dict[str, Tensor]], tuple[Tensor, float]],
    batch: dict[str, Tensor],
    parts: int,
) -> Tensor:
    """Backpropagate the whole batch's mean loss, one part of `split_batch` at a time.

    `loss_fn(part)` returns that part's summed loss, a Tensor of shape (), and its weight, a number
    such as its count of real tokens. The mean loss is the sum of the losses over the sum of the
    weights. Its gradients are added to whatever the leaves' `.grad` already holds, and it is
    returned as a Tensor of shape (), outside the graph.

    Only one part's graph may exist at a time. `loss_fn` may be called more than once on a part,
    and under `no_grad()` it builds no graph. A part may weigh 0, and then its loss is 0 too. If
    all do, raise a ValueError.
    """
    require_batch(batch, parts)
    microbatches = split_batch(batch, parts)
    with no_grad():
        total_weight = sum(float(loss_fn(part)[1]) for part in microbatches)
    if total_weight == 0:
        raise ValueError("the weights from loss_fn add up to 0, so the batch has no mean loss")

    shares = []
    for part in microbatches:
        share = loss_fn(part)[0] / total_weight
        share.backward()
        shares.append(share.data)
    return Tensor(sum(shares))


def chunked_backward(
    outputs: Tensor,
    targets: Tensor,
    loss_fn: Callable[[Tensor, Tensor], tuple[Tensor, float]],
    chunk_size: int,
) -> Tensor:
    """Backpropagate a decoder's mean loss, with the loss computed `chunk_size` steps at a time.

    `outputs` (T, ...) comes from the decoder and requires grad, and `targets` is (T, ...). Both
    are cut on axis 0, and the last chunk may be shorter. `loss_fn(chunk, its_targets)` returns a
    summed loss and its weight, and may have parameters of its own to train. The mean loss, its
    gradients, the result and the ValueError are those of `microbatch_backward`.

    Only one chunk's graph may exist at a time, and backward runs through the decoder only once.
    """
    require_same_steps(outputs, targets)
    require_integer("chunk_size", chunk_size, at_least=1)
    chunks: list = [Tensor(piece.data, requires_grad=True) for piece in split(outputs, chunk_size)]
    pairs = list(zip(chunks, split(targets, chunk_size), strict=True))
    with no_grad():
        total_weight = sum(float(loss_fn(*pair)[1]) for pair in pairs)
    if total_weight == 0:
        raise ValueError("the weights from loss_fn add up to 0, so the outputs have no mean loss")

    shares = []
    for pair in pairs:
        share = loss_fn(*pair)[0] / total_weight
        share.backward()
        shares.append(share.data)
    outputs.backward(cat([piece.grad for piece in chunks]))
    return Tensor(sum(shares))


def endpoint_spans(
    states: Tensor,
    spans: Tensor | np.ndarray,
    start_sentinel: Tensor,
    end_sentinel: Tensor,
    lengths: Sequence[int] | np.ndarray | Tensor | None = None,
) -> Tensor:
    """Describe each span of a sequence by the bidirectional states at its two edges.

    `states` is (B, T, 2H), forward half first. `spans` (B, S, 2) holds integers (start, end), both
    inclusive. The result is (B, S, 4H): the forward state at start - 1, the forward state at end,
    the backward state at end + 1, and the backward state at start.

    `start_sentinel` (H,) stands in for the forward state before step 0, and `end_sentinel` (H,)
    for the backward state after a sequence's own last step. `lengths` (B,) says where that is, and
    defaults to T. `np.asarray` takes `spans` and `lengths` in any of their forms. Gradients flow
    back to `states` and to both sentinels.
    """
    require_spans(states, spans, start_sentinel, end_sentinel, lengths)
    forward, backward = chunk(states, 2, dim=-1)
    starts, ends = np.asarray(spans)[..., 0], np.asarray(spans)[..., 1]
    last = states.shape[1] - 1 if lengths is None else np.asarray(lengths)[:, None] - 1

    # At a sequence's edge, read any real step; the masks then put the sentinel in its place.
    before = batched_index_select(forward, np.where(starts == 0, starts, starts - 1))
    after = batched_index_select(backward, np.where(ends == last, ends, ends + 1))
    at_first, at_last = (starts == 0)[..., None], (ends == last)[..., None]
    edges = [
        before * ~at_first + start_sentinel * at_first,
        batched_index_select(forward, ends),
        after * ~at_last + end_sentinel * at_last,
        batched_index_select(backward, starts),
    ]
    return cat(edges, dim=-1)
