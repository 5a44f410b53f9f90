import inspect

import numpy as np

from mytorch_lite import cat, chunk, split, stack
from mytorch_lite.batching import batched_index_select
from mytorch_lite.nn.packing import lengths_from_batch_sizes
from mytorch_lite.nn.util import (
    PackedSequence,
    pack_padded_sequence,
    pack_sequence,
    pad_packed_sequence,
    unpack_sequence,
)
from tests.answers import lesson_10_drafts as drafts
from tests.answers.masters import model_answers, run_cells
from tests.answers.registry import named, right, wrong

model = model_answers("10_gates_and_spans")
for draft in (drafts.gru_step, drafts.GRUStep, drafts.reverse_packed, drafts.endpoint_spans):
    right(draft.__name__)(draft)


def slip(exercise, mistake, *changes):
    """A wrong answer that is the draft with each (old, new) of `changes` made in it."""
    source = inspect.getsource(getattr(drafts, exercise))
    for old, new in changes:
        assert source.count(old) == 1, f"{exercise} must hold {old!r} once"
        source = source.replace(old, new)
    wrong(exercise, mistake)(getattr(run_cells(inspect.getsource(drafts), source), exercise))


CANDIDATE = "(x_n + r * u_n).tanh()"
slip(
    "gru_step",
    named("not cut in thirds", None),
    ("chunk(projected, 3, dim=1)", "chunk(projected, 3)"),
)
slip(
    "gru_step",
    named("split in place of chunk", "the number of pieces does not fit the names"),
    ("chunk(projected, 3, dim=1)", "projected.split(3, dim=1)"),
)
slip(
    "gru_step",
    named("weight_hh not transposed", "the shapes of a matrix product do not fit"),
    ("weight_hh.T", "weight_hh"),
)
slip(
    "gru_step",
    "r and z swapped",
    ("x_r, x_z, x_n = ", "x_z, x_r, x_n = "),
    ("u_r, u_z, u_n = ", "u_z, u_r, u_n = "),
)
slip("gru_step", "z the wrong way round", ("(1 - z) * n + z * hidden", "z * n + (1 - z) * hidden"))
slip("gru_step", "forgets bias_hh", (" + bias_hh,", ","))
slip(
    "gru_step",
    "the bias outside the reset gate",
    (CANDIDATE, "(x_n + r * (hidden @ chunk(weight_hh, 3)[2].T) + chunk(bias_hh, 3)[2]).tanh()"),
)
slip(
    "gru_step",
    "resets before the product",
    (CANDIDATE, "(x_n + (r * hidden) @ chunk(weight_hh, 3)[2].T + chunk(bias_hh, 3)[2]).tanh()"),
)
slip("gru_step", "no reset gate", (CANDIDATE, "(x_n + u_n).tanh()"))
slip("gru_step", "resets the input too", (CANDIDATE, "(r * (x_n + u_n)).tanh()"))
slip("gru_step", "the candidate is squashed like a gate", (".tanh()", ".sigmoid()"))
slip(
    "gru_step",
    named("overflow in a gate", "nan for a huge input"),
    ("(x_z + u_z).sigmoid()", "(x_z + u_z).exp() / (1 + (x_z + u_z).exp())"),
)
slip("gru_step", "leaves the graph", ("weight_hh.T", "weight_hh.data.T"))


@right("gru_step")
def _(projected, hidden, weight_hh, bias_hh):
    size = hidden.shape[1]
    thirds = [slice(i * size, (i + 1) * size) for i in range(3)]
    x = [projected[:, third] for third in thirds]
    h = [(weight_hh[third] @ hidden.T).T + bias_hh[third] for third in thirds]
    candidate = (x[2] + (x[0] + h[0]).sigmoid() * h[2]).tanh()
    return candidate + (x[1] + h[1]).sigmoid() * (hidden - candidate)


slip(
    "GRUStep",
    named("weight_hh not transposed", "the shapes of a matrix product do not fit"),
    ("w.T", "w"),
)
slip("GRUStep", "forgets bias_hh", (" + bias_hh.data", ""))
slip(
    "GRUStep",
    named("the bias's gradient not summed", "the bias's gradient has a row for each sequence"),
    ("d_u.sum(axis=0)", "d_u"),
)
slip(
    "GRUStep",
    named("the weight's gradient transposed", "the weight's gradient is transposed"),
    ("d_u.T @ h", "h.T @ d_u"),
)
slip("GRUStep", "forgets the direct path to hidden", ("g * z + ", ""))
slip("GRUStep", "forgets the path through the gates", (" + d_u @ w", ""))
slip("GRUStep", "one gradient for x_n and u_n", ("d_n * r]", "d_n]"))
slip("GRUStep", "h where u_n belongs", ("d_n * u_n", "d_n * h"))
slip("GRUStep", "z's gradient misses a term", ("(h - n)", "h"))
slip("GRUStep", "z's gradient misses a term", ("(h - n)", "-n"))
slip("GRUStep", "z's gradient has the wrong sign", ("(h - n)", "(n - h)"))
slip("GRUStep", "skips the sigmoid's derivative", (" * z * (1 - z)", ""), (" * r * (1 - r)", ""))
slip("GRUStep", "skips the tanh's derivative", (" * (1 - n**2)", ""))
slip("GRUStep", "the tanh's slope at the wrong point", ("n**2", "np.tanh(n) ** 2"))
slip("GRUStep", "the gradients do not match the arguments", (", d_u.sum(axis=0)", ""))


def in_sorted_order(packed):
    return unpack_sequence(PackedSequence(packed.data, packed.batch_sizes))


@wrong(
    "reverse_packed",
    named("packing again reorders the ties", "sorted_indices has the ties in another order"),
)
def _(packed):
    return pack_sequence([sequence[::-1] for sequence in unpack_sequence(packed)])


@wrong("reverse_packed", named("drops the indices", "sorted_indices is 0, 1, 2, ..."))
def _(packed):
    return PackedSequence(model.reverse_packed(packed).data, packed.batch_sizes)


@wrong("reverse_packed", "reverses all the rows")
def _(packed):
    return packed._replace(data=packed.data[::-1])


@wrong("reverse_packed", "reverses the time steps' blocks")
def _(packed):
    return packed._replace(data=cat(split(packed.data, packed.batch_sizes)[::-1]))


@wrong("reverse_packed", "reverses the padding too")
def _(packed):
    padded, lengths = pad_packed_sequence(PackedSequence(packed.data, packed.batch_sizes))
    return packed._replace(data=pack_padded_sequence(padded[::-1], lengths).data)


@wrong("reverse_packed", "off by one")
def _(packed):
    flipped = [steps[-np.arange(len(steps))] for steps in in_sorted_order(packed)]
    return packed._replace(data=pack_sequence(flipped).data)


@wrong("reverse_packed", "reverses the features too")
def _(packed):
    flipped = [steps[(slice(None, None, -1),) * steps.ndim] for steps in in_sorted_order(packed)]
    return packed._replace(data=pack_sequence(flipped).data)


slip(
    "reverse_packed",
    named("reads past the last step", "an index is out of bounds"),
    (" - 1 - t]", " - t]"),
)
slip("reverse_packed", "leaves the graph", ("packed.data[", "packed.data.detach()["))


@right("reverse_packed")
def _(packed):
    flipped = pack_sequence([steps[::-1] for steps in in_sorted_order(packed)])
    return PackedSequence(flipped.data, *packed[1:])


@right("reverse_packed")
def _(packed):
    blocks = split(packed.data, packed.batch_sizes)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    rows = [
        blocks[lengths[k] - 1 - t][k] for t, block in enumerate(blocks) for k in range(len(block))
    ]
    return packed._replace(data=stack(rows))


@wrong("endpoint_spans", "ignores lengths")
def _(states, spans, start_sentinel, end_sentinel, lengths=None):
    return model.endpoint_spans(states, spans, start_sentinel, end_sentinel)


@wrong("endpoint_spans", "the sentinels swapped")
def _(states, spans, start_sentinel, end_sentinel, lengths=None):
    return model.endpoint_spans(states, spans, end_sentinel, start_sentinel, lengths)


@wrong("endpoint_spans", "reads inside the span")
def _(states, spans, start_sentinel, end_sentinel, lengths=None):
    first, last = (batched_index_select(states, np.asarray(spans)[..., i]) for i in (0, 1))
    size = len(start_sentinel)
    return cat([first[..., :size], last, first[..., size:]], dim=-1)


@wrong("endpoint_spans", "takes end as exclusive")
def _(states, spans, start_sentinel, end_sentinel, lengths=None):
    return span_by_span(states, np.asarray(spans) - [0, 1], start_sentinel, end_sentinel, lengths)


slip(
    "endpoint_spans",
    named("lengths has no default", "an error only when lengths is None"),
    ("if lengths is None", "if False"),
)
slip("endpoint_spans", "the halves swapped", ("forward, backward = ", "backward, forward = "))
slip(
    "endpoint_spans",
    named("the four parts in another order", "the four parts come in another order"),
    ("after, first]", "first, after]"),
)
slip(
    "endpoint_spans",
    named("no start sentinel", "wrong only where the start sentinel belongs"),
    (" * ~at_first + start_sentinel * at_first", ""),
)
slip(
    "endpoint_spans",
    named("no end sentinel", "wrong only where the end sentinel belongs"),
    (" * ~at_last + end_sentinel * at_last", ""),
)
slip(
    "endpoint_spans",
    named("adds a sentinel to a state", "a sentinel is added to a state"),
    ("after * ~at_last +", "after +"),
)
slip(
    "endpoint_spans",
    named("an index beyond the edge", "an index is out of bounds at an edge"),
    ("np.maximum(starts - 1, 0)", "starts - 1"),
)
slip(
    "endpoint_spans",
    named("an index beyond the edge", "an index is out of bounds at an edge"),
    ("steps - 1", "steps"),
)
slip("endpoint_spans", "leaves the graph", ("+ end_sentinel", "+ end_sentinel.data"))


@right("endpoint_spans")
def span_by_span(states, spans, start_sentinel, end_sentinel, lengths=None):
    lengths = [states.shape[1]] * len(states) if lengths is None else np.asarray(lengths)
    sequences = []
    for steps, length, its_spans in zip(states, lengths, np.asarray(spans), strict=True):
        forward, backward = chunk(steps[:length], 2, dim=1)
        forward, backward = [start_sentinel, *forward], [*backward, end_sentinel]
        parts = [(forward[i], forward[j + 1], backward[j + 1], backward[i]) for i, j in its_spans]
        sequences.append(stack([cat(four) for four in parts]))
    return stack(sequences)


slip("GRUStep", "r's gradient misses u_n", ("d_n * u_n * r", "d_n * r"))
slip(
    "GRUStep",
    named("the bias's gradient from the wrong place", "only the bias's gradient is wrong"),
    ("d_u.sum(", "d_u.mean("),
)
slip(
    "endpoint_spans",
    named("adds a sentinel to a state", "a sentinel is added to a state"),
    ("before * ~at_first", "before"),
)
slip(
    "endpoint_spans",
    named(
        "a span meets another sequence's length", "fails only for several sequences with lengths"
    ),
    ("[:, None, None]", "[0]"),
)


@wrong(
    "reverse_packed",
    named("packs again, under the old indices", "the data is wrong only when lengths tie"),
)
def _(packed):
    return packed._replace(data=pack_sequence([s[::-1] for s in unpack_sequence(packed)]).data)


slip(
    "GRUStep",
    "the sigmoid's slope at the wrong point",
    ("z * (1 - z)", "0.25 / np.cosh(z / 2) ** 2"),
    ("r * (1 - r)", "0.25 / np.cosh(r / 2) ** 2"),
)
slip("GRUStep", named("no bias at first", None), ("bias_hh.data", "bias_hh.data * h.any()"))
slip(
    "GRUStep",
    named("clips the state", None),
    ("(1 - z) * n + z * h", "(n + z * (h - n)).clip(-1, 1)"),
)
slip("endpoint_spans", named("S and B mixed up", None), ("full(len(states)", "full(spans.shape[1]"))
slip(
    "endpoint_spans",
    named("takes zeros for padding", "wrong only where the end sentinel belongs"),
    ("np.full(len(states), steps)", "states.data.any(2).sum(1)"),
)
slip(
    "endpoint_spans",
    named("mirrors the backward half", "only the backward parts are wrong"),
    ("    before = batched", "    backward = backward[:, ::-1]\n    before = batched"),
)
