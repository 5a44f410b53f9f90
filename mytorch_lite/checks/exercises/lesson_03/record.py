"""The check of `record`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function, Node
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.frames import TRUTH_VALUE
from mytorch_lite.checks.showing.words import describe
from mytorch_lite.checks.values import Findings

MISALIGNED = Mistake(
    "inputs and args do not line up",
    "`backward` returns one entry for each argument, and the Node pairs them with `inputs` by "
    "position. So `inputs[i]` is about `args[i]`, for every i.",
)
NEEDLESS_NODE = Mistake(
    "an output joins the graph when nothing requires grad",
    "No gradient will ever be wanted here, and a Node would only keep arrays alive.",
)
NEEDS_ALL = Mistake(
    "no node, though an argument requires grad",
    "One Tensor that requires grad is enough, wherever it stands among the arguments.",
)
KEEPS_A_CONSTANT = Mistake(
    "inputs holds what needs no gradient",
    "Whatever stands in `inputs` is sent a gradient. Only a Tensor that requires grad may be.",
)
DROPS_A_RESULT = Mistake(
    "an earlier op's result is left out of inputs",
    "It needs its gradient too: that is how one reaches the leaves. All that counts is whether a "
    "Tensor requires grad.",
)
COPIES_AN_INPUT = Mistake(
    "inputs holds another object than the argument",
    "The gradient must find its way to the very Tensor that was passed in, and to its `grad_fn`.",
)
FIRST_OUTPUT_ONLY = Mistake(
    "an output without its node",
    "Backward can start from any output, so each one needs the Node as its `grad_fn`.",
)
NODE_FOR_EACH = Mistake(
    "the outputs do not share a node",
    "One call has one `backward`, which takes the gradients of all its outputs.",
)
MARKS_ARGUMENTS = Mistake(
    "an argument is changed",
    "This call made only `outputs`. An argument keeps all that it had.",
)


class Op(Function):
    """Stands for any op: `record` calls neither of its halves."""


@dataclass(frozen=True)
class Call:
    """Each argument is a plain value, or the name of one of the tensors in NAMED."""

    args: tuple[Any, ...]
    outputs: int = 1
    shape: tuple[int, ...] = (2,)  # of every Tensor

    def traits(self) -> dict[str, bool]:
        names = [arg for arg in self.args if isinstance(arg, str)]
        return {
            "an argument is no Tensor": len(names) < len(self.args),
            "a Tensor does not require grad": "c" in names,
            "no argument requires grad": set(names) <= {"c"},
            "an argument is an earlier op's result": "h" in names,
            "a Tensor is passed twice": len(set(names)) < len(names),
            "there are several outputs": self.outputs > 1,
        }


NAMED = {
    "x": "a leaf that requires grad",
    "h": "the result of an earlier op, which requires grad",
    "c": "a Tensor that does not require grad",
}
CALLS = [
    *(Call((name,)) for name in NAMED),
    *(Call((name,), 2, (0,) if name == "h" else (2,)) for name in NAMED),
    *(Call(pair) for pair in product([*NAMED, 3.0], repeat=2)),
    Call(("x", None, False), shape=()),
    Call((0, "c", "h", (1, 2))),
    Call(("h", [1, 1, 2], 0), outputs=3),
    Call(("x", np.array([0, 1]))),
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for call in CALLS:
        args = _written([arg if isinstance(arg, str) else repr(arg) for arg in call.args])
        outputs = _written([f"outputs[{i}]" for i in range(call.outputs)])
        names = [arg for arg in call.args if isinstance(arg, str)]
        legend = [f"{name}: {what}" for name, what in NAMED.items() if name in names]
        legend += [f"Every Tensor has shape {call.shape}."] * (call.shape != (2,))
        yield Case(call, shown_as="\n".join([f"record(Op, ctx, {args}, {outputs})", *legend]))


def _written(items: list[str]) -> str:
    return f"({', '.join(items)}{',' if len(items) == 1 else ''})"


def _arguments(call: Call, tensors: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(tensors[arg] if isinstance(arg, str) else arg for arg in call.args)


def _findings(outputs: Any, index: str, in_node: list[bool]) -> Findings:
    found = Findings({"which arguments the Node holds": in_node})
    for i, output in enumerate(outputs):
        found[f"outputs[{i}].requires_grad"] = output.requires_grad
        found[f"outputs[{i}].output_index"] = getattr(output, index)
    return found


def torch_record(call: Call) -> Findings:
    class TorchOp(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, *args: Any) -> tuple[torch.Tensor, ...]:
            return tuple(torch.zeros(2) for _ in range(call.outputs))

    x = torch.ones(2, requires_grad=True)
    outputs = TorchOp.apply(*_arguments(call, {"x": x, "h": x + x, "c": torch.ones(2)}))
    node = outputs[0].grad_fn
    return _findings(outputs, "output_nr", list(node.needs_input_grad) if node else [])


def drive(record: Callable[..., None], call: Call) -> Findings:
    x, h, c = (Tensor(np.ones(call.shape), requires_grad=name != "c") for name in "xhc")
    h.grad_fn, h.output_index, x.grad = Node(Op, ContextManager(), [x], [c, h]), 1, c.detach()
    args = _arguments(call, {"x": x, "h": h, "c": c})
    ctx, outputs = ContextManager(), tuple(Tensor.zeros(call.shape) for _ in range(call.outputs))
    before = _state_of(x, h, c)
    record(Op, ctx, args, outputs)

    if _state_of(x, h, c) != before:
        raise Violation("it changed one of `args`", MARKS_ARGUMENTS)
    inputs = [arg if arg is x or arg is h else None for arg in args]
    if any(tensor is not None for tensor in inputs):
        node = _the_node_of(outputs, partly_constant=any(tensor is None for tensor in inputs))
        if node.function is not Op or node.ctx is not ctx:
            raise Violation("the Node must be made with the `function` and `ctx` that came")
        _require_inputs(node, inputs)
        if node.parents != [h.grad_fn for tensor in inputs if tensor is h]:
            raise Violation("the Node lacks a parent: it finds its `parents` just when it is made")
        if (len(node._several.arrays) if node._several else 1) != len(outputs):
            raise Violation("the Node must be made with all of `outputs`, and nothing else")
    elif any(output.grad_fn is not None for output in outputs):
        raise Violation("no argument requires grad, yet an output has a `grad_fn`", NEEDLESS_NODE)
    held = outputs[0].grad_fn.inputs if outputs[0].grad_fn else []
    return _findings(outputs, "output_index", [tensor is not None for tensor in held])


def _state_of(*ts: Tensor) -> list[Any]:
    return [(t.data.tolist(), t.requires_grad, t.grad_fn, t.output_index, id(t.grad)) for t in ts]


def _the_node_of(outputs: tuple[Tensor, ...], partly_constant: bool) -> Node:
    nodes = [output.grad_fn for output in outputs]
    if not any(nodes):
        what = "an argument requires grad, yet no output has a `grad_fn`"
        raise Violation(what, NEEDS_ALL if partly_constant else None)
    if None in nodes:
        raise Violation(f"`outputs[{nodes.index(None)}].grad_fn` is None", FIRST_OUTPUT_ONLY)
    if not isinstance(nodes[0], Node):
        raise Violation(f"`grad_fn` must be a Node, and is {describe(nodes[0])}")
    if len(set(nodes)) > 1:
        raise Violation("the outputs of one call have different Nodes", NODE_FOR_EACH)
    return nodes[0]


def _require_inputs(node: Node, expected: list[Tensor | None]) -> None:
    if len(node.inputs) != len(expected):
        counts = (
            f"`args` has {len(expected)} entries, but the Node's `inputs` has {len(node.inputs)}"
        )
        raise Violation(counts, MISALIGNED)
    for i, (given, tensor) in enumerate(zip(node.inputs, expected, strict=True)):
        if given is tensor:
            continue
        due = "None" if tensor is None else f"`args[{i}]` itself"
        what = f"the Node's `inputs[{i}]` must be {due}" + ", and is None" * (given is None)
        if sorted(map(id, node.inputs)) == sorted(map(id, expected)):
            raise Violation(what, MISALIGNED)
        if tensor is None:
            raise Violation(what, KEEPS_A_CONSTANT)
        if given is None:
            raise Violation(what, DROPS_A_RESULT if tensor.grad_fn else None)
        is_a_copy = not any(given is other for other in expected)
        raise Violation(what, COPIES_AN_INPUT if is_a_copy else MISALIGNED)


MISTAKES = (
    TRUTH_VALUE,
    Mistake(
        "an argument that is no Tensor is used as one",
        "An argument can be anything, such as a number or None. The Node gets None in its place.",
        when=lambda f: (
            f.raised(AttributeError)
            and any(getattr(f.error, "obj", f) is arg for arg in f["call"].args)
        ),
    ),
    Mistake(
        "the output does not require grad",
        "The next op looks at `requires_grad` to decide whether to record. Without it, the graph "
        "ends here.",
        when=lambda f: f.label.endswith("requires_grad") and f.expected,
    ),
    Mistake(
        NEEDLESS_NODE.name,
        NEEDLESS_NODE.advice,
        when=lambda f: f.label.endswith("requires_grad") and not f.expected,
    ),
    Mistake(
        "a later output has output_index 0",
        "The outputs share one Node, so each must know its own position among them.",
        when=lambda f: f.label.endswith("output_index") and f.yours == 0,
    ),
)


EXERCISE = Exercise("record", torch_record, cases, MISTAKES, drive=drive)
