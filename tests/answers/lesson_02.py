import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Function
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

unbroadcast = model_answers("02_broadcasting").unbroadcast


def without_added_axes(grad, shape):
    return grad.sum(tuple(range(grad.ndim - len(shape))))


def ones_in(shape):
    return tuple(axis for axis, size in enumerate(shape) if size == 1)


equivalent(
    "the early return only saves time",
    "unbroadcast: if False:",
    "unbroadcast: without if grad.shape == shape:",
    "unbroadcast: without return grad",
)
equivalent(
    "the last axis of a vector with one more is axis 1",
    "MatMul: B, G = (np.expand_dims(B, 1), np.expand_dims(G, -1))",
)


@right("unbroadcast")
def _(grad, shape):
    padded = (1,) * (grad.ndim - len(shape)) + shape
    return grad.sum(ones_in(padded)).reshape(shape)


@right("unbroadcast")
def _(grad, shape):
    total = np.zeros(shape)
    for index in np.ndindex(grad.shape):
        own = zip(index[grad.ndim - len(shape) :], shape, strict=True)
        total[tuple(i % size for i, size in own)] += grad[index]
    return total


@wrong("unbroadcast", named("guesses the axis from its size", "the sum is over other axes"))
def _(grad, shape):
    while grad.ndim > len(shape):
        unmatched = [i for i, size in enumerate(shape) if size not in (1, grad.shape[i])]
        grad = grad.sum(unmatched[0] if unmatched else -1)
    return grad.sum(ones_in(shape), keepdims=True)


@wrong("unbroadcast", named("averages the copies", "the mean of the copies"))
def _(grad, shape):
    grad = grad.mean(tuple(range(grad.ndim - len(shape))))
    return grad.mean(ones_in(shape), keepdims=True)


@wrong("unbroadcast", named("keeps one copy", None))
def _(grad, shape):
    return grad[(0,) * (grad.ndim - len(shape)) + tuple(map(slice, shape))]


@wrong("unbroadcast", named("drops an axis of size 1", "an axis of size 1 is missing"))
def _(grad, shape):
    return without_added_axes(grad, shape).sum(ones_in(shape))


@wrong("unbroadcast", named("fails on an empty axis", "only an empty grad fails"))
def _(grad, shape):
    grad = without_added_axes(grad, shape)
    return grad.sum(tuple(np.flatnonzero(np.greater(grad.shape, shape))), keepdims=True)


@wrong("unbroadcast", named("undoes only one added axis", "fails only with several added axes"))
def _(grad, shape):
    if grad.ndim > len(shape):
        grad = grad.sum(0)
    return grad.sum(ones_in(shape), keepdims=True)


@wrong(
    "unbroadcast", named("undoes only one stretched axis", "fails only with several stretched axes")
)
def _(grad, shape):
    grad = without_added_axes(grad, shape)
    for axis, size in enumerate(shape):
        if grad.shape[axis] != size:
            return grad.sum(axis, keepdims=True)
    return grad


@wrong("unbroadcast", named("leaves the added axes", "the result has too many axes"))
def _(grad, shape):
    return grad.sum(ones_in(shape), keepdims=True)


@wrong("unbroadcast", named("leaves the stretched axes", "a stretched axis is still there"))
def _(grad, shape):
    return without_added_axes(grad, shape)


def op(value, gradients):
    """An op from `value(a, b)` and `gradients(grad, a, b)`, both on arrays."""

    class Op(Function):
        @staticmethod
        def forward(ctx, a, b):
            ctx.arrays = a.data, b.data
            return Tensor(value(*ctx.arrays))

        @staticmethod
        def backward(ctx, grad):
            return [Tensor(gradient) for gradient in gradients(grad.data, *ctx.arrays)]

    return Op


def summed_last(slopes):
    def gradients(grad, a, b):
        slope_a, slope_b = slopes(a, b)
        return unbroadcast(grad * slope_a, a.shape), unbroadcast(grad * slope_b, b.shape)

    return gradients


def summed_first(slopes):
    def gradients(grad, a, b):
        slope_a, slope_b = slopes(a, b)
        return unbroadcast(grad, a.shape) * slope_a, unbroadcast(grad, b.shape) * slope_b

    return gradients


def never_summed(slopes):
    return lambda grad, a, b: [grad * slope for slope in slopes(a, b)]


OPERATORS = {
    "Add": (np.add, lambda a, b: (1, 1)),
    "Sub": (np.subtract, lambda a, b: (1, -1)),
    "Mul": (np.multiply, lambda a, b: (b, a)),
    "Div": (np.divide, lambda a, b: (b**-1, -(a / b) / b)),
}
for name, (value, slopes) in OPERATORS.items():
    right(name)(op(value, summed_last(slopes)))
    wrong(name, named("no unbroadcast", "a gradient has the shape of the result"))(
        op(value, never_summed(slopes))
    )
    if name in ("Mul", "Div"):
        wrong(
            name,
            named(
                "unbroadcasts too early", "the gradient is the slope times an already summed grad"
            ),
        )(op(value, summed_first(slopes)))

for name, mistake, slopes in [
    ("Add", "shares the gradient out", lambda a, b: (0.5, 0.5)),
    ("Sub", "no minus for b", lambda a, b: (1, 1)),
    ("Sub", named("the wrong sign", "the minus on the wrong input"), lambda a, b: (-1, 1)),
    ("Mul", "each input times itself", lambda a, b: (a, b)),
    ("Mul", named("divides by a", "nan where an input is 0"), lambda a, b: (a * b / a, a * b / b)),
    ("Div", "no minus for b", lambda a, b: (1 / b, a / b**2)),
    ("Div", "b's gradient is off by a factor of b", lambda a, b: (1 / b, -a / b)),
    ("Div", "b's gradient does not depend on a", lambda a, b: (1 / b, -1 / b**2)),
    ("Div", named("divides by a", "nan where an input is 0"), lambda a, b: (a / b / a, -a / b / b)),
]:
    wrong(name, mistake)(op(OPERATORS[name][0], summed_last(slopes)))

wrong("Add", named("no unbroadcast", "a gradient has the shape of the result"))(
    op(np.add, lambda grad, a, b: (grad, unbroadcast(grad, b.shape)))
)
wrong("Add", named("the other input's shape", "a gradient has the other input's shape"))(
    op(np.add, lambda grad, a, b: (unbroadcast(grad, b.shape), unbroadcast(grad, a.shape)))
)


@wrong("Mul", named("saves in two calls", "one value where two are unpacked"))
class _(Function):
    @staticmethod
    def forward(ctx, a, b):
        ctx.save_for_backward(a)
        ctx.save_for_backward(b)
        return Tensor(a.data * b.data)

    @staticmethod
    def backward(ctx, grad):
        a, b = ctx.saved_tensors
        return tuple(map(Tensor, summed_last(lambda a, b: (b, a))(grad.data, a.data, b.data)))


def matrix_gradients(grad, a, b):
    return unbroadcast(grad @ b.mT, a.shape), unbroadcast(a.mT @ grad, b.shape)


def with_vectors(gradients):
    def widened(grad, a, b):
        rows, columns = np.atleast_2d(a), b.reshape(-1, 1) if b.ndim == 1 else b
        grad_a, grad_b = gradients(grad.reshape((rows @ columns).shape), rows, columns)
        return grad_a[0] if a.ndim == 1 else grad_a, grad_b[..., 0] if b.ndim == 1 else grad_b

    return widened


right("MatMul")(op(np.matmul, with_vectors(matrix_gradients)))
wrong("MatMul", named("np.dot in place of @", "every matrix of a meets every matrix of b"))(
    op(np.dot, with_vectors(matrix_gradients))
)
wrong("MatMul", "multiplies entry by entry")(op(np.multiply, matrix_gradients))
for mistake, gradients in {
    named("2-D only", "fails only with a vector or a stack"): lambda grad, a, b: (
        grad @ b.T,
        a.T @ grad,
    ),
    named("a missing transpose", None): lambda grad, a, b: (grad @ b, a @ grad),
    named("the factors in the wrong order", None): lambda grad, a, b: (grad @ b.T, grad @ a.T),
    named("fails on vectors", "fails only with a vector"): matrix_gradients,
    named("fails on stacks", "fails only with a stack"): with_vectors(
        lambda grad, a, b: (grad @ b.T, a.T @ grad)
    ),
    named("no unbroadcast", "fails only with a stack"): with_vectors(
        lambda grad, a, b: (grad @ b.mT, a.mT @ grad)
    ),
}.items():
    wrong("MatMul", mistake)(op(np.matmul, gradients))


def sum_with(spread, value=np.sum):
    """A Sum whose backward is `spread(grad, shape, axis, keepdims)`."""

    class Sum(Function):
        @staticmethod
        def forward(ctx, a, axis, keepdims):
            ctx.arguments = a.shape, axis, keepdims
            return Tensor(value(a.data, axis, keepdims=keepdims))

        @staticmethod
        def backward(ctx, grad):
            return Tensor(spread(grad.data, *ctx.arguments)), None, None

    return Sum


def restored(grad, shape, axis, keepdims):
    return grad.reshape(np.zeros(shape).sum(axis, keepdims=True).shape)


def spread(grad, shape, axis, keepdims):
    return np.ones(shape) * restored(grad, shape, axis, keepdims)


def expanding_if(condition):
    def spread(grad, shape, axis, keepdims):
        return np.ones(shape) * (np.expand_dims(grad, axis) if condition(axis, keepdims) else grad)

    return spread


def setting_sizes_to_one(is_summed):
    def spread(grad, shape, axis, keepdims):
        kept = [
            1 if axis is None or is_summed(i, axis, len(shape)) else n for i, n in enumerate(shape)
        ]
        return np.ones(shape) * grad.reshape(kept)

    return spread


def one_at_a_time(order):
    def backward(grad, shape, axis, keepdims):
        axes = [] if keepdims or axis is None else np.atleast_1d(axis)
        for each in order(axes, len(shape)):
            grad = np.expand_dims(grad, each)
        return np.ones(shape) * grad

    return backward


right("Sum")(sum_with(spread))
for mistake, order in {
    "fails only for a negative axis among several": lambda axes, n: sorted(axes),
    named("puts axes back unsorted", "fails only for a tuple of axes"): np.mod,
}.items():
    wrong("Sum", mistake)(sum_with(one_at_a_time(order)))
wrong("Sum", named("ignores keepdims", "fails only with keepdims"))(
    sum_with(spread, lambda a, axis, keepdims: a.sum(axis))
)
for mistake, backward in {
    "backward loses the axis": expanding_if(lambda axis, keepdims: False),
    named("ignores keepdims", "fails only with keepdims"): expanding_if(
        lambda axis, keepdims: axis is not None
    ),
    named("fails on axis None", "fails only for axis None"): expanding_if(
        lambda axis, keepdims: not keepdims
    ),
    named("the gradient not copied out", "the gradient has only as many entries as grad"): restored,
    "averages": lambda grad, shape, *rest: spread(grad, shape, *rest) * grad.size / np.prod(shape),
    named("fails on a negative axis", "fails only for a negative axis"): setting_sizes_to_one(
        lambda i, axis, n: i in np.atleast_1d(axis)
    ),
    named("fails on a tuple of axes", "fails only for a tuple of axes"): setting_sizes_to_one(
        lambda i, axis, n: i == axis % n
    ),
}.items():
    wrong("Sum", mistake)(sum_with(backward))
wrong("Sum", named("takes axis 0 for None", "fails only for axis 0"))(
    sum_with(spread, lambda a, axis, keepdims: a.sum(axis or None, keepdims=keepdims))
)


@wrong(
    "unbroadcast",
    named(
        "counts axes before the shapes line up", "fails only with both added axes and sizes of 1"
    ),
)
def _(grad, shape):
    return without_added_axes(grad.sum(ones_in(shape), keepdims=True), shape)


def squeezed(grad, a, b):
    gradients = with_vectors(matrix_gradients)(grad, a, b)
    return [g.squeeze() if x.ndim == 1 else g for g, x in zip(gradients, (a, b), strict=True)]


wrong("MatMul", named("squeezes every axis", "the gradient of a vector of size 1 has no axis"))(
    op(np.matmul, squeezed)
)

WITH_A_TENSOR = """
class Add(Function):
    @staticmethod
    def forward(ctx, a, b):
        ctx.shapes = a.shape, b.shape
        return Tensor(a.data + b.data)

    @staticmethod
    def backward(ctx, grad):
        return [Tensor(unbroadcast(grad, shape)) for shape in ctx.shapes]
"""
wrong("Add", named("a Tensor given to unbroadcast", "computes on a Tensor"))(
    model_answers("02_broadcasting", Add=WITH_A_TENSOR).Add
)

wrong("unbroadcast", named("loses the signs", "the wrong sign"))(
    lambda grad, shape: unbroadcast(abs(grad), shape)
)
wrong("Add", named("a shortcut for zeros", None))(
    op(lambda a, b: a + b if b.any() or not b.size else a, summed_last(lambda a, b: (1, 1)))
)
wrong("Sum", named("looks only at the first axis's sign", None))(
    sum_with(
        setting_sizes_to_one(
            lambda i, axis, n: (
                i in (np.ravel(axis) % n if np.ravel(axis)[0] < 0 else np.ravel(axis))
            )
        )
    )
)
