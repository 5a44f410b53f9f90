import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.nn.util import PackedSequence
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("07_packed_sequences")


@right("batch_sizes_from_lengths")
def _(lengths):
    sizes = np.zeros(max(lengths), dtype=np.int32)
    for length in lengths:
        sizes[:length] += 1
    return sizes


@wrong("batch_sizes_from_lengths", "lengths taken for batch sizes")
def _(lengths):
    return np.sort(lengths)[::-1]


@wrong("batch_sizes_from_lengths", "counts a sequence after its end")
def _(lengths):
    return np.array([sum(length >= t for length in lengths) for t in range(max(lengths))])


@wrong("batch_sizes_from_lengths", "skips step 0")
def _(lengths):
    return np.array([sum(length > t for length in lengths) for t in range(1, max(lengths) + 1)])


@wrong("batch_sizes_from_lengths", "the wrong number of steps")
def _(lengths):
    return np.array([sum(length > t for length in lengths) for t in range(max(lengths) + 1)])


@wrong("batch_sizes_from_lengths", "counts only the sequences that end")
def _(lengths):
    return np.bincount(lengths)[1:]


@wrong("batch_sizes_from_lengths", named("assumes sorted lengths", "the wrong number of steps"))
def _(lengths):
    return np.array([sum(length > t for length in lengths) for t in range(lengths[0])])


@wrong("batch_sizes_from_lengths", "floats where integers belong")
def _(lengths):
    sizes = np.zeros(max(lengths))
    for length in lengths:
        sizes[:length] += 1
    return sizes


@wrong("batch_sizes_from_lengths", named("a list used as an ndarray", "fails only for a list"))
def _(lengths):
    return np.array([(lengths > t).sum() for t in range(max(lengths))])


@right("lengths_from_batch_sizes")
def _(batch_sizes):
    return model.batch_sizes_from_lengths(batch_sizes)


@wrong("lengths_from_batch_sizes", "batch sizes taken for lengths")
def _(batch_sizes):
    return np.array(batch_sizes)


@wrong("lengths_from_batch_sizes", "shortest first")
def _(batch_sizes):
    return np.repeat(np.arange(1, len(batch_sizes) + 1), -np.diff(batch_sizes, append=0))


@wrong("lengths_from_batch_sizes", named("lengths off by one", "every length is off by one"))
def _(batch_sizes):
    return np.repeat(np.arange(len(batch_sizes)), -np.diff(batch_sizes, append=0))[::-1]


@wrong(
    "lengths_from_batch_sizes",
    named("sequences counted from 1", "the lengths are shifted by one sequence"),
)
def _(batch_sizes):
    return np.array([sum(size >= k for size in batch_sizes) for k in range(batch_sizes[0])])


@wrong(
    "lengths_from_batch_sizes",
    named("forgets the longest sequences", "the longest sequences are missing"),
)
def _(batch_sizes):
    return np.repeat(np.arange(1, len(batch_sizes)), -np.diff(batch_sizes))[::-1]


@wrong("lengths_from_batch_sizes", named("miscounts ties", "equal lengths are listed once"))
def _(batch_sizes):
    return np.flatnonzero(np.diff(batch_sizes, append=0))[::-1] + 1


@wrong("lengths_from_batch_sizes", "the wrong number of sequences")
def _(batch_sizes):
    return np.array([sum(size > k for size in batch_sizes) for k in range(len(batch_sizes))])


@right("invert_permutation")
def _(permutation):
    return np.argsort(permutation)


@wrong("invert_permutation", "the permutation where its inverse belongs")
def _(permutation):
    return np.arange(len(permutation))[permutation]


@wrong("invert_permutation", "reversed, not inverted")
def _(permutation):
    return np.array(permutation[::-1])


@wrong("invert_permutation", "applies the permutation to itself")
def _(permutation):
    return np.asarray(permutation)[permutation]


@wrong("invert_permutation", "overwrites its input")
def _(permutation):
    inverse = np.asarray(permutation)
    for place, value in enumerate(list(permutation)):
        inverse[value] = place
    return inverse


def packer(answer):
    """Give `answer` the stub's validation, and the lengths, batch sizes and sort to start from."""

    def pack_sequence(sequences, enforce_sorted=False):
        model.require_packable(sequences, enforce_sorted)
        lengths = np.array([len(sequence) for sequence in sequences])
        order = np.argsort(-lengths, kind="stable")
        return answer(sequences, lengths, model.batch_sizes_from_lengths(lengths), order)

    return pack_sequence


def rows_of(sequences, order):
    steps = range(max(map(len, sequences)))
    return [sequences[i][t] for t in steps for i in order if t < len(sequences[i])]


def data_of(sequences, order):
    return stack(rows_of(sequences, order))


@right("pack_sequence")
@packer
def _(sequences, lengths, sizes, order):
    rows = [sequences[i][t : t + 1] for t, size in enumerate(sizes) for i in order[:size]]
    return PackedSequence(cat(rows), sizes.tolist(), order.tolist())


@right("pack_sequence")
@packer
def _(sequences, lengths, sizes, order):
    ties_reversed = np.argsort(lengths, kind="stable")[::-1]
    return PackedSequence(data_of(sequences, ties_reversed), sizes, ties_reversed)


@wrong("pack_sequence", "leaves the graph")
@packer
def _(sequences, lengths, sizes, order):
    rows = rows_of([sequence.data for sequence in sequences], order)
    return PackedSequence(Tensor(np.array(rows)), sizes, order)


@wrong("pack_sequence", "leaves the graph")
@packer
def _(sequences, lengths, sizes, order):
    rows = np.array(rows_of([sequence.data for sequence in sequences], order))
    return PackedSequence(Tensor(rows, requires_grad=sequences[0].requires_grad), sizes, order)


@wrong("pack_sequence", named("gives PackedSequence an ndarray", "data is an ndarray"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order).data, sizes, order)


@wrong("pack_sequence", named("fields in the wrong order", "batch_sizes holds a permutation"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), order, sizes)


@wrong("pack_sequence", named("floats where integers belong", "a field holds floats"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), np.zeros(len(sizes)) + sizes, order)


@wrong("pack_sequence", named("lengths taken for batch sizes", "batch_sizes holds the lengths"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), lengths[order], order)


@wrong("pack_sequence", named("lengths taken for batch sizes", "batch_sizes holds the lengths"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), lengths)


@wrong(
    "pack_sequence",
    named("the permutation where its inverse belongs", "unsorted_indices equals sorted_indices"),
)
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), sizes, order, order)


@wrong("pack_sequence", named("the sort is not recorded", "sorted_indices is 0, 1, 2, ..."))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), sizes)


@wrong("pack_sequence", named("shortest first", "sorted_indices puts the shortest first"))
@packer
def _(sequences, lengths, sizes, order):
    order = np.argsort(lengths)
    return PackedSequence(data_of(sequences, order), sizes, order)


@wrong(
    "pack_sequence",
    named("sorted and unsorted indices swapped", "sorted_indices is the inverse of the sort"),
)
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, order), sizes, np.argsort(order), order)


@wrong("pack_sequence", named("sequence by sequence", "data has the sequences end to end"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(cat([sequences[i] for i in order]), sizes, order)


@wrong("pack_sequence", named("data not sorted", "the rows are in the caller's order"))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(data_of(sequences, range(len(sequences))), sizes, order)


@wrong("pack_sequence", named("rows joined on the wrong axis", None))
@packer
def _(sequences, lengths, sizes, order):
    return PackedSequence(cat(rows_of(sequences, order)), sizes, order)


@wrong(
    "pack_sequence",
    named("stacks rows that kept their time axis", "data has the right size and the wrong shape"),
)
@packer
def _(sequences, lengths, sizes, order):
    rows = [sequences[i][t : t + 1] for t, size in enumerate(sizes) for i in order[:size]]
    return PackedSequence(stack(rows), sizes, order)


@wrong(
    "pack_sequence", named("keeps the padding", "data has a row for every sequence at every step")
)
@packer
def _(sequences, lengths, sizes, order):
    rows = [sequences[i][min(t, lengths[i] - 1)] for t in range(len(sizes)) for i in order]
    return PackedSequence(stack(rows), sizes, order)


@wrong("pack_sequence", named("ties in two orders", "data and sorted_indices disagree"))
@packer
def _(sequences, lengths, sizes, order):
    longest_first = sorted(sequences, key=len, reverse=True)
    data = data_of(longest_first, range(len(sequences)))
    return PackedSequence(data, sizes, np.argsort(lengths, kind="stable")[::-1])


def in_sorted_order(packed):
    rows = [[] for _ in packed.sorted_indices]
    for block in split(packed.data, packed.batch_sizes):
        for k in range(len(block)):
            rows[k].append(block[k])
    return [stack(sequence) for sequence in rows]


@right("unpack_sequence")
def _(packed):
    sequences = dict(zip(packed.sorted_indices, in_sorted_order(packed), strict=True))
    return [sequences[i] for i in range(len(sequences))]


@wrong("unpack_sequence", "the permutation where its inverse belongs")
def _(packed):
    sequences = in_sorted_order(packed)
    return [sequences[k] for k in packed.sorted_indices]


@wrong("unpack_sequence", "left in sorted order")
def _(packed):
    return in_sorted_order(packed)


@wrong("unpack_sequence", "cuts data into steps")
def _(packed):
    return list(split(packed.data, packed.batch_sizes))


@wrong("unpack_sequence", "sequence by sequence")
def _(packed):
    runs = split(packed.data, model.lengths_from_batch_sizes(packed.batch_sizes))
    return [runs[k] for k in packed.unsorted_indices]


@wrong("unpack_sequence", "takes evenly spaced rows")
def _(packed):
    return [packed.data[k :: packed.batch_sizes[0]] for k in packed.unsorted_indices]


@wrong("unpack_sequence", named("miscounts ties", "fails only when lengths tie"))
def _(packed):
    lengths = np.flatnonzero(np.diff(packed.batch_sizes, append=0))[::-1] + 1
    starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    return [packed.data[starts[: lengths[k]] + k] for k in packed.unsorted_indices]


@wrong("unpack_sequence", "leaves the graph")
def _(packed):
    return [Tensor(sequence.data) for sequence in model.unpack_sequence(packed)]


equivalent(
    "a permutation that is not empty holds integers already",
    "invert_permutation: inverse[np.asarray(permutation)] = np.arange(len(permutation))",
)
equivalent("ties may come in any order", "pack_sequence: sorted_indices = np.argsort(-lengths)")
equivalent(
    "PackedSequence works out the inverse",
    "pack_sequence: return PackedSequence(data, batch_sizes, sorted_indices)",
)


@wrong(
    "pack_sequence",
    named("reads past the end of a sequence", "an index is out of bounds only when lengths differ"),
)
@packer
def _(sequences, lengths, sizes, order):
    order = np.argsort(lengths, kind="stable")
    rows = [sequences[i][t] for t, size in enumerate(sizes) for i in order[:size]]
    return PackedSequence(stack(rows), sizes, order)


def unpacking_rows(join, starts_of):
    def answer(packed):
        sizes = packed.batch_sizes
        return [
            join([packed.data[start + k] for start in starts_of(sizes)[sizes > k]])
            for k in packed.unsorted_indices
        ]

    return answer


wrong("unpack_sequence", named("reads past the end of data", "an index is out of bounds"))(
    unpacking_rows(stack, np.cumsum)
)
wrong("unpack_sequence", named("rows joined on the wrong axis", None))(
    unpacking_rows(cat, lambda sizes: np.cumsum(sizes) - sizes)
)


@wrong("pack_sequence", named("looks only at both ends", "sorted_indices is 0, 1, 2, ..."))
@packer
def _(sequences, lengths, sizes, order):
    if lengths[0] == max(lengths) and lengths[-1] == min(lengths):
        order = np.arange(len(lengths))
    return PackedSequence(data_of(sequences, order), sizes, order)


@wrong(
    "pack_sequence",
    named("flattens the steps of equal lengths", "data has the right size and the wrong shape"),
)
@packer
def _(sequences, lengths, sizes, order):
    data = data_of(sequences, order)
    return PackedSequence(data if np.ptp(lengths) else data.reshape(-1), sizes, order)


@wrong(
    "pack_sequence", named("asks only the first whether it needs a gradient", "leaves the graph")
)
@packer
def _(sequences, lengths, sizes, order):
    data = data_of(sequences, order)
    return PackedSequence(data if sequences[0].requires_grad else Tensor(data.data), sizes, order)


@wrong("unpack_sequence", named("takes -1 for padding", None))
def _(packed):
    return [s[s.data != -1] if s.ndim == 1 else s for s in model.unpack_sequence(packed)]
