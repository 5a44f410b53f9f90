def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    counts = np.bincount(lengths)
    ended = np.cumsum(counts)
    running = len(lengths) - ended
    return running[:-1]  # last one is always 0


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    counts = np.bincount(batch_sizes)
    too_small = np.cumsum(counts)
    lengths = len(batch_sizes) - too_small
    return lengths[:-1]


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inverse = np.empty(len(permutation), dtype=int)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = np.array([len(seq.data) for seq in sequences])
    batch_sizes = batch_sizes_from_lengths(lengths)
    sorted_idx = np.argsort(-lengths)
    unsorted_idx = invert_permutation(sorted_idx)

    big = cat(list(sequences))
    offsets = np.concatenate(([0], np.cumsum(lengths)))
    idx = []
    for t in range(len(batch_sizes)):
        running = sorted_idx[:batch_sizes[t]]
        idx.extend(offsets[running] + t)

    return PackedSequence(big[np.array(idx)], batch_sizes, sorted_idx, unsorted_idx)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    offsets = np.concatenate(([0], np.cumsum(packed.batch_sizes)))

    idx = []
    sizes = []
    for k in packed.unsorted_indices:
        n = int(lengths[k])  # lengths is in sorted order!
        idx.extend(offsets[:n] + k)
        sizes.append(n)

    big = packed.data[np.array(idx)]
    return list(split(big, sizes))


why_sort = """They would not be enough. We'd see 3 rows, then 2, then 1, but nothing says which of the
three sequences the 2 rows belong to, since the one that finishes isn't necessarily last anymore.
You'd have to save the lengths as well. At each step the RNN would need to mask out the finished
sequences to line up the states with the inputs, rather than slicing off the top batch_sizes[t]."""
