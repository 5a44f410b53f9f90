def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    lengths = np.asarray(lengths)
    steps = np.arange(lengths.max())
    alive = steps[:, None] < lengths[None, :]  # (T, B)
    return alive.sum(axis=1)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    batch_sizes = np.asarray(batch_sizes)
    alive = np.arange(batch_sizes[0])[None, :] < batch_sizes[:, None]  # (T, B)
    return alive.sum(axis=0)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    n = len(permutation)
    out = np.zeros(n, dtype=np.int64)
    out[np.asarray(permutation)] = np.arange(n)
    return out


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lens = np.array([x.shape[0] for x in sequences])
    perm = np.argsort(-lens, kind="stable")
    flat = cat([sequences[i] for i in perm])  # (N, ...)

    # label every row of flat with its timestep. a stable sort on the label is the packed order
    timestep = np.concatenate([np.arange(n) for n in lens[perm]])  # (N,)
    data = flat[np.argsort(timestep, kind="stable")]
    return PackedSequence(data, batch_sizes_from_lengths(lens), perm, invert_permutation(perm))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # same trick, but label every row with the sequence that owns it
    owner = np.concatenate([packed.sorted_indices[:b] for b in packed.batch_sizes])  # (N,)
    B = len(packed.sorted_indices)
    return [packed.data[np.flatnonzero(owner == i)] for i in range(B)]


why_sort = """Not enough. Think of the (T, B) mask of real entries: batch_sizes is just its sum over B.
When sorted, each step looks like 1..1 0..0, so the sum determines it. Unsorted, step 1 is 0 1 1,
and "2" could equally mean 1 1 0 or 1 0 1. So the RNN has to carry the whole mask around and do
h[mask[t]] = cell(x_t, h[mask[t]]), which is fancy indexing (a copy) where a slice used to do."""
