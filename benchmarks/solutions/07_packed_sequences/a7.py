def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    n_steps = int(np.max(lengths))
    still_running = np.full(n_steps, len(lengths))
    for t in range(n_steps):
        # Take away the ones of length t or less, which are over.
        still_running[t] -= np.count_nonzero(np.less_equal(lengths, t))
    return still_running


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    n_seqs = batch_sizes[0]
    # From the hint: count the steps whose batch size exceeds k.
    return np.array([np.count_nonzero(np.greater(batch_sizes, k)) for k in range(n_seqs)])


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    swapped = np.zeros_like(permutation)
    for place, value in enumerate(permutation):
        swapped[value] = place
    return swapped


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    seq_lens = [tensor.shape[0] for tensor in sequences]
    longest_first = np.flip(np.argsort(seq_lens))
    step_sizes = batch_sizes_from_lengths(seq_lens)
    undo = invert_permutation(longest_first)

    end_to_end = cat(sequences)
    first_row = [sum(seq_lens[:pos]) for pos in range(len(sequences))]

    wanted = []
    for t, n_running in enumerate(step_sizes):
        # Step t is t rows after the start of its sequence.
        wanted += [first_row[pos] + t for pos in longest_first[:n_running]]

    return PackedSequence(end_to_end[wanted], step_sizes, longest_first, undo)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    sorted_lens = lengths_from_batch_sizes(packed.batch_sizes)
    block_begin = [0]
    for n_running in packed.batch_sizes[:-1]:
        block_begin.append(block_begin[-1] + n_running)

    # The "fewer nodes" version: one index, then one split.
    wanted = []
    caller_lens = []
    for place in packed.unsorted_indices:
        how_long = int(sorted_lens[place])
        caller_lens.append(how_long)
        wanted += [begin + place for begin in block_begin[:how_long]]

    return list(split(packed.data[np.array(wanted)], caller_lens))


why_sort = """Not on their own. At step 1 the block has two rows, but they might belong to a and b,
a and c, or b and c, and the batch size of 2 looks the same in every case. Sorting settles this,
because it is always the last sequences that finish. Without it, the network has to be told at each
step which sequences are left, look up their states one by one, and return the updated states to
the correct positions."""
