"""`torch.autograd`: a script's own Functions, hooks on gradients, and whether ops are recorded."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from weakref import WeakValueDictionary

from mytorch_lite import autograd_engine as engine
from mytorch_lite.as_torch.tensor import Tensor, listed, unwrap, wrap
from mytorch_lite.modes import no_grad, thread

_hooked_leaves = WeakValueDictionary[int, Tensor]()


def set_grad_enabled(mode: bool) -> ExitStack:
    """It acts at once. In a `with`, it acts until the end of the block."""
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
    """As in torch, `volatile` no longer has an effect."""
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


def add_hook(owner: Any, kind: str, hook: Callable[..., Any]) -> Any:
    hooks = vars(owner).setdefault(kind, {})
    hooks[key := object()] = hook
    return SimpleNamespace(remove=lambda: hooks.pop(key, None))


def register_hook(tensor: Tensor, hook: Callable[[Tensor], Any]) -> Any:
    if not tensor.requires_grad:
        raise RuntimeError("a hook needs a tensor that requires grad")
    node, index = tensor.core.grad_fn, tensor.core.output_index
    if node is None:
        _hooked_leaves[id(tensor)] = tensor
    elif "_hooks" not in vars(tensor):
        go_on, hooks = node.backward, vars(tensor).setdefault("_hooks", {})
        vars(node)["backward"] = lambda grads: go_on(
            {i: _hooked(hooks, wrap(x)).core.data if i == index else x for i, x in grads.items()}
        )
    return add_hook(tensor, "_hooks", hook)


def _hooked(hooks: dict[Any, Any], grad: Tensor) -> Tensor:
    for hook in list(hooks.values()):
        grad = grad if (changed := hook(grad)) is None else changed
    return grad


def retain_grad(tensor: Tensor) -> None:
    def keep(grad: Any) -> None:
        tensor.grad = grad.clone() if tensor.grad is None else tensor.grad + grad

    if not tensor.is_leaf and "_retains_grad" not in vars(tensor):
        vars(tensor)["_retains_grad"] = register_hook(tensor, keep)


def backward(tensor: Tensor, gradient: Any = None, retain_graph: bool | None = None) -> None:
    if gradient is None and tensor.numel() != 1:
        raise RuntimeError(f"backward needs a gradient for a tensor of {tensor.shape}")
    earlier: dict[Any, Any] = {leaf: leaf.grad for leaf in _hooked_leaves.values()}
    for leaf in earlier:  # its hooks must see only the new gradient
        leaf.core.grad = None
    tensor.core.backward(unwrap(gradient), bool(retain_graph))
    for leaf, old in earlier.items():
        new = None if leaf.grad is None else _hooked(leaf._hooks, leaf.grad).detach()
        leaf.grad = old if new is None else new.clone() if old is None else old.add_(new)


def grad(outputs: Any, inputs: Any, grad_outputs: Any = None, retain_graph: Any = None) -> Any:
    """Run backward, but catch the gradients and leave each `.grad` as it was. The graph stays."""
    outputs, inputs = listed(outputs), listed(inputs)
    seeds = [None] * len(outputs) if grad_outputs is None else listed(grad_outputs)
    arrived: list[list[Tensor]] = [[] for _ in inputs]
    nodes = [node for y in outputs if y.grad_fn for node in engine.topological_order(y.grad_fn)]
    behind = {*unwrap(outputs), *(x for node in nodes for x in node.inputs if x is not None)}
    with ExitStack() as afterwards:
        for x, parts in zip(inputs, arrived, strict=True):
            afterwards.callback(register_hook(x, parts.append).remove)
        for x in behind:
            afterwards.callback(setattr, x, "grad", x.grad)
            x.grad = None
        for output, seed in zip(outputs, seeds, strict=True):
            backward(output, seed, retain_graph=True)
    if not all(arrived):
        raise RuntimeError("the outputs do not depend on one of the inputs")
    return tuple(map(sum, arrived))
