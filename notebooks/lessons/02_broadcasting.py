# %% [markdown]
# # Broadcasting
#
# A layer adds one bias of shape `(3,)` to a batch of shape `(2, 3)`. NumPy copies the bias to
# both rows without being asked. On the way back, a gradient of shape `(2, 3)` arrives, and the
# bias needs one of shape `(3,)`. What becomes of the six numbers?
#
# In this lesson you write the function that answers this, and then the ops behind `+`, `-`, `*`,
# `/`, `@` and `sum`. It takes about 75 minutes.

# %% tags=["setup"]
import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, trying
from mytorch_lite.validation import require_broadcastable, require_dims, require_multipliable
from mytorch_lite.widgets import broadcast_explorer

# %% [markdown]
# ## Copies forward, sums backward
#
# NumPy lines two shapes up at the **right**. Then it **adds** axes in front of the shorter one,
# and **stretches** each size of 1 to the other's size. Both steps copy entries. An entry moves
# the loss through every one of its copies, so its gradient is the **sum** of theirs.
#
# **Predict:** with `a` of shape `(2, 2)` and `b` of shape `(2,)`, is the gradient of `b` made of
# the sums of the rows, or of the columns? Type the shapes, and point at a cell to find its copies.

# %% tags=["picture"]
broadcast_explorer()

# %% [markdown]
# Here are the two gradients that the picture opens with. Your `unbroadcast` must find such axes for
# any shapes, even where a size of 1 was stretched to 0: the sum of no copies is 0.

# %%
grad = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
print(grad.sum(axis=1, keepdims=True))  # for shape (2, 1): axis 1 was stretched, and stays
print(grad.sum(axis=0))  # for shape (3,): axis 0 was added, and goes

# %% exercise="unbroadcast"

# %% check="unbroadcast" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Undo the two steps one after the other. How many axes were added, and where are they? Once they
# are gone, the two shapes have the same length.
#
# </details>
# <details><summary>A plan</summary>
#
# Sum away the first axis for as long as `grad` has more axes than `shape`. Then sum over every
# axis where `shape` has size 1, keeping that axis. Go by position, never by looking for a size.
#
# </details>

# %% [markdown]
# The same picture, with your results in the last column:

# %% tags=["picture"]
broadcast_explorer(unbroadcast)

# %% [markdown]
# ## Ops with two inputs
#
# An op with two inputs returns two gradients, in the order of the inputs. Each takes two steps:
#
# 1. Multiply `grad` by the slope for that input, **at the shape of the result**.
# 2. Unbroadcast the product to the shape of that input.
#
# Here is $a^2 + b^2$. As in lesson 01, it computes on `.data` and changes no array that it got.


# %%
class SumOfSquares(Function):
    @staticmethod
    def forward(ctx, a, b):
        ctx.save_for_backward(a, b)
        return Tensor(a.data**2 + b.data**2)

    @staticmethod
    def backward(ctx, grad):
        a, b = ctx.saved_tensors
        grad_a = unbroadcast(grad.data * 2 * a.data, a.shape)
        grad_b = unbroadcast(grad.data * 2 * b.data, b.shape)
        return Tensor(grad_a), Tensor(grad_b)


with trying():
    ctx = ContextManager()
    print(SumOfSquares.forward(ctx, Tensor([1.0, 2.0, 3.0]), Tensor(5.0)))
    print(SumOfSquares.backward(ctx, Tensor([1.0, 1.0, 1.0])))  # b has three copies

# %% [markdown]
# ### Add and Sub
#
# From here on, some stubs open with a `require_...` line. It refuses bad arguments with a clear
# error, so that you don't have to. Leave it in place.

# %% exercise="Add"

# %% check="Add" part="forward" points=1

# %% check="Add" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Both slopes are 1, so only the second step is left.
#
# </details>
# <details><summary>A plan</summary>
#
# `backward` needs the two shapes and none of the numbers. Put the shapes on `ctx`, and unbroadcast
# the whole gradient to each.
#
# </details>

# %% exercise="Sub"

# %% check="Sub" part="forward" points=1

# %% check="Sub" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Raise `b` by 1. What happens to `a - b`?
#
# </details>
# <details><summary>A plan</summary>
#
# Follow your `Add`, with a slope of -1 for the second input.
#
# </details>
#
# ### Mul and Div
#
# Now the slopes depend on the inputs, so the order of the two steps matters. Entries of `a` may
# be 0. In `Div`, those of `b` never are.

# %% exercise="Mul"

# %% check="Mul" part="forward" points=1

# %% check="Mul" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Hold `b` fixed. Then `a * b` is a straight line in `a`. How steep is it?
#
# </details>
# <details><summary>A plan</summary>
#
# Save both inputs. For each, multiply the gradient by the other, and unbroadcast last.
#
# </details>

# %% exercise="Div"

# %% check="Div" part="forward" points=1

# %% check="Div" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write $a / b$ as $a \, b^{-1}$, and use the power rule for $b$.
#
# </details>
# <details><summary>A plan</summary>
#
# Follow your `Mul`, with the slopes $1 / b$ for the first input and $-a / b^2$ for the second.
#
# </details>
#
# ## MatMul
#
# In $Y = A B$, the entry $A_{ik}$ is used once for each column $j$, where it is multiplied by
# $B_{kj}$. Once more the uses add up. With $G$ for the arriving gradient,
#
# $$\frac{\partial L}{\partial A_{ik}} = \sum_j G_{ij} B_{kj}, \qquad \text{so} \qquad
# \frac{\partial L}{\partial A} = G B^\top, \qquad \text{and likewise} \qquad
# \frac{\partial L}{\partial B} = A^\top G.$$
#
# That settles two matrices. `@` accepts two more kinds of input, on either side, and both come
# back to this case.
#
# - **A stack of matrices.** The last two axes are the matrix, and the axes before them broadcast.
#   So transpose only the last two, and unbroadcast each gradient.
# - **A vector.** On the left it counts as one row, and on the right as one column. That extra
#   axis is then left out of the result, and so `grad` lacks it too.

# %%
for a_shape, b_shape in [((5, 2, 3), (3, 4)), ((3,), (3, 4)), ((2, 3), (3,)), ((3,), (3,))]:
    print(a_shape, "@", b_shape, "gives", (np.ones(a_shape) @ np.ones(b_shape)).shape)

stack = np.ones((5, 2, 3))
print(".T reverses all axes:", stack.T.shape, " .mT swaps the last two:", stack.mT.shape)

# %% exercise="MatMul"

# %% check="MatMul" part="forward" points=1

# %% check="MatMul" part="backward" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Get two matrices right, then stacks. For vectors, don't look for new formulas: give `a`, `b` and
# `grad` the missing axes, so that all three are matrices or stacks.
#
# </details>
# <details><summary>A plan</summary>
#
# If `b` is a vector, give it and `grad` a new last axis. After that, if `a` is a vector, give it
# and `grad` a new axis before the last (`np.expand_dims`). Apply the two formulas. Unbroadcast each
# gradient to the shape of its matrix, and then reshape it to the shape that the input really has.
#
# </details>
#
# ## Sum
#
# A sum is broadcasting in reverse. It adds entries up on the way forward, each with slope 1. So on
# the way back, each entry gets a copy of the gradient of the total that it went into.
#
# Broadcasting can make those copies, but it lines shapes up at the right. If the sum removed an
# axis, the gradient may land on the wrong one, and a square shape raises no error:

# %%
grad = np.array([10.0, 20.0])  # for the sums of the two rows of a (2, 2) array
print(np.broadcast_to(grad, (2, 2)), "is wrong: all of row 0 went into the first sum")
print(np.broadcast_to(grad.reshape(2, 1), (2, 2)), "is right")

# %% exercise="Sum"

# %% check="Sum" part="forward" points=1

# %% check="Sum" part="backward" points=2

# %% [markdown]
# <details><summary>A nudge</summary>
#
# With `keepdims=True`, `grad` has a size of 1 wherever an axis was summed, and broadcasts the right
# way. Can you give it that shape in the other case too?
#
# </details>
# <details><summary>A plan</summary>
#
# Keep the input's shape, `axis` and `keepdims` on `ctx`. If axes were named and removed, put them
# back: `np.expand_dims` takes tuples and negative axes, as `sum` does. Broadcast to the input's
# shape. `forward` got three arguments, so return three entries.
#
# </details>
#
# ## A layer, by hand
#
# Your ops are now enough for a linear layer, $x W + b$, and a loss that sums its outputs.

# %%
x = np.array([[1.0, 2.0], [3.0, 4.0]])
weight, bias = np.full((2, 3), 0.5), np.zeros(3)

with trying():
    first, second, third = ContextManager(), ContextManager(), ContextManager()
    product = MatMul.forward(first, Tensor(x), Tensor(weight, requires_grad=True))
    outputs = Add.forward(second, product, Tensor(bias, requires_grad=True))
    loss = Sum.forward(third, outputs, None, False)

    grad_outputs, _, _ = Sum.backward(third, Tensor(1.0))
    grad_product, grad_bias = Add.backward(second, grad_outputs)
    _, grad_weight = MatMul.backward(first, grad_product)
    print(grad_weight, grad_bias, sep="\n")

# %% [markdown]
# ## The same in torch
#
# torch broadcasts by NumPy's rules. Its name for `unbroadcast` is `Tensor.sum_to_size`.

# %%
import torch

torch_weight = torch.tensor(weight, requires_grad=True)
torch_bias = torch.tensor(bias, requires_grad=True)
(torch.tensor(x) @ torch_weight + torch_bias).sum().backward()
print(torch_weight.grad, torch_bias.grad, sep="\n")

# %% [markdown]
# ## A question
#
# In `a * b`, let `a` be `[2]` and `b` be `[3, 5]`, and let `grad` be `[1, 10]`. What is the
# gradient of `a`? Why can you not get it by unbroadcasting `grad` first and multiplying afterwards?

# %% [markdown] question="why_sum_last" points=1
# It is `[53]`, from $1 \cdot 3 + 10 \cdot 5$. The two copies of `a` were multiplied by different
# entries of `b`, so each has a slope of its own, which belongs with its own entry of `grad`.
# Unbroadcasting first leaves only the total, 11, and no longer tells how much of it goes with the 3
# and how much with the 5.
