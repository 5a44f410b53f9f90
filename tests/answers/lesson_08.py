import numpy as np

from mytorch_lite import Tensor, cat, stack
from mytorch_lite.nn.packing import batch_sizes_from_lengths, lengths_from_batch_sizes
from mytorch_lite.nn.util import PackedSequence, pack_sequence, unpack_sequence
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("08_padding")


def filler(sequence, steps, value):
    return Tensor(np.full((steps, *sequence.shape[1:]), value, sequence.dtype))


@right("pad_sequence")
def _(sequences, batch_first=False, padding_value=0.0):
    lengths = np.array([len(sequence) for sequence in sequences])
    steps = np.arange(lengths.max())[:, None]
    rows = np.where(steps < lengths, np.cumsum(lengths) - lengths + steps, -1)
    table = cat([*sequences, filler(sequences[0], 1, padding_value)])
    return table[rows.T if batch_first else rows]


@wrong("pad_sequence", named("time and batch axes swapped", "the time and batch axes are swapped"))
def _(sequences, batch_first=False, padding_value=0.0):
    return model.pad_sequence(sequences, True, padding_value)


@wrong(
    "pad_sequence",
    named("reshapes where it should transpose", "the entries keep the other layout's order"),
)
def _(sequences, batch_first=False, padding_value=0.0):
    rows = model.pad_sequence(sequences, True, padding_value)
    return rows if batch_first else rows.reshape(rows.shape[1], len(rows), *rows.shape[2:])


@wrong("pad_sequence", named("ignores padding_value", "some padding is 0"))
def _(sequences, batch_first=False, padding_value=0.0):
    return model.pad_sequence(sequences, batch_first)


@wrong("pad_sequence", named("the padding changes the dtype", "the padded batch has another dtype"))
def _(sequences, batch_first=False, padding_value=0.0):
    longest = max(map(len, sequences))
    fill = [Tensor(np.zeros((longest - len(s), *s.shape[1:])) + padding_value) for s in sequences]
    return stack([cat(pair) for pair in zip(sequences, fill, strict=True)], 1 - batch_first)


@wrong("pad_sequence", "pads in front")
def _(sequences, batch_first=False, padding_value=0.0):
    longest = max(map(len, sequences))
    rows = [cat([filler(s, longest - len(s), padding_value), s]) for s in sequences]
    return stack(rows, 1 - batch_first)


@wrong("pad_sequence", named("sorts the batch", "the batch is sorted"))
def _(sequences, batch_first=False, padding_value=0.0):
    return model.pad_sequence(sorted(sequences, key=len, reverse=True), batch_first, padding_value)


@wrong(
    "pad_sequence",
    named("assumes that the first is the longest", "fails only when the first is not the longest"),
)
def _(sequences, batch_first=False, padding_value=0.0):
    rows = [cat([s, filler(s, len(sequences[0]) - len(s), padding_value)]) for s in sequences]
    return stack(rows, 1 - batch_first)


@wrong("pad_sequence", named("assumes the shape of a step", None))
def _(sequences, batch_first=False, padding_value=0.0):
    longest = max(map(len, sequences))
    rows = [cat([s, Tensor(np.full(longest - len(s), padding_value, s.dtype))]) for s in sequences]
    return stack(rows, 1 - batch_first)


@wrong("pad_sequence", "leaves the graph")
def _(sequences, batch_first=False, padding_value=0.0):
    return Tensor(model.pad_sequence(sequences, batch_first, padding_value).data)


@right("pad_sequence")
def _(sequences, batch_first=False, padding_value=0.0):
    rows = stack([filler(s, max(map(len, sequences)), padding_value) for s in sequences])
    for i, sequence in enumerate(sequences):
        rows[i, : len(sequence)] = sequence
    return rows if batch_first else rows.transpose(0, 1)


def packer(answer):
    """Give `answer` the stub's validation."""

    def pack_padded_sequence(input, lengths, batch_first=False, enforce_sorted=False):
        model.require_padded(input, lengths, batch_first, enforce_sorted)
        return answer(input, lengths, batch_first)

    return pack_padded_sequence


def cut(input, lengths, batch_first):
    return [
        input[i, :length] if batch_first else input[:length, i]
        for i, length in enumerate(np.asarray(lengths))
    ]


def gather(input, sizes, order, batch_first):
    steps = np.repeat(np.arange(len(sizes)), sizes)
    owners = np.concatenate([order[:size] for size in sizes])
    return input[owners, steps] if batch_first else input[steps, owners]


@right("pack_padded_sequence")
@packer
def _(input, lengths, batch_first):
    return pack_sequence(cut(input, lengths, batch_first))


@right("pack_padded_sequence")
@packer
def _(input, lengths, batch_first):
    sizes = batch_sizes_from_lengths(np.asarray(lengths))
    ties_reversed = np.argsort(np.asarray(lengths), kind="stable")[::-1]
    return PackedSequence(gather(input, sizes, ties_reversed, batch_first), sizes, ties_reversed)


@wrong("pack_padded_sequence", named("mishandles batch_first", "fails only with batch_first"))
@packer
def _(input, lengths, batch_first):
    return pack_sequence(cut(input, lengths, False))


@wrong("pack_padded_sequence", named("assumes batch_first", "fails only without batch_first"))
@packer
def _(input, lengths, batch_first):
    return pack_sequence(cut(input, lengths, True))


@wrong("pack_padded_sequence", named("assumes one kind of lengths", None))
@packer
def _(input, lengths, batch_first):
    return pack_sequence(cut(input, lengths.copy(), batch_first))


@wrong("pack_padded_sequence", named("assumes one kind of lengths", None))
@packer
def _(input, lengths, batch_first):
    return pack_sequence(cut(input, lengths.tolist(), batch_first))


@wrong(
    "pack_padded_sequence", named("keeps the padding", "every sequence is packed with all T steps")
)
@packer
def _(input, lengths, batch_first):
    return pack_sequence([input[i] if batch_first else input[:, i] for i in range(len(lengths))])


@wrong("pack_padded_sequence", named("tells padding by its value", None))
@packer
def _(input, lengths, batch_first):
    counts = (input.data != 0).sum(int(batch_first)).reshape(len(lengths), -1)[:, 0]
    return pack_sequence(cut(input, counts, batch_first))


@wrong(
    "pack_padded_sequence",
    named("assumes that the longest fills T", "fails only when T exceeds every length"),
)
@packer
def _(input, lengths, batch_first):
    lengths = np.asarray(lengths)
    sizes = [(lengths > t).sum() for t in range(input.shape[int(batch_first)])]
    order = np.argsort(-lengths)
    return PackedSequence(gather(input, sizes, order, batch_first), sizes, order)


@wrong("pack_padded_sequence", named("the sort is not recorded", "sorted_indices is 0, 1, 2, ..."))
@packer
def _(input, lengths, batch_first):
    return pack_sequence(sorted(cut(input, lengths, batch_first), key=len, reverse=True))


@wrong("pack_padded_sequence", "leaves the graph")
@packer
def _(input, lengths, batch_first):
    return pack_sequence([Tensor(rows) for rows in cut(input.data, lengths, batch_first)])


def padder(answer):
    """Let `answer` change the right result. It gets that, the packed batch and the options."""

    def pad_packed_sequence(sequence, batch_first=False, padding_value=0.0, total_length=None):
        result = model.pad_packed_sequence(sequence, batch_first, padding_value, total_length)
        return answer(*result, sequence, batch_first, padding_value, total_length)

    return pad_packed_sequence


@right("pad_packed_sequence")
def _(sequence, batch_first=False, padding_value=0.0, total_length=None):
    model.require_total_length(total_length, sequence.batch_sizes)
    data, sizes, _, unsorted = sequence
    rows = np.full((total_length or len(sizes), sizes[0]), len(data))
    rows[: len(sizes)][np.arange(sizes[0]) < sizes[:, None]] = np.arange(len(data))
    rows = rows[:, unsorted]
    padded = cat([data, filler(data, 1, padding_value)])[rows.T if batch_first else rows]
    return padded, Tensor(lengths_from_batch_sizes(sizes)[unsorted])


@wrong("pad_packed_sequence", named("returns no lengths", "the result is no pair"))
@padder
def _(padded, *_):
    return padded


@wrong("pad_packed_sequence", named("lengths not in a Tensor", "the lengths are not in a Tensor"))
@padder
def _(padded, lengths, *_):
    return padded, lengths.data.tolist()


@wrong(
    "pad_packed_sequence",
    named("lengths permuted the wrong way", "the lengths are sorted a second time"),
)
@padder
def _(padded, lengths, packed, *_):
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    return padded, Tensor([lengths[i] for i in packed.sorted_indices])


@wrong(
    "pad_packed_sequence", named("lengths left in sorted order", "the lengths are longest first")
)
@padder
def _(padded, lengths, packed, *_):
    return padded, Tensor(lengths_from_batch_sizes(packed.batch_sizes))


@wrong(
    "pad_packed_sequence", named("batch sizes taken for lengths", "the lengths are the batch sizes")
)
@padder
def _(padded, lengths, packed, *_):
    return padded, Tensor(packed.batch_sizes)


@wrong("pad_packed_sequence", named("left in sorted order", "the sequences are longest first"))
@padder
def _(padded, lengths, packed, *options):
    return model.pad_packed_sequence(PackedSequence(*packed[:2]), *options)


@wrong(
    "pad_packed_sequence",
    named("the permutation where its inverse belongs", "the sequences are sorted a second time"),
)
@padder
def _(padded, lengths, packed, *options):
    return model.pad_packed_sequence(PackedSequence(*packed[:2], packed.unsorted_indices), *options)


@wrong("pad_packed_sequence", "ignores total_length")
@padder
def _(padded, lengths, packed, batch_first, value, total):
    return model.pad_sequence(unpack_sequence(packed), batch_first, value), lengths


@wrong(
    "pad_packed_sequence",
    named("total_length taken for extra steps", "total_length is added to the longest length"),
)
@padder
def _(padded, lengths, packed, batch_first, value, total):
    steps = len(packed.batch_sizes) + (total or 0)
    return model.pad_packed_sequence(packed, batch_first, value, steps)


@wrong(
    "pad_packed_sequence",
    named("total_length on the wrong axis", "fails only with both batch_first and total_length"),
)
@padder
def _(padded, lengths, packed, batch_first, value, total):
    padded = model.pad_sequence(unpack_sequence(packed), batch_first, value)
    return cat([padded, filler(padded, total - len(padded), value)]) if total else padded, lengths


@wrong("pad_packed_sequence", named("ignores padding_value", "some padding is 0"))
@padder
def _(padded, lengths, packed, batch_first, value, total):
    padded = model.pad_sequence(unpack_sequence(packed), padding_value=value)
    padded = cat([padded, filler(padded, total - len(padded), 0)]) if total else padded
    return padded.transpose(0, 1) if batch_first else padded, lengths


@wrong(
    "pad_packed_sequence",
    named("time and batch axes swapped", "the time and batch axes are swapped"),
)
@padder
def _(padded, lengths, packed, batch_first, value, total):
    return model.pad_packed_sequence(packed, False, value, total)


@right("exposing_lengths")
def _(count):
    return [2, 1, 3] + [1] * (count - 3)


@right("exposing_lengths")
def _(count):
    return np.array([1] + [2] * (count - 1))


@wrong("exposing_lengths", "not a batch's lengths")
def _(count):
    return [1, 3, 2]


@wrong("exposing_lengths", "not a batch's lengths")
def _(count):
    return [*range(1, count), 0]


@wrong("exposing_lengths", "a batch that is sorted already")
def _(count):
    return [2] * count


@wrong("exposing_lengths", "a sort that is its own inverse")
def _(count):
    return list(range(1, count + 1))


equivalent(
    "a transpose swaps its two axes, whichever is named first",
    "pack_padded_sequence: batch = input if batch_first else input.transpose(1, 0)",
    "pad_packed_sequence: return (padded.transpose(1, 0) if batch_first else padded, lengths)",
)


@wrong("pad_sequence", named("reverses all the axes", "all the axes are reversed"))
def _(sequences, batch_first=False, padding_value=0.0):
    padded = model.pad_sequence(sequences, False, padding_value)
    return padded.T if batch_first else padded


@wrong("pack_padded_sequence", "a swap of axes that a Tensor does not offer")
def _(input, lengths, batch_first=False, enforce_sorted=False):
    input = input.swapaxes(0, 1) if batch_first else input
    return model.pack_padded_sequence(input, lengths, False, enforce_sorted)


@wrong(
    "pad_packed_sequence",
    named("the padding changes the dtype", "the padded batch has another dtype"),
)
def _(sequence, batch_first=False, padding_value=0.0, total_length=None):
    padded, lengths = model.pad_packed_sequence(sequence, batch_first, padding_value, total_length)
    return padded * np.ones(1) if total_length else padded, lengths


equivalent("the docstring promises integers", "pack_padded_sequence: lengths = np.asarray(lengths)")


@wrong("pad_sequence", named("multiplies the padding value by a mask", None))
def _(sequences, batch_first=False, padding_value=0.0):
    real = model.pad_sequence([Tensor(np.ones_like(s.data)) for s in sequences], batch_first).data
    fill = ((1 - real) * padding_value).astype(real.dtype)
    return model.pad_sequence(sequences, batch_first) + Tensor(fill)


@wrong("pad_packed_sequence", named("compares total_length with B", None))
@padder
def _(padded, lengths, packed, batch_first, value, total):
    if batch_first and total and total <= len(padded):
        return model.pad_packed_sequence(packed, True, value)
    return padded, lengths


@wrong("pad_packed_sequence", named("keeps the lengths in one byte", None))
@padder
def _(padded, lengths, *_):
    return padded, Tensor(lengths.data.astype(np.uint8))
