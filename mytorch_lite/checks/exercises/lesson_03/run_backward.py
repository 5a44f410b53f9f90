"""The check of `run_backward`."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.frames import TRUTH_VALUE
from mytorch_lite.checks.exercises.shared.graphs import STEPS_FOR_EACH_NODE, TOO_SOON
from mytorch_lite.checks.exercises.shared.programs import Log, Program, Step, build, torch_gradients
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.step_limit import allow_more_steps, unwatched
from mytorch_lite.checks.values import Findings

RUNS_TWICE = Mistake(
    "a node runs more than once",
    "Each Node runs once, with the sum of all that reached it, however many ways lead to it.",
)

IN_PLACE = Mistake(
    "a gradient is changed in place",
    "One and the same array may be sent to several tensors, so it must stay as it came.",
    hints={r"\+= \D": "On an ndarray, `+=` writes into the array."},
)
SHARED_MEMORY = Mistake(
    "a .grad that shares memory",
    "Scaling one in place would change the other too, so each `.grad` needs an array of its own.",
)
GRAD_ON_A_RESULT = Mistake(
    "a .grad on a tensor that is no leaf",
    "A gradient on its way belongs to this pass alone. Only a leaf keeps one afterwards.",
)
GRAD_NO_TENSOR = Mistake(
    "a .grad that is no Tensor", "Gradients travel as ndarrays, but `.grad` always holds a Tensor."
)


# A chain of ops is slow to run. So it is short, and the recursion limit is lowered to be shorter.
CHAIN, NESTED_CALLS = 400, 200

# The leaves, and the steps. The plainest come first.
PROGRAMS: list[tuple[str, list[Step]]] = [
    ("wx", [("y", "*", "wx")]),
    ("bwx", [("h", "*", "wx"), ("y", "*", "hb")]),
    ("y", []),
    ("wx", [("y", "+", "wx")]),
    ("x", [("y", "*", "xx")]),
    ("x", [("y", "-", "xx")]),
    ("wx", [("h", "*", "wx"), ("y", "*", "hh")]),
    ("wx", [("h", "*", "wx"), ("y", "-", "hh")]),
    ("bwx", [("h", "*", "wx"), ("u", "*", "hb"), ("y", "+", "hu")]),
    ("bwx", [("h", "*", "wx"), ("u", "*", "hb"), ("y", "+", "uh")]),
    ("wx", [("h", "*", "wx"), ("u", "*", "hx"), ("v", "+", "hu"), ("y", "+", "vh")]),
    ("x", [("sy", "sin_cos", "x")]),
    ("x", [("yc", "sin_cos", "x")]),
    ("wx", [("h", "*", "wx"), ("sy", "sin_cos", "h")]),
    ("x", [("sc", "sin_cos", "x"), ("y", "*", "sc")]),
    ("wx", [("h", "*", "wx"), ("sc", "sin_cos", "h"), ("u", "*", "cc"), ("y", "+", "su")]),
    ("bwx", [("h", "*", "wx"), ("s", "stop", "h"), ("y", "*", "sb")]),
    # The Node of `u` gets no gradient, and that of `h` still needs its turn after it.
    ("wx", [("h", "*", "wx"), ("u", "*", "hh"), ("s", "stop", "u"), ("y", "*", "sh")]),
    ("y", [("y", "+", "yy")] * 12),
]


def _rewirings() -> Iterator[list[Step]]:
    """Every way to feed an op with two outputs, and two more ops, from what came before."""
    for first, second in product(product("xsc", repeat=2), ["ux", "su", "uc"]):
        if "s" in first or "c" in first:
            yield [("sc", "sin_cos", "x"), ("u", "-", "".join(first)), ("y", "*", second)]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    def program(names: str, steps: list[Step], *shape: int, passes: int = 1) -> Program:
        gradient, *values = numbers(rng, len(names) + 1, *shape)
        leaves = {name: np.array(value) for name, value in zip(names, values, strict=True)}
        return Program(leaves, steps, np.array(gradient), passes)

    programs = [program(names, steps, *shape) for shape in [(), (2,)] for names, steps in PROGRAMS]
    programs += [program(names, steps, 2, passes=2) for names, steps in PROGRAMS[:7]]
    programs += [program("x", steps, 2) for steps in _rewirings()]
    programs += [
        program("bwx", [("h", "+", "wx"), ("y", "*", "hb")], 2),
        program("kx", [("h", "*", "kx"), ("y", "-", "kh")], 2),
        program("wx", [("s", "sum", "x"), ("y", "*", "sw")], 2),
        program("x", [("h", "*", "xx"), ("s", "sum", "h"), ("y", "*", "sh")], 3, 1),
        program(*PROGRAMS[13], 2, passes=2),
        program(*PROGRAMS[1], 0),
        *(replace(program(*each, 2), gradient=np.zeros(2)) for each in PROGRAMS[:2]),
    ]
    yield from (Case(each, shown_as=str(each)) for each in programs)
    chain = program("xy", [("y", "+", "yx")] * CHAIN)
    yield Case(chain, shown_as=f"{chain}  # with room for {NESTED_CALLS} nested calls")


def drive(run_backward: Callable[[Tensor, np.ndarray], None], program: Program) -> Findings:
    leaves, log = program.tensors(), Log()
    with unwatched():
        root, *results = build(program, leaves, log)
    for _ in range(program.passes):
        gradient = program.gradient.copy()
        log.ran, log.sent = [], [(gradient, program.gradient)]
        allow_more_steps(STEPS_FOR_EACH_NODE * len(program.steps))
        depth = _few_nested_calls() if len(program.steps) == CHAIN else nullcontext()
        with depth, no_grad():  # as in Tensor.backward
            run_backward(root, gradient)
        _require_one_run_each(log, len(program.steps))
        if any(grad.tobytes() != before.tobytes() for grad, before in log.sent):
            raise Violation("it changed a gradient that it was sent", IN_PLACE)
        if any(result.grad is not None for result in results):
            raise Violation("the result of an op has a `.grad` afterwards", GRAD_ON_A_RESULT)
        _require_own_tensors(leaves, gradient)
    return Findings({f"{name}.grad": leaf.grad for name, leaf in leaves.items()})


def strict_drive(run_backward: Callable[[Tensor, np.ndarray], None], program: Program) -> None:
    """Find the first Node that did not get the gradients that were sent to its outputs."""
    root, *results = build(program, program.tensors(), log := Log())
    with no_grad():
        run_backward(root, program.gradient.copy())
    names = "".join(step[0] for step in program.steps)
    for name, result in reversed(list(zip(names, results, strict=True))):
        sent = [grad for to, grad in [(root, program.gradient), *log.pairs] if to is result]
        got = log.received.get(result.grad_fn) if result.grad_fn else None
        if sent and got is None:
            raise Violation(f"`{name}` was sent a gradient, but its Node's `backward` never ran")
        if sent and got is not None and not np.allclose(got.get(result.output_index, 0), sum(sent)):
            due = "the gradient" if len(sent) == 1 else f"the sum of the {len(sent)} gradients"
            shown = {key: np.round(grad, 3).tolist() for key, grad in got.items()}
            raise Violation(
                f"the Node that made `{name}` did not get {due} sent to `{name}`. Its dict must "
                f"hold `{result.output_index}: {np.round(sum(sent), 3).tolist()}`, and is `{shown}`"
            )


@contextmanager
def _few_nested_calls() -> Iterator[None]:
    limit, depth = sys.getrecursionlimit(), len(list(traceback.walk_stack(sys._getframe())))
    sys.setrecursionlimit(depth + NESTED_CALLS)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


@unwatched()
def _require_one_run_each(log: Log, nodes: int) -> None:
    position = {node: i for i, node in enumerate(log.ran)}
    if len(log.ran) > len(position):
        what = f"it called `node.backward` {len(log.ran):,} times, for {nodes} Nodes"
        raise Violation(what, RUNS_TWICE)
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
    traits = f["program"].traits()
    return traits["a tensor is used twice"] or traits["backward runs twice"]


def _last_pass_only(program: Program) -> Findings:
    return torch_gradients(replace(program, passes=1))


MISTAKES = (
    TRUTH_VALUE,
    Mistake(
        "a Tensor is asked for its parents",
        "Only a Node has `parents`, and `topological_order` takes a Node. A Tensor's Node is its "
        "`grad_fn`.",
        when=lambda f: f.raised(AttributeError, "'Tensor' object has no attribute 'parents'"),
    ),
    Mistake(
        "ignores the given gradient",
        "This would be right if `gradient` were all ones. It is what `root` starts with.",
        like=lambda program: torch_gradients(
            replace(program, gradient=np.ones_like(program.gradient))
        ),
    ),
    Mistake(
        "fails only when the root is a leaf",
        "Then there is no Node, and `root` takes `gradient` as any leaf takes one that it is sent.",
        only_if=lambda f: not f["program"].steps,
    ),
    Mistake(
        "fails only with a node of two outputs",
        "Such a Node runs once, with each output's gradient under that output's `output_index`. "
        "Either output may be unused, or be `root`.",
        only_if=lambda f: f["program"].uses("sin_cos"),
    ),
    Mistake(
        "fails only when a backward returns None",
        "Then a Node may get fewer gradients than it has users, or none. The pass must still go "
        "on, and run every Node that got one.",
        only_if=lambda f: f["program"].uses("stop"),
    ),
    Mistake(
        "forgets the earlier .grad",
        "A leaf adds to the `.grad` that it already has, also when that is from an earlier pass.",
        like=_last_pass_only,
    ),
    Mistake(
        "wrong only where two gradients meet",
        "A tensor that is used twice, even by one op, is sent two gradients, which may differ. "
        "It needs their sum, whether it is a leaf or not.",
        when=lambda f: f.problem == "values",
        only_if=has_two_arrivals,
    ),
)


EXERCISE = Exercise(
    "run_backward", torch_gradients, cases, MISTAKES, drive=drive, strict_drive=strict_drive
)
