"""Mistakes that can be made in any exercise."""

import numpy as np

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import ReachedFramework, ReachedTorch
from mytorch_lite.checks.runs import TorchRun
from mytorch_lite.common.step_limit import TooManySteps


def _gave(failure: Failure, *kinds: str, instead_of: str = "") -> bool:
    if failure.problem != "kind":
        return False
    first = failure.differences[0]
    return first.yours.kind in kinds and first.expected.kind.startswith(instead_of)


def _left_the_graph(failure: Failure) -> bool:
    return not failure.exercise.by_hand and bool(failure.upstream) and _gave(failure, "None")


def _ignores_upstream(failure: Failure) -> bool:
    if not failure.upstream:
        return False
    ones = {label: np.ones_like(grad) for label, grad in failure.upstream.items()}
    theirs = TorchRun(failure.exercise, failure.exercise.reference, failure.case)
    return failure.yours_is(theirs.backward(ones)[failure.label].array)


def _used_tensor_as_array(failure: Failure) -> bool:
    return failure.exercise.by_hand and any(
        failure.raised(kind, "Tensor") for kind in (TypeError, AttributeError)
    )


# These are beyond doubt, so they come before an exercise's own.
CERTAIN = (
    Mistake(
        "calls torch",
        "torch is the judge here, so an answer cannot use it. Compute with NumPy: `.data` is a "
        "Tensor's ndarray.",
        when=lambda f: f.raised(ReachedTorch),
    ),
    Mistake(
        "a Tensor given to unbroadcast",
        "`unbroadcast` works on ndarrays. Give it `grad.data`, and wrap what it returns.",
        when=lambda f: (
            f.raised(ReachedFramework)
            and f.exercise.by_hand
            and f.lines[-1].function == "unbroadcast"
        ),
    ),
    Mistake(
        "uses an op inside an op",
        "Operators and methods of Tensors run the very ops that you are building. Inside `forward` "
        "and `backward`, compute on `.data`, which is an ndarray, and wrap the result in a Tensor.",
        when=lambda f: f.raised(ReachedFramework) and f.exercise.by_hand,
    ),
    Mistake(
        "uses the framework's answer",
        "This lesson, or a later one, asks you to build that. Call your own definition from this "
        "notebook by its name (for an op, its `.apply`), or use what earlier lessons built.",
        when=lambda f: f.raised(ReachedFramework),
    ),
    Mistake(
        "an undefined name",
        "Check its spelling, and that you have run the cell that defines or imports it.",
        when=lambda f: f.raised(NameError),
    ),
    Mistake(
        "saves what is no Tensor",
        "`save_for_backward` is for Tensors. Keep an ndarray or a number as an attribute of `ctx`.",
        when=lambda f: f.raised(TypeError, "save_for_backward takes Tensors"),
    ),
    Mistake(
        "a NumPy function on a Tensor",
        "NumPy cannot record a graph. To keep gradients, use the Tensor's own methods, such as "
        "`z.tanh()`. Inside an op, and for indices, give NumPy the `.data`.",
        when=lambda f: not f.exercise.by_hand and f.raised(TypeError, "does not support ufuncs"),
    ),
    Mistake(
        "NumPy's way to swap axes",
        "A Tensor follows torch: `x.transpose(0, 1)` swaps those two axes and leaves the rest.",
        when=lambda f: (
            not f.exercise.by_hand
            and (
                f.raised(AttributeError, "'Tensor' object has no attribute 'swapaxes'")
                or f.raised(TypeError, "Tensor.transpose()")
            )
        ),
    ),
    Mistake(
        "overwrites its input",
        "The caller still needs what it passed in. `+=`, `x[...] = ...` and `.sort()` write in "
        "place; make a new array or list instead.",
        when=lambda f: f.problem == "changed input",
    ),
    Mistake(
        "keeps its state outside ctx",
        "A graph may use this op many times before any backward runs. Each use has its own `ctx`, "
        "so keep there all that `backward` needs, and nothing on the class or in a global.",
        when=lambda f: f.interrupted_by,
    ),
    Mistake(
        "returns nothing",
        "Python returns None from a function that ends without a `return`.",
        when=lambda f: f.label == "result" and _gave(f, "None"),
    ),
    Mistake(
        "an ndarray where a Tensor belongs",
        "Inside an op, wrap each array that you return: `Tensor(...)`. Outside an op, stay with "
        "Tensors throughout, so that the graph is kept.",
        when=lambda f: _gave(f, "an ndarray", "a number", instead_of="a Tensor"),
    ),
)

LIKELY = (
    Mistake(
        "an endless loop",
        "Check that the loop's condition can become false, and that nothing that is finished "
        "goes back on the list of work.",
        when=lambda f: f.raised(TooManySteps),
    ),
    Mistake(
        "recursion",
        "Python allows about 1,000 nested calls. Use a loop, with a list as your own stack.",
        when=lambda f: f.raised(RecursionError),
    ),
    Mistake(
        "assigns into a Tensor",
        "The graph cannot record `x[...] = ...`. Collect the pieces in a list, and join them with "
        "`cat` or `stack`.",
        when=lambda f: f.raised(RuntimeError, "a change in place cannot be recorded"),
    ),
    Mistake(
        "leaves the graph through .data",
        "No gradient reached this input. `Tensor(x.data)`, and whatever else is computed on "
        "`.data`, starts afresh and forgets `x`. Outside an op, build the result from ops.",
        when=_left_the_graph,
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
        when=_used_tensor_as_array,
    ),
    Mistake(
        "saved_tensors not unpacked",
        "`ctx.saved_tensors` is a tuple even when it holds one Tensor: `(a,) = ctx.saved_tensors`.",
        when=lambda f: f.exercise.by_hand and f.raised(AttributeError, "'tuple' object"),
    ),
    Mistake(
        "reads what forward did not save",
        "`backward` gets a `ctx` that holds only what `forward` put on it.",
        when=lambda f: (
            f.stage == "backward"
            and (f.raised(AttributeError, "ContextManager") or f.raised(ValueError, ", got 0)"))
        ),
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
        "`np.zeros`, `np.ones` and `np.empty` make floats unless you give them a `dtype`.",
        when=lambda f: (
            f.problem == "dtype" and f.yours.dtype.kind == "f" and f.expected.dtype.kind in "iu"
        ),
    ),
    Mistake(
        "forgets the chain rule",
        "This would be right if the arriving gradient were all ones. `backward` passes that "
        "gradient on, times the local derivative.",
        when=_ignores_upstream,
    ),
    Mistake(
        "leaves the graph through .data",
        "The results are right and the gradients are not, so some part of the result has lost its "
        "history. Look for a `Tensor(...)` around `.data`, or a `detach()`.",
        when=lambda f: not f.exercise.by_hand and bool(f.upstream) and f.problem == "values",
    ),
    Mistake(
        "the wrong sign",
        "Every entry has the right size and the opposite sign.",
        when=lambda f: f.problem == "values" and f.yours_is(-f.expected),
    ),
)
