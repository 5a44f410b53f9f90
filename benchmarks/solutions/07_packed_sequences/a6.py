def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    left = list(lengths)
    my_sizes = []
    while len(left) > 0:
        my_sizes.append(len(left))
        new_left = []
        for x in left:
            if x != 1:
                new_left.append(x - 1)
        left = new_left
    return np.array(my_sizes)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    b = list(batch_sizes)
    b.append(0)
    my_lengths = []
    for i in range(len(b) - 1):
        stopped = b[i] - b[i + 1]
        for j in range(stopped):
            my_lengths.append(i + 1)
    my_lengths.reverse()
    return np.array(my_lengths)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    p = list(permutation)
    opposite = []
    for x in range(len(p)):
        opposite.append(p.index(x))
    return np.array(opposite)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    my_lengths = []
    pairs = []
    for i in range(len(sequences)):
        my_lengths.append(len(sequences[i].data))
        pairs.append([len(sequences[i].data), i])
    pairs.sort()
    pairs.reverse()
    positions = []
    for pair in pairs:
        positions.append(pair[1])
    words = []
    for t in range(pairs[0][0]):
        for pair in pairs:
            if pair[0] > t:
                sentence = sequences[pair[1]]
                words.append(sentence[t])
    return PackedSequence(
        data=stack(words),
        batch_sizes=batch_sizes_from_lengths(my_lengths),
        sorted_indices=np.array(positions),
        unsorted_indices=invert_permutation(positions),
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    my_lengths = lengths_from_batch_sizes(packed.batch_sizes)
    sentences = []
    start = 0
    for x in my_lengths:
        sentences.append(packed.data[start : start + x])
        start = start + x
    # the sizes are right but the numbers are mixed up, ask on thursday
    return sentences


why_sort = """I think no because we would not know which word goes with which sentence. The network
would have to do more work to find the sentences that are not done yet so it is slower."""
