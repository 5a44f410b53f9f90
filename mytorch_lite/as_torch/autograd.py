"""`torch.autograd`: a script's own Functions, hooks on gradients, and whether ops are recorded."""

import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

from mytorch_lite import autograd_engine as engine
from mytorch_lite.as_torch.tensor import Tensor, listed, unwrap, wrap
from mytorch_lite.modes import no_grad, thread

Hooks = dict[object, Callable[..., Any]]
_hooks_of_leaves: dict[weakref.ref, Hooks] = {}  # each key refers to a tensor's `core`
_retaining = weakref.WeakValueDictionary[int, Tensor]()


def set_grad_enabled(mode: bool) -> ExitStack:
    """Switch recording on or off at once. A `with` block switches it back at its end."""
    block = ExitStack()
    block.callback(setattr, thread.mode, "recording", thread.mode.recording)
    thread.mode.recording = mode
    return block


@contextmanager
def enable_grad() -> Iterator[None]:
    with set_grad_enabled(True):
        yield


def inference_mode(mode: Any = True) -> Any:
    return no_grad(mode if callable(mode) else None) if mode else enable_grad()


def Variable(data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Tensor:
    """Detach `data`, for older programs. As in torch, `volatile` has no effect."""
    return data.detach().requires_grad_(requires_grad)


class Function:
    @classmethod
    def apply(cls: Any, *args: Any) -> Any:
        needs_grad = tuple(getattr(arg, "requires_grad", False) for arg in args)
        own = SimpleNamespace(needs_input_grad=needs_grad, saved_tensors=())
        own.save_for_backward = lambda *tensors: setattr(own, "saved_tensors", tensors)

        def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
            return unwrap(cls.backward(ctx.own, *(wrap(grad).clone() for grad in grads)))

        def forward(ctx: Any, *_: Any) -> Any:
            ctx.own = own  # so the engine watches what the script saves
            return unwrap(cls.forward(own, *args))

        op: Any = type(cls.__name__, (engine.Function,), {"forward": forward, "backward": backward})
        return wrap(op.apply(*unwrap(args)))


def add_hook(hooks: Hooks, hook: Callable[..., Any]) -> Any:
    hooks[key := object()] = hook
    return SimpleNamespace(remove=lambda: hooks.pop(key, None))


def register_hook(tensor: Tensor, hook: Callable[[Tensor], Any]) -> Any:
    if not tensor.requires_grad:
        raise RuntimeError("a hook needs a tensor that requires grad")
    node, index = tensor.core.grad_fn, tensor.core.output_index
    if node is None:
        return add_hook(_hooks_of_leaves.setdefault(weakref.ref(tensor.core), {}), hook)
    if "_hooks" not in vars(node):
        go_on, hooks = node.backward, vars(node).setdefault("_hooks", defaultdict(dict))
        vars(node)["backward"] = lambda grads: go_on(
            {i: _hooked(hooks[i], wrap(grad)).core.data for i, grad in grads.items()}
        )
    return add_hook(vars(node)["_hooks"][index], hook)


def _hooked(hooks: Hooks, grad: Tensor) -> Tensor:
    for hook in list(hooks.values()):
        grad = grad.clone()  # a hook may change it in place, and other tensors may share it
        grad = grad if (changed := hook(grad)) is None else changed
    return grad.detach()


def retain_grad(tensor: Tensor) -> None:
    _retaining[id(tensor)] = tensor


def _accumulate(tensor: Any, grad: Tensor) -> None:
    tensor.grad = grad.clone() if tensor.grad is None else tensor.grad.add_(grad)


def backward(tensor: Tensor, gradient: Any = None, retain_graph: bool | None = None) -> None:
    if gradient is None and tensor.numel() != 1:
        raise RuntimeError(f"backward needs a gradient for a tensor of {tensor.shape}")
    with ExitStack() as afterwards:
        for each in (x for x in _retaining.values() if not x.is_leaf):
            afterwards.callback(register_hook(each, partial(_accumulate, each)).remove)
        for reference, hooks in list(_hooks_of_leaves.items()):
            if (core := reference()) is None:
                del _hooks_of_leaves[reference]
            else:  # its hooks must see only the new gradient
                afterwards.callback(_finish_leaf, wrap(core), hooks, wrap(core.grad))
                core.grad = None
        tensor.core.backward(unwrap(gradient), bool(retain_graph))


def _finish_leaf(leaf: Any, hooks: Hooks, earlier: Tensor | None) -> None:
    new, leaf.grad = leaf.grad, earlier
    if new is not None:
        _accumulate(leaf, _hooked(hooks, new))


def grad(outputs: Any, inputs: Any, grad_outputs: Any = None, retain_graph: Any = None) -> Any:
    """Run backward and return the gradients. The leaves keep their `.grad`, and the graph stays."""
    outputs, inputs = listed(outputs), listed(inputs)
    seeds = [None] * len(outputs) if grad_outputs is None else listed(grad_outputs)
    arrived: list[list[Tensor]] = [[] for _ in inputs]
    nodes = [node for y in outputs if y.grad_fn for node in engine.topological_order(y.grad_fn)]
    behind = {*unwrap(outputs), *(x for node in nodes for x in node.inputs if x is not None)}
    with ExitStack() as afterwards:
        for x, parts in zip(inputs, arrived, strict=True):
            afterwards.callback(register_hook(x, parts.append).remove)
        for x in (each for each in behind if each.is_leaf):
            afterwards.callback(setattr, x, "grad", x.grad)
            x.grad = None
        for output, seed in zip(outputs, seeds, strict=True):
            backward(output, seed, retain_graph=True)
    if not all(arrived):
        raise RuntimeError("the outputs do not depend on one of the inputs")
    return tuple(map(sum, arrived))
