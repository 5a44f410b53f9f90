def _occupancy(counts):
    """Boolean grid whose column j is filled to a depth of counts[j]."""
    counts = np.asarray(counts)
    return np.arange(counts.max())[:, None] < counts


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    return _occupancy(lengths).sum(axis=1)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    return _occupancy(batch_sizes).sum(axis=1)  # conjugate partition


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    p = np.asarray(permutation, dtype=np.intp)
    q = np.empty_like(p)
    q[p] = np.arange(p.size)
    return q


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    n = np.array([s.shape[0] for s in sequences])
    perm = np.argsort(-n, kind="stable")
    grid = _occupancy(n[perm])  # (T, B), so nonzero() walks it time-major
    time, slot = grid.nonzero()
    flat = cat([sequences[j] for j in perm])
    offset = np.r_[0, n[perm].cumsum()]
    return PackedSequence(flat[offset[slot] + time], grid.sum(axis=1), perm, invert_permutation(perm))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # label every row with the sequence that owns it
    owner = np.concatenate([packed.sorted_indices[:width] for width in packed.batch_sizes])
    return [packed.data[np.flatnonzero(owner == j)] for j in range(packed.batch_sizes[0])]


why_sort = """batch_sizes is invariant under permuting the batch, so all 3! orderings collide and
the row ownership is lost; you would need the full (T, B) mask, or equivalently the lengths. Each
step then becomes a gather and a scatter, h[mask[t]] = f(h[mask[t]], x_t). Sorting makes each mask
row a prefix, which reduces that to a contiguous slice."""
