"""Records each op as a Node of a graph, and sends gradients back through that graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mytorch_lite.modes import thread
from mytorch_lite.safety import aliases, saved_data
from mytorch_lite.tensor import FLOAT64, Tensor

_SEQUENCES = (tuple, list)


class ContextManager:
    """Holds what one call of `forward` saves for its `backward`: tensors, and any attributes."""

    saved_tensors: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Tensor) -> None:
        for tensor in tensors:
            if not isinstance(tensor, Tensor) and tensor is not None:
                raise TypeError(
                    f"save_for_backward takes Tensors, but got {type(tensor).__name__}: "
                    "keep anything else as an attribute, as in `ctx.name = value`"
                )
        self.saved_tensors = tensors

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class Function:
    """An op with its own gradient. Subclass it, write two static methods, and call `apply`.

    forward(ctx, *args) returns a Tensor, or a tuple of them.
    backward(ctx, *grads) gets a Tensor for each output, and returns one entry for each argument
    of forward: a Tensor of that argument's shape, or None. A single entry needs no tuple.
    """

    forward: Any
    backward: Any

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """Run `forward` and record the call in the graph."""
        ctx, mode = ContextManager(), thread.mode
        is_recorded = mode.recording
        try:
            mode.recording = False  # the op is one Node, whatever its forward is made of
            result = cls.forward(ctx, *args)
        finally:
            mode.recording = is_recorded
        if not isinstance(result, Tensor):
            return _apply_to_several(cls, ctx, args, result)

        # The graph gets its own Tensor: forward may have saved its result, or returned an input.
        output = result.detach()
        array = output.data
        if is_recorded and (array.dtype is FLOAT64 or array.dtype.kind == "f"):  # floats only
            record(cls, ctx, args, (output,))
        if mode.watching:  # so that `safety` can notice later changes
            if output.grad_fn is not None:
                saved_data.watch(output.grad_fn, args, output)
            if args and (array.base is not None or array is getattr(args[0], "data", None)):
                aliases.link_if_view(output, args[0])
        return output


def _apply_to_several(
    function: type[Function], ctx: ContextManager, args: Sequence[Any], results: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    """Finish `apply` for a Function that returns a tuple. Its outputs share one Node."""
    _require_results(function, results)
    outputs = [result.detach() for result in results]
    if thread.mode.recording:
        record(function, ctx, args, tuple(outputs))
    if outputs and thread.mode.watching:
        if outputs[0].grad_fn is not None:
            saved_data.watch(outputs[0].grad_fn, args, outputs)
        for output in outputs if args else ():
            aliases.link_if_view(output, args[0])
    for index, result in enumerate(results):
        if result.data.dtype.kind != "f":
            outputs[index] = result.detach()
    return tuple(outputs)


class Node:
    """One recorded call of a Function.

    function:  the Function
    ctx:       what its forward saved
    inputs:    one entry for each argument of forward: the Tensor if it needs a gradient, else None
    parents:   the Nodes that made those inputs. A Node is listed once for each input that it made.
    """

    function: type[Function]
    ctx: ContextManager | None
    inputs: Sequence[Tensor | None]
    parents: list["Node"]
    _several: "_SeveralOutputs | None" = None
    _watched: Sequence[Tensor] = ()  # this, `_fingerprint` and `_time` belong to `safety`
    _fingerprint = b""

    def __init__(
        self,
        function: type[Function],
        ctx: ContextManager,
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
    ) -> None:
        self.function = function
        self.ctx = ctx
        self.inputs = inputs
        self.parents = []
        for tensor in inputs:
            if tensor is not None and tensor.grad_fn is not None:
                self.parents.append(tensor.grad_fn)
        if len(outputs) > 1:
            self._several = _SeveralOutputs(outputs)
        self._time = aliases.changes

    def __repr__(self) -> str:
        return f"<{self.function.__name__}>"

    def backward(self, grads: dict[int, np.ndarray]) -> list[tuple[Tensor, np.ndarray]]:
        """Run the Function's backward. Return a pair (input, its gradient) for each that gets one.

        `grads` maps an `output_index` to that output's whole gradient. An output that is missing
        counts as zeros. If all are missing, there is nothing to run and the list is empty.
        """
        if self.ctx is None:
            raise RuntimeError(
                f"backward ran a second time through {self.function.__name__}, but the first call "
                "freed the graph: pass retain_graph=True to the first call, or run forward again"
            )
        if not grads:
            return []
        if self._watched and saved_data.fingerprint(self._watched) != self._fingerprint:
            raise _changed_since_forward(self)
        if self._several is None:
            returned = self.function.backward(self.ctx, Tensor(grads[0]))
        else:
            returned = self.function.backward(self.ctx, *self._several.receive(grads))
        entries = returned if isinstance(returned, _SEQUENCES) else (returned,)
        if len(entries) != len(self.inputs):
            raise _wrong_count(self, entries)

        pairs = []
        for position, tensor in enumerate(self.inputs):
            grad = entries[position]
            if tensor is None or grad is None:
                continue
            if tensor._past:
                tensor = aliases.as_it_was(tensor, self._time)
            if not tensor._requires_grad:  # frozen since forward
                continue
            if not isinstance(grad, Tensor) or grad.data.shape != tensor.data.shape:
                raise _wrong_gradient(self, position, tensor, grad)
            array, dtype = grad.data, tensor.data.dtype
            if array.dtype is not dtype:
                array = array.astype(dtype, copy=False)
            pairs.append((tensor, array))
        return pairs


class _SeveralOutputs:
    """The outputs of a Node such as a split. Backward may come through only some of them."""

    def __init__(self, outputs: Sequence[Tensor]) -> None:
        self.arrays = [output.data for output in outputs]  # the Tensors would make a cycle
        self.unreached = set(range(len(outputs)))

    def receive(self, grads: dict[int, np.ndarray]) -> list[Tensor]:
        """Return a gradient for every output, with zeros where none arrived."""
        self.unreached.difference_update(grads)
        return [
            Tensor(grads[index] if index in grads else np.zeros(array.shape, array.dtype))
            for index, array in enumerate(self.arrays)
        ]


def record(
    function: type[Function], ctx: ContextManager, args: Sequence[Any], outputs: Sequence[Tensor]
) -> None:
    """Add one call to the graph: `function.forward(ctx, *args)` has just made `outputs`.

    If no argument is a Tensor that requires grad, change nothing. Otherwise the call gets one
    `Node(function, ctx, inputs, outputs)`. `inputs` is a list with an entry for each of `args`,
    in order: the argument itself if it is a Tensor that requires grad, and None if it is anything
    else. Each output then requires grad, has that Node as its `grad_fn`, and has its position in
    `outputs` as its `output_index`. The arguments stay as they are.
    """
    inputs: list[Tensor | None] = []
    any_needs_grad = False
    for arg in args:
        if isinstance(arg, Tensor) and arg.requires_grad:
            inputs.append(arg)
            any_needs_grad = True
        else:
            inputs.append(None)
    if not any_needs_grad:
        return

    node = Node(function, ctx, inputs, outputs)
    for index, output in enumerate(outputs):
        output.requires_grad = True
        output.grad_fn = node
        output.output_index = index


def topological_order(root: Node) -> list[Node]:
    """List `root` and every Node behind it, once each, with each Node before all its `parents`.

    So `root` is first, and a Node comes after every Node that used its outputs. Any such order
    will do. `node.parents` may name one Node twice, as for `y + y`. The graph may be far deeper
    than Python's recursion limit, and the work must grow with the number of Nodes and edges, not
    with the number of paths. Leave the graph as it was: if you mark Nodes, remove the marks.
    """
    uses: dict[Node, int] = {}
    unexplored = [root]
    while unexplored:
        for parent in unexplored.pop().parents:
            if parent in uses:
                uses[parent] += 1
            else:
                uses[parent] = 1
                unexplored.append(parent)

    order = [root]
    for node in order:  # it grows as we go: a Node joins once all its users are in
        for parent in node.parents:
            uses[parent] -= 1
            if uses[parent] == 0:
                order.append(parent)
    return order


def run_backward(root: Tensor, gradient: np.ndarray) -> None:
    """Send `gradient`, an ndarray of `root`'s shape, from `root` back to the leaves.

    `root` requires grad, and may itself be a leaf (its `grad_fn` is None). Each Node behind it
    runs once, when all its gradients have arrived: `node.backward(grads)` takes a dict from
    `output_index` to that output's gradient, and returns pairs (input Tensor, its gradient).
    These gradients are all ndarrays. A Node that got no gradient has nothing to send on: you may
    skip it, or give it an empty dict.

    Gradients that reach the same tensor add up. A leaf adds them to its `.grad`, which is a
    Tensor, or None at first; other tensors keep `.grad` None. One ndarray may be sent to several
    tensors, so change none in place, and let no `.grad` share memory with anything else.
    """
    arrived: dict[Node, dict[int, np.ndarray]] = {}

    def send(tensor: Tensor, grad: np.ndarray) -> None:
        if tensor.grad_fn is not None:
            grads, index = arrived.setdefault(tensor.grad_fn, {}), tensor.output_index
            grads[index] = grads[index] + grad if index in grads else grad
        elif tensor.grad is None:
            tensor.grad = Tensor(grad.copy(order="K"))
        else:
            tensor.grad.data += grad  # the leaf's own copy, which nothing else holds

    send(root, gradient)
    if root.grad_fn is not None:
        for node in topological_order(root.grad_fn):
            for tensor, grad in node.backward(arrived.pop(node, {})):
                send(tensor, grad)


def free_graph(root: Tensor) -> None:
    """Release the data that the Nodes behind `root` have saved.

    A Node with several outputs waits until backward has come through each of them, so that the
    pieces of a split can be backpropagated one by one.
    """
    nodes = [] if root.grad_fn is None else [root.grad_fn]
    while nodes:
        node = nodes.pop()
        if node._several is None or not node._several.unreached:
            nodes += node.parents
            node.ctx = node._several = None
            node.inputs = node._watched = ()
            node._fingerprint = b""
            node.parents.clear()


# Errors


def _require_results(function: type[Function], result: Any) -> None:
    for part in result if isinstance(result, _SEQUENCES) else [result]:
        if not isinstance(part, Tensor):
            raise TypeError(
                f"{function.__name__}.forward must return a Tensor or a tuple of Tensors, "
                f"but returned {type(part).__name__}"
            )


def _changed_since_forward(node: Node) -> Exception:
    shapes = [tensor.shape for tensor in node._watched if tensor is not None]
    return RuntimeError(
        f"backward came to {node.function.__name__}, and some data that it needs (shapes {shapes}) "
        "has changed since forward. Call backward before you update a weight or refill a buffer, "
        "and write `x = x + y` in place of `x += y`"
    )


def _wrong_count(node: Node, entries: Sequence[Any]) -> Exception:
    return ValueError(
        f"{node.function.__name__}.backward must return one entry for each argument of "
        f"forward: expected {len(node.inputs)}, but got {len(entries)}"
    )


def _wrong_gradient(node: Node, position: int, tensor: Tensor, grad: Any) -> Exception:
    subject = f"{node.function.__name__}.backward: the gradient of argument {position + 1}"
    if isinstance(grad, Tensor):
        return ValueError(f"{subject} must have shape {tensor.shape}, but has {grad.shape}")
    return TypeError(f"{subject} must be a Tensor or None, but is {type(grad).__name__}")
