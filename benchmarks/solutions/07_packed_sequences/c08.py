def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    left = list(lengths)
    output = []
    while len(left) > 0:
        output.append(len(left))
        #take one off each and remove the finished ones
        left = [n-1 for n in left if n-1 != 0]
    return np.array(output)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    output = []
    row = 1
    while row <= batch_sizes[0]:
        dots = [b for b in batch_sizes if b >= row]
        output.append(len(dots))
        row += 1
    return np.array(output)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    output = np.array(permutation).copy()
    i = 0
    for v in permutation:
        output[v] = i
        i += 1
    return output


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lengths = [s.data.shape[0] for s in sequences]
    sizes = batch_sizes_from_lengths(lengths)
    sort_ind = np.argsort(lengths)[::-1]
    unsort_ind = invert_permutation(sort_ind)
    values = []
    t = 0
    for size in sizes:
        for i in sort_ind[0:size]:
            values.append(sequences[i].data[t])
        t += 1
    #values are right but the gradient check still fails
    data = Tensor(np.array(values), requires_grad=sequences[0].requires_grad)
    return PackedSequence(data=data, batch_sizes=sizes, sorted_indices=sort_ind, unsorted_indices=unsort_ind)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    starts = np.cumsum(packed.batch_sizes)
    output = []
    #TODO get the rows for each one, ask in office hours
    raise NotImplementedError()


why_sort = """No you would also need the sorted_indices to know the order. The network would have to
add padding at each step for the sequences that already ended."""
