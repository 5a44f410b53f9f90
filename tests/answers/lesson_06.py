"""Wrong answers to lesson 06, and right ones in other styles."""

from itertools import pairwise

import numpy as np

from mytorch_lite import Tensor, cat, chunk, no_grad, split
from mytorch_lite.validation import require_batch
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("06_splitting_batches")
split_batch = model.split_batch


def cutting_by(cut):
    def answer(batch, parts):
        require_batch(batch, parts)
        columns = [cut(tensor, parts) for tensor in batch.values()]
        return [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]

    return answer


def between(x, edges):
    return [x[start:end] for start, end in pairwise(edges)]


def even_sizes(x, parts):
    return [len(rows) for rows in np.array_split(range(len(x)), parts)]


right("split_batch")(cutting_by(lambda x, n: [x[i] for i in np.array_split(range(len(x)), n)]))
for mistake, cut in [
    ("cuts as chunk does", chunk),
    ("takes the count for a size", split),
    ("drops the remainder", lambda x, n: between(x, np.arange(n + 1) * (len(x) // n))),
    ("the larger parts come last", lambda x, n: split(x, even_sizes(x, n)[::-1])),
    (
        "the last part takes the rest",
        lambda x, n: between(x, [*np.arange(n) * (len(x) // n), None]),
    ),
    (
        "the first part takes the rest",
        lambda x, n: split(x, [len(x) // n + len(x) % n] + [len(x) // n] * (n - 1)),
    ),
    ("deals the rows out in turn", lambda x, n: [x[i::n] for i in range(n)]),
    ("leaves the graph", lambda x, n: map(Tensor, np.array_split(x.data, n))),
]:
    wrong("split_batch", mistake)(cutting_by(cut))


@wrong("split_batch", "cuts as chunk does")
def _(batch, parts):
    require_batch(batch, parts)
    return [{key: chunk(x, parts)[i] for key, x in batch.items()} for i in range(parts)]


@wrong("split_batch", named("expects certain keys", "a key is looked up that is not there"))
def _(batch, parts):
    require_batch(batch, parts)
    rows = np.array_split(range(len(batch["x"])), parts)
    return [{key: x[its_rows] for key, x in batch.items()} for its_rows in rows]


@wrong("split_batch", named("a dict of lists", "the result is a dict"))
def _(batch, parts):
    require_batch(batch, parts)
    return {key: split(x, even_sizes(x, parts)) for key, x in batch.items()}


@wrong("split_batch", named("one dict for all the parts", "the parts are one and the same dict"))
def _(batch, parts):
    require_batch(batch, parts)
    result = [{}] * parts
    for key, x in batch.items():
        for part, piece in zip(result, split(x, even_sizes(x, parts)), strict=True):
            part[key] = piece
    return result


# Each of these takes the pieces as functions that compute (loss, weight), and the number of rows.


def weights_of(pieces):
    with no_grad():
        weights = [piece()[1] for piece in pieces]
    if not any(weights):
        raise ValueError("nothing has weight")
    return weights


def scaling_by(scale):
    """Backpropagates each summed loss times `scale(i, weights, rows)`."""

    def backward(pieces, rows):
        weights, mean = weights_of(pieces), 0.0
        for i, piece in enumerate(pieces):
            loss, factor = piece()[0], scale(i, weights, rows)
            loss.backward(factor)
            mean += loss.item() * factor
        return Tensor(mean)

    return backward


weighted = scaling_by(lambda i, weights, rows: 1 / sum(weights))


def undivided_gradients(pieces, rows):
    return scaling_by(lambda *_: 1)(pieces, rows) / sum(weights_of(pieces))


def last_share(pieces, rows):
    weighted(pieces, rows)
    return pieces[-1]()[0].detach() / sum(weights_of(pieces))


def one_backward(pieces, rows):
    mean = sum(piece()[0] for piece in pieces) / sum(weights_of(pieces))
    mean.backward()
    return mean.detach()


def weights_with_graphs(pieces, rows):
    total = 0
    for piece in pieces:
        _loss, weight = piece()  # the last piece's graph lives on while this one is built
        total += weight
    return scaling_by(lambda *_: 1 / total)(pieces, rows)


def returning_mean_of_means(pieces, rows):
    weighted(pieces, rows)
    with no_grad():
        pairs = [piece() for piece in pieces]
    return Tensor(np.mean([loss.item() / weight for loss, weight in pairs if weight]))


def quiet_about_no_weight(pieces, rows):
    try:
        return weighted(pieces, rows)
    except ValueError:
        return Tensor(0.0)


def trusting_one_piece(pieces, rows):
    return (quiet_about_no_weight if len(pieces) == 1 else weighted)(pieces, rows)


def refusing_no_loss(pieces, rows):
    if not (mean := weighted(pieces, rows)).data:
        raise ValueError("nothing has weight")
    return mean


def in_parts(backward):
    def answer(loss_fn, batch, parts):
        pieces = [lambda part=part: loss_fn(part) for part in split_batch(batch, parts)]
        return backward(pieces, len(next(iter(batch.values()))))

    return answer


def in_chunks(backward, cut=split, join=lambda outputs, grad: outputs.backward(grad), leaf=True):
    def answer(outputs, targets, loss_fn, chunk_size):
        chunks = [Tensor(piece.data, requires_grad=leaf) for piece in cut(outputs, chunk_size)]
        pairs = zip(chunks, cut(targets, chunk_size), strict=True)
        mean = backward([lambda pair=pair: loss_fn(*pair) for pair in pairs], len(outputs))
        if mean.data or loss_fn(chunks[0].detach(), cut(targets, chunk_size)[0])[1]:
            join(outputs, cat([piece.grad for piece in chunks]))
        return mean

    return answer


right("microbatch_backward")(in_parts(weighted))
right("chunked_backward")(in_chunks(weighted, join=lambda x, grad: (x * grad).sum().backward()))
for mistake, backward in [
    ("the plain mean of the means", scaling_by(lambda i, w, rows: 1 / np.float64(w[i] * len(w)))),
    ("the plain mean of the means", scaling_by(lambda i, w, rows: 1 / (w[i] * len(w)))),
    ("returns the plain mean of the means", returning_mean_of_means),
    ("adds up the means", scaling_by(lambda i, w, rows: 1 / w[i])),
    ("a sum where the mean belongs", scaling_by(lambda i, w, rows: 1)),
    ("the gradients of the sum", undivided_gradients),
    ("divides by the number of pieces", scaling_by(lambda i, w, rows: 1 / len(w))),
    ("divides by the weight so far", scaling_by(lambda i, w, rows: 1 / sum(w[: i + 1]))),
    ("each loss is multiplied by its weight", scaling_by(lambda i, w, rows: w[i] / sum(w))),
    (
        "fails only with a fractional or tiny weight",
        scaling_by(lambda i, w, rows: 1 / max(sum(w), 1)),
    ),
    ("no ValueError when nothing has weight", trusting_one_piece),
    (named("takes a loss of 0 for no weight", None), refusing_no_loss),
    ("counts rows, and not weights", scaling_by(lambda i, w, rows: 1 / rows)),
    (
        named("divides by a weight of 0", "nan, or a division by 0"),
        scaling_by(lambda i, w, rows: w[i] / sum(w) / w[i]),
    ),
    (named("keeps several graphs alive", "several graphs are alive at once"), one_backward),
    (named("keeps several graphs alive", "several graphs are alive at once"), weights_with_graphs),
    ("no ValueError when nothing has weight", quiet_about_no_weight),
]:
    wrong("microbatch_backward", mistake)(in_parts(backward))
    wrong("chunked_backward", mistake)(in_chunks(backward))

wrong("microbatch_backward", "returns only the last piece's loss")(in_parts(last_share))
wrong("chunked_backward", "returns only the last piece's loss")(in_chunks(last_share))
wrong("chunked_backward", "pieces of the wrong size")(
    in_chunks(weighted, cut=lambda x, size: split(x, 1))
)
wrong("chunked_backward", named("never reaches the decoder", "no gradient reaches the decoder"))(
    in_chunks(weighted, join=lambda *_: None)
)
wrong("chunked_backward", named("a chunk has no gradient", "None where a Tensor is needed"))(
    in_chunks(weighted, leaf=False)
)


@right("microbatch_backward")
def _(loss_fn, batch, parts):
    microbatches, mean = split_batch(batch, parts), Tensor(0.0)
    total = sum(loss_fn(part)[1] for part in microbatches)
    if not total:
        raise ValueError("nothing has weight")
    for part in reversed(microbatches):
        loss, weight = loss_fn(part)
        if weight:
            (loss / weight * (weight / total)).backward()
            mean += loss.detach() / total
    return mean


COUNTS_TARGETS = "fails only when a weight is not the number of targets other than 0"


@wrong("microbatch_backward", COUNTS_TARGETS)
def _(loss_fn, batch, parts):
    def counting(part):
        return loss_fn(part)[0], np.count_nonzero(list(part.values())[-1].data)

    return model.microbatch_backward(counting, batch, parts)


@wrong("chunked_backward", COUNTS_TARGETS)
def _(outputs, targets, loss_fn, chunk_size):
    def counting(piece, its_targets):
        return loss_fn(piece, its_targets)[0], np.count_nonzero(its_targets.data)

    return model.chunked_backward(outputs, targets, counting, chunk_size)


@wrong("microbatch_backward", named("one big call", "loss_fn gets the whole batch"))
def _(loss_fn, batch, parts):
    return weighted([lambda: loss_fn(batch)], None)


@wrong("microbatch_backward", named("never calls backward", "no loss is backpropagated"))
def _(loss_fn, batch, parts):
    results = [loss_fn(part) for part in split_batch(batch, parts)]
    return sum(loss for loss, _ in results) / sum(weight for _, weight in results)


@wrong("microbatch_backward", "the loss is not a plain Tensor")
def _(loss_fn, batch, parts):
    return model.microbatch_backward(loss_fn, batch, parts).item()


@wrong("chunked_backward", named("one big call", "loss_fn gets the whole batch"))
def _(outputs, targets, loss_fn, chunk_size):
    return weighted([lambda: loss_fn(outputs, targets)], None)


@wrong("chunked_backward", named("one big call", "loss_fn gets the whole batch"))
def _(outputs, targets, loss_fn, chunk_size):
    weights_of([lambda: loss_fn(outputs, targets)])
    return model.chunked_backward(outputs, targets, loss_fn, chunk_size)


def without_detaching(cut):
    def answer(outputs, targets, loss_fn, chunk_size):
        pairs = zip(cut(outputs, chunk_size), cut(targets, chunk_size), strict=True)
        return weighted([lambda pair=pair: loss_fn(*pair) for pair in pairs], None)

    return answer


wrong(
    "chunked_backward",
    named("goes through the decoder for each chunk", "several passes through the decoder"),
)(without_detaching(split))
wrong(
    "chunked_backward",
    named("backpropagates slices of outputs", "backward comes to a graph that was freed"),
)(without_detaching(lambda x, size: [x[t : t + size] for t in range(0, len(x), size)]))


@wrong(
    "chunked_backward",
    named("goes through the decoder for each chunk", "several passes through the decoder"),
)
def _(outputs, targets, loss_fn, chunk_size):
    def join(outputs, grad):
        for piece, its_grad in zip(
            split(outputs, chunk_size), split(grad, chunk_size), strict=True
        ):
            piece.backward(its_grad, retain_graph=True)

    return in_chunks(weighted, join=join)(outputs, targets, loss_fn, chunk_size)


@wrong("chunked_backward", "divides only the decoder's gradient")
def _(outputs, targets, loss_fn, chunk_size):
    with no_grad():
        total = sum(
            loss_fn(*pair)[1]
            for pair in zip(split(outputs, chunk_size), split(targets, chunk_size), strict=True)
        )
    answer = in_chunks(undivided_gradients, join=lambda x, grad: x.backward(grad / total))
    return answer(outputs, targets, loss_fn, chunk_size)


@wrong("microbatch_backward", "pieces of the wrong size")
def _(loss_fn, batch, parts):
    dealt = [{key: x[i::parts] for key, x in batch.items()} for i in range(parts)]
    return weighted([lambda part=part: loss_fn(part) for part in dealt], None)


@wrong("chunked_backward", named("takes every target of 0 for padding", COUNTS_TARGETS))
def _(outputs, targets, loss_fn, chunk_size):
    def skipping(piece, its_targets):
        loss, weight = loss_fn(piece, its_targets)
        return loss, weight * its_targets.data.any()

    return model.chunked_backward(outputs, targets, skipping, chunk_size)


@wrong("split_batch", named("asks only the first tensor about gradients", "leaves the graph"))
def _(batch, parts):
    if not next(iter(batch.values())).requires_grad:
        batch = {key: x.detach() for key, x in batch.items()}
    return split_batch(batch, parts)


equivalent(
    "outputs and targets have the same steps, so they give as many chunks",
    "chunked_backward: pairs = list(zip(chunks, split(targets, chunk_size)))",
    "chunked_backward: pairs = list(zip(chunks, split(targets, chunk_size), strict=False))",
)
