def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    # Convert to an array so that we can compare everything at once
    lengths_array = np.array(lengths)
    max_length = np.max(lengths_array)
    batch_sizes = np.zeros(max_length, dtype=int)

    # A sequence is still running if it is longer than the current step
    for step in range(max_length):
        batch_sizes[step] = np.sum(lengths_array > step)

    return batch_sizes


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # Every sequence runs at step 0
    sizes_array = np.array(batch_sizes)
    num_sequences = sizes_array[0]
    lengths = np.zeros(num_sequences, dtype=int)

    # Count how many steps each sequence appears in
    for seq_num in range(num_sequences):
        lengths[seq_num] = np.sum(sizes_array > seq_num)

    return lengths


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inverse = np.zeros(len(permutation), dtype=int)

    # Swap the roles of places and values
    for place, value in enumerate(permutation):
        inverse[value] = place

    return inverse


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    # Step 1: Find the sizes and indices (negative lengths give descending order)
    lengths = np.array([sequence.shape[0] for sequence in sequences])
    sorted_indices = np.argsort(-lengths)
    unsorted_indices = invert_permutation(sorted_indices)
    batch_sizes = batch_sizes_from_lengths(lengths)

    # Step 2: Join the sequences and remember where each one begins
    joined = cat(sequences)
    start_positions = [0]
    for length in lengths[:-1]:
        start_positions.append(start_positions[-1] + length)

    # Step 3: List the row numbers, one time step after another
    row_numbers = []
    for step, batch_size in enumerate(batch_sizes):
        for original_index in sorted_indices[:batch_size]:
            row_numbers.append(start_positions[original_index] + step)

    # Step 4: Index once
    packed_data = joined[np.array(row_numbers)]

    return PackedSequence(
        data=packed_data,
        batch_sizes=batch_sizes,
        sorted_indices=sorted_indices,
        unsorted_indices=unsorted_indices,
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # Step 1: Get the lengths (these are longest first)
    sorted_lengths = lengths_from_batch_sizes(packed.batch_sizes)

    # Step 2: Find the first row of each block
    block_starts = [0]
    for batch_size in packed.batch_sizes[:-1]:
        block_starts.append(block_starts[-1] + batch_size)

    # Step 3: Collect each sequence in the caller's order
    sequences = []
    for sorted_place in packed.unsorted_indices:
        length = sorted_lengths[sorted_place]
        row_numbers = [block_starts[step] + sorted_place for step in range(length)]
        sequences.append(packed.data[np.array(row_numbers)])

    return sequences


why_sort = """Without sorting, data would be a0 b0 c0 b1 c1 b2 and batch_sizes would be [3, 2, 1]. This
is not enough to recover the sequences, because the batch sizes only tell us how many sequences
are left and not which ones. For example, we could not tell whether b1 follows a0 or b0.

The recurrent network would therefore need extra information, such as the original lengths. At
each step it would have to look up which sequences are still running and select their hidden
states. With sorting it can simply use the first few rows."""
