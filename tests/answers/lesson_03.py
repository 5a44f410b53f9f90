from collections import Counter, defaultdict, deque
from graphlib import TopologicalSorter

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import Node
from tests.answers.masters import model_answers
from tests.answers.registry import equivalent, named, right, wrong

topological_order = model_answers("03_autograd_engine").topological_order

equivalent("only the layout in memory differs", "run_backward: tensor.grad = Tensor(grad.copy())")


def wants_grad(arg):
    return getattr(arg, "requires_grad", False)


def kept(args, keep=wants_grad):
    return [arg if keep(arg) else None for arg in args]


def link(node, outputs):
    for i in range(len(outputs)):
        outputs[i].grad_fn, outputs[i].output_index, outputs[i].requires_grad = node, i, True


def recorder(inputs=kept, needed=lambda args: any(map(wants_grad, args)), link=link):
    def record(function, ctx, args, outputs):
        if needed(args):
            link(Node(function, ctx, inputs(args), outputs), outputs)

    return record


def link_without_index(node, outputs):
    for output in outputs:
        output.grad_fn, output.requires_grad = node, True


def link_without_flag(node, outputs):
    for i, output in enumerate(outputs):
        output.grad_fn, output.output_index = node, i


def link_separately(node, outputs):
    link(node, outputs)
    for output in outputs:
        output.grad_fn = Node(node.function, node.ctx, node.inputs, [output])


def link_and_clear(node, outputs):
    link(node, outputs)
    for tensor in node.inputs:
        if tensor is not None:
            tensor.grad = None


def link_without_parents(node, outputs):
    late = Node(node.function, node.ctx, [], outputs)
    late.inputs += node.inputs
    link(late, outputs)


def is_tensor(arg):
    return isinstance(arg, Tensor)


right("record")(recorder())
for mistake, change in {
    named("gradients and arguments misaligned", "inputs and args do not line up"): {
        "inputs": lambda args: kept(filter(is_tensor, args))
    },
    named(
        "records a node when nothing requires grad",
        "an output joins the graph when nothing requires grad",
    ): {"needed": lambda args: True},
    named("needs every argument to require grad", "no node, though an argument requires grad"): {
        "needed": lambda args: all(map(wants_grad, args))
    },
    named("keeps an input that needs no gradient", "inputs holds what needs no gradient"): {
        "inputs": lambda args: kept(args, is_tensor)
    },
    named("links only to leaves", "an earlier op's result is left out of inputs"): {
        "inputs": lambda args: kept(args, lambda a: wants_grad(a) and a.is_leaf)
    },
    named("a copy in place of the input", "inputs holds another object than the argument"): {
        "inputs": lambda args: [Tensor(a.data, True) for a in args]
    },
    named("takes every argument for a Tensor", "an argument that is no Tensor is used as one"): {
        "inputs": lambda args: kept(args, lambda a: a.requires_grad)
    },
    named("a Tensor used as a truth value", "a Tensor is used as a truth value"): {
        "needed": lambda args: any(kept(args))
    },
    "an output without its node": {"link": lambda node, outputs: link(node, outputs[:1])},
    named("a node for each output", "the outputs do not share a node"): {"link": link_separately},
    named("changes its arguments", "an argument is changed"): {
        "link": lambda node, outputs: link(node, node.inputs)
    },
    named("output_index not set", "a later output has output_index 0"): {
        "link": link_without_index
    },
    named("clears a .grad", "an argument is changed"): {"link": link_and_clear},
    named("fills inputs too late", None): {"link": link_without_parents},
    named("skips empty outputs", None): {
        "link": lambda node, outputs: link(node, [x for x in outputs if x.data.size])
    },
    named("tells the Node of one output", None): {
        "link": lambda n, outputs: link(Node(n.function, n.ctx, n.inputs, outputs[:1]), outputs)
    },
    "the output does not require grad": {"link": link_without_flag},
}.items():
    wrong("record", mistake)(recorder(**change))


wrong("record", named("puts every argument in inputs", "inputs holds what needs no gradient"))(
    recorder(inputs=list)
)


@wrong(
    "record",
    named(
        "records a node when nothing requires grad",
        "an output joins the graph when nothing requires grad",
    ),
)
def _(function, ctx, args, outputs):
    for output in outputs:
        output.requires_grad = True
    recorder()(function, ctx, args, outputs)


def breadth_first(root):
    order, seen = [root], {root}
    for node in order:
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                order.append(parent)
    return order


def every_visit(root):
    visits = [root]
    for node in visits:
        visits += node.parents
    return visits


def parents_first(root):
    finished, seen, stack = [], {root}, [(root, iter(root.parents))]
    while stack:
        _, parents = stack[-1]
        parent = next((parent for parent in parents if parent not in seen), None)
        if parent is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(parent)
            stack.append((parent, iter(parent.parents)))
    return finished


@right("topological_order")
def _(root):
    return parents_first(root)[::-1]


@right("topological_order")
def _(root):
    sorter = TopologicalSorter({node: node.parents for node in breadth_first(root)})
    return list(sorter.static_order())[::-1]


wrong(
    "topological_order",
    named("a node before one of its users", "a node comes before one of its users"),
)(lambda root: breadth_first(root))
wrong(
    "topological_order",
    named("the order of the forward pass", "every node comes after its parents"),
)(lambda root: parents_first(root))
wrong(
    "topological_order", named("walks a shared node again for each path", "a node is listed twice")
)(lambda root: every_visit(root))


@wrong(
    "topological_order",
    named("walks every path, and then drops repeats", "too slow on a graph with many paths"),
)
def keeps_the_last_visit(root):
    return list(dict.fromkeys(reversed(every_visit(root))))[::-1]


@wrong(
    "topological_order",
    named("a node before one of its users", "a node comes before one of its users"),
)
def marks_a_node_when_it_is_pushed(root):
    finished, seen, stack = [], {root}, [(root, False)]
    while stack:
        node, explored = stack.pop()
        if explored:
            finished.append(node)
        else:
            new = [parent for parent in dict.fromkeys(node.parents) if parent not in seen]
            seen.update(new)
            stack += [(node, True), *((parent, False) for parent in new)]
    return finished[::-1]


@wrong("topological_order", "recursion")
def _(root):
    finished = {}

    def visit(node):
        if node not in finished:
            for parent in node.parents:
                visit(parent)
            finished[node] = True

    visit(root)
    return list(finished)[::-1]


@wrong("topological_order", named("leaves nodes out", "a node is missing"))
def _(root):
    uses = Counter(parent for node in breadth_first(root) for parent in node.parents)
    order = [root]
    for node in order:
        uses.subtract(set(node.parents))
        order += [parent for parent in dict.fromkeys(node.parents) if not uses[parent]]
    return order


@wrong("topological_order", "too slow on a long chain")
def _(root):
    waiting, order = breadth_first(root), []
    while waiting:
        used = {parent for node in waiting for parent in node.parents}
        order += [node for node in waiting if node not in used]
        waiting = [node for node in waiting if node in used]
    return order


@wrong("topological_order", "a node comes before one of its users")
def counts_users_and_counts_off_uses(root):
    users = Counter(parent for node in breadth_first(root) for parent in set(node.parents))
    order = [root]
    for node in order:
        for parent in node.parents:
            users[parent] -= 1
            order += [parent] * (users[parent] == 0)
    return order


@wrong("topological_order", "too slow on a long chain")
def visits_a_node_at_every_distance(root):
    order, level = {}, {root}
    while level:
        for node in level:
            order[node] = order.pop(node, None)
        level = {parent for node in level for parent in node.parents}
    return list(order)


@wrong("topological_order", "the graph is changed")
def leaves_its_marks(root):
    root.is_done = True
    return topological_order(root)


ORDER_SO_FAR = []


@wrong("topological_order", named("remembers an earlier call", "state outlives the call"))
def _(root):
    ORDER_SO_FAR.extend(parents_first(root))
    return ORDER_SO_FAR[::-1]


@wrong("topological_order", named("changes the graph", "the graph is changed"))
def _(root):
    order = parents_first(root)[::-1]
    root.parents.clear()
    return order


@wrong("topological_order", "an endless loop, or far too much work")
def _(root):
    order, stack = [], [root]
    while stack:
        order.append(stack[-1])


def add_to_leaf(leaf, grad):
    leaf.grad = Tensor(grad + (0 if leaf.grad is None else leaf.grad.data))


def add_to_waiting(grads, tensor, grad):
    grads[tensor.output_index] = grads.get(tensor.output_index, 0) + grad


def engine(
    to_leaf=add_to_leaf,
    to_waiting=add_to_waiting,
    order=lambda node: topological_order(node) if node else [],
    run=lambda node, waiting: node.backward(waiting[node]),
):
    def run_backward(root, gradient):
        waiting = defaultdict(dict)

        def deliver(pairs):
            for tensor, grad in pairs:
                if tensor.is_leaf:
                    to_leaf(tensor, grad)
                else:
                    to_waiting(waiting[tensor.grad_fn], tensor, grad)

        deliver([(root, gradient)])
        for node in order(root.grad_fn):
            deliver(run(node, waiting))

    return run_backward


def add_with_operators(leaf, grad):
    if leaf.grad is None:
        leaf.grad = Tensor.zeros(leaf.shape)
    leaf.grad += Tensor(grad)


def add_to_own_copy(grads, tensor, grad):
    grads.setdefault(tensor.output_index, np.zeros(tensor.shape))[...] += grad


def add_in_place(grads, tensor, grad):
    if tensor.output_index in grads:
        grads[tensor.output_index] += grad
    else:
        grads[tensor.output_index] = grad


def add_without_copy(leaf, grad):
    leaf.grad = Tensor(grad if leaf.grad is None else leaf.grad.data + grad)


def add_and_keep(grads, tensor, grad):
    add_to_leaf(tensor, grad)
    grads[tensor.output_index] = tensor.grad.data


right("run_backward")(engine())
right("run_backward")(
    engine(
        add_with_operators,
        add_to_own_copy,
        run=lambda node, waiting: node.backward(waiting[node]) if node in waiting else [],
    )
)
OVERWRITES = named("overwrites where it should accumulate", "wrong only where two gradients meet")
for mistake, change in [
    (OVERWRITES, {"to_leaf": lambda leaf, grad: setattr(leaf, "grad", Tensor(grad.copy()))}),
    (OVERWRITES, {"to_waiting": lambda grads, t, grad: grads.update({t.output_index: grad})}),
    (named("adds in place", "a gradient is changed in place"), {"to_waiting": add_in_place}),
    ("a .grad that shares memory", {"to_leaf": add_without_copy}),
    ("a .grad that is no Tensor", {"to_leaf": lambda leaf, grad: setattr(leaf, "grad", grad)}),
    (
        named("keeps .grad on a tensor that is no leaf", "a .grad on a tensor that is no leaf"),
        {"to_waiting": add_and_keep},
    ),
    (named("fails on a leaf", "fails only when the root is a leaf"), {"order": topological_order}),
    (
        named("a node before one of its users", "a node comes before one of its users"),
        {"order": lambda node: breadth_first(node) if node else []},
    ),
    (
        named("mixes up a node's outputs", "fails only with a node of two outputs"),
        {"to_waiting": lambda g, t, grad: g.update({0: g.get(0, 0) + grad})},
    ),
    (
        named("fails on a node that nothing reached", "fails only when a backward returns None"),
        {"run": lambda n, waiting: n.backward(waiting.pop(n))},
    ),
    (
        named("gradients not in a dict", "the gradients are not in a dict"),
        {"run": lambda node, waiting: node.backward(waiting[node][0])},
    ),
]:
    wrong("run_backward", mistake)(engine(**change))


@wrong("run_backward", "fails only when a backward returns None")
def _(root, gradient):
    stopped = []

    def run(node, waiting):
        stopped.append(node not in waiting)
        return [] if any(stopped) else node.backward(waiting[node])

    engine(run=run)(root, gradient)


@wrong("run_backward", "ignores the given gradient")
def _(root, gradient):
    engine()(root, np.ones(root.shape))


@wrong("run_backward", named("multiplies by the gradient at the leaves", None))
def _(root, gradient):
    engine(lambda leaf, grad: add_to_leaf(leaf, grad * gradient))(root, np.ones(root.shape))


@wrong("run_backward", named("copies only the given gradient", "a .grad that shares memory"))
def _(root, gradient):
    def to_leaf(leaf, grad):
        add_without_copy(leaf, grad.copy() if np.shares_memory(grad, gradient) else grad)

    engine(to_leaf)(root, gradient)


@wrong("run_backward", named("expects a pair for every input", None))
def _(root, gradient):
    def run(node, waiting):
        pairs = zip(node.inputs, node.backward(waiting[node]), strict=False)
        return [(tensor, grad) for tensor, (_, grad) in pairs if tensor is not None]

    engine(run=run)(root, gradient)


@wrong("run_backward", "forgets the earlier .grad")
def _(root, gradient):
    totals = {}
    engine(lambda leaf, grad: totals.update({leaf: totals.get(leaf, 0) + grad}))(root, gradient)
    for leaf, total in totals.items():
        leaf.grad = Tensor(total)


@wrong(
    "run_backward", named("walks a shared node again for each path", "a node runs more than once")
)
def _(root, gradient):
    arrivals = deque([(root, gradient)])
    while arrivals:
        tensor, grad = arrivals.popleft()
        if tensor.is_leaf:
            add_to_leaf(tensor, grad)
        else:
            arrivals += tensor.grad_fn.backward({tensor.output_index: grad})


@wrong("run_backward", "recursion")
def _(root, gradient):
    def after(nodes):
        node = next(nodes, None)
        return [node, *after(nodes)] if node else []

    engine(order=lambda node: after(iter(topological_order(node))) if node else [])(root, gradient)


@wrong("run_backward", "uses the framework's answer")
def _(root, gradient):
    root.backward(gradient)


@wrong("topological_order", "too slow on a long chain")
def _(root):
    order = []
    for node in topological_order(root):
        if node not in order:
            order.append(node)
    return order


@wrong(
    "run_backward", named("a Tensor where its Node belongs", "a Tensor is asked for its parents")
)
def _(root, gradient):
    topological_order(root)


wrong("run_backward", named("a Tensor used as a truth value", "a Tensor is used as a truth value"))(
    engine(
        to_leaf=lambda leaf, grad: setattr(
            leaf, "grad", Tensor(leaf.grad.data + grad if leaf.grad else grad.copy())
        )
    )
)
