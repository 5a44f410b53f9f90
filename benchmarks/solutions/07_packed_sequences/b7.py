def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    len_arr = np.array(lengths)
    max_len = len_arr.max()
    res = [np.sum(len_arr >= t) for t in range(1, max_len + 1)]
    return np.array(res, dtype=np.int64)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # draw the dot picture, then count by row
    seq_num, step_num = batch_sizes[0], len(batch_sizes)
    table = np.zeros((seq_num, step_num), dtype=np.int64)
    for t in range(step_num):
        table[:batch_sizes[t], t] = 1
    return np.sum(table, axis=1)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    # list.index is too slow when n is big, so use dict
    val2idx = {int(v): idx for idx, v in enumerate(permutation)}
    res = [val2idx[v] for v in range(len(permutation))]
    return np.array(res, dtype=np.int64)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    # from long to short
    pair_list = sorted(enumerate(sequences), key=lambda x: x[1].shape[0], reverse=True)
    sort_idx = np.array([p[0] for p in pair_list])
    seq_list = [p[1] for p in pair_list]
    bs_list = batch_sizes_from_lengths([s.shape[0] for s in seq_list])

    block_list = []
    for t, bs in enumerate(bs_list):
        cur_block = stack([seq_list[j][t] for j in range(bs)])  # (bs, ...)
        block_list.append(cur_block)
    # print(block_list)

    return PackedSequence(data=cat(block_list),
                          batch_sizes=bs_list,
                          sorted_indices=sort_idx,
                          unsorted_indices=invert_permutation(sort_idx))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    bs_list = packed.batch_sizes.tolist()
    block_list = split(packed.data, bs_list)
    seq_num = bs_list[0]

    res = [None] * seq_num
    for j in range(seq_num):
        # take No.j row of every block, if it has
        row_list = [block[j] for block in block_list if block.shape[0] > j]
        ori_idx = packed.sorted_indices[j]
        res[ori_idx] = stack(row_list)
    return res


why_sort = """Can not. Because batch_sizes only record the number of sequence in each step, it not record
who is ended. In this example the first sequence end earliest, so b1 move to the position of a, and we
will wrongly think it is a1. So RNN need one more mask in every step, use it to choose the correct hidden
state, then calculate. It is more troublesome and slow than directly cut the front part."""
