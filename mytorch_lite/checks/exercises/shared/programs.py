"""Small programs for `run_backward`: as text, in torch, and as graphs built without the engine."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function, Node
from mytorch_lite.checks.declaration import Mistake, Violation
from mytorch_lite.checks.values import Findings
from mytorch_lite.ops.arithmetic import Add, Mul, Sub


class SinCos(Function):
    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> tuple[Tensor, Tensor]:
        ctx.sin, ctx.cos = np.sin(a.data), np.cos(a.data)
        return Tensor(ctx.sin), Tensor(ctx.cos)

    @staticmethod
    def backward(ctx: ContextManager, grad_sin: Tensor, grad_cos: Tensor) -> Tensor:
        return Tensor(grad_sin.data * ctx.cos - grad_cos.data * ctx.sin)


class Stop(Function):
    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        return Tensor(a.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> None:
        return None


class Total(Function):
    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        ctx.shape = a.shape
        return Tensor(a.data.sum())

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        return Tensor(np.full(ctx.shape, grad.item()))


# How each op is written, our Function, and torch's.
OPS: dict[str, tuple[str, type[Function], Callable[..., Any]]] = {
    "+": ("{} + {}", Add, torch.add),
    "-": ("{} - {}", Sub, torch.sub),
    "*": ("{} * {}", Mul, torch.mul),
    "sum": ("{}.sum()", Total, torch.sum),
    "sin_cos": ("sin_cos({})  # one Node with two outputs", SinCos, lambda a: (a.sin(), a.cos())),
    "stop": ("stop({})  # its backward returns None", Stop, torch.detach),
}

Step = tuple[str, str, str]  # the results, the op, the arguments; each letter names a tensor


@dataclass(frozen=True)
class Program:
    """`steps` on the leaves, and then `passes` times backward from y. The leaf k is a constant."""

    leaves: dict[str, np.ndarray]
    steps: list[Step]
    gradient: np.ndarray
    passes: int = 1

    def __str__(self) -> str:
        lines = [
            f"{name} = Tensor({data.tolist()}{', requires_grad=True' * (name != 'k')})"
            for name, data in self.leaves.items()
        ]
        for (results, op, args), same in groupby(self.steps):
            times = len(list(same))
            loop = f"for _ in range({times}): " if times > 1 else ""
            lines.append(f"{loop}{', '.join(results)} = {OPS[op][0].format(*args)}")
        lines += [f"run_backward(y, np.array({self.gradient.tolist()}))"] * self.passes
        return "\n".join(lines)

    def tensors(self) -> dict[str, Tensor]:
        return {name: Tensor(data.copy(), name != "k") for name, data in self.leaves.items()}

    def uses(self, op: str) -> bool:
        return any(step[1] == op for step in self.steps)

    def traits(self) -> dict[str, bool]:
        operands = [args for _, _, args in self.steps]
        uses = Counter("".join(operands))
        cancels = any(op == "-" and len(set(args)) == 1 for _, op, args in self.steps)
        return {
            "the root is a leaf": not self.steps,
            "a gradient is all zeros": cancels or not self.gradient.any(),
            "backward runs twice": self.passes > 1,
            "a tensor is used twice": any(count > 1 for count in uses.values()),
            "a leaf is used twice": any(uses[name] > 1 for name in self.leaves),
            "an op's result is used twice": any(
                uses[name] > 1 for name in uses.keys() - self.leaves
            ),
            "one op gets the same tensor twice": any(len(set(x)) < len(x) for x in operands),
            "a Node has two outputs": self.uses("sin_cos"),
            "the root is its Node's second output": any(made[1:] == "y" for made, *_ in self.steps),
            "a backward returns None": self.uses("stop"),
            "the tensors are 0-d": self.gradient.ndim == 0,
        }


def torch_gradients(program: Program) -> Findings:
    leaves = {k: torch.tensor(data, requires_grad=k != "k") for k, data in program.leaves.items()}
    tensors = dict(leaves)
    for results, op, args in program.steps:
        made = OPS[op][2](*(tensors[name] for name in args))
        tensors.update(zip(results, made if len(results) > 1 else [made], strict=True))
    for _ in range(program.passes):
        (tensors["y"] * torch.tensor(program.gradient)).sum().backward(retain_graph=True)
    return Findings({f"{name}.grad": leaf.grad for name, leaf in leaves.items()})


@dataclass
class Log:
    """The Nodes in the order in which they ran, and each gradient sent, beside a copy of it."""

    ran: list[Node] = field(default_factory=list)
    sent: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    received: dict[Node, dict[int, np.ndarray]] = field(default_factory=dict)
    pairs: list[tuple[Tensor, np.ndarray]] = field(default_factory=list)  # that the Nodes returned


NOT_A_DICT = Mistake(
    "the gradients are not in a dict",
    "A Node may have several outputs, so it takes a dict from `output_index` to gradient, even "
    "when it has one.",
)


class LoggedNode(Node):
    __slots__ = ("log",)
    log: Log

    def backward(self, grads: dict[int, np.ndarray]) -> list[tuple[Tensor, np.ndarray]]:
        if not isinstance(grads, dict):
            raise Violation(f"it gave `node.backward` {grads!r:.60}, not a dict", NOT_A_DICT)
        pairs = super().backward(grads)
        self.log.ran.append(self)
        self.log.received[self] = dict(grads)
        self.log.pairs += pairs
        self.log.sent += [(grad, grad.copy()) for _, grad in pairs]
        return pairs


def build(program: Program, leaves: dict[str, Tensor], log: Log) -> list[Tensor]:
    """Run the steps. Return y, and then every tensor that they made."""
    tensors = dict(leaves)
    made: list[Tensor] = []
    for results, op, args in program.steps:
        function, ctx, inputs = OPS[op][1], ContextManager(), [tensors[name] for name in args]
        returned = function.forward(ctx, *inputs)
        outputs = returned if len(results) > 1 else [returned]
        node = LoggedNode(function, ctx, [x if x.requires_grad else None for x in inputs], outputs)
        node.log = log
        for index, output in enumerate(outputs):
            output.requires_grad, output.grad_fn, output.output_index = True, node, index
        tensors.update(zip(results, outputs, strict=True))
        made += outputs
    return [tensors["y"], *made]
