import math

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Function
from tests.answers.registry import equivalent, named, right, wrong

equivalent("a maximum is the same either way round", "ReLU: return Tensor(np.maximum(0, a.data))")
equivalent("the result is the same, and an answer may warn", "Sigmoid: with np.errstate():")


def op(value, gradient):
    """An op from `value(a, *constants)` and `gradient(grad, a, *constants)`, both on arrays."""

    class Op(Function):
        @staticmethod
        def forward(ctx, a, *constants):
            ctx.arguments = (a.data, *constants)
            return Tensor(value(*ctx.arguments))

        @staticmethod
        def backward(ctx, grad):
            return Tensor(gradient(grad.data, *ctx.arguments)), *[None] * (len(ctx.arguments) - 1)

    return Op


def with_gradients(exercise, value, gradients):
    for mistake, gradient in gradients.items():
        wrong(exercise, mistake)(op(value, gradient))


with_gradients(
    "Exp",
    np.exp,
    {
        "forgets the chain rule": lambda grad, a: np.exp(a),
        "the input where the result belongs": lambda grad, a: grad * a,
        "the slope at the result": lambda grad, a: grad * np.exp(np.exp(a)),
        "the power rule on an exponential": lambda grad, a: grad * a * np.exp(a - 1),
        "overwrites its input": lambda grad, a: np.multiply(grad, np.exp(a), out=grad),
    },
)
wrong("Exp", named("treats an array as one number", "an array is used as one number"))(
    op(math.exp, lambda grad, a: grad * math.exp(a))
)
right("Exp")(op(lambda a: np.e**a, lambda grad, a: np.e**a * grad))


@wrong("Exp", "keeps its state outside ctx")
class StateOnTheClass(Function):
    @staticmethod
    def forward(ctx, a):
        StateOnTheClass.result = np.exp(a.data)
        return Tensor(StateOnTheClass.result)

    @staticmethod
    def backward(ctx, grad):
        return Tensor(grad.data * StateOnTheClass.result)


class SavesExp(Function):
    @staticmethod
    def forward(ctx, a):
        result = Tensor(np.exp(a.data))
        ctx.save_for_backward(result)
        return result


@wrong("Exp", named("uses an op inside an op", "computes on a Tensor"))
class _(SavesExp):
    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0]


@wrong("Exp", "saved_tensors not unpacked")
class _(SavesExp):
    @staticmethod
    def backward(ctx, grad):
        return Tensor(grad.data * ctx.saved_tensors.data)


@wrong(
    "Exp", named("multiplies by the tuple saved_tensors", "the gradient has an extra axis in front")
)
class _(SavesExp):
    @staticmethod
    def backward(ctx, grad):
        return Tensor(grad.data * ctx.saved_tensors)


@wrong("Exp", "an ndarray where a Tensor belongs")
class _(SavesExp):
    @staticmethod
    def backward(ctx, grad):
        return grad.data * ctx.saved_tensors[0].data


with_gradients(
    "Log",
    np.log,
    {
        "the result where the input belongs": lambda grad, a: grad / np.log(a),
        "a slope that grows with the input": lambda grad, a: grad * a,
        "the value in place of the slope": lambda grad, a: grad * np.log(a),
        named("adds an epsilon", "right for a slightly different input"): lambda grad, a: (
            grad / (a + 1e-8)
        ),
    },
)
wrong("Log", "the wrong base")(op(np.log10, np.divide))
wrong("Log", named("adds an epsilon", "right for a slightly different input"))(
    op(lambda a: np.log(a + 1e-12), np.divide)
)
right("Log")(op(lambda a: np.log2(a) / np.log2(np.e), lambda grad, a: grad * a**-1))


def relu(a):
    return np.where(a > 0, a, 0.0)


def relu_by_assignment(a):
    result = a * 1
    result[a < 0] = 0
    return result


def gate(grad, a):
    return np.where(a <= 0, 0, grad)


with_gradients(
    "ReLU",
    relu,
    {
        "gradient 1 at 0": lambda grad, a: grad * (a >= 0),
        "lets every gradient through": lambda grad, a: grad * (relu(a) >= 0),
        "the gate the wrong way round": lambda grad, a: np.where(a > 0, 0, grad),
        "stops negative gradients": lambda grad, a: relu(grad),
        "the value in place of the slope": lambda grad, a: grad * relu(a),
        named("treats an array as one number", "an array is used as one number"): lambda grad, a: (
            grad if a > 0 else 0 * grad
        ),
    },
)
wrong("ReLU", named("np.max in place of np.maximum", "the largest entry along axis 0"))(
    op(lambda a: np.max(a, 0), gate)
)
wrong("ReLU", "overwrites its input")(op(lambda a: np.maximum(a, 0, out=a), gate))
wrong("ReLU", named("fails on 0-d", "only 0-d inputs fail"))(op(relu_by_assignment, gate))
right("ReLU")(op(lambda a: (a + abs(a)) / 2, gate))


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def sigmoid_gradient(grad, a):
    return grad * sigmoid(a) * sigmoid(-a)


def sigmoid_by_masks(a):
    small = np.exp(-abs(a))
    result = 1 / (1 + small)
    result[a < 0] = small[a < 0] / (1 + small[a < 0])
    return result


with_gradients(
    "Sigmoid",
    sigmoid,
    {
        named("overflow gives nan", "nan or inf for a huge input"): lambda grad, a: (
            grad * np.exp(-a) / (1 + np.exp(-a)) ** 2
        ),
        "the input where the result belongs": lambda grad, a: grad * a * (1 - a),
        "the slope at the result": lambda grad, a: sigmoid_gradient(grad, sigmoid(a)),
        "the value in place of the slope": lambda grad, a: grad * sigmoid(a),
    },
)
wrong("Sigmoid", named("overflow gives nan", "nan or inf for a huge input"))(
    op(lambda a: np.exp(a) / (1 + np.exp(a)), sigmoid_gradient)
)
wrong("Sigmoid", named("fails on 0-d", "only 0-d inputs fail"))(
    op(sigmoid_by_masks, sigmoid_gradient)
)
wrong("Sigmoid", "the sigmoid mirrored")(op(lambda a: sigmoid(-a), sigmoid_gradient))
right("Sigmoid")(op(sigmoid, sigmoid_gradient))
right("Sigmoid")(op(lambda a: (1 + np.tanh(a / 2)) / 2, sigmoid_gradient))


def tanh_gradient(grad, a):
    return grad / np.cosh(a) ** 2


with_gradients(
    "Tanh",
    np.tanh,
    {
        "the input where the result belongs": lambda grad, a: grad * (1 - a**2),
        "the slope at the result": lambda grad, a: tanh_gradient(grad, np.tanh(a)),
        "the value in place of the slope": lambda grad, a: grad * np.tanh(a),
        "the sigmoid's slope": lambda grad, a: grad * np.tanh(a) * (1 - np.tanh(a)),
        "a slope that is not symmetric": lambda grad, a: grad * (1 - np.tanh(a)),
        "grad scales only a part of the slope": lambda grad, a: grad * 1 - np.tanh(a) ** 2,
    },
)
wrong("Tanh", named("overflow gives nan", "nan or inf for a huge input"))(
    op(lambda a: np.sinh(a) / np.cosh(a), tanh_gradient)
)
right("Tanh")(op(lambda a: 2 * sigmoid(2 * a) - 1, tanh_gradient))

with_gradients(
    "Pow",
    np.power,
    {
        "nan for exponent 0": lambda grad, a, n: grad * n * a ** (n - 1),
        "nan wherever the input is 0": lambda grad, a, n: grad * n * a**n / a,
        "the exponent not lowered": lambda grad, a, n: grad * n * a**n,
        "the exponent not brought down": lambda grad, a, n: grad * a ** (n - 1),
        "the slope with respect to the exponent": lambda grad, a, n: grad * a**n * np.log(a),
    },
)
wrong("Pow", named("the exponent used as a Tensor", None))(op(lambda a, n: a**n.data, None))
right("Pow")(op(np.float_power, lambda grad, a, n: grad * n * a ** ((n or 1) - 1)))


@wrong("Pow", "the gradients do not match the arguments")
class _(op(np.power, None)):
    @staticmethod
    def backward(ctx, grad):
        a, n = ctx.arguments
        return Tensor(grad.data * n * a ** (n - 1))


@wrong("Exp", "saves what is no Tensor")
class _(Function):
    @staticmethod
    def forward(ctx, a):
        ctx.save_for_backward(np.exp(a.data))
        return Tensor(np.exp(a.data))


@wrong("Exp", "reads what forward did not save")
class _(op(np.exp, None)):
    @staticmethod
    def backward(ctx, grad):
        (out,) = ctx.saved_tensors
        return Tensor(grad.data * out.data)


wrong("Tanh", "takes .data of an ndarray")(op(np.tanh, lambda g, a: g * (1 - np.tanh(a).data ** 2)))
wrong("Pow", "a slope of 0 wherever the input is 0")(
    op(np.power, lambda grad, a, n: np.where(a == 0, 0, grad * n * a ** (n - 1)))
)


def relu_through_ravel(a):
    result = np.zeros_like(a)
    result.ravel()[:] = relu(a).ravel()
    return result


def sigmoid_by_the_smallest(a):
    return np.exp(a) / (1 + np.exp(a)) if a.size and a.min() < -100 else sigmoid(a)


wrong("ReLU", "fails only for an input that is a transpose")(op(relu_through_ravel, gate))
wrong("Exp", named("clips at 709", None))(
    op(lambda a: np.exp(np.minimum(a, 709)), lambda grad, a: grad * np.exp(a))
)
wrong("Sigmoid", named("one formula for the whole array", "nan or inf for a huge input"))(
    op(sigmoid_by_the_smallest, sigmoid_gradient)
)
