def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    steps = max(lengths)
    batch = []
    for t in range(steps):
        finished = 0
        for l in lengths:
            if l <= t:   # lenght t or less has ended
                finished += 1
        batch.append(len(lengths) - finished)
    return np.asarray(batch)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    b = list(batch_sizes) + [0]
    lens = []
    for t in range(len(b) - 1):
        drop = b[t] - b[t + 1]   # how many stop here
        for _ in range(drop):
            lens.append(t + 1)
    lens.sort(reverse=True)
    return np.asarray(lens)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inv = np.zeros_like(permutation)
    for i, v in enumerate(permutation):
        inv[v] = i
    return inv


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lens = []
    pairs = []
    for i, x in enumerate(sequences):
        lens.append(x.shape[0])
        pairs.append((x.shape[0], i))
    pairs.sort(reverse=True)
    indices = np.asarray([p[1] for p in pairs])

    data = None
    for t in range(pairs[0][0]):
        for l, i in pairs:
            if t < l:
                x = sequences[i]
                if data is None:
                    data = x[t : t + 1]
                else:
                    data = cat([data, x[t : t + 1]])

    return PackedSequence(data=data,
                          batch_sizes=batch_sizes_from_lengths(lens),
                          sorted_indices=indices,
                          unsorted_indices=invert_permutation(indices))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # cut into blocks first
    blocks = []
    start = 0
    for size in packed.batch_sizes:
        end = start + size
        blocks.append(packed.data[start:end])
        start = end

    unpacked = []
    for k in packed.unsorted_indices:
        parts = []
        for block in blocks:
            if block.shape[0] > k:   # big enough to have row k
                parts.append(block[k : k + 1])
        unpacked.append(cat(parts))
    return unpacked


why_sort = """You could get the lengths 3, 2, 1 back from the batch sizes but not which sequence had which
length, so only partly. The network would have to keep track of wich sentences are over so it
doesn't give the next word to the wrong state."""
