def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    L = np.array(lengths)  # list > int gave TypeError
    out = []
    for t in range(L.max()):
        # had >= here, got [2 2 1] instead of [2 1 1]
        out.append((L > t).sum())
        # print(t, L > t)
    return np.array(out)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    out = np.zeros(batch_sizes[0])
    for b in batch_sizes:
        out[:b] += 1
        # print("after", b, out)
    return out.astype(int)  # zeros are floats!!


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    # return np.array(permutation)[::-1]   nope, thats reversing
    # [list(permutation).index(i) for i in ...] way too slow on big n
    return np.argsort(permutation)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    lens = [x.data.shape[0] for x in sequences]
    idx = np.argsort(lens)[::-1].copy()  # flips the ties but the text says thats ok
    srt = [sequences[i] for i in idx]
    bs = batch_sizes_from_lengths(lens)
    # print("lens", lens, "idx", idx, "bs", bs)

    cols = []
    for t, b in enumerate(bs):
        # x.data[t] -> grad was None, DONT use .data here
        col = stack([x[t] for x in srt[:b]])
        # print(t, col.shape)
        cols.append(col)
    d = cat(cols)
    assert d.shape[0] == sum(lens), "lost some rows"
    return PackedSequence(data=d, batch_sizes=bs, sorted_indices=idx)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    bs = packed.batch_sizes
    lens = lengths_from_batch_sizes(bs)
    offs = np.concatenate([[0], np.cumsum(bs)])
    # print(offs)   # want 0 3 5 (the 6 at the end never gets used)
    tmp = []
    for k, n in enumerate(lens):
        r = [int(offs[t] + k) for t in range(n)]
        # print("seq", k, "rows", r)
        tmp.append(packed.data[r])
    # return [tmp[j] for j in packed.sorted_indices]   <- fine for 2, wrong for 1,3,2. argh
    return [tmp[j] for j in packed.unsorted_indices]


why_sort = """no - tried it on paper, data = a0 b0 c0 | b1 c1 | b2, and unpacking it the normal way
gives b1 and b2 to a, which is wrong. nothing in 3,2,1 says who dropped out. so the rnn would need
some kind of mask every step to match up rows with the right hidden states (can't just do h[:b]
anymore)"""
