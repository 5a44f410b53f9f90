def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    numRows = len(lengths)
    numCols = max(lengths)
    # draw the table from the top of the notebook, 1 = real and 0 = padding
    grid = np.zeros((numRows, numCols))
    for r in range(numRows):
        for c in range(lengths[r]):
            grid[r][c] = 1
    colSums = np.sum(grid, axis=0)
    return colSums.astype(int)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    numRows = batch_sizes[0]
    numCols = len(batch_sizes)
    grid = np.zeros((numRows, numCols))
    for c in range(numCols):
        for r in range(batch_sizes[c]):
            grid[r][c] = 1
    rowSums = np.sum(grid, axis=1)
    return rowSums.astype(int)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    size = len(permutation)
    newArr = np.zeros(size)
    for i in range(size):
        v = permutation[i]
        newArr[v] = i
    return newArr.astype(int)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    seqLengths = []
    for i in range(len(sequences)):
        seqLengths.append(sequences[i].shape[0])

    sortedIndices = np.argsort(np.array(seqLengths) * -1)
    sortedSeqs = []
    for i in sortedIndices:
        sortedSeqs.append(sequences[i])

    batchSizes = batch_sizes_from_lengths(seqLengths)
    dataList = []
    for c in range(len(batchSizes)):
        for r in range(batchSizes[c]):
            dataList.append(sortedSeqs[r][c])

    unsortedIndices = invert_permutation(sortedIndices)
    result = PackedSequence(stack(dataList), batchSizes, sortedIndices, unsortedIndices)
    return result


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    batchSizes = packed.batch_sizes
    numSeqs = batchSizes[0]

    table = []
    for r in range(numSeqs):
        table.append([])

    counter = 0
    for c in range(len(batchSizes)):
        for r in range(batchSizes[c]):
            table[r].append(packed.data[counter])
            counter += 1

    result = [None] * numSeqs
    for r in range(numSeqs):
        originalSpot = packed.sorted_indices[r]
        result[originalSpot] = stack(table[r])
    return result


why_sort = """It is not enough because there would be holes in the columns of the table. In column 1 the
hole is in the first row, but batch_sizes only says 2 so my unpack would give b1 to sequence a.
The network would need an if statement for every sequence at every step to see if it is done and
skip its state."""
