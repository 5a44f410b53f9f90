"""From scores to probabilities, and to the loss of a prediction, without overflow."""

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.nn.validation import IGNORE, require_targets
from mytorch_lite.tensor import Tensor


class Softmax(Function):
    """Turns scores into weights that add up to 1, along the last axis."""

    @staticmethod
    def forward(ctx: ContextManager, scores: Tensor) -> Tensor:
        """Return a new Tensor of the same shape, which has one dim or more.

        A score may be as large as 1000 or as small as -1000. It may also be -inf, which gets
        weight 0, but every row has at least one finite score.
        """
        exps = np.exp(scores.data - scores.data.max(axis=-1, keepdims=True))
        ctx.weights = exps / exps.sum(axis=-1, keepdims=True)
        return Tensor(ctx.weights)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the weights, return the gradient of `scores`."""
        average = (ctx.weights * grad.data).sum(axis=-1, keepdims=True)
        return Tensor(ctx.weights * (grad.data - average))


class CrossEntropy(Function):
    """For each row of logits, -log of the probability that its softmax gives to the target."""

    @staticmethod
    def forward(ctx: ContextManager, logits: Tensor, targets: np.ndarray) -> Tensor:
        """From `logits` (N, V) and an integer ndarray `targets` (N,), return N losses, shape (N,).

        A target is a number from 0 to V - 1, or IGNORE: the loss of that row is 0. Logits may be
        anywhere from -1000 to 1000, and the losses must still be finite and right. So add no
        small number inside the logarithm.
        """
        require_targets(logits, targets)
        ctx.rows = np.flatnonzero(targets != IGNORE)
        ctx.columns = targets[ctx.rows]
        largest = logits.data.max(axis=1)
        ctx.exps = np.exp(logits.data - largest[:, None])
        ctx.totals = ctx.exps.sum(axis=1)

        shifted_target = logits.data[ctx.rows, ctx.columns] - largest[ctx.rows]
        losses = np.zeros_like(ctx.totals)
        losses[ctx.rows] = np.log(ctx.totals[ctx.rows]) - shifted_target
        return Tensor(losses)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        """Given `grad` (N,), return the gradient of `logits`, and None for `targets`.

        A row whose target is IGNORE gets zeros.
        """
        counted = np.zeros_like(grad.data)
        counted[ctx.rows] = grad.data[ctx.rows]
        grad_logits = ctx.exps * (counted / ctx.totals)[:, None]  # probabilities times grad
        grad_logits[ctx.rows, ctx.columns] -= counted[ctx.rows]
        return Tensor(grad_logits), None
