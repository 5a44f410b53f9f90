from collections import Counter


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    stops_at = Counter(int(n) for n in lengths)
    active = len(lengths)
    per_step = []
    for step in range(max(stops_at)):
        active -= stops_at[step]
        per_step.append(active)
    return np.array(per_step, dtype=int)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # walk backwards: whenever the batch gets wider, the new sequences end at this step
    found = []
    for step in reversed(range(len(batch_sizes))):
        while len(found) < batch_sizes[step]:
            found.append(step + 1)
    return np.array(found, dtype=int)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    where = {int(val): pos for pos, val in enumerate(permutation)}
    return np.array([where[val] for val in range(len(where))], dtype=int)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    ranked = sorted(enumerate(sequences), key=lambda pair: -pair[1].shape[0])
    positions = np.array([pos for pos, _ in ranked])
    widths = batch_sizes_from_lengths([tensor.shape[0] for tensor in sequences])

    pieces = [
        tensor[step : step + 1]
        for step, width in enumerate(widths)
        for _, tensor in ranked[:width]
    ]
    return PackedSequence(data=cat(pieces), batch_sizes=widths, sorted_indices=positions)


from itertools import accumulate


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    edges = list(accumulate(packed.batch_sizes, initial=0))
    longest_first = [
        packed.data[np.array([edge + slot for edge in edges[:n]])]
        for slot, n in enumerate(lengths_from_batch_sizes(packed.batch_sizes))
    ]
    return [longest_first[slot] for slot in packed.unsorted_indices]


why_sort = """No. Counterexample: [[1], [2, 4, 6], [3, 5]] and [[1, 4, 6], [2, 5], [3]] both pack to data =
1 2 3 4 5 6 with batch sizes 3 2 1, so packing isn't one-to-one and can't be undone. Sorting gives
the invariant that sequences only ever leave from the end. If we lose it, the network must track
the IDs of the active sequences, fetch those states by ID on each step and write them back."""
