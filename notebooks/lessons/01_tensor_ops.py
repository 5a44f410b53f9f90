# %% [markdown]
# # Tensor ops
#
# A neural network learns by making one number smaller: its **loss** $L$, which measures how wrong
# it is. For that it needs the derivative of $L$ with respect to each number that went in. These
# derivatives are called **gradients**.
#
# The loss is a long chain of small operations, such as $L = \log(\tanh(x^2))$. Nobody
# differentiates the whole chain at once. Each operation, or **op**, knows only its own derivative,
# which we call its **slope**. The chain rule multiplies the slopes together.
#
# In this lesson you write six ops, each with its gradient. It takes about 45 minutes.

# %% tags=["setup"]
import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.widgets import derivative_explorer

# %% [markdown]
# ## An op has two halves
#
# A **`Tensor`** wraps an ndarray: `Tensor(array)` makes one, and `.data` gives the array back. An
# op is a subclass of **`Function`** with two methods, which take and return Tensors. They are
# marked `@staticmethod`, so they have no `self`.
#
# - `forward(ctx, a)` computes the result, $y = f(a)$.
# - `backward(ctx, grad)` gets `grad`, which is $\partial L / \partial y$ for some loss $L$. It
#   returns $\partial L / \partial a$, which is `grad` times the slope $f'(a)$.
#
# `backward` runs much later, and does not get `a` as an argument. So `forward` saves what
# `backward` will need on **`ctx`** (short for context). Each use of the op has a `ctx` of its own.
# Here is a whole op, the sine.


# %%
class Sin(Function):
    @staticmethod
    def forward(ctx, a):
        ctx.save_for_backward(a)
        return Tensor(np.sin(a.data))

    @staticmethod
    def backward(ctx, grad):
        (a,) = ctx.saved_tensors  # always a tuple
        return Tensor(grad.data * np.cos(a.data))


ctx = ContextManager()
print(Sin.forward(ctx, Tensor([0.0, np.pi / 3])))
print(Sin.backward(ctx, Tensor([10.0, 10.0])))  # the slopes are 1 and 0.5

# %% [markdown]
# ## Exp
#
# Write $y = e^a$ in the same way. Three rules hold for every op:
#
# 1. Compute on `.data`, and wrap what you return. `a * b` on Tensors would itself run an op.
# 2. Take any shape, also `()`, which holds a single number.
# 3. Do not change an array that you were given or have returned, with `*=` for example. Other ops
#    still need its values.
#
# If a check fails and you do not see why, run `debug(Exp)` in a new cell, as lesson 00 shows.

# %% exercise="Exp"

# %% check="Exp" part="forward" points=1

# %% check="Exp" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The slope of $e^a$ is a number that `forward` has just computed.
#
# </details>
# <details><summary>A plan</summary>
#
# `ctx` can save any Tensor, also the result. Save that before you return it. In `backward`, take it
# out again and multiply it by the arriving gradient.
#
# </details>
#
# ## What backward returns
#
# The picture calls an op's `forward` and `backward`, as we did above, and draws the results on top
# of the expected curves. On the left, the slope of the straight line is what `backward` returns,
# divided by `grad`. If `backward` is right, this line is the tangent of the curve.
#
# **Predict:** what happens to each side when the arriving `grad` changes from 1 to -2? Then try it,
# and choose your `Exp` from the list.

# %% tags=["picture"]
derivative_explorer(Sin, Exp)

# %% [markdown]
# The left side stays as it is, and the right side is multiplied by -2. With `grad` at 1, a
# `backward` that ignores `grad` looks right. That is why the checks send random gradients.
#
# ## Log
#
# Next is the natural logarithm, for positive inputs. Decide first what `backward` will need: the
# input, or the result?

# %% exercise="Log"

# %% check="Log" part="forward" points=1

# %% check="Log" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The slope of $\log a$ is $1 / a$.
#
# </details>
# <details><summary>A plan</summary>
#
# Save the input, as `Sin` does. In `backward`, divide the arriving gradient by it. Add no small
# constant for safety: torch doesn't, and the check tries a very small input.
#
# </details>
#
# ## ReLU
#
# $\mathrm{ReLU}(a) = \max(a, 0)$ keeps positive entries and turns the others into 0. At exactly 0
# it has a corner and no slope, so a framework must choose one. torch chooses 0, and so do we. An
# input of exactly 0 is common: an earlier ReLU, for example, returns many zeros.

# %% exercise="ReLU"

# %% check="ReLU" part="forward" points=1

# %% check="ReLU" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The slope is 1 or 0, so each entry of `grad` is either kept or replaced by 0. Which decides that:
# the sign of `grad`, or the sign of the input?
#
# </details>
# <details><summary>A plan</summary>
#
# Save the input. NumPy has an entry-by-entry maximum. In `backward`, compare the input with 0, and
# let `np.where` choose between the gradient and 0.
#
# </details>
#
# ## Sigmoid and Tanh
#
# These two ops turn any number into one within a fixed range. Lessons 09 and 10 build networks from
# them. The slope of each can be computed from its own result, $y$:
#
# | op | result | range | slope |
# |:--|:--|:--|:--|
# | Sigmoid | $y = 1 / (1 + e^{-a})$ | 0 to 1 | $y \, (1 - y)$ |
# | Tanh | $y = \tanh a$ | -1 to 1 | $1 - y^2$ |
#
# Both must work for inputs as large as 1000 and -1000. Formulas that are equal on paper can differ
# there, because a float64 cannot hold $e^{1000}$:

# %%
with np.errstate(all="ignore"):
    huge = np.exp(1000.0)
    print(huge, 1 / (1 + huge), huge / (1 + huge))

# %% [markdown]
# `inf` is infinity. It can be harmless in the middle of a formula, since `1 / inf` is 0, and
# NumPy's warning about it costs you no points. But `inf / inf` is `nan`, "not a number", and
# everything that is computed from a `nan` is `nan` too.

# %% exercise="Sigmoid"

# %% check="Sigmoid" part="forward" points=1

# %% check="Sigmoid" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Follow your formula by hand for 1000 and for -1000. Does it ever divide `inf` by `inf`?
#
# </details>
# <details><summary>A plan</summary>
#
# The formula in the table never does. Save its result, and build the slope from that alone, with no
# second exponential.
#
# </details>

# %% exercise="Tanh"

# %% check="Tanh" part="forward" points=1

# %% check="Tanh" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Don't build it from exponentials. NumPy has this function, and it is safe for any input.
#
# </details>
# <details><summary>A plan</summary>
#
# Follow your `Sigmoid`: save the result, and take the slope from the table.
#
# </details>
#
# ## Pow: an argument that is not a Tensor
#
# `Pow.forward(ctx, a, exponent)` computes $a^n$, where $n$ is a plain Python number. That brings
# two new rules.
#
# - `save_for_backward` is for Tensors. Anything else goes on `ctx` as an attribute, under a name
#   that you choose.
# - `backward` returns a tuple with **one entry for each argument** of `forward` after `ctx`, in the
#   same order. An argument that is not a Tensor gets `None`.
#
# This op multiplies by a plain number, and follows both rules:


# %%
class Scale(Function):
    @staticmethod
    def forward(ctx, a, factor):
        ctx.factor = factor
        return Tensor(a.data * factor)

    @staticmethod
    def backward(ctx, grad):
        return Tensor(grad.data * ctx.factor), None


# %% [markdown]
# The slope of $a^n$ is $n \, a^{n-1}$, with one exception. $a^0$ is the constant 1, so its slope is
# 0 everywhere. But for $n = 0$ and $a = 0$ the formula gives $0 \cdot \infty$, which is `nan`.

# %% exercise="Pow"

# %% check="Pow" part="forward" points=1

# %% check="Pow" part="backward" points=1

# %% [markdown]
# <details><summary>A nudge</summary>
#
# `backward` needs two things from `forward`, and only one of them is a Tensor.
#
# </details>
# <details><summary>A plan</summary>
#
# Save the input, and put the exponent on `ctx`. In `backward`, an exponent of 0 gives zeros in the
# input's shape, and any other follows the power rule. Either way, return two entries.
#
# </details>
#
# ## Your six ops
#
# **Predict:** what is the largest slope that `Sigmoid` ever has? A gradient goes back through ten
# sigmoids in a row, and each multiplies it by that slope or less. How much of it is left?

# %% tags=["picture"]
derivative_explorer(Sigmoid, Tanh, ReLU, Exp, Log, Pow)

# %% [markdown]
# The largest slope is $1/4$, so at most $(1/4)^{10}$ is left: about one millionth. You will meet
# such shrinking gradients again in lesson 09.
#
# Now differentiate $L = \log(\tanh(x^2))$. Run the forwards in order, each with a `ctx` of its own.
# Then run the backwards in reverse, and hand each the gradient that the one before it returned. The
# first gradient is $\partial L / \partial L = 1$.
#
# This example uses your answers. `with trying():` shows a short note in place of an error if they
# are not ready. `.item()` gives the single number in a Tensor.

# %%
with trying():
    first, second, third = ContextManager(), ContextManager(), ContextManager()
    square = Pow.forward(first, Tensor(0.5), 2)
    squashed = Tanh.forward(second, square)
    loss = Log.forward(third, squashed)

    grad = Log.backward(third, Tensor(1.0))
    grad = Tanh.backward(second, grad)
    grad, _ = Pow.backward(first, grad)
    print(f"L = {loss.item():.4f}, dL/dx = {grad.item():.4f}")

# %% [markdown]
# ## The same in torch
#
# torch keeps the three `ctx`s and makes the three calls for you, as your own engine will in lesson
# 03. To add an op to torch, you subclass `torch.autograd.Function` just as you did here.

# %% tags=["slow"]
import torch

x = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
loss = torch.log(torch.tanh(x**2))
loss.backward()
print(f"L = {loss.item():.4f}, dL/dx = {x.grad.item():.4f}")

# %% [markdown]
# ## A question
#
# `Sin` could keep its input on the class, as `Sin.a = a`, and do without `ctx`. Give an expression
# whose gradient would then be wrong, and say why.
#
# To write your answer, click once on the next cell and press **Enter**.

# %% [markdown] question="why_ctx" points=1
# Any expression that uses the op twice, such as $\sin(\sin x)$. Both forwards run before either
# backward, so the second overwrites the input that the first kept. The inner sine's backward then
# multiplies by $\cos(\sin x)$, in place of $\cos x$. A `ctx` belongs to one use of the op, so no
# other use can overwrite it.
#
# **Rubric.**
#
# - 1 point: gives an expression that uses `Sin` twice, on different inputs, and says that the
#   second `forward` overwrites what the first one's `backward` needs.
