"""Wrong answers to lesson 05, and right ones in other styles."""

import math

import numpy as np

from mytorch_lite import Tensor
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

model = model_answers("05_concat_and_split")
Cat, cat, Split, split = model.Cat, model.cat, model.Split, model.split


def cat_that_cuts(cut):
    """A Cat whose backward returns `cut(grad, sizes, dim)`."""

    class Answer(Cat):
        @staticmethod
        def forward(ctx, dim, *tensors):
            ctx.dim, ctx.sizes = dim, [tensor.shape[dim] for tensor in tensors]
            return Tensor(np.concatenate([tensor.data for tensor in tensors], axis=dim))

        @staticmethod
        def backward(ctx, grad):
            return None, *map(Tensor, cut(grad.data, ctx.sizes, ctx.dim))

    return Answer


def split_that_cuts(cut):
    """A Split whose forward returns `cut(array, sizes, dim)`."""

    class Answer(Split):
        @staticmethod
        def forward(ctx, a, sizes, dim):
            ctx.dim = dim
            return tuple(map(Tensor, cut(a.data, sizes, dim)))

        @staticmethod
        def backward(ctx, *grads):
            return Tensor(np.concatenate([grad.data for grad in grads], ctx.dim)), None, None

    return Answer


def by_taking(array, sizes, dim):
    ends = np.cumsum(sizes)
    return [array.take(range(end - n, end), dim) for n, end in zip(sizes, ends, strict=True)]


def by_counting_colons(array, sizes, dim):
    start = 0
    for size in sizes:
        yield array[(slice(None),) * dim + (slice(start, start + size),)]
        start += size


right("Cat")(cat_that_cuts(by_taking))
right("Split")(split_that_cuts(by_taking))

for mistake, cut in [
    (named("mishandles a negative dim", "fails only for a negative dim"), by_counting_colons),
    (
        named("ignores dim", "fails only when dim is not 0"),
        lambda x, sizes, dim: np.split(x, np.cumsum(sizes)[:-1]),
    ),
    ("sizes where cut points belong", lambda x, sizes, dim: np.split(x, sizes[:-1], dim)),
]:
    wrong("Cat", mistake)(cat_that_cuts(cut))
    wrong("Split", mistake)(split_that_cuts(cut))


def from_the_start(x, sizes, dim):
    return [x.take(range(n), dim) for n in sizes]


wrong("Cat", "every piece starts at 0")(cat_that_cuts(from_the_start))
wrong("Split", "starts every piece at 0")(split_that_cuts(from_the_start))

for mistake, cut in [
    ("pieces of the gradient in the wrong order", lambda *args: by_taking(*args)[::-1]),
    ("pieces of the gradient in the wrong order", lambda x, n, d: by_taking(x, n[::-1], d)[::-1]),
    ("pieces of the gradient in the wrong order", lambda x, n, d: by_taking(x, n[::-1], d)),
    (
        named("gives every piece the whole gradient", "every tensor gets the whole gradient"),
        lambda x, sizes, dim: [x for _ in sizes],
    ),
    (
        named("cuts into equal pieces", "the gradient is cut into equal pieces"),
        lambda x, sizes, dim: np.split(x, len(sizes), dim),
    ),
    (
        named("cuts into equal pieces", "the gradient is cut into equal pieces"),
        lambda x, sizes, dim: np.array_split(x, len(sizes), dim),
    ),
    ("the gradients do not match the arguments", lambda x, n, dim: np.split(x, np.cumsum(n), dim)),
    ("forgets the chain rule", lambda x, sizes, dim: by_taking(np.ones_like(x), sizes, dim)),
]:
    wrong("Cat", mistake)(cat_that_cuts(cut))

for mistake, cut in [
    ("one piece too many", lambda x, sizes, dim: np.split(x, np.cumsum(sizes), dim)),
    ("sizes where cut points belong", lambda x, sizes, dim: np.split(x, sizes, dim)),
]:
    wrong("Split", mistake)(split_that_cuts(cut))


@wrong("Cat", "adds a new axis")
class _(Cat):
    @staticmethod
    def forward(ctx, dim, *tensors):
        return Tensor(np.stack([tensor.data for tensor in tensors], axis=dim))


@wrong("Cat", named("gradients left in a list", None))
class _(Cat):
    @staticmethod
    def backward(ctx, grad):
        return None, list(Cat.backward(ctx, grad)[1:])


@wrong("Cat", "the gradients do not match the arguments")
class _(Cat):
    @staticmethod
    def backward(ctx, grad):
        return Cat.backward(ctx, grad)[1:]


@wrong("Split", "pieces of the gradient in the wrong order")
class _(Split):
    @staticmethod
    def backward(ctx, *grads):
        return Split.backward(ctx, *reversed(grads))


@wrong("Split", named("adds the pieces' gradients", None))
class _(Split):
    @staticmethod
    def backward(ctx, *grads):
        return Tensor(sum(grad.data for grad in grads)), None, None


@wrong("Split", named("uses an op inside an op", "computes on a Tensor"))
class _(Split):
    @staticmethod
    def forward(ctx, a, sizes, dim):
        return a.split(sizes, dim)


@wrong("cat", named("mishandles a tuple of tensors", "fails only for a tuple of tensors"))
def _(tensors, dim=0):
    if isinstance(tensors, list):
        return Cat.apply(dim, *tensors)
    return Tensor(np.concatenate([tensor.data for tensor in tensors], dim))


@wrong("cat", named("mishandles a tuple of tensors", "fails only for a tuple of tensors"))
def _(tensors, dim=0):
    arguments = [dim] + tensors  # noqa: RUF005
    return Cat.apply(*arguments)


@wrong("cat", named("passes the tensors as one argument", None))
def _(tensors, dim=0):
    return Cat.apply(dim, tensors)


@wrong("cat", named("passes dim last", None))
def _(tensors, dim=0):
    return Cat.apply(*tensors, dim)


@wrong("cat", "leaves the graph")
def _(tensors, dim=0):
    return Tensor(np.concatenate([tensor.data for tensor in tensors], dim))


@wrong("cat", named("ignores dim", "fails only when dim is not 0"))
def _(tensors, dim=0):
    return Cat.apply(0, *tensors)


@right("cat")
def _(tensors, dim=0):
    joined, *rest = tensors
    for tensor in rest:
        joined = Cat.apply(dim, joined, tensor)
    return joined


def split_with(sizes_of):
    def answer(a, sizes, dim=0):
        if np.ndim(sizes) == 0:
            sizes = sizes_of(a.shape[dim], sizes) if a.shape[dim] else [0]
        return Split.apply(a, sizes, dim)

    return answer


right("split")(split_with(lambda n, size: np.diff([*range(0, n, size), n])))
wrong("split", "an empty last piece")(split_with(lambda n, size: [size] * (n // size) + [n % size]))
wrong("split", named("drops the remainder", "fails only when the size does not divide the axis"))(
    split_with(lambda n, size: [size] * (n // size))
)
wrong("split", named("a full last piece", "fails only when the size does not divide the axis"))(
    split_with(lambda n, size: [size for _ in range(0, n, size)])
)
wrong("split", "takes the size for a count")(
    split_with(lambda n, size: [len(part) for part in np.array_split(range(n), size)])
)


@wrong("split", named("takes only a list of sizes", "fails only for sizes that are no list"))
def _(a, sizes, dim=0):
    if isinstance(sizes, list):
        return Split.apply(a, sizes, dim)
    return split(a, int(sizes), dim)


@wrong("split", named("takes only a Python int", "fails only for a NumPy integer"))
def _(a, sizes, dim=0):
    return split(a, sizes, dim) if isinstance(sizes, int) else Split.apply(a, sizes, dim)


@wrong("split", named("mishandles an empty dim", "fails only for a dim of size 0"))
def _(a, sizes, dim=0):
    if np.ndim(sizes) == 0:
        full, rest = divmod(a.shape[dim], int(sizes))
        sizes = [sizes] * full + [rest] * (rest > 0)
    return Split.apply(a, sizes, dim)


@wrong("split", named("ignores dim", "fails only when dim is not 0"))
def _(a, sizes, dim=0):
    return split(a, sizes)


@wrong("chunk", "rounds the size down")
def _(a, chunks, dim=0):
    return split(a, a.shape[dim] // chunks, dim)


@wrong("chunk", "the size is 1 too large when chunks divides the dim")
def _(a, chunks, dim=0):
    return split(a, a.shape[dim] // chunks + 1, dim)


@wrong("chunk", "takes the count for a size")
def _(a, chunks, dim=0):
    return split(a, chunks, dim)


@wrong("chunk", "evens out the pieces")
def _(a, chunks, dim=0):
    return split(a, [len(part) for part in np.array_split(range(a.shape[dim]), chunks)], dim)


@wrong("chunk", named("ignores dim", "fails only when dim is not 0"))
def _(a, chunks, dim=0):
    return split(a, math.ceil(a.shape[0] / chunks), dim)


@wrong("chunk", named("mishandles an empty dim", "fails only for a dim of size 0"))
def _(a, chunks, dim=0):
    return split(a, math.ceil(a.shape[dim] / chunks), dim)


@right("chunk")
def _(a, chunks, dim=0):
    size = 1
    while size * chunks < a.shape[dim]:
        size += 1
    return list(split(a, size if a.shape[dim] else [0] * chunks, dim))


@wrong("stack", "adds no new axis")
def _(tensors, dim=0):
    return cat(tensors, dim)


@wrong("stack", named("mishandles a negative dim", "fails only for a negative dim"))
def _(tensors, dim=0):
    shape = list(tensors[0].shape)
    shape.insert(dim, 1)
    return cat([tensor.reshape(shape) for tensor in tensors], dim)


@wrong("stack", named("ignores dim", "fails only when dim is not 0"))
def _(tensors, dim=0):
    return cat([tensor[None] for tensor in tensors], dim)


@wrong("stack", "leaves the graph")
def _(tensors, dim=0):
    return Tensor(np.stack([tensor.data for tensor in tensors], dim))


@right("stack")
def _(tensors, dim=0):
    index = (slice(None),) * (dim % (tensors[0].ndim + 1)) + (None,)
    return Cat.apply(dim, *(tensor[index] for tensor in tensors))


wrong("Cat", "the gradients do not match the arguments")(
    cat_that_cuts(lambda grad, sizes, dim: np.split(grad, np.cumsum(sizes), dim))
)


@wrong("chunk", named("a float for a size", None))
def _(input, chunks, dim=0):
    return split(input, np.ceil(input.shape[dim] / chunks), dim)


@wrong("stack", "the tensors' own axes change order")
def _(tensors, dim=0):
    return cat([tensor.unsqueeze(0) for tensor in tensors]).transpose(0, dim)


equivalent(
    "isinstance takes its types in any order",
    "split: if not isinstance(split_size_or_sections, (np.integer, int)):",
)


@wrong("split", named("one piece for any empty dim", None))
def _(a, sizes, dim=0):
    return split(a, sizes if a.shape[dim] else [0], dim)


@wrong("stack", named("a shortcut for one tensor", None))
def _(tensors, dim=0):
    return cat([t.unsqueeze(dim if len(tensors) > 1 else 0) for t in tensors], dim)


@wrong("cat", named("drops the empty tensors", None))
def _(tensors, dim=0):
    return Cat.apply(dim, *(tensor for tensor in tensors if tensor.data.size))
