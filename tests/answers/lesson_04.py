"""Wrong answers to lesson 04, and right ones in other styles."""

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Function
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("04_shapes_and_indexing")
Reshape, Slice = model.Reshape, model.Slice


def op(forward, backward):
    """An op made of `forward(array, *options)` and `backward(grad, array, *options)`."""

    class Answer(Function):
        @staticmethod
        def forward(ctx, a, *options):
            ctx.save_for_backward(a)
            ctx.options = options
            return Tensor(forward(a.data, *options))

        @staticmethod
        def backward(ctx, grad):
            (a,) = ctx.saved_tensors
            return Tensor(backward(grad.data, a.data, *ctx.options)), *[None] * len(ctx.options)

    return Answer


def reshape_back(grad, a, *options):
    return np.reshape(grad.flatten(), a.shape)


right("Reshape")(op(lambda a, shape: a.flatten().reshape(shape), reshape_back))
for mistake, forward, backward in [
    (
        named("reshapes the gradient to the new shape", "the gradient is grad, unchanged"),
        np.reshape,
        lambda g, a, shape: g.reshape(shape),
    ),
    (
        named("transposes where it should reshape", "the gradient is grad, transposed"),
        np.reshape,
        lambda g, a, shape: g.T,
    ),
    (
        named("reads by columns", "the entries are read by columns"),
        np.reshape,
        lambda g, a, shape: g.reshape(a.shape, order="F"),
    ),
    (
        named("reads by columns", "the entries are read by columns"),
        lambda a, shape: a.reshape(shape, order="F"),
        reshape_back,
    ),
    (named("mishandles a size of -1", None), np.resize, reshape_back),
    ("forgets the chain rule", np.reshape, lambda g, a, shape: np.ones_like(a)),
]:
    wrong("Reshape", mistake)(op(forward, backward))


@wrong("Reshape", "the gradients do not match the arguments")
class _(Reshape):
    @staticmethod
    def backward(ctx, grad):
        return Reshape.backward(ctx, grad)[0]


@wrong("Reshape", named("uses an op inside an op", "computes on a Tensor"))
class _(Reshape):
    @staticmethod
    def forward(ctx, a, shape):
        return a.reshape(shape)


def swap_in_a_list(array, i, j):
    order = list(range(array.ndim))
    order[i], order[j] = order[j], order[i]
    return array.transpose(order)


def swap_by_comparing(array, i, j):
    return array.transpose([{i: j, j: i}.get(axis, axis) for axis in range(array.ndim)])


def both_ways(move):
    return op(move, lambda grad, a, i, j: move(grad, i, j))


right("Transpose")(both_ways(swap_in_a_list))
for mistake, answer in [
    (named("mishandles a negative dim", None), both_ways(swap_by_comparing)),
    (named("reverses all dims", "all the dims are reversed"), both_ways(lambda x, i, j: x.T)),
    (
        named("reverses all dims", "all the dims are reversed"),
        op(np.swapaxes, lambda g, a, i, j: g.T),
    ),
    (named("moves one dim", "one dim is moved, and others shift"), both_ways(np.moveaxis)),
    (
        named(
            "takes the two dims for an order",
            "the two dims are taken for an order of all the axes",
        ),
        both_ways(lambda x, i, j: x.transpose(i, j)),
    ),
    (
        named(
            "reshapes where it should transpose", "the entries keep their order, as in a reshape"
        ),
        op(np.swapaxes, reshape_back),
    ),
    (
        named("passes the gradient on unchanged", "the gradient is grad, unchanged"),
        op(np.swapaxes, lambda g, a, i, j: g),
    ),
]:
    wrong("Transpose", mistake)(answer)


@wrong("unsqueeze", named("mishandles a negative dim", "fails only for a negative dim"))
def _(a, dim):
    shape = list(a.shape)
    shape.insert(dim, 1)
    return Reshape.apply(a, tuple(shape))


@wrong("unsqueeze", named("mishandles a negative dim", "fails only for a negative dim"))
def _(a, dim):
    dim = dim + a.ndim if dim < 0 else dim
    return Reshape.apply(a, (*a.shape[:dim], 1, *a.shape[dim:]))


@wrong("unsqueeze", "ignores dim")
def _(a, dim):
    return Reshape.apply(a, (1, *a.shape))


@wrong("unsqueeze", "puts the new dim after dim")
def _(a, dim):
    dim %= a.ndim + 1
    return Reshape.apply(a, (*a.shape[: dim + 1], 1, *a.shape[dim + 1 :]))


@wrong("unsqueeze", "leaves the graph")
def _(a, dim):
    return Tensor(np.expand_dims(a.data, dim))


@wrong("unsqueeze", "uses the framework's answer")
def _(a, dim):
    return a.reshape(np.expand_dims(a.data, dim).shape)


@right("unsqueeze")
def _(a, dim):
    return Reshape.apply(a, np.expand_dims(a.data, dim).shape)


def pick(a, index):
    return a[index]


def by_counting(grad, a, index):
    positions = np.arange(a.size).reshape(a.shape)[index]
    sums = np.bincount(np.ravel(positions), grad.ravel(), a.size)
    return sums.reshape(a.shape).astype(grad.dtype)


def by_assigning(grad, a, index):
    total = np.zeros_like(a)
    total[index] = grad
    return total


def by_adding_in_place(grad, a, index):
    total = np.zeros_like(a)
    total[index] += grad
    return total


def pick_by_tuple(a, index):
    return a[tuple(index) if isinstance(index, list) else index]


right("Slice")(op(pick, by_counting))
for mistake, forward, backward in [
    ("a repeated element gets only its last gradient", pick, by_assigning),
    ("a repeated element gets only its last gradient", pick, by_adding_in_place),
    (
        named("passes the gradient on unchanged", "the gradient is grad, unchanged"),
        pick,
        lambda g, a, index: g,
    ),
    (
        named("does not start from zeros", "an element gets a gradient that is not its own"),
        pick,
        lambda g, a, index: a + by_counting(g, a, index),
    ),
    ("forgets the chain rule", pick, lambda g, a, index: by_counting(np.ones_like(g), a, index)),
    (named("zeros of the wrong shape", None), pick, lambda g, a, index: by_assigning(g, g, index)),
    (
        named("uses what np.add.at returns", "a Tensor is made of None"),
        pick,
        lambda g, a, i: np.add.at(np.zeros(a.shape), i, g),
    ),
    (
        named("takes a list for a tuple", "fails only when the index is a list"),
        pick_by_tuple,
        by_counting,
    ),
]:
    wrong("Slice", mistake)(op(forward, backward))


def select_from(owners):
    def answer(target, indices):
        steps = np.asarray(indices)
        return Slice.apply(target, (owners(steps), steps))

    return answer


def select_from_flat_rows(stride):
    def answer(target, indices):
        rows = np.array([b * stride(target) + i for b, i in enumerate(np.asarray(indices))])
        return Slice.apply(Reshape.apply(target, (-1, target.shape[2])), rows)

    return answer


right("batched_index_select")(select_from_flat_rows(lambda target: target.shape[1]))
right("batched_index_select")(select_from(lambda steps: np.indices(steps.shape)[0]))
for mistake, answer in [
    ("picks from every sequence", select_from(lambda steps: slice(None))),
    ("picks from the first sequence only", select_from_flat_rows(lambda target: 0)),
    ("sequence numbers on the wrong axis", select_from(lambda steps: np.arange(len(steps)))),
    (
        named("takes only 2-D indices", "fails only when indices is not 2-D"),
        select_from(lambda steps: np.arange(len(steps))[:, None]),
    ),
    ("reads rows of another sequence", select_from_flat_rows(len)),
]:
    wrong("batched_index_select", mistake)(answer)


@wrong("batched_index_select", "takes .data of an ndarray")
def _(target, indices):
    return Slice.apply(target, (np.indices(indices.shape)[0], indices.data.copy()))


@wrong("batched_index_select", named("takes only one kind of indices", None))
def _(target, indices):
    return Slice.apply(target, (np.indices(indices.shape)[0], indices.astype(int)))


@wrong("batched_index_select", named("a list where a tuple belongs", None))
def _(target, indices):
    return Slice.apply(target, [np.indices(indices.shape)[0], np.asarray(indices)])


@wrong("batched_index_select", "leaves the graph")
def _(target, indices):
    return Tensor(target.data[np.indices(indices.shape)[0], np.asarray(indices)])


@wrong("batched_index_select", "uses the framework's answer")
def _(target, indices):
    return target[np.indices(indices.shape)[0], indices]


equivalent(
    "a swap takes its two dims in either order",
    "Transpose: ctx.dims = (dim1, dim0)",
    "Transpose: return Tensor(a.data.swapaxes(dim1, dim0))",
)
equivalent(
    "the engine casts each gradient to its input's dtype", "Slice: grad_a = np.zeros(ctx.shape)"
)


def swap_or_reshape(x, i, j):
    swapped = x.swapaxes(i, j)
    return x.reshape(swapped.shape) if x.shape[i] == 1 else swapped


def through_ravel(grad, a, index):
    total = np.zeros_like(a)
    total.ravel()[:] = by_counting(grad, a, index).ravel()
    return total


wrong("Transpose", named("a shortcut for size 1", "the entries keep their order, as in a reshape"))(
    both_ways(swap_or_reshape)
)
wrong("Slice", "fails only for an input that is a transpose")(op(pick, through_ravel))
wrong("batched_index_select", "fails only when indices has more than two axes")(
    select_from(lambda steps: np.arange(len(steps)).reshape((-1, 1)[: steps.ndim]))
)
