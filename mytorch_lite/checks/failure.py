"""What happened on one case that failed: the evidence for a diagnosis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.guard import Line
from mytorch_lite.checks.running.copies import as_arrays
from mytorch_lite.checks.values import Difference, Value, leaves_of, mismatches

Problem = Literal["raised", "no error", "changed input", "kind", "shape", "dtype", "values"]


@dataclass
class Failure:
    """`failure["a"]` is the argument `a`, with ndarrays in place of Tensors.

    `label`, `yours` and `expected` describe the first difference, such as "result.batch_sizes"
    or "the gradient of a". They are empty if the answer raised.
    """

    exercise: Exercise
    case: Case
    stage: Literal["forward", "backward"] = "forward"
    problem: Problem = "raised"
    result: Any = None
    error: BaseException | None = None
    differences: list[Difference] = field(default_factory=list)
    observed: dict[str, Value] = field(default_factory=dict)  # all that this stage produced
    upstream: dict[str, np.ndarray] = field(default_factory=dict)
    interrupted_by: Case | None = None  # a second forward, between this one and its backward
    lines: list[Line] = field(default_factory=list)
    printed: str = ""
    met_breakpoint: bool = False
    called: set[str] = field(default_factory=set)
    wanted: dict[str, Value] = field(default_factory=dict)  # torch's side of `observed`
    repeated: bool = False  # backward ran twice, and this is about the second time
    gradients_for_ones: Callable[[], dict[str, Value]] = dict  # torch's, if `upstream` were ones

    def __getitem__(self, name: str) -> Any:
        bound = self.exercise.bind(self.case.args, self.case.kwargs)
        bound.apply_defaults()
        return as_arrays(bound.arguments[name])

    @property
    def label(self) -> str:
        return self.differences[0].label if self.differences else ""

    @property
    def yours(self) -> Any:
        return self.differences[0].yours.array if self.differences else None

    @property
    def expected(self) -> Any:
        return self.differences[0].expected.array if self.differences else None

    @property
    def grad(self) -> Any:
        """The gradient that arrived at the first output; None before backward."""
        return next(iter(self.upstream.values()), None)

    def yours_is(self, array: Any) -> bool:
        """Whether the first thing that differs is wrong in having this shape and these values."""
        if self.yours is None or self.yours.shape != np.shape(array) or self.problem == "dtype":
            return False
        return not mismatches(self.yours, np.asarray(array)).any()

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that the case gives, by name, with those of a `*parameter` one by one."""
        bound = self.exercise.bind(self.case.args, self.case.kwargs)
        arguments: dict[str, Any] = {}
        for name, argument in bound.arguments.items():
            parameter = bound.signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                arguments |= {f"{name}[{i}]": item for i, item in enumerate(argument)}
            else:
                arguments[name] = argument
        return arguments

    @property
    def left_the_graph(self) -> bool:
        """Whether the result is right and its gradients are wrong.

        The framework's ops get their gradients right, so some step of such an answer is no op.
        """
        if self.exercise.by_hand or not (self.upstream and self.observed):
            return False
        return self.yours is None or bool(np.isfinite(self.yours).all())  # nan has other causes

    @property
    def detached(self) -> list[str]:
        """The labels of the results that do not require grad, where torch's do."""
        if self.exercise.by_hand or not self.observed:
            return []
        attached = leaves_of({"result": self.result})
        return [label for label in self.upstream if label not in attached]

    def raised(self, kind: type[BaseException] = Exception, saying: str = "") -> bool:
        return isinstance(self.error, kind) and saying in str(self.error)
