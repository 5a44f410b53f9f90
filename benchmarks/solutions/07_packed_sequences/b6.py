def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    asc = np.sort(lengths)
    return asc.size - np.searchsorted(asc, np.arange(asc[-1]), side="right")


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    return np.bincount(batch_sizes)[:0:-1].cumsum()[::-1]


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    perm = np.asarray(permutation, dtype=np.intp)
    out = np.empty_like(perm)
    out[perm] = np.arange(len(perm))
    return out


def _ragged_arange(counts):
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    n_steps = np.fromiter((seq.shape[0] for seq in sequences), dtype=np.intp)
    by_len = (-n_steps).argsort(kind="stable")
    flat = cat([sequences[i] for i in by_len])
    # time-major layout == stable sort of the rows by their timestep
    timestep = _ragged_arange(n_steps[by_len])
    gather = timestep.argsort(kind="stable")
    return PackedSequence(flat[gather], np.bincount(timestep), by_len, invert_permutation(by_len))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    owner = packed.sorted_indices[_ragged_arange(packed.batch_sizes)]
    flat = packed.data[owner.argsort(kind="stable")]
    return list(split(flat, np.bincount(owner).tolist()))


why_sort = """You'd recover the multiset of lengths but not who owns each row, so no: an extra per-row
sequence id (or the original lengths) is required. The recurrence then becomes
h[ids_t] = cell(x_t, h[ids_t]), i.e. fancy indexing with a copy in and a copy out per step, where the
sorted layout gets away with a contiguous slice."""
