def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    return np.array([sum(l > i for l in lengths) for i in range(max(lengths))])

def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    return batch_sizes_from_lengths(batch_sizes)

def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    return np.argsort(permutation)

def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    L = [x.shape[0] for x in sequences]
    idx = np.argsort([-l for l in L])
    d = cat([sequences[i][t:t+1] for t in range(max(L)) for i in idx if L[i]>t])
    return PackedSequence(d, batch_sizes_from_lengths(L), idx)

def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    bs = packed.batch_sizes
    out = []
    for k in packed.unsorted_indices:
        r = [sum(bs[:t])+k for t in range(len(bs)) if bs[t]>k]
        out.append(packed.data[r])
    return out

why_sort = """no, you cant tell which one ended. would need a mask every step"""
