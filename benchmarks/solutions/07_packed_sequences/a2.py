def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    # how many sequences have each length
    per_length = np.bincount(lengths)
    # how many have ended at step t (length t or less)
    ended = np.cumsum(per_length)
    # all the others are running; the last entry would be 0
    running = len(lengths) - ended
    return running[:-1]


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # same counting as the last exercise
    return batch_sizes_from_lengths(batch_sizes)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inverse = np.zeros(len(permutation), dtype=int)
    # value v in place i -> write i into place v
    for i, v in enumerate(permutation):
        inverse[v] = i
    return inverse


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    # 1. sizes and indices, from the lengths alone
    lengths = np.array([seq.shape[0] for seq in sequences])
    sorted_indices = np.argsort(-lengths)  # minus because argsort puts smallest first
    batch_sizes = batch_sizes_from_lengths(lengths)
    unsorted_indices = invert_permutation(sorted_indices)

    # 2. join end to end
    joined = cat(list(sequences))
    starts = np.cumsum(lengths) - lengths

    # 3. row numbers of the running sequences for each step
    row_numbers = []
    for t in range(len(batch_sizes)):
        for k in range(batch_sizes[t]):
            row_numbers.append(starts[sorted_indices[k]] + t)

    # 4. index once
    return PackedSequence(
        data=joined[np.array(row_numbers)],
        batch_sizes=batch_sizes,
        sorted_indices=sorted_indices,
        unsorted_indices=unsorted_indices,
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    # each block starts at the sum of the batch sizes before it
    block_starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes

    sequences = []
    for i in range(len(lengths)):
        k = packed.unsorted_indices[i]  # sorted place
        rows = block_starts[: lengths[k]] + k
        sequences.append(packed.data[rows])
    return sequences


why_sort = """They would not be enough. batch_sizes is [3, 2, 1] whichever way round the three
sequences are, so it only gives the number that are running and not which ones they are. We would
need to store the lengths as well. The RNN would then need to select the states of the running
sequences with an index array on every step and write them back afterwards, instead of just slicing
off the first few."""
