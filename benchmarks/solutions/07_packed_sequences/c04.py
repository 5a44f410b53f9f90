def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    # YOUR CODE HERE
    biggest = 0
    for x in lengths:
        if x > biggest:
            biggest = x
    answer = [0] * biggest
    for x in lengths:
        for j in range(0, x):
            answer[j] = answer[j] + 1
    answer = np.array(answer)
    return answer


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # YOUR CODE HERE
    answer = [0] * batch_sizes[0]
    for x in batch_sizes:
        for j in range(0, x):
            answer[j] = answer[j] + 1
    answer = np.array(answer)
    return answer


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    # YOUR CODE HERE
    mylist = list(permutation)
    answer = []
    for i in range(0, len(mylist)):
        answer.append(mylist.index(i))
    return np.array(answer)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    # YOUR CODE HERE
    lens = []
    for s in sequences:
        lens.append(len(s.data))
    order = np.argsort(lens)
    order = np.flip(order)
    #print(order)
    mylist = []
    for i in range(0, max(lens)):
        for j in order:
            if i < lens[j]:
                mylist.append(sequences[j][i:i+1])
    return PackedSequence(
        data=cat(mylist),
        batch_sizes=batch_sizes_from_lengths(lens),
        sorted_indices=np.array(order),
        unsorted_indices=invert_permutation(order),
    )


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    # YOUR CODE HERE
    lens = lengths_from_batch_sizes(packed.batch_sizes)
    answer = []
    for i in range(0, len(lens)):
        temp = []
        place = i
        for j in range(0, lens[i]):
            temp.append(packed.data[place:place+1])
            place = place + packed.batch_sizes[j]
        answer.append(cat(temp))
    # put back in order (works for 2 but not for 1,3,2 ??)
    answer2 = []
    for i in packed.sorted_indices:
        answer2.append(answer[i])
    return answer2


why_sort = """I think no because the sequences would get mixed up with each other. The network would
have to sort them itself at each step which takes more time."""
