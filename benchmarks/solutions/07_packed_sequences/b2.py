def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    # survival curve: N(t) = N0 - (number decayed up to t)
    N0 = len(lengths)
    dN = np.bincount(lengths)
    N = N0 - np.cumsum(dN)
    return N[:-1]   # last point is always zero


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # -dN/dt gives the histogram of lifetimes
    N = np.append(batch_sizes, 0)
    dN = -np.diff(N)
    tau = np.arange(1, len(N))
    return np.repeat(tau, dN)[::-1]


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    P = np.array(permutation)
    Pinv = np.zeros(P.size, dtype=int)
    Pinv[P] = np.arange(P.size)   # P^-1 P = 1
    return Pinv


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    L = np.array([x.shape[0] for x in sequences])
    P = np.argsort(L)[::-1]
    N = batch_sizes_from_lengths(L)

    X = cat(sequences)
    x0 = np.concatenate(([0], np.cumsum(L)))   # origin of each sequence in X
    r = np.array([], dtype=int)
    for t in range(len(N)):
        r = np.append(r, x0[P[:N[t]]] + t)

    return PackedSequence(X[r], N, P, invert_permutation(P))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    N = packed.batch_sizes
    L = lengths_from_batch_sizes(N)
    r0 = np.concatenate(([0], np.cumsum(N)))

    tracks = []
    for i in range(N[0]):
        k = packed.unsorted_indices[i]
        r = r0[:L[k]] + k
        tracks.append(packed.data[r])
    return tracks


why_sort = """Not enough. It is like counting a decaying sample: 3 -> 2 -> 1 tells me one is lost per
step, but not which one. All 3! = 6 orderings of the lengths are degenerate. To lift the degeneracy one
has to carry labels along, and at each t the network must look up the states of the survivors by label
and write them back afterwards. With sorting it is always the last one that drops out, so one only
truncates the state vector."""
