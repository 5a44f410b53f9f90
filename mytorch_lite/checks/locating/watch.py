"""Runs one case again, and notes what the learner's code did on the way."""

import sys
from collections import defaultdict
from types import CodeType, FrameType
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.locating.source import name_of
from mytorch_lite.checks.running.trials import Trials
from mytorch_lite.nn import Module


class Watch:
    """What one run of an answer did.

    calls:       how many calls the trial took in all, which is a measure of its cost
    variables:   of each function, and of its comprehensions and inner functions
    frames:      of the calls of its functions, in the order in which they returned
    new_tensors: the lines that made a Tensor with no history out of computed numbers
    """

    def __init__(self, trials: Trials, answer: Any, case: Case) -> None:
        self.calls = 0
        self.variables: dict[str, dict[str, Any]] = defaultdict(dict)
        self.frames: list[FrameType] = []
        self.new_tensors: dict[tuple[CodeType, int], None] = {}
        self._namespace = namespace_of(answer)
        profiler = sys.getprofile()
        sys.setprofile(self._note)
        try:
            trials.run(answer, case)
        finally:
            sys.setprofile(profiler)

    def _note(self, frame: FrameType, event: str, argument: Any) -> None:
        if event != "return":
            self.calls += event != "c_return"
            # From 3.12 a comprehension has no frame, and its variables are gone when it ends.
            caller = frame.f_back if event == "call" else frame
            if sys.version_info >= (3, 12) and caller and caller.f_globals is self._namespace:
                self.variables[name_of(caller.f_code)] |= _variables_of(caller)
        elif frame.f_code is Tensor.__init__.__code__:
            self._note_tensor(frame)
        elif frame.f_globals is self._namespace:
            function = name_of(frame.f_code)
            self.variables[function] |= _variables_of(frame)
            if function == frame.f_code.co_qualname:
                self.frames.append(frame)

    def _note_tensor(self, frame: FrameType) -> None:
        data, maker = getattr(frame.f_locals["self"], "data", None), frame.f_back
        of_model = maker and isinstance(maker.f_locals.get("self"), Module)
        if maker and maker.f_code.co_name in ("forward", "detach") and not of_model:
            maker = maker.f_back  # `apply` records these, and the learner's own call does not
        if data is None or maker is None or maker.f_globals is not self._namespace:
            return
        constant = np.isin(data, (0, 1)).all() or (data.size > 1 and data.min() == data.max())
        in_backward = name_of(maker.f_code).rpartition(".")[2] == "backward"
        if data.dtype.kind == "f" and not constant and not in_backward:
            self.new_tensors[maker.f_code, maker.f_lineno] = None


def _variables_of(frame: FrameType) -> dict[str, Any]:
    return {name: value for name, value in frame.f_locals.items() if name.isidentifier()}
