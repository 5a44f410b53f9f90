def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    left = list(lengths)
    sizes = []
    while left:
        sizes.append(len(left))
        left = [n - 1 for n in left if n > 1]
    return np.array(sizes)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    lengths = batch_sizes_from_lengths(batch_sizes)  # hint says its the same counting
    return lengths


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    pairs = sorted(zip(permutation, range(len(permutation))))
    return np.array([where for _, where in pairs])


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = [len(s.data) for s in sequences]
    longest_first = np.flip(np.argsort(lengths))

    todo = []
    for rank, which in enumerate(longest_first):
        todo += [(step, rank, which) for step in range(lengths[which])]
    todo.sort()

    bits = [sequences[which][step:step+1] for step, rank, which in todo]
    return PackedSequence(cat(bits), batch_sizes_from_lengths(lengths), longest_first)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    starts = np.cumsum(packed.batch_sizes)
    out = []
    for rank in packed.unsorted_indices:
        wanted = [s + rank for s in starts[:lengths[rank]]]
        # TODO index out of range?? starts should be 0,3,5 - come back to this
        # out.append(packed.data[wanted])
    raise NotImplementedError()


why_sort = """I don't think so, you'd see the batch go from 3 to 2 but couldn't tell who dropped out, since
it isn't always the bottom one any more. The network would have to keep checking every sequence's length
as it goes and skip over the finished ones."""
