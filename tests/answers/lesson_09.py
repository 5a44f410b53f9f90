import numpy as np

from mytorch_lite import Tensor, cat, split, stack
from mytorch_lite.nn.packing import lengths_from_batch_sizes
from mytorch_lite.nn.util import PackedSequence, pack_sequence, pad_packed_sequence, unpack_sequence
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("09_recurrent")


@right("rnn_step")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return getattr(Tensor, nonlinearity)((weight_hh @ hidden.T).T + projected)


@wrong("rnn_step", "ignores nonlinearity")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return model.rnn_step(projected, hidden, weight_hh)


@wrong("rnn_step", "ignores nonlinearity")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return model.rnn_step(projected, hidden, weight_hh, "relu")


@wrong("rnn_step", "no nonlinearity")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return projected + hidden @ weight_hh.T


@wrong("rnn_step", "weight_hh is read the wrong way round")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return getattr(Tensor, nonlinearity)(projected + hidden @ weight_hh)


@wrong("rnn_step", "nonlinearity before the sum")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return projected + getattr(Tensor, nonlinearity)(hidden @ weight_hh.T)


@wrong("rnn_step", "states taken for columns")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return getattr(Tensor, nonlinearity)(projected + weight_hh @ hidden)


@wrong("rnn_step", "an elementwise product")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return getattr(Tensor, nonlinearity)(projected + hidden * weight_hh.T)


@wrong("rnn_step", "leaves the graph")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return Tensor(model.rnn_step(projected, hidden, weight_hh, nonlinearity).data)


def blocks(packed):
    return split(packed.data, packed.batch_sizes)


def results(packed, states):
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    last = stack([states[length - 1][k] for k, length in enumerate(lengths)])
    return packed._replace(data=cat(states)), last


@right("run_packed")
def _(step, packed, hidden):
    states, start = [], 0
    for size in packed.batch_sizes:
        states.append(step(packed.data[start : start + size], hidden[:size]))
        hidden = cat([states[-1], hidden[size:]])
        start += size
    return PackedSequence(cat(states), packed.batch_sizes, packed.sorted_indices), hidden


@right("run_packed")
def _(step, packed, hidden):
    states = [hidden := step(x_t=x, h=hidden[: len(x)]) for x in blocks(packed)]
    return results(packed, states)


@wrong("run_packed", "not one call for each time step")
def _(step, packed, hidden):
    histories = []
    for k, sequence in enumerate(unpack_sequence(PackedSequence(*packed[:2]))):
        h = hidden[k : k + 1]
        histories.append(cat([h := step(x, h) for x in split(sequence, 1)]))
    return packed._replace(data=pack_sequence(histories).data), stack([h[-1] for h in histories])


@wrong("run_packed", "not one call for each time step")
def _(step, packed, hidden):
    return model.run_packed(step, packed, hidden)[0], model.run_packed(step, packed, hidden)[1]


@wrong("run_packed", "step gets the state of a sequence that has ended")
def _(step, packed, hidden):
    padded, _ = pad_packed_sequence(PackedSequence(*packed[:2]))
    states = [(hidden := step(padded[t], hidden))[:n] for t, n in enumerate(packed.batch_sizes)]
    return results(packed, states)


@wrong("run_packed", "step gets the state of a sequence that has ended")
def _(step, packed, hidden):
    return results(packed, [hidden := step(x, hidden) for x in blocks(packed)])


@wrong("run_packed", named("slices the state wrongly", "step gets the wrong rows of the state"))
def _(step, packed, hidden):
    states, start = [], 0
    for size in packed.batch_sizes:
        hidden = step(packed.data[start : start + size], hidden[start : start + size])
        states.append(hidden)
        start += size
    return results(packed, states)


@wrong("run_packed", named("slices the state wrongly", "step gets the wrong rows of the state"))
def _(step, packed, hidden):
    return results(packed, [hidden := step(x, hidden[-len(x) :]) for x in blocks(packed)])


@wrong("run_packed", named("the wrong block of data", "step gets the wrong block of data"))
def _(step, packed, hidden):
    starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    pairs = zip(starts, packed.batch_sizes, strict=True)
    return results(packed, [hidden := step(packed.data[i:n], hidden[:n]) for i, n in pairs])


@wrong("run_packed", named("the wrong block of data", "step gets the wrong block of data"))
def _(step, packed, hidden):
    states = [hidden := step(packed.data[:n], hidden[:n]) for n in packed.batch_sizes]
    return results(packed, states)


@wrong("run_packed", named("does not carry the state", "every step starts from the first state"))
def _(step, packed, hidden):
    return results(packed, [step(x, hidden[: len(x)]) for x in blocks(packed)])


@wrong("run_packed", named("ignores the first state", "the states start from zeros"))
def _(step, packed, hidden):
    return model.run_packed(step, packed, Tensor.zeros(*hidden.shape))


@wrong("run_packed", "overwrites its input")
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    packed.data.data = states.data.data
    return packed, last


@wrong(
    "run_packed", named("assigns to a field of packed", "a field that cannot be set is assigned")
)
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    packed.data = states.data
    return packed, last


@wrong("run_packed", "assigns into a Tensor")
def _(step, packed, hidden):
    states = []
    for x in blocks(packed):
        states.append(step(x, hidden[: len(x)]))
        hidden[: len(x)] = states[-1]
    return packed._replace(data=cat(states)), hidden


@wrong("run_packed", named("states not packed", "the first result is no PackedSequence"))
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return states.data, last


@wrong(
    "run_packed",
    named("repacks its output as one long sequence", "the states are packed as one long sequence"),
)
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return pack_sequence([states.data]), last


@wrong(
    "run_packed",
    named("repacks the steps as sequences", "the steps are packed as if they were sequences"),
)
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return pack_sequence(blocks(states)), last


@wrong("run_packed", named("drops the indices", "the states' indices are 0, 1, 2, ..."))
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return PackedSequence(states.data, packed.batch_sizes), last


@wrong(
    "run_packed",
    named(
        "the last step taken for the last states",
        "the last states are the final rows of the packed states",
    ),
)
def _(step, packed, hidden):
    states, _ = model.run_packed(step, packed, hidden)
    return states, blocks(states)[-1]


@wrong(
    "run_packed",
    named(
        "the last step taken for the last states",
        "the last states are the final rows of the packed states",
    ),
)
def _(step, packed, hidden):
    states, _ = model.run_packed(step, packed, hidden)
    return states, states.data[-len(hidden) :]


@wrong(
    "run_packed", named("last states in the wrong order", "the last states are in the wrong order")
)
def _(step, packed, hidden):
    states, finished = [], []
    for x in blocks(packed):
        finished.append(hidden[len(x) :])
        states.append(hidden := step(x, hidden[: len(x)]))
    return packed._replace(data=cat(states)), cat([hidden, *finished])


@wrong("run_packed", "reorders the states")
def _(step, packed, hidden):
    return model.run_in_caller_order(step, packed, hidden)


@wrong("run_packed", named("sets aside one row at a time", "some last states are missing"))
def _(step, packed, hidden):
    states, ended = [], []
    for x in blocks(packed):
        if len(x) < len(hidden):
            ended.insert(0, hidden[-1:])
        hidden = step(x, hidden[: len(x)])
        states.append(hidden)
    return packed._replace(data=cat(states)), cat([hidden, *ended])


@wrong("run_packed", named("detaches the last states", "one result passes no gradient back"))
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return states, Tensor(last.data)


@wrong("run_packed", "leaves the graph")
def _(step, packed, hidden):
    states = [hidden := step(x, Tensor(hidden.data[: len(x)])) for x in blocks(packed)]
    return results(packed, states)


@right("run_in_caller_order")
def _(step, packed, hidden):
    states, _ = model.run_packed(step, packed, stack([hidden[i] for i in packed.sorted_indices]))
    return states, stack([sequence[-1] for sequence in unpack_sequence(states)])


@wrong("run_in_caller_order", "the first and last states are not in the caller's order")
def _(step, packed, hidden):
    return model.run_packed(step, packed, hidden)


@wrong("run_in_caller_order", "the first states are not sorted")
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden)
    return states, last[packed.unsorted_indices]


@wrong("run_in_caller_order", "the last states are left in sorted order")
def _(step, packed, hidden):
    return model.run_packed(step, packed, hidden[packed.sorted_indices])


@wrong("run_in_caller_order", "the permutation where its inverse belongs")
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden[packed.sorted_indices])
    return states, last[packed.sorted_indices]


@wrong("run_in_caller_order", "the permutation where its inverse belongs")
def _(step, packed, hidden):
    states, last = model.run_packed(step, packed, hidden[packed.unsorted_indices])
    return states, last[packed.sorted_indices]


equivalent("both lists start empty", "run_packed: finished, states = ([], [])")
equivalent(
    "where no sequence ends, an empty piece is put aside",
    "run_packed: if True:",
    "run_packed: if len(x) <= len(hidden):",
)


@wrong("rnn_step", "a NumPy function on a Tensor")
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    return np.tanh(projected + hidden @ weight_hh.T)


def run_keeping(keep):
    """A run whose state is `keep(new, state, first_state)` after each step."""

    def answer(step, packed, hidden):
        states, h = [], hidden
        for x in split(packed.data, packed.batch_sizes):
            states.append(step(x, h[: len(x)]))
            h = keep(states[-1], h, hidden)
        return packed._replace(data=cat(states)), h

    return answer


right("run_packed")(run_keeping(lambda new, h, h0: cat([new, h[len(new) :]])))
for mistake, keep in {
    "leaves the graph": lambda new, h, h0: cat([new, Tensor(h.data[len(new) :])]),
    named(
        "first states taken for last states", "a last state is that sequence's first state"
    ): lambda new, h, h0: cat([new, h0[len(new) :]]),
}.items():
    wrong("run_packed", mistake)(run_keeping(keep))


@wrong("rnn_step", named("skips a state of zeros", "leaves the graph"))
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    total = projected + hidden @ weight_hh.T if hidden.data.any() else projected
    return getattr(total, nonlinearity)()


@wrong("rnn_step", named("limits relu as well as tanh", None))
def _(projected, hidden, weight_hh, nonlinearity="tanh"):
    new = model.rnn_step(projected, hidden, weight_hh, nonlinearity)
    return new - (new - 50).relu()


@wrong("run_packed", named("one row for a slice", "step gets the wrong rows of the state"))
def _(step, packed, hidden):
    return results(packed, [hidden := step(x, hidden[len(x) - 1]) for x in blocks(packed)])


@wrong("run_in_caller_order", "fails only when the first states are zeros")
def _(step, packed, hidden):
    first = hidden[packed.sorted_indices] if hidden.data.any() else hidden
    states, last = model.run_packed(step, packed, first)
    return states, last[packed.unsorted_indices]
