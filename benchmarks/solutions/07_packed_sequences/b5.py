def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)

    # There is one time step for every element of the longest sequence.
    number_of_steps = int(np.max(lengths))

    # Start each column's tally at zero. (np.zeros gives floats by default,
    # so the dtype has to be spelled out.)
    running_per_step = np.zeros(number_of_steps, dtype=np.int64)

    # A sequence of length n is present at steps 0, ..., n - 1, so it adds one to each.
    # By hand for [3, 1]:  [0, 0, 0] -> [1, 1, 1] -> [2, 1, 1]. Matches the text.
    for sequence_length in lengths:
        running_per_step[:sequence_length] += 1

    return running_per_step


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)

    # No sequence is empty, so every one of them is counted at step 0.
    number_of_sequences = int(batch_sizes[0])
    recovered_lengths = np.zeros(number_of_sequences, dtype=np.int64)

    # If a sequence is running at this step, it is at least step + 1 long.
    # Later steps overwrite the value for the ones that keep going.
    for step, still_running in enumerate(batch_sizes):
        recovered_lengths[:still_running] = step + 1

    # Sanity check: both describe the same number of rows.
    assert recovered_lengths.sum() == np.sum(batch_sizes)
    return recovered_lengths


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)

    # Write into a new array, because the argument must not be modified.
    inverse = np.empty(len(permutation), dtype=np.int64)

    # "The item now at new_place came from old_place" turns into
    # "the item from old_place can be found at new_place".
    # Each slot is written exactly once, so np.empty is safe.
    for new_place, old_place in enumerate(permutation):
        inverse[old_place] = new_place

    return inverse


def start_offsets(sizes):
    """Where each chunk begins if chunks of these sizes are laid end to end.

    For example, [3, 2, 1] gives [0, 3, 5].
    """
    offsets = []
    rows_so_far = 0
    for size in sizes:
        offsets.append(rows_so_far)
        rows_so_far += int(size)
    return offsets


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    # (enforce_sorted is fully dealt with by the line above.)

    # Step 1: bookkeeping, which only needs the lengths.
    lengths = [sequence.shape[0] for sequence in sequences]
    batch_sizes = batch_sizes_from_lengths(lengths)

    # argsort is ascending, so negate. "stable" keeps ties in the caller's order.
    sorted_indices = np.argsort([-length for length in lengths], kind="stable")
    unsorted_indices = invert_permutation(sorted_indices)

    # Step 2: join everything, still in the CALLER's order: a0 | b0 b1 b2 | c0 c1
    all_rows = cat(list(sequences))
    sequence_starts = start_offsets(lengths)

    # Step 3: read down each column. For lengths [1, 3, 2] I expect 1 4 0 | 2 5 | 3.
    row_numbers = []
    for step, still_running in enumerate(batch_sizes):
        for caller_position in sorted_indices[:still_running]:
            row_numbers.append(sequence_starts[caller_position] + step)

    # Step 4: index the Tensor (not its .data!) so that we stay in the graph.
    packed_rows = all_rows[np.array(row_numbers)]

    return PackedSequence(
        data=packed_rows,
        batch_sizes=batch_sizes,
        sorted_indices=sorted_indices,
        unsorted_indices=unsorted_indices,
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)

    # NOTE: these are longest first, so look them up by sorted place.
    sorted_lengths = lengths_from_batch_sizes(packed.batch_sizes)
    block_starts = start_offsets(packed.batch_sizes)

    sequences = []
    # Entry i of unsorted_indices is the sorted place of the caller's sequence i,
    # so walking through it builds the list in the caller's order.
    for sorted_place in packed.unsorted_indices:
        length = sorted_lengths[sorted_place]

        # The sequence has one row in each of the first `length` blocks,
        # always at the same distance from the top of the block.
        row_numbers = [block_starts[step] + sorted_place for step in range(length)]
        sequences.append(packed.data[np.array(row_numbers)])

    return sequences


why_sort = """No, they would not be enough. Without sorting, data would be a0 b0 c0 | b1 c1 | b2 and
batch_sizes would be [3, 2, 1]. However, lengths [2, 3, 1] give a0 b0 c0 | a1 b1 | b2 with exactly the
same batch sizes, so I could not tell whether row 3 belongs to a or to b. The batch sizes record how
many sequences continue, and we also need to know which ones.

The network would therefore need the lengths (or a mask) as well. At every step it would have to work
out which sequences are still running, select their states with an index array, update them, and store
them back in the right rows. With sorting, all of that reduces to state[:batch_sizes[t]]."""
