"""The check of `run_backward`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.graphs import DEEP, EACH_PATH, TOO_SOON
from mytorch_lite.checks.exercises.shared.programs import Log, Program, Step, build, torch_gradients
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.values import Findings

IN_PLACE = Mistake(
    "adds in place",
    "`+=` on an ndarray writes into it, and `Add` sends one and the same array to both of its "
    "inputs. Let each sum be a new array.",
)
SHARED_MEMORY = Mistake(
    "a .grad that shares memory",
    "Scaling one gradient in place would change the other array too. A leaf "
    "must copy the first gradient that reaches it.",
)
GRAD_ON_A_RESULT = Mistake(
    "keeps .grad on a tensor that is no leaf",
    "A gradient on its way belongs to this pass alone, and a second pass would add to it. Keep it "
    "in a dict of your own.",
)
GRAD_NO_TENSOR = Mistake(
    "a .grad that is no Tensor",
    "Gradients travel as ndarrays, but `.grad` holds a Tensor: wrap the array when you store it.",
)

# The leaves, and the steps. The plainest come first.
PROGRAMS: list[tuple[str, list[Step]]] = [
    ("wx", [("y", "*", "wx")]),
    ("bwx", [("h", "*", "wx"), ("y", "*", "hb")]),
    ("y", []),
    ("wx", [("y", "+", "wx")]),
    ("x", [("y", "*", "xx")]),
    ("wx", [("h", "*", "wx"), ("y", "*", "hh")]),
    ("bwx", [("h", "*", "wx"), ("u", "*", "hb"), ("y", "+", "hu")]),
    ("bwx", [("h", "*", "wx"), ("u", "*", "hb"), ("y", "+", "uh")]),
    ("wx", [("h", "*", "wx"), ("u", "*", "hx"), ("v", "+", "hu"), ("y", "+", "vh")]),
    ("x", [("sy", "sin_cos", "x")]),
    ("x", [("sc", "sin_cos", "x"), ("y", "*", "sc")]),
    ("wx", [("h", "*", "wx"), ("sc", "sin_cos", "h"), ("u", "*", "cc"), ("y", "+", "su")]),
    ("bwx", [("h", "*", "wx"), ("s", "stop", "h"), ("y", "*", "sb")]),
    ("y", [("y", "+", "yy")] * 12),
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    def program(names: str, steps: list[Step], *shape: int, passes: int = 1) -> Program:
        gradient, *values = numbers(rng, len(names) + 1, *shape)
        leaves = {name: np.array(value) for name, value in zip(names, values, strict=True)}
        return Program(leaves, steps, np.array(gradient), passes)

    programs = [program(names, steps, *shape) for shape in [(), (2,)] for names, steps in PROGRAMS]
    programs += [program(names, steps, 2, passes=2) for names, steps in PROGRAMS[:3]]
    programs.append(program("xy", [("y", "+", "yx")] * DEEP))
    yield from (Case(each, shown_as=str(each)) for each in programs)


def drive(run_backward: Callable[[Tensor, np.ndarray], None], program: Program) -> Findings:
    leaves = {name: Tensor(data.copy(), True) for name, data in program.leaves.items()}
    log = Log()
    root, *results = build(program, leaves, log)
    for _ in range(program.passes):
        gradient = program.gradient.copy()
        log.ran, log.sent = [], [(gradient, program.gradient)]
        with no_grad():  # as in Tensor.backward
            run_backward(root, gradient)
        _require_one_run_each(log, len(program.steps))
        if any(grad.tobytes() != before.tobytes() for grad, before in log.sent):
            raise Violation("it changed a gradient that it was sent", IN_PLACE)
        if any(result.grad is not None for result in results):
            raise Violation("the result of an op has a `.grad` afterwards", GRAD_ON_A_RESULT)
        _require_own_tensors(leaves, gradient)
    return Findings({f"{name}.grad": leaf.grad for name, leaf in leaves.items()})


def _require_one_run_each(log: Log, nodes: int) -> None:
    position = {node: i for i, node in enumerate(log.ran)}
    if len(log.ran) > len(position):
        what = f"it called `node.backward` {len(log.ran):,} times, for {nodes} Nodes"
        raise Violation(what, EACH_PATH)
    for node, i in position.items():
        if any(position.get(parent, i) < i for parent in node.parents):
            raise Violation("a Node ran before all its gradients had arrived", TOO_SOON)


def _require_own_tensors(leaves: dict[str, Tensor], gradient: np.ndarray) -> None:
    arrays = {"gradient": gradient}
    for name, leaf in leaves.items():
        if isinstance(leaf.grad, Tensor):
            arrays[f"{name}.grad"] = leaf.grad.data
        elif leaf.grad is not None:
            raise Violation(f"`{name}.grad` is {leaf.grad!r:.60}, not a Tensor", GRAD_NO_TENSOR)
    for one, other in combinations(arrays, 2):
        if np.shares_memory(arrays[one], arrays[other]):
            raise Violation(f"`{other}` shares memory with `{one}`", SHARED_MEMORY)


def has_two_arrivals(f: Failure) -> bool:
    """Whether some tensor is sent more than one gradient."""
    uses = "".join(args for _, _, args in f["program"].steps)
    return f["program"].passes > 1 or len(set(uses)) < len(uses)


MISTAKES = (
    Mistake(
        "a Tensor where its Node belongs",
        "Here `root` is a Tensor, and `topological_order` takes a Node: that Tensor's `grad_fn`.",
        when=lambda f: f.raised(AttributeError, "'Tensor' object has no attribute 'parents'"),
    ),
    Mistake(
        "a Tensor used as a truth value",
        "`if tensor.grad` looks at the numbers in it. Ask `tensor.grad is None`.",
        only_if=lambda f: f.raised(ValueError, "tensor of one element"),
    ),
    Mistake(
        "ignores the given gradient",
        "This would be right if `gradient` were all ones. It is what `root` starts with.",
        like=lambda program: torch_gradients(
            replace(program, gradient=np.ones_like(program.gradient))
        ),
    ),
    Mistake(
        "fails on a leaf",
        "`root` may have no Node behind it. Then there is nothing to put in order, and `gradient` "
        "goes straight to its `.grad`.",
        only_if=lambda f: not f["program"].steps,
    ),
    Mistake(
        "mixes up a node's outputs",
        "A Node's outputs each have a gradient of their own. Keep them apart by `output_index`, "
        "that of `root` too.",
        only_if=lambda f: f["program"].uses("sin_cos"),
    ),
    Mistake(
        "fails on a node that nothing reached",
        "A `backward` may return None for an input, so a Node in the order may get no gradient at "
        "all. Give it an empty dict.",
        only_if=lambda f: f["program"].uses("stop"),
    ),
    Mistake(
        "forgets the earlier .grad",
        "A leaf adds to the `.grad` that it already has, also when that is from an earlier pass.",
        when=lambda f: f.yours_is(f.expected / 2),
        only_if=lambda f: f["program"].passes > 1,
    ),
    Mistake(
        "overwrites where it should accumulate",
        "A tensor that was used twice is sent two gradients, and needs their sum. That holds for "
        "a leaf's `.grad`, and for the gradients that wait for a Node.",
        when=lambda f: f.problem == "values",
        only_if=has_two_arrivals,
    ),
)


EXERCISE = Exercise(
    "run_backward", torch_gradients, cases, MISTAKES, drive=drive, max_steps=3_000_000
)
