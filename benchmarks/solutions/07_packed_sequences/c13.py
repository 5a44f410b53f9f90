def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    # [3,1] -> bincount [0,1,0,1] -> drop length 0, sum from the right -> [2,1,1]
    freq = np.bincount(np.asarray(lengths))[1:]
    return np.flip(np.cumsum(np.flip(freq)))


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # rows <-> columns, turns out it's its own inverse
    return batch_sizes_from_lengths(batch_sizes)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    # sorting p gives 0..n-1, so argsort(p)[v] is where v was
    return np.argsort(np.asarray(permutation))


def step_and_rank(batch_sizes):
    # for each packed row: its time step, and its place within that step
    # [3,2,1] -> [0,0,0,1,1,2], [0,1,2,0,1,0]
    step = np.repeat(np.arange(len(batch_sizes)), batch_sizes)
    rank = np.concatenate([np.arange(b) for b in batch_sizes])
    return step, rank


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    seq_lens = np.array([seq.shape[0] for seq in sequences])
    by_len = np.argsort(-seq_lens, kind="mergesort")  # keeps ties in order
    sizes = batch_sizes_from_lengths(seq_lens)

    first_row = np.r_[0, seq_lens.cumsum()[:-1]]
    step, rank = step_and_rank(sizes)
    source = first_row[by_len[rank]] + step

    everything = cat(sequences)
    return PackedSequence(everything[source], sizes, by_len, invert_permutation(by_len))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    seq_lens = lengths_from_batch_sizes(packed.batch_sizes)[packed.unsorted_indices]

    # work out the shuffle that pack did and run it backwards
    first_row = np.r_[0, seq_lens.cumsum()[:-1]]
    step, rank = step_and_rank(packed.batch_sizes)
    source = first_row[packed.sorted_indices[rank]] + step

    everything = packed.data[invert_permutation(source)]
    return list(split(everything, seq_lens.tolist()))


why_sort = """(1) No. Going from 3 to 2 tells you that a sequence stopped but not its identity. Sorting is what
lets us assume it was the bottom one.
(2) Row j of a block would stop matching row j of the state (b is row 1 at step 0 but row 0 at
step 1). So every step it would have to compute lengths > t, pull out those states, update them
and merge them back in with the finished ones. In the sorted version that is all just state[:n]."""
