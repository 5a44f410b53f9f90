def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    require_lengths("lengths", lengths)
    resultado = []
    for paso in range(max(lengths)):
        contador = 0
        for largo in lengths:
            if largo > paso:  # this one is not finish yet
                contador = contador + 1
        resultado.append(contador)
    return np.array(resultado)


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    require_batch_sizes(batch_sizes)
    cantidad = batch_sizes[0]  # in the first step are all the sequences
    resultado = []
    for fila in range(cantidad):
        contador = 0
        for tam in batch_sizes:
            if tam > fila:
                contador = contador + 1
        resultado.append(contador)
    return np.array(resultado)


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    require_permutation("permutation", permutation)
    inversa = np.zeros(len(permutation), dtype=int)
    for i in range(len(permutation)):
        valor = permutation[i]
        inversa[valor] = i  # interchange position and value
    return inversa


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    require_packable(sequences, enforce_sorted)
    largos = []
    for sec in sequences:
        largos.append(sec.shape[0])

    # negative for have the more long first
    orden = np.argsort(-np.array(largos))
    tamanos = batch_sizes_from_lengths(largos)
    orden_inverso = invert_permutation(orden)

    filas = []
    for paso in range(len(tamanos)):
        for indice in orden:
            if paso < largos[indice]:
                sec = sequences[indice]
                filas.append(sec[paso : paso + 1])

    datos = cat(filas)
    return PackedSequence(data=datos, batch_sizes=tamanos, sorted_indices=orden, unsorted_indices=orden_inverso)


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    require_type("packed", packed, PackedSequence)
    largos = lengths_from_batch_sizes(packed.batch_sizes)

    ordenadas = []
    for k in range(len(largos)):
        pedazos = []
        pos = k
        for paso in range(largos[k]):
            pedazos.append(packed.data[pos : pos + 1])
            pos = pos + int(packed.batch_sizes[paso])  # jump to the next block
        ordenadas.append(cat(pedazos))

    # return to the original order
    resultado = []
    for indice in packed.sorted_indices:
        resultado.append(ordenadas[indice])
    return resultado


why_sort = """No, is not sufficient. The batch_sizes say that in the step 1 there are 2 sequences, but we
don't know if they are a and b, or b and c, or a and c. We would need save also the lengths. The network
would have to revise in each step which sequences already finished and search the states of the others
one by one, in change when is ordered it only takes the firsts."""
