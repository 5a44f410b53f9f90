def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    answer = []
    for step in range(max(lengths)):
        count = 0
        for length in lengths:
            if length > step:
                count = count + 1
        answer.append(count)
    return np.array(answer)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    answer = []
    for row in range(batch_sizes[0]):
        # count the dots in this row
        dots = 0
        for size in batch_sizes:
            if size > row:
                dots = dots + 1
        answer.append(dots)
    return np.array(answer)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    answer = [0] * len(permutation)
    for i in range(len(permutation)):
        number = permutation[i]
        answer[number] = i
    return np.array(answer)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = []
    for s in sequences:
        lengths.append(s.shape[0])

    # start at the biggest length and go down to 1
    order = []
    size = max(lengths)
    while size > 0:
        for i in range(len(lengths)):
            if lengths[i] == size:
                order.append(i)
        size = size - 1

    pieces = []
    for step in range(max(lengths)):
        for i in order:
            if step < lengths[i]:
                pieces.append(sequences[i][step : step + 1])

    data = cat(pieces)
    sizes = batch_sizes_from_lengths(lengths)
    return PackedSequence(data, sizes, np.array(order), invert_permutation(order))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # one empty list for every sequence
    piles = []
    for i in range(packed.batch_sizes[0]):
        piles.append([])

    # give out the rows like dealing cards
    row = 0
    for size in packed.batch_sizes:
        for j in range(size):
            who = packed.sorted_indices[j]
            piles[who].append(packed.data[row : row + 1])
            row = row + 1

    answer = []
    for pile in piles:
        answer.append(cat(pile))
    return answer


why_sort = """No it would not be enough. You get a0 b0 c0 b1 c1 b2 and 3, 2, 1 so you can see one
sequence stopped after the first step but you can't see that it was a. The network would have to
check every sequence at every step to see if it is finished and skip it if it is."""
