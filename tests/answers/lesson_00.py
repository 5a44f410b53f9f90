import numpy as np

from tests.answers.registry import named, right, wrong


@wrong("cube_gradient", "forgets the chain rule")
def _(x, grad):
    return 3 * x**2


@wrong("cube_gradient", "the value in place of the slope")
def _(x, grad):
    return grad * x**3


@right("cube_gradient")
def _(x, grad):
    slopes = [3 * value * value for value in x.flat]
    return np.reshape(slopes, x.shape) * grad


@wrong("cube_gradient", named("takes a grad of zeros for none", None))
def _(x, grad):
    return 3 * x**2 * (grad if grad.any() else 1)
