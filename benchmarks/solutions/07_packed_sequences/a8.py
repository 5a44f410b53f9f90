from collections import Counter


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    tally = Counter(t for n in lengths for t in range(n))
    return np.array([tally[t] for t in sorted(tally)])


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    last_seen = {lane: t for t, size in enumerate(batch_sizes, start=1) for lane in range(size)}
    return np.array(list(last_seen.values()))


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    return np.array(sorted(range(len(permutation)), key=lambda i: permutation[i]), dtype=int)


from itertools import zip_longest


def rows_of(tensor):
    return [tensor[t : t + 1] for t in range(tensor.shape[0])]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    ranked = sorted(enumerate(sequences), key=lambda item: item[1].shape[0], reverse=True)
    ids, tensors = zip(*ranked)
    columns = zip_longest(*map(rows_of, tensors))
    return PackedSequence(
        data=cat([cell for column in columns for cell in column if cell is not None]),
        batch_sizes=batch_sizes_from_lengths([x.shape[0] for x in tensors]),
        sorted_indices=np.array(ids),
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    blocks = split(packed.data, packed.batch_sizes.tolist())
    return [
        stack([block[lane] for block in blocks if lane < block.shape[0]])
        for lane in packed.unsorted_indices.tolist()
    ]


why_sort = """Nope: counts aren't identities. Any sequence could be the one that ends, so you'd have
to ship a list of live ids along with each block. The RNN would use those ids to fancy-index its
state matrix on every step, where now it just chops rows off the bottom."""
