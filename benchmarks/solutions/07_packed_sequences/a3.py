def findMax(values):
    maxValue = values[0]
    for i in range(1, len(values)):
        if (values[i] > maxValue):
            maxValue = values[i]
    return int(maxValue)


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    numSteps = findMax(lengths)
    batchSizes = np.zeros(numSteps, dtype=np.int64)
    for i in range(0, len(lengths)):
        for j in range(0, lengths[i]):
            batchSizes[j] += 1
    return batchSizes


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    numSequences = int(batch_sizes[0])
    seqLengths = np.zeros(numSequences, dtype=np.int64)
    for i in range(0, len(batch_sizes)):
        for j in range(0, batch_sizes[i]):
            seqLengths[j] += 1
    return seqLengths


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    n = len(permutation)
    result = np.zeros(n, dtype=np.int64)  # int[] result = new int[n];
    for i in range(0, n):
        result[permutation[i]] = i
    return result


# Stable insertion sort, descending.
# @param keys the values to compare
# @return the indices of keys, largest first
def sortIndicesDescending(keys):
    indices = np.arange(len(keys))
    for i in range(1, len(keys)):
        current = indices[i]
        j = i - 1
        while (j >= 0 and keys[indices[j]] < keys[current]):
            indices[j + 1] = indices[j]
            j -= 1
        indices[j + 1] = current
    return indices


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    n = len(sequences)
    seqLengths = [0] * n
    for i in range(0, n):
        seqLengths[i] = sequences[i].shape[0]

    sortedIndices = sortIndicesDescending(seqLengths)
    unsortedIndices = invert_permutation(sortedIndices)
    batchSizes = batch_sizes_from_lengths(seqLengths)

    rowList = list()
    for t in range(0, len(batchSizes)):
        for j in range(0, batchSizes[t]):
            currentSequence = sequences[sortedIndices[j]]
            rowList.append(currentSequence[t:t + 1])

    packedData = cat(rowList)
    result = PackedSequence(packedData, batchSizes, sortedIndices, unsortedIndices)
    return result


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    batchSizes = packed.batch_sizes
    n = int(batchSizes[0])
    result = [None] * n

    for i in range(0, n):
        rowList = list()
        pointer = i
        t = 0
        # Jump from block to block until the block is too small.
        while (t < len(batchSizes) and batchSizes[t] > i):
            rowList.append(packed.data[pointer:pointer + 1])
            pointer += int(batchSizes[t])
            t += 1
        originalIndex = int(packed.sorted_indices[i])
        result[originalIndex] = cat(rowList)

    return result


why_sort = """No. The mapping is not one-to-one: the lengths {1, 3, 2} and {3, 2, 1} produce the
same batch_sizes array, therefore it cannot be reversed. An additional field is required, e.g. a
boolean array isActive per step. The network would have to iterate over this array, copy the active
states into a temporary array, process them, and copy them back. With sorting, the active states
are always at indices 0 to batchSize - 1."""
