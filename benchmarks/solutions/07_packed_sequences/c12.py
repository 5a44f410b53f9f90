def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    a=np.array(lengths)
    b=[]
    for t in range(1,a.max()+1):
        b.append((a>=t).sum())
    return np.array(b)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    # same as above
    a=np.array(batch_sizes)
    b=[]
    for t in range(1,a.max()+1):
        b.append((a>=t).sum())
    return np.array(b)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    p=np.array(permutation)
    return p.argsort()


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    ls=np.array([s.shape[0] for s in sequences])
    si=ls.argsort()[::-1]
    ui=invert_permutation(si)
    bs=batch_sizes_from_lengths(ls)
    x=cat(sequences)
    rows=[]
    for t in range(ls.max()):
        for i in si:
            if t>=ls[i]: break
            rows.append(ls[:i].sum()+t)
    return PackedSequence(x[rows],bs,si,ui)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    ls=lengths_from_batch_sizes(packed.batch_sizes)
    st=np.cumsum([0]+list(packed.batch_sizes))
    ans=[]
    for k in range(len(ls)):
        ans.append(packed.data[st[:ls[k]]+k])
    return [ans[i] for i in packed.unsorted_indices]


why_sort = """No bc batch sizes are the same either way (3,2,1), need the lengths too. RNN has to do more indexing."""
