from itertools import accumulate, pairwise

import numpy as np

from mytorch_lite import Tensor, split, stack
from mytorch_lite.nn.packing import pack_sequence
from mytorch_lite.nn.validation import IGNORE
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("12_offsets")


@right("cu_seqlens_from_lengths")
def _(lengths):
    return np.array([0, *accumulate(lengths)], dtype=np.int32)


@wrong("cu_seqlens_from_lengths", "no 0 at the start")
def _(lengths):
    return np.cumsum(lengths)


@wrong("cu_seqlens_from_lengths", "no total at the end")
def _(lengths):
    return np.cumsum(lengths) - lengths


@wrong("cu_seqlens_from_lengths", "lengths where offsets belong")
def _(lengths):
    return np.insert(lengths, 0, 0)


@right("token_positions")
def _(cu_seqlens):
    return np.arange(cu_seqlens[-1]) - np.repeat(cu_seqlens[:-1], np.diff(cu_seqlens))


@wrong("token_positions", "positions do not restart")
def _(cu_seqlens):
    return np.concatenate([np.arange(start, end) for start, end in pairwise(cu_seqlens)])


@wrong("token_positions", "counts from 1")
def _(cu_seqlens):
    return np.array([t for length in np.diff(cu_seqlens) for t in range(1, length + 1)])


@wrong("token_positions", "offsets where lengths belong")
def _(cu_seqlens):
    return np.array([t for end in cu_seqlens[1:] for t in range(end)])


@right("next_token_targets")
def _(tokens, cu_seqlens):
    targets = np.full(len(tokens), IGNORE)
    for start, end in pairwise(cu_seqlens):
        targets[start : end - 1] = tokens[start + 1 : end]
    return targets


@wrong("next_token_targets", "a target crosses a boundary")
def _(tokens, cu_seqlens):
    return np.append(tokens[1:], IGNORE)


@wrong("next_token_targets", "a target crosses a boundary")
def _(tokens, cu_seqlens):
    return np.roll(tokens, -1)


@wrong("next_token_targets", "IGNORE one row too late")
def _(tokens, cu_seqlens):
    targets = np.append(tokens[1:], IGNORE)
    targets[cu_seqlens[1:-1]] = IGNORE
    return targets


@wrong("next_token_targets", "each token is its own target")
def _(tokens, cu_seqlens):
    targets = tokens.copy()
    targets[cu_seqlens[1:] - 1] = IGNORE
    return targets


@wrong("next_token_targets", "shifted the wrong way")
def _(tokens, cu_seqlens):
    targets = np.roll(tokens, 1)
    targets[cu_seqlens[1:] - 1] = IGNORE
    return targets


@right("sequence_means")
def _(values, cu_seqlens):
    return stack([values[a:b].sum(0) / (b - a) for a, b in pairwise(cu_seqlens)])


@right("sequence_means")
def _(values, cu_seqlens):
    lengths = np.diff(cu_seqlens)
    shares = np.repeat(np.diag(1 / lengths), lengths, axis=1)
    return (Tensor(shares) @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


@wrong("sequence_means", "sums where means belong")
def _(values, cu_seqlens):
    return stack([piece.sum(0) for piece in split(values, np.diff(cu_seqlens))])


@wrong("sequence_means", "the mean over every axis")
def _(values, cu_seqlens):
    return stack([piece.mean() for piece in split(values, np.diff(cu_seqlens))])


@wrong("sequence_means", "divides by the longest length")
def _(values, cu_seqlens):
    lengths = np.diff(cu_seqlens)
    return stack([piece.sum(0) for piece in split(values, lengths)]) / lengths.max()


def greedy(lengths, is_full, keep_last=True):
    batches, batch, used = [], [], 0
    for number, length in enumerate(lengths):
        if batch and is_full(used, length):
            batches.append(batch)
            batch, used = [], 0
        batch.append(number)
        used += length
    return [*batches, batch] if keep_last else batches


@right("fill_batches")
def _(lengths, budget):
    return greedy(lengths, lambda used, length: used + length > budget)


@wrong("fill_batches", "an exact fit is refused")
def _(lengths, budget):
    return greedy(lengths, lambda used, length: used + length >= budget)


@wrong("fill_batches", "goes over the budget")
def _(lengths, budget):
    return greedy(lengths, lambda used, length: used >= budget)


@wrong("fill_batches", "unused room carries over")
def _(lengths, budget):
    batches = [[]]
    for number, total in enumerate(np.cumsum(lengths)):
        batches += [[]] * bool(total > budget * len(batches))
        batches[-1].append(number)
    return batches


@wrong("fill_batches", "loses the last batch")
def _(lengths, budget):
    return greedy(lengths, lambda used, length: used + length > budget, keep_last=False)


@wrong("fill_batches", "lengths where numbers belong")
def _(lengths, budget):
    batches = greedy(lengths, lambda used, length: used + length > budget)
    return [[lengths[i] for i in batch] for batch in batches]


@wrong("fill_batches", "goes back to an older batch")
def _(lengths, budget):
    batches, rooms = [], []
    for number, length in enumerate(lengths):
        place = next((i for i, room in enumerate(rooms) if length <= room), len(rooms))
        if place == len(rooms):
            batches.append([])
            rooms.append(budget)
        batches[place].append(number)
        rooms[place] -= length
    return batches


def step_by_step(cu_seqlens, order):
    lengths = np.diff(cu_seqlens)
    steps = range(lengths.max())
    return np.array([cu_seqlens[i] + t for t in steps for i in order if t < lengths[i]])


@right("packed_rows")
def _(cu_seqlens, sorted_indices):
    return step_by_step(cu_seqlens, sorted_indices)


@right("packed_rows")
def _(cu_seqlens, sorted_indices):
    rows = [Tensor(np.arange(cu_seqlens[i], cu_seqlens[i + 1])) for i in sorted_indices]
    return pack_sequence(rows).data.data


@wrong("packed_rows", "the inverse where the permutation belongs")
def _(cu_seqlens, sorted_indices):
    return np.argsort(step_by_step(cu_seqlens, sorted_indices))


@wrong("packed_rows", "not sorted")
def _(cu_seqlens, sorted_indices):
    return step_by_step(cu_seqlens, range(len(sorted_indices)))


@wrong("packed_rows", "sequence by sequence")
def _(cu_seqlens, sorted_indices):
    return np.concatenate([np.arange(cu_seqlens[i], cu_seqlens[i + 1]) for i in sorted_indices])


@wrong("packed_rows", "sorts the ties in its own way")
def _(cu_seqlens, sorted_indices):
    return pack_sequence(split(Tensor(np.arange(cu_seqlens[-1])), np.diff(cu_seqlens))).data.data


@wrong("packed_rows", named("the inverse order, if all lengths tie", None))
def _(cu_seqlens, sorted_indices):
    all_tie = np.ptp(np.diff(cu_seqlens)) == 0
    return step_by_step(cu_seqlens, sorted_indices.argsort() if all_tie else sorted_indices)


@wrong("token_positions", named("counts in one byte", None))
def _(cu_seqlens):
    return model.token_positions(cu_seqlens).astype(np.uint8)


@wrong("next_token_targets", named("tokens in two bytes", None))
def _(tokens, cu_seqlens):
    return model.next_token_targets(tokens, cu_seqlens).astype(np.int16)


@wrong("sequence_means", named("takes zeros for padding", None))
def _(values, cu_seqlens):
    pieces = split(values, np.diff(cu_seqlens))
    return stack([piece.sum(0) / (piece.data != 0).sum(0).clip(1) for piece in pieces])


equivalent(
    "sums of integers are integers already",
    "cu_seqlens_from_lengths: return np.cumsum([0, *lengths])",
)
equivalent(
    "the row before offset 0 is row -1, the last, which is ignored anyway",
    "next_token_targets: last_rows = np.asarray(cu_seqlens)[:] - 1",
    "next_token_targets: last_rows = np.asarray(cu_seqlens)[0:] - 1",
)
