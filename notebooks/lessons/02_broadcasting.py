# %% [markdown]
# # Broadcasting
#
# Take `x + b`, where `x` has shape `(2, 3)` and `b` has shape `(3,)`. NumPy copies `b` to both rows
# of `x`. This is **broadcasting**, and networks use it all the time: `x` is a **batch** of two
# examples, one in each row, and the same **bias** `b` is added to each.
#
# On the way back, a gradient of shape `(2, 3)` arrives, but `b` needs a gradient of its own shape,
# `(3,)`. How do the six numbers become three?
#
# In this lesson you write the function that answers this, and then the ops behind `+`, `-`, `*`,
# `/`, `@` and `sum`. It takes about 75 minutes.

# %% tags=["setup"]
import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.validation import require_broadcastable, require_dims, require_multipliable
from mytorch_lite.widgets import broadcast_explorer

# %% [markdown]
# ## Copies forward, sums backward
#
# To broadcast two shapes, NumPy compares them from the **right**, and takes two steps. For `(2, 1)`
# and `(3,)`:
#
# 1. It **adds** axes of size 1 in front of the shorter shape: `(3,)` becomes `(1, 3)`.
# 2. It **stretches** each axis of size 1 to the other shape's size, by copying: `(2, 1)` and
#    `(1, 3)` both become `(2, 3)`.
#
# If you change an entry, all its copies change, and each of them changes the loss. So the gradient
# of an entry is the **sum** of the gradients of its copies.
#
# **Predict:** with `a` of shape `(2, 2)` and `b` of shape `(2,)`, is the gradient of `b` made of
# the sums of the rows, or of the columns? Type the shapes, and point at a cell to find its copies.

# %% tags=["picture"]
broadcast_explorer()

# %% [markdown]
# When the picture opens, it shows the shapes `(2, 1)` and `(3,)`. Here are their gradients in
# NumPy:

# %%
grad = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
print(grad.sum(axis=1, keepdims=True))  # for shape (2, 1): axis 1 was stretched, and stays
print(grad.sum(axis=0))  # for shape (3,): axis 0 was added, and goes

# %% [markdown]
# Your `unbroadcast` must find the axes to sum for any two shapes. One case is rare: an axis of size
# 1 can also be stretched to size 0, so that the result is empty. The entry was then never used, and
# its gradient is 0. NumPy's `sum` over an empty axis gives that 0, so you need no extra code.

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
# Sum away the first axis for as long as `grad` has more axes than `shape`. Then sum over every axis
# where `shape` has size 1, keeping that axis. Choose axes by their position, because two axes may
# have the same size.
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
# From here on, some stubs open with a `require_...` line. It raises a clear error if the arguments
# are bad, so your own code can assume that they are good. Leave it in place, and write below it.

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
# Increase `b` by 1. What happens to `a - b`?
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
# Now the slopes depend on the inputs, so the order of the two steps matters. Any entry may be 0,
# except that `Div` never divides by 0.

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
# The matrix product $Y = A B$ has the entries $Y_{ij} = \sum_k A_{ik} B_{kj}$. So $A_{ik}$ is used
# once for each column $j$ of the result, with the slope $B_{kj}$. As with copies, the gradients of
# all its uses add up. Write $G$ for the arriving gradient, which has the shape of $Y$. Then
#
# $$\frac{\partial L}{\partial A_{ik}} = \sum_j G_{ij} B_{kj}, \qquad \text{so} \qquad
# \frac{\partial L}{\partial A} = G B^\top, \qquad \text{and likewise} \qquad
# \frac{\partial L}{\partial B} = A^\top G.$$
#
# These two formulas are all that you need for two matrices. But `@` accepts two more kinds of
# input, on either side. You can turn both into matrices.
#
# - **A stack of matrices.** The last two axes are the matrix, and the axes before them broadcast.
#   So transpose only the last two, and unbroadcast each gradient.
# - **A vector.** On the left it counts as one row, and on the right as one column. NumPy then
#   removes that extra axis from the result, so `grad` does not have it either.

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
# A sum is the opposite of broadcasting. In $y = a_0 + a_1$, both entries have slope 1, so both get
# the gradient of $y$. In general, each entry gets a copy of the gradient of the total that it was
# added to.
#
# Broadcasting can make those copies, but it compares shapes from the right. If the sum removed an
# axis, the gradient may be copied along the wrong axis. With a square shape, you do not even get an
# error:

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
# A **linear layer** computes $x W + b$. Its **weights**, the matrix $W$ and the bias $b$, are the
# numbers that a network learns. Your ops are now enough to find their gradients. As a simple loss,
# we take the sum of the layer's outputs. `requires_grad=True` marks the Tensors whose gradients we
# want.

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

# %% tags=["slow"]
import torch

x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
weight = torch.full((2, 3), 0.5, requires_grad=True)
bias = torch.zeros(3, requires_grad=True)
(x @ weight + bias).sum().backward()
print(weight.grad, bias.grad, sep="\n")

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
#
# **Rubric.**
#
# - 1 point: finds 53, and says that each copy of `a` has its own slope, which must meet its own
#   entry of `grad` before the sum.
