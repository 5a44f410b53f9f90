def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    res = np.zeros(max(lengths), dtype=int)
    for n in lengths:
        res[:n] += 1
    return res


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    res = np.zeros(max(batch_sizes), dtype=int)
    for b in batch_sizes:
        res[:b] += 1
    return res


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    res = [0] * len(permutation)
    for i, p in enumerate(permutation):
        res[p] = i
    return np.array(res)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    order = sorted(range(len(sequences)), key=lambda i: sequences[i].shape[0], reverse=True)
    seqs = [sequences[i] for i in order]
    bs = batch_sizes_from_lengths([s.shape[0] for s in seqs])
    cols = []
    for t, b in enumerate(bs):
        cols.append(stack([s[t] for s in seqs[:b]]))
    return PackedSequence(cat(cols), bs, np.array(order), invert_permutation(order))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    buckets = [[] for _ in packed.sorted_indices]
    ptr = 0
    # deal the rows out like cards
    for b in packed.batch_sizes:
        for j in range(b):
            buckets[packed.sorted_indices[j]].append(packed.data[ptr])
            ptr += 1
    return [stack(bucket) for bucket in buckets]


why_sort = """Nope. Any ordering of 1, 3, 2 gives batch sizes 3, 2, 1, so there's no way to know who
dropped out. The net would need a list of active indices per step and use it to index into the
hidden state, instead of just chopping rows off the end."""
