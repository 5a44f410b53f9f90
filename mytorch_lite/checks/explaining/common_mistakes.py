"""What can be seen in any exercise. Each piece of advice is true whatever the cause."""

import traceback
from types import FrameType

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import ReachedFramework, ReachedTorch
from mytorch_lite.checks.locating.errors import learners_frames
from mytorch_lite.checks.running.runner import NO_RETURN
from mytorch_lite.checks.step_limit import TooManySteps


def tensor_method_called(failure: Failure) -> str | None:
    """Name the method of Tensor, such as "__neg__", in which the learner's line raised."""
    if failure.error is None or not (own := learners_frames(failure)):
        return None
    for frame, _line in traceback.walk_tb(own[-1].tb_next):
        # np.sum(x) and its like go on to call x.sum().
        if not _is_numpys(frame):
            owner, _, method = frame.f_code.co_qualname.partition(".")
            return method.partition(".")[0] if owner == Tensor.__name__ else None
    return None


def _numpy_refused_a_tensor(failure: Failure) -> bool:
    if not failure.error or not failure.raised(TypeError, Tensor.__name__):
        return False
    *_, (frame, _line) = traceback.walk_tb(failure.error.__traceback__)
    return _is_numpys(frame) or failure.raised(TypeError, "give NumPy its `.data`")


def _is_numpys(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").startswith("numpy")


def _raised_in(failure: Failure, function: str) -> bool:
    frames = traceback.walk_tb(failure.error.__traceback__ if failure.error else None)
    return any(frame.f_code.co_qualname == function for frame, _ in frames)


def _lacked_by(failure: Failure, kind: type) -> str:
    """Name the missing attribute, if the error is that an object of this kind lacks one."""
    error = failure.error
    lacking = isinstance(error, AttributeError) and isinstance(error.obj, kind)
    return getattr(error, "name", "") if lacking else ""


def _names_a_variable_of_forward(failure: Failure) -> bool:
    if not isinstance(failure.error, NameError) or failure.stage != "backward":
        return False
    op = learners_frames(failure)[-1].tb_frame.f_globals[failure.exercise.name]
    code = op.forward.__code__
    unset = isinstance(failure.error, UnboundLocalError)
    return not unset and failure.error.name in (*code.co_varnames, *code.co_cellvars)


def _gave(failure: Failure, *kinds: str, instead_of: str = "") -> bool:
    if failure.problem != "kind":
        return False
    first = failure.differences[0]
    return first.yours.kind in kinds and first.expected.kind.startswith(instead_of)


def _repeats_a_list(failure: Failure) -> bool:
    lists = [id(part) for part in failure.result if isinstance(part, list)]
    return len(set(lists)) < len(lists)


def _ignores_upstream(failure: Failure) -> bool:
    if not failure.upstream or not failure.exercise.by_hand:
        return False
    return failure.yours_is(failure.gradients_for_ones()[failure.label].array)


# One failure is enough to show these, and they come before an exercise's own.
BEYOND_DOUBT = (
    Mistake(
        "calls torch",
        "torch is the judge here, so an answer cannot use it. Compute with NumPy: `.data` is a "
        "Tensor's ndarray.",
        when=lambda f: f.raised(ReachedTorch),
    ),
    Mistake(
        "a Tensor taken apart as a sequence",
        "A loop over a Tensor, or unpacking one as in `i, x = tensor`, indexes its rows. Compare "
        "what the marked code unpacks with what its variables hold.",
        when=lambda f: f.raised(ReachedFramework) and tensor_method_called(f) == "__iter__",
    ),
    Mistake(
        "computes on a Tensor",
        "A Tensor's operators and methods run on parts of the framework that this lesson must do "
        "without, and some of NumPy's functions call them. Here, compute on ndarrays: a Tensor's "
        "is its `.data`.",
        when=lambda f: (
            f.raised(ReachedFramework)
            and tensor_method_called(f)
            and (f.exercise.by_hand or _raised_in(f, "record"))
        ),
    ),
    Mistake(
        "uses an op inside an op",
        "`apply` records a graph, which `forward` and `backward` must do without. Inside them, "
        "compute on `.data` with NumPy, and wrap the result in a Tensor.",
        when=lambda f: (
            f.raised(ReachedFramework) and f.exercise.by_hand and _raised_in(f, "Function.apply")
        ),
    ),
    Mistake(
        "uses the framework's answer",
        "This lesson, or a later one, asks you to build that. If this notebook defines it, call "
        "that (for an op, its `.apply`). If not, this exercise does not need it. Inside an op, "
        "use NumPy.",
        when=lambda f: f.raised(ReachedFramework),
    ),
    Mistake(
        "a variable of forward, used in backward",
        "The variables of `forward` are gone when `backward` runs. Only `ctx` goes from one to "
        "the other: put the value on it there, and read it from it here.",
        when=_names_a_variable_of_forward,
    ),
    Mistake(
        "a variable read before it is set",
        "The function assigns to this name somewhere, but on this input no such line has run yet.",
        when=lambda f: f.raised(UnboundLocalError),
        hints={
            "def ": "An inner function that assigns to a name has its own variable by that name."
        },
    ),
    Mistake(
        "an undefined name",
        "No argument, earlier line or cell that has been run gives this name a value.",
        when=lambda f: f.raised(NameError),
    ),
    Mistake(
        "saves what is no Tensor",
        "`save_for_backward` is for Tensors. Keep an ndarray or a number as an attribute of `ctx`.",
        when=lambda f: _raised_in(f, "ContextManager.save_for_backward"),
    ),
    Mistake(
        "a NumPy function on a Tensor",
        "NumPy cannot record a graph. To keep gradients, use the Tensor's own methods, such as "
        "`z.tanh()`. Inside an op, and for indices, give NumPy the `.data`.",
        when=lambda f: not f.exercise.by_hand and _numpy_refused_a_tensor(f),
    ),
    Mistake(
        "a swap of axes that a Tensor does not offer",
        "A Tensor follows torch: `x.transpose(0, 1)` swaps those two axes and leaves the rest.",
        when=lambda f: (
            not f.exercise.by_hand
            and (_lacked_by(f, Tensor) == "swapaxes" or f.raised(TypeError, "Tensor.transpose()"))
        ),
    ),
    Mistake(
        "keeps its state outside ctx",
        "It passes until a second `forward` runs before `backward`, as happens in a graph. Each "
        "use has its own `ctx`, so keep there all that `backward` needs, and nothing on the class "
        "or in a global.",
        when=lambda f: f.interrupted_by,
    ),
    Mistake(
        "wrong on a second backward",
        "The first `backward` is right. With `retain_graph=True` it runs again on the same `ctx`, "
        "so it must leave what `forward` saved as it was.",
        hints={
            r"ctx\.\w+ = (\w+\.)?(pairwise|zip|map|filter|iter|reversed|enumerate)\(": (
                "You keep an iterator on `ctx`, and an iterator can be read only once."
            ),
            "": "Look for a line that writes into a saved value, replaces it or uses it up.",
        },
        when=lambda f: f.repeated,
    ),
    Mistake(
        "a Tensor is updated in place",
        "`x += y` and its like change the caller's own Tensor. Make a new one: `x = x + y`.",
        when=lambda f: (
            f.raised(RuntimeError) and _raised_in(f, "update") and _raised_in(f, "assign")
        ),
    ),
    Mistake(
        "assigns into a Tensor",
        "`x[...] = ...` changes a Tensor that the caller or the graph still needs. Collect the "
        "pieces in a list, and join them with `cat` or `stack`.",
        when=lambda f: f.raised(RuntimeError) and tensor_method_called(f) == "__setitem__",
    ),
    Mistake(
        "recursion",
        "Python allows about 1,000 nested calls. If a function calls itself on purpose, use a "
        "loop in its place, with a list as your own stack.",
        when=lambda f: f.raised(RecursionError) and f.lines,
    ),
)

# Every failure must show these, and an exercise's own come first.
SYMPTOMS = (
    Mistake(
        "overwrites the result of forward",
        "The caller still holds what `forward` returned, and `ctx` keeps that very array, not a "
        "copy. `*=` and `x[...] = ...` write in place, also through a second name.",
        when=lambda f: f.problem == "changed input" and f.label.startswith("result"),
    ),
    Mistake(
        "overwrites its input",
        "The caller still needs what it passed in. `+=`, `x[...] = ...`, `.sort()` and `.pop()` "
        "write in place, also through a second name or a slice of the same array.",
        when=lambda f: f.problem == "changed input",
    ),
    Mistake(
        NO_RETURN.name, NO_RETURN.advice, when=lambda f: f.label == "result" and _gave(f, "None")
    ),
    Mistake(
        "an ndarray where a Tensor belongs",
        "Inside an op, wrap each array that you return: `Tensor(...)`. Outside an op, stay with "
        "Tensors throughout, so that the graph is kept.",
        when=lambda f: _gave(f, "an ndarray", "a number", instead_of="a Tensor"),
    ),
    Mistake(
        "one list stands in several places",
        "These places hold the very same list, and not copies. So each shows its last contents.",
        when=lambda f: isinstance(f.result, list) and _repeats_a_list(f),
    ),
    Mistake(
        "an endless loop, or far too much work",
        "It ran far longer than this input needs. A loop ends only if its condition can become "
        "false, and nothing that is finished goes back on its list of work.",
        when=lambda f: f.raised(TooManySteps),
    ),
    Mistake(
        "leaves the graph",
        "The results are right, but some part of them is not linked to the input that it came "
        "from. Only ops keep that link: `.data`, NumPy, `detach()`, a new `Tensor(...)` and an "
        "op's `forward` called without `apply` all lose it.",
        when=lambda f: f.left_the_graph,
    ),
    Mistake(
        "a missing gradient",
        "`backward` returns a gradient for each Tensor that `forward` got; None is for the rest.",
        when=lambda f: f.exercise.by_hand and f.stage == "backward" and _gave(f, "None"),
    ),
    Mistake(
        "a Tensor used as an ndarray",
        "`forward` and `backward` get Tensors, and `ctx.saved_tensors` holds Tensors. NumPy "
        "works on their `.data`.",
        when=lambda f: (
            f.exercise.by_hand
            and (_numpy_refused_a_tensor(f) or hasattr(np.ndarray, _lacked_by(f, Tensor)))
        ),
    ),
    Mistake(
        "saved_tensors not unpacked",
        "`ctx.saved_tensors` is a tuple even when it holds one Tensor: `(a,) = ctx.saved_tensors`.",
        when=lambda f: (
            _lacked_by(f, tuple)
            and f.error.obj is learners_frames(f)[-1].tb_frame.f_locals["ctx"].saved_tensors  # type: ignore[union-attr]
        ),
    ),
    Mistake(
        "reads what forward did not save",
        "`backward` gets a `ctx` that holds only what `forward` put on it, under the same names.",
        when=lambda f: (
            f.stage == "backward"
            and (
                _lacked_by(f, ContextManager)
                or ("saved_tensors" in f.lines[-1].source and f.raised(ValueError, "not enough"))
            )
        ),
    ),
    Mistake(
        "^ on floats",
        "In Python, `^` is the exclusive or of bits. A power is written `**`.",
        when=lambda f: f.raised(TypeError) and any(x in str(f.error) for x in ("_xor", "for ^")),
    ),
    Mistake(
        "takes .data of an ndarray",
        "Only a Tensor's `.data` is an ndarray. An ndarray's own `.data` is raw memory, so use "
        "the ndarray as it is.",
        when=lambda f: f.raised(saying="memoryview"),
    ),
    Mistake(
        "a Tensor or a list where an ndarray belongs",
        "The docstring asks for a plain NumPy array here.",
        when=lambda f: _gave(f, "a Tensor", "a list of numbers", instead_of="an ndarray"),
    ),
    Mistake(
        "floats where integers belong",
        "Counts, positions and tokens must be integers.",
        hints={
            r"np\.(zeros|ones|empty)\(": "Without a `dtype`, NumPy fills a new array with floats.",
            " / ": "`/` gives floats.",
            "": "Integers that are joined with floats become floats too.",
        },
        when=lambda f: (
            f.problem == "dtype" and f.yours.dtype.kind == "f" and f.expected.dtype.kind in "iu"
        ),
    ),
    Mistake(
        "forgets the chain rule",
        "This gradient would be right if the arriving gradient were all ones. `backward` passes "
        "that gradient on, times the local derivative.",
        when=_ignores_upstream,
    ),
    Mistake(
        "the wrong sign",
        "Every entry has the right size and the opposite sign.",
        when=lambda f: f.problem == "values" and f.yours_is(-f.expected),
    ),
)
