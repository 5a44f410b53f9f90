def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    lens = np.asarray(lengths)
    return (lens[:, None] > np.arange(lens.max())).sum(axis=0)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # same mask, transposed
    return batch_sizes_from_lengths(batch_sizes)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    return np.argsort(permutation)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lens = np.array([s.shape[0] for s in sequences])
    order = np.argsort(-lens, kind="stable")
    offsets = lens.cumsum() - lens

    t = np.arange(lens.max())[:, None]
    grid = offsets[order] + t  # (T, B)
    mask = t < lens[order]

    return PackedSequence(
        data=cat(list(sequences))[grid[mask]],
        batch_sizes=mask.sum(axis=1),
        sorted_indices=order,
        unsorted_indices=invert_permutation(order),
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    bs = packed.batch_sizes
    mask = np.arange(bs[0]) < bs[:, None]  # (T, B)
    grid = mask.cumsum().reshape(mask.shape) - 1
    return [packed.data[grid[mask[:, j], j]] for j in packed.unsorted_indices]


why_sort = """No. batch_sizes is just the (T, B) mask summed over B, and that sum is invariant to
permuting the batch, so you'd get [3, 2, 1] with no idea which columns are on. Sorting makes the mask
a staircase, which is determined by its sums. Unsorted, the RNN needs the full mask and a
gather/scatter h[mask[t]] on every step instead of the view h[:n]."""
