# %% [markdown]
# # The autograd engine
#
# So far you have kept each `ctx` yourself, and called each `backward` in reverse order. An
# **autograd engine** does this automatically. For a chain it is easy. But take $h = 3x$, $u = h^2$
# and $y = h + u$. Now $h$ is used twice, and two gradients come back to it. When may its own
# `backward` run?
#
# In this lesson you write the three functions behind `y.backward()`. The first records each call of
# an op, and which results it used. These records form a **graph**. The second puts them in order,
# and the third sends the gradients back. At the end, your engine trains a small network. It takes
# about 90 minutes.

# %% tags=["setup"]
from collections.abc import Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager, Function, Node
from mytorch_lite.checks import check, debug, trying
from mytorch_lite.nn.functional import Add, MatMul, Mul, Pow, Sub, Sum, Tanh
from mytorch_lite.widgets import graph_explorer

# %% [markdown]
# ## Recording a call
#
# `requires_grad=True` on a tensor means that we want its gradient. There are two kinds of such
# tensors.
#
# - A **leaf** is one that you made yourself, such as a weight. Its `grad_fn` is None.
# - Any other was made by an op. Its `grad_fn` is a **`Node`**: the record of that one call, made by
#   `Node(function, ctx, inputs, outputs)`.
#
# Here is $h = 3x$, recorded by hand.

# %%
three, x = Tensor(3.0), Tensor(2.0, requires_grad=True)
ctx = ContextManager()
h = Mul.forward(ctx, three, x)

node = Node(Mul, ctx, [None, x], [h])  # None keeps the place of an argument that wants no gradient
h.requires_grad = True
h.grad_fn = node
h.output_index = 0  # some ops have several outputs, which share one Node
print(h)

# %% [markdown]
# Write `record`, which does this for any call. An argument can be a Tensor or anything else, like
# the exponent of `Pow`. The list of inputs has one entry for each argument, in the same order,
# because `backward` returns its gradients in that order.

# %% exercise="record"

# %% check="record" points=3

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Build the list of inputs first. It also tells you whether there is anything to record.
#
# </details>
# <details><summary>A plan</summary>
#
# Go through the arguments. Keep each one that is a Tensor (`isinstance`) and requires grad, and put
# None for every other. If you kept none, return. Otherwise make one Node, and set the three
# attributes on each output, counting with `enumerate`.
#
# </details>
#
# ## The order matters
#
# The Nodes that made a Node's inputs are its **`parents`**, and it is their **user**. In
# $y = h + u$, the Node of $y$ has two parents: the Nodes of $h$ and of $u$. The Node of $h$ has two
# users: those of $u$ and of $y$.
#
# The backward pass starts at the last result, the **root**, and goes from users to parents. To
# **run** a Node means to call its `backward`. A tensor that was used twice gets two gradients, and
# needs their sum, like a broadcast entry in lesson 02. At $x = 2$ we have $h = 6$. So $h$ gets 1
# from the sum and $2h = 12$ from the square, and $dy/dx = 3 \cdot 13 = 39$.
#
# **Predict:** suppose that each Node runs as soon as a gradient first reaches it, and never again.
# What gradient does `x` get, in place of 39? Step through each order. Then try "every path" on the
# second graph, and count the steps.

# %% tags=["picture"]
graph_explorer()

# %% [markdown]
# "First come" gives a wrong gradient, and no error tells you so. "Every path" runs a Node again for
# each gradient that reaches it. That is right, but each `y = y + y` doubles the work: 12 Nodes take
# 4,095 runs, and 40 take about $10^{12}$.
#
# The solution is a **topological order**: a list in which every Node comes after all its users.
# Here that is $y$, $u$, $h$. When a Node's turn comes, all its gradients have arrived, so it runs
# only once.
#
# Do not use recursion to find that order. A network that reads a long text makes a chain of many
# thousands of Nodes, and Python stops at about a thousand nested calls. Use a loop instead, with a
# list of the Nodes that you still have to visit. This loop visits every Node once, but not in a
# topological order:


# %%
def count_nodes(root):
    seen, unexplored = {root}, [root]  # Nodes can be set members and dict keys
    while unexplored:
        for parent in unexplored.pop().parents:
            if parent not in seen:
                seen.add(parent)
                unexplored.append(parent)
    return len(seen)


# %% [markdown]
# The check builds its own graphs, so this exercise does not need your `record`.

# %% exercise="topological_order"

# %% check="topological_order" points=4

# %% [markdown]
# <details><summary>A nudge</summary>
#
# A Node is ready to join the order when all its users have joined. A Node has no list of its users,
# but a first walk through the graph can count them.
#
# </details>
# <details><summary>A plan</summary>
#
# Walk the graph once, and count in a dict how often each Node is named as a parent. Then start with
# `root` as the only ready Node. Move a ready Node to the order, and take 1 from a parent's count
# each time that it names that parent. A parent whose count reaches 0 is ready.
#
# </details>
#
# ## Sending the gradients back
#
# `node.backward` runs one Node for you. Give it a dict from `output_index` to the gradient of that
# output. Most ops have one output, so the dict is `{0: gradient}`. It calls the Function's
# `backward`, and pairs each gradient with the input that it is for. Inside the engine, gradients
# are plain ndarrays. Here we send 13 to the Node of $h = 3x$ from above:

# %%
for tensor, grad in node.backward({0: np.array(13.0)}):
    print(tensor, "is sent", repr(grad))

# %% [markdown]
# Your job is to deliver each of these gradients to its tensor.
#
# - For a **leaf**, add it to the leaf's `.grad`. It stays there after the backward pass, and the
#   next pass adds to it.
# - For **any other tensor**, store it until the Node that made the tensor has its turn. If a
#   gradient is already stored for the same output of that Node, store their sum.
#
# Be careful with shared arrays. `Add` sends the same ndarray to both of its inputs, so `+=` on one
# gradient can change another:

# %%
to_a = to_b = np.array([1.0, 1.0])
to_a += 10
print(to_b)

# %% [markdown]
# Call your own `topological_order`. A `backward` may return None for an input, so a Node may have
# received no gradient when its turn comes. You may skip such a Node, or give it an empty dict:
# the gradients are the same either way.

# %% exercise="run_backward"

# %% check="run_backward" points=5

# %% [markdown]
# <details><summary>A nudge</summary>
#
# Write a small inner function that delivers one gradient to one tensor, leaf or not. `root` gets
# its gradient in the same way as every other tensor.
#
# </details>
# <details><summary>A plan</summary>
#
# Keep a dict from each Node to its own dict of waiting gradients. To deliver to a leaf that has no
# `.grad` yet, store a Tensor of a copy. If it has one, add to that. For any other tensor, store the
# gradient, or a new array with the sum, under the tensor's `grad_fn` and `output_index`. Deliver to
# `root`. If it has a Node, run each Node in order on what waits for it, and deliver every pair that
# comes back.
#
# </details>
#
# ## Your engine at work
#
# Two short functions connect your three to the ops. They are simple versions of the framework's
# `Function.apply`, which every operator calls, and of `Tensor.backward`.
#
# `apply` makes a new Tensor for the output, because `forward` may return a Tensor that is already
# in the graph. Inside `with no_grad():` the framework records no ops.


# %%
def apply(function, *args):
    ctx = ContextManager()
    output = Tensor(function.forward(ctx, *args).data)
    record(function, ctx, args, (output,))
    return output


def backward(root):
    with no_grad():  # sums of gradients need no graph
        run_backward(root, np.ones(root.shape))


with trying():
    x = Tensor(2.0, requires_grad=True)
    h = apply(Mul, Tensor(3.0), x)
    y = apply(Add, h, apply(Pow, h, 2))
    backward(y)
    print("order:", topological_order(y.grad_fn))
    print("dy/dx:", x.grad)

# %% [markdown]
# That is the 39 from the picture.
#
# ## Gradient descent
#
# To **train** is to change the weights so that the loss gets smaller. The gradient of a weight says
# how the loss changes when that weight grows. So we take a small step in the opposite direction,
# and repeat:
#
# $$w \leftarrow w - \text{learning rate} \cdot \frac{\partial L}{\partial w}$$
#
# This is **gradient descent**. The **learning rate** is a small number that sets the size of the
# steps. Take $L = (w - 3)^2$, which is smallest at $w = 3$. At $w = 0$ the gradient is $-6$, so a
# learning rate of 0.25 moves $w$ to 1.5:

# %%
with trying():
    w = Tensor(0.0, requires_grad=True)
    for _ in range(4):
        backward(apply(Pow, apply(Sub, w, Tensor(3.0)), 2))
        print(f"w = {w.item():.3f}, gradient = {w.grad.item():.3f}")
        w.data -= 0.25 * w.grad.data
        w.grad = None  # or the next backward pass would add to it

# %% [markdown]
# ## A network that learns
#
# We want a network that takes two inputs, each 0 or 1, and gives 1 if they differ and 0 if they are
# equal. This function is called "exclusive or". A linear layer, $x W + b$, cannot compute it: the
# first input must raise the result when the second is 0, and lower it when the second is 1.
#
# So we use two layers, with a tanh between them:
#
# $$\text{hidden} = \tanh(x W_1 + b_1), \qquad \text{prediction} = \text{hidden} \cdot w_2$$
#
# The first is a **hidden layer**: its four numbers are neither inputs nor outputs, and training
# decides what they mean. Without the tanh, the two layers together would be linear again. The right
# answers are called **targets**, and the loss is the sum of the squared differences between
# predictions and targets.

# %%
inputs = Tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
targets = Tensor([0.0, 1.0, 1.0, 0.0])
rng = np.random.default_rng(0)
w1, b1, w2 = (Tensor(rng.normal(size=shape), requires_grad=True) for shape in [(2, 4), 4, 4])
learning_rate, losses = 0.05, []

with trying():
    for step in range(201):
        hidden = apply(Tanh, apply(Add, apply(MatMul, inputs, w1), b1))
        predictions = apply(MatMul, hidden, w2)
        loss = apply(Sum, apply(Pow, apply(Sub, predictions, targets), 2), None, False)
        backward(loss)
        for weight in (w1, b1, w2):
            weight.data -= learning_rate * weight.grad.data
            weight.grad = None
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"step {step:3}: loss {loss.item():.3g}, predictions {predictions.data.round(2)}")

# %% [markdown]
# A plot of the loss at each step is called a **loss curve**. It is the first thing to look at when
# you train.
#
# To see the small values, set `log=True` in the next cell.
#
# **Predict, then try:** how does the curve change with a `learning_rate` of 0.005? And with 0.2?
# Change it in the cell above, and run both cells again.

# %% tags=["slow"]
from mytorch_lite.widgets import line_plot

line_plot(losses, "step", "loss", log=False)

# %% [markdown]
# With steps that are too small, the loss falls slowly. With steps that are too large, the weights
# jump past their best values, and the loss can even grow.
#
# ## The same in torch
#
# torch has the same parts under almost the same names. A node's parents are its `next_functions`.

# %% tags=["slow"]
import torch

x = torch.tensor(2.0, requires_grad=True)
h = 3 * x
y = h + h**2
print(y.grad_fn.name(), "has the parents", [node.name() for node, _ in y.grad_fn.next_functions])
y.backward()
print("dy/dx:", x.grad)

# %% [markdown]
# One thing differs. Without an argument, our `backward()` starts from ones for a result of **any
# shape**, which gives the gradient of its sum. torch does so only for a single number, and
# otherwise raises an error. In torch you write `y.sum().backward()`, or pass the gradient yourself.

# %% tags=["slow"]
try:
    (x * torch.ones(3)).backward()
except RuntimeError as refusal:
    print("torch says:", refusal)

# %% [markdown]
# From the next lesson on, the framework's engine does this work: `Mul.apply(a, b)`, or just
# `a * b`, runs an op and records it, and `y.backward()` sends the gradients back. Both frameworks
# free the graph after a backward pass, to save memory. To go through it again, pass
# `retain_graph=True` the first time.
#
# ## A question
#
# A friend's engine runs each Node once, in order of distance from the root, nearest first. It
# passes their tests on chains, and on `x * x`. Give an expression that it gets wrong, and say why.

# %% [markdown] question="why_topological" points=1
# Any in which a result is used along a short path and a longer one, such as $y = h + \tanh(h^2)$
# with $h = 3x$. The Node of $h$ is one step from the root, and the Node of $h^2$ is two. So $h$
# runs first, with only the gradient from the sum. The part that comes through the square arrives
# too late, and never reaches $x$. A Node must wait for all its users, however far away they are.
#
# **Rubric.**
#
# - 1 point: gives an expression in which the result of an op (not a leaf) is used along a shorter
#   and a longer path, and says that its Node can run before all its gradients have arrived.
