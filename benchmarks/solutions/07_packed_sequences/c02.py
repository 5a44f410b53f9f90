def _count_above(values):
    """out[j] = number of values > j, for j in 0..max-1."""
    hist = np.bincount(values)
    return len(values) - np.cumsum(hist)[:-1]


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    return _count_above(lengths)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # Transposing the dot diagram twice gives it back, so this is the same operation.
    return _count_above(batch_sizes)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    perm = np.asarray(permutation)
    inv = np.empty_like(perm)
    inv[perm] = np.arange(perm.size)
    return inv


def _exclusive_cumsum(x):
    return np.cumsum(x) - x


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = np.array([s.shape[0] for s in sequences])
    order = np.argsort(-lengths, kind="stable")
    batch_sizes = batch_sizes_from_lengths(lengths)

    # First row of each sequence in the concatenation, longest sequence first.
    heads = _exclusive_cumsum(lengths)[order]
    gather = np.concatenate([heads[:n] + t for t, n in enumerate(batch_sizes)])

    return PackedSequence(
        data=cat(list(sequences))[gather],
        batch_sizes=batch_sizes,
        sorted_indices=order,
        unsorted_indices=invert_permutation(order),
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    blocks = _exclusive_cumsum(packed.batch_sizes)
    return [packed.data[blocks[: lengths[rank]] + rank] for rank in packed.unsorted_indices]


why_sort = """No. batch_sizes depends only on the multiset of lengths, so [1, 3, 2] and [3, 2, 1] are
indistinguishable: a0 b0 c0 | b1 c1 | b2 could just as well be read as (a0 b1 b2), (b0 c1), (c0).
We would need to store the lengths too. The live sequences would also no longer be a prefix of the
batch, so rather than taking the view h[:batch_sizes[t]], the network would need a gather of the
live states before each step and a scatter after it."""
