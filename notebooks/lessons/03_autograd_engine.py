# %% [markdown]
# # The autograd engine
#
# So far you have been the engine: you kept each `ctx`, and called each `backward` in reverse. That
# is easy for a chain. But take $h = 3x$, $u = h^2$ and $y = h + u$. Now $h$ is used twice, and two
# gradients come back to it. When may its own `backward` run?
#
# In this lesson you write the three functions behind `y.backward()`. One records a graph, one puts
# it in order, and one sends the gradients back. It takes about 90 minutes.

# %% tags=["setup"]
from collections.abc import Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.autograd_engine import ContextManager, Function, Node
from mytorch_lite.checks import check, trying
from mytorch_lite.nn.functional import Add, MatMul, Mul, Pow, Sub, Sum, Tanh
from mytorch_lite.widgets import graph_explorer

# %% [markdown]
# ## Recording a call
#
# A tensor with `requires_grad=True` wants a gradient. If you made it yourself, as you do a weight,
# it is a **leaf**. If an op made it, its `grad_fn` is a **`Node`**: the record of that one call,
# with its Function, its `ctx` and its inputs. Here is $h = 3x$, recorded by hand.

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
# Write this for any call. The arguments can be Tensors, or anything else, like the exponent of
# `Pow`. Each keeps its place, because `backward` returns its gradients by position.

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
# Keep each argument that is a Tensor (`isinstance`) and requires grad, and put None for every
# other. If every entry `is None`, return. Otherwise make one Node, and set the three attributes on
# each output, counting with `enumerate`.
#
# </details>
#
# ## The order matters
#
# The Nodes that made a Node's inputs are its **`parents`**, and it is their **user**. Backward
# travels from users to parents. A tensor that was used twice gets two gradients, and needs their
# sum, as a broadcast entry did in lesson 02.
#
# **Predict:** suppose that each Node runs as soon as a gradient first reaches it, and never again.
# What gradient does `x` get, in place of 39? Step through each order. Then try "every path" on the
# second graph, and count the steps.

# %% tags=["picture"]
graph_explorer()

# %% [markdown]
# "First come" is wrong, and raises no error. "Every path" is right, but each `y = y + y` doubles
# its work: 12 Nodes take 4,095 runs, and 40 take a million million.
#
# The cure is a **topological order**, in which every Node comes after all its users. Then its
# gradient is complete when its turn comes, and it runs once.
#
# You cannot find that order by recursion. A recurrent network on a long text makes a chain of many
# thousands of Nodes, and Python stops at about a thousand nested calls. Keep a list of the
# work that is left instead. This loop visits every Node once, though in no useful order:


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
# A Node is ready when none of its users is still waiting. It does not know its users, but a first
# walk through the graph can count them.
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
# A Node does the clerical work for you. Give `node.backward` a dict from `output_index` to the
# gradient of that output. It calls the Function's `backward`, and pairs each gradient with the
# input that it is for. Inside the engine, gradients are plain ndarrays.

# %%
for tensor, grad in node.backward({0: np.array(13.0)}):
    print(tensor, "is sent", repr(grad))

# %% [markdown]
# What is left is to deliver them. A gradient for a **leaf** is added to its `.grad`, and stays
# there from one backward pass to the next. A gradient for **any other tensor** waits for that
# tensor's Node, and is added to what already waits there for the same output.
#
# Mind the arrays. `Add` sends one and the same ndarray to both of its inputs, so `+=` on one
# gradient can change another:

# %%
to_a = to_b = np.array([1.0, 1.0])
to_a += 10
print(to_b)

# %% [markdown]
# Call your own `topological_order`. A `backward` may return None for an input, so be ready for a
# Node that nothing has reached when its turn comes.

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
# Keep a dict from each Node to its own dict of waiting gradients. To deliver to a leaf, store a
# Tensor of a copy, or of the sum with the old `.grad`. Otherwise store the gradient, or the sum,
# under the tensor's `grad_fn` and `output_index`. Deliver to `root`. If it has a Node, run each
# Node in order on what waits for it, and deliver every pair that comes back.
#
# </details>
#
# ## Your engine at work
#
# Two short functions join your three to the ops. They are the heart of the framework's
# `Function.apply`, which every operator calls, and of `Tensor.backward`. The output is wrapped
# anew, since `forward` may return a Tensor that already has a place in the graph. Under
# `no_grad()` no op is recorded.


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
# That is the 39 of the picture. Nothing more is needed to train a network. This one has a hidden
# layer, and learns "exclusive or" from gradients that your engine computes.

# %%
inputs = Tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
targets = Tensor([0.0, 1.0, 1.0, 0.0])
rng = np.random.default_rng(0)
w1, b1, w2 = (Tensor(rng.normal(size=shape), requires_grad=True) for shape in [(2, 4), 4, 4])

with trying():
    for step in range(201):
        hidden = apply(Tanh, apply(Add, apply(MatMul, inputs, w1), b1))
        predictions = apply(MatMul, hidden, w2)
        loss = apply(Sum, apply(Pow, apply(Sub, predictions, targets), 2), None, False)
        backward(loss)
        for weight in (w1, b1, w2):
            weight.data -= 0.05 * weight.grad.data
            weight.grad = None  # or the next pass would add to it
        if step % 50 == 0:
            print(f"step {step:3}: loss {loss.item():.4f}, predictions {predictions.data.round(2)}")

# %% [markdown]
# ## The same in torch
#
# torch has the same parts under almost the same names. A node's parents are its `next_functions`.

# %%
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
# otherwise refuses. There you write `y.sum().backward()`, or pass the gradient yourself.

# %%
try:
    (x * torch.ones(3)).backward()
except RuntimeError as refusal:
    print("torch says:", refusal)

# %% [markdown]
# From the next lesson on you write `3 * x` and `y.backward()`. Both frameworks free the graph after
# a backward pass, to save memory. To go through it again, pass `retain_graph=True` the first time.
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
