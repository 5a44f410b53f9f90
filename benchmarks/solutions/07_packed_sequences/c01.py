def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    sizes = []
    for t in range(max(lengths)):
        count = 0
        for length in lengths:
            if length > t:
                count += 1
        sizes.append(count)
    return np.array(sizes)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    lengths = []
    for k in range(batch_sizes[0]):
        count = 0
        for size in batch_sizes:
            if size > k:
                count += 1
        lengths.append(count)
    return np.array(lengths)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inverse = np.zeros(len(permutation), dtype=int)
    for i in range(len(permutation)):
        inverse[permutation[i]] = i
    return inverse


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = [seq.shape[0] for seq in sequences]
    sorted_indices = np.argsort(lengths)[::-1]  # reverse so longest is first
    batch_sizes = batch_sizes_from_lengths(lengths)
    unsorted_indices = invert_permutation(sorted_indices)

    rows = []
    for t in range(len(batch_sizes)):
        for k in range(batch_sizes[t]):
            seq = sequences[sorted_indices[k]]
            rows.append(seq[t : t + 1])
    data = cat(rows)
    return PackedSequence(data, batch_sizes, sorted_indices, unsorted_indices)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)

    # where each block starts
    starts = []
    total = 0
    for size in packed.batch_sizes:
        starts.append(total)
        total += size

    result = []
    for i in range(len(lengths)):
        k = packed.unsorted_indices[i]
        rows = []
        for t in range(lengths[k]):
            rows.append(starts[t] + k)
        result.append(packed.data[np.array(rows)])
    return result


why_sort = """No, it wouldn't be enough. batch_sizes is still [3, 2, 1] so we know that one sequence
ended after step 0, but we don't know if it was a, b or c. The RNN would have to check at every
step which sequences are still going and only update the states of those."""
