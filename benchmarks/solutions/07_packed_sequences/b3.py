from itertools import accumulate


def conj(a):
    m = int(max(a))
    c = [0] * m
    for x in a:
        c[x-1] += 1
    for i in range(m-2, -1, -1):
        c[i] += c[i+1]
    return np.array(c)


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    return conj(lengths)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    return conj(batch_sizes)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    q = [0] * len(permutation)
    for i, x in enumerate(permutation):
        q[x] = i
    return np.array(q)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    a = [s.shape[0] for s in sequences]
    p = sorted(range(len(a)), key=lambda i: -a[i])
    pre = [0, *accumulate(a)]
    g = [[] for _ in range(max(a))]
    for i in p:
        for j in range(a[i]):
            g[j].append(pre[i]+j)
    ids = np.array([x for v in g for x in v])
    return PackedSequence(cat(sequences)[ids], conj(a), np.array(p))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    p = packed.sorted_indices
    g = [[] for _ in p]
    ptr = 0
    for b in packed.batch_sizes:
        for j in range(b):
            g[p[j]].append(ptr)
            ptr += 1
    return [packed.data[np.array(v)] for v in g]


why_sort = """No. Counterexample: [1,3,2] and [3,2,1] both give sizes [3,2,1], different owners for the rows.
Would need to maintain a list of alive ids and gather/scatter states by it every step.
Sorted => alive set is a prefix, O(1) slice."""
