"""Runs the example again, and notes each statement of the answer and what it computed.

A run may also put other values in the place of some expressions, to see what that mends.
"""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.syntax import NOTE, is_given, placed_at
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.values import value_of

MAX_NOTES = 1000

_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.ListComp, ast.IfExp)
_CHANGEABLE = (np.ndarray, list, dict)


@dataclass(frozen=True, eq=False)
class Statement:
    """One run of a statement. `scope` holds the function's variables as they were before it."""

    code: CodeType
    node: ast.stmt
    scope: dict[str, Any]
    changed: set[str] = field(default_factory=set)  # the variables that it changed in place


@dataclass(frozen=True, eq=False)
class Computed:
    """One value of an expression. `turn` counts its earlier values, as in a loop."""

    statement: Statement
    node: ast.expr
    turn: int
    array: np.ndarray


class Trace:
    """Holds the `statements` and the `computed` values of a run, and its `failure` or None."""

    def __init__(self, tracer: "Tracer", replaced: Mapping[Computed, np.ndarray]) -> None:
        self.statements: list[Statement] = []
        self.computed: list[Computed] = []
        self.failure: Failure | None = None
        self._nodes, self._turns = tracer.nodes, [0] * len(tracer.nodes)
        self._held: dict[str, Any] = {}  # what the last statement's `scope` has copies of
        self._replaced = {(old.node, old.turn): new for old, new in replaced.items()}

    @property
    def is_whole(self) -> bool:
        """Whether every statement that ran was noted."""
        return 0 < len(self.statements) + len(self.computed) <= MAX_NOTES

    def before(self, statement: Statement) -> list[Statement]:
        """List the statements that ran before it, the latest first."""
        return self.statements[: self.statements.index(statement)][::-1]

    def note(self, number: int, thing: Any = None) -> Any:
        code, node = self._nodes[number]
        if len(self.statements) + len(self.computed) > MAX_NOTES:
            return thing
        if isinstance(node, ast.stmt):
            if self.statements and not self._replaced:
                last = self.statements[-1]
                last.changed.update(k for k, x in self._held.items() if _differ(x, last.scope[k]))
            held = dict(sys._getframe(1).f_locals)
            self._held = {name: x for name, x in held.items() if type(x) in _CHANGEABLE}
            copies = {id(x): copy(x) for x in self._held.values()}
            scope = {name: copies.get(id(x), x) for name, x in held.items()}
            self.statements.append(Statement(code, node, scope))
            return None
        turn, self._turns[number] = self._turns[number], self._turns[number] + 1
        if (new := self._replaced.get((node, turn))) is not None:
            plain = new.copy() if isinstance(thing, np.ndarray | np.generic) else new.tolist()
            thing = Tensor(new.copy()) if isinstance(thing, Tensor) else plain
        for part in thing if isinstance(thing, tuple) else [thing]:
            if (array := value_of(part).array) is not None and array.dtype.kind in "biuf":
                self.computed.append(Computed(self.statements[-1], node, turn, array))
        return thing


def _differ(thing: Any, its_copy: Any) -> bool:
    if isinstance(thing, np.ndarray):
        return thing.tobytes() != its_copy.tobytes()
    if isinstance(thing, dict):
        thing, its_copy = thing.values(), its_copy.values()
    return [*map(id, thing)] != [*map(id, its_copy)]


class Tracer:
    """Traces the answer's own functions. A call of a helper counts as one expression."""

    def __init__(self, evidence: Evidence, example: Failure, drafts: list[Draft]) -> None:
        self.example, self.trials, self._answer = example, evidence.trials, evidence.answer
        if example.stage == "forward":
            self.trials = self.trials.with_part("forward")
        own = getattr(self._answer, "__qualname__", "")
        self._drafts = [d for d in drafts if own in (d.name, d.name.rpartition(".")[0])]
        self.nodes: list[tuple[CodeType, Any]] = []

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Lend the functions code that takes notes. `run` works inside this block."""
        with ExitStack() as stack:
            for draft in self._drafts:
                body = [new for old in draft.tree.body for new in self._noting(draft.original, old)]
                stack.enter_context(draft.edited(Edit(0, 0, draft.tree, "body", None, body)))
                stack.callback(draft.function.__globals__.pop, NOTE, None)
            yield

    def run(self, replaced: Mapping[Computed, np.ndarray] | None = None) -> Trace:
        trace = Trace(self, replaced or {})
        for draft in self._drafts:
            draft.function.__globals__[NOTE] = trace.note
        trace.failure = self.trials.run(self._answer, self.example.case)
        return trace

    def _noting(self, code: CodeType, node: Any) -> list[Any]:
        """Return the nodes that do the work of `node`, and take notes of it."""
        is_inner = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda)
        if is_inner or not isinstance(node, ast.AST) or (is_given(node) and type(node) is ast.Expr):
            return [node]
        new: Any = copy(node)
        for name, old in ast.iter_fields(node):
            parts = old if isinstance(old, list) else [old]
            noting = [each for part in parts for each in self._noting(code, part)]
            setattr(new, name, noting if isinstance(old, list) else noting[0])
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_given(node) or not (isinstance(node, (ast.stmt, *_COMPUTING)) and is_read):
            return [new]
        self.nodes.append((code, node))
        call = ast.Call(ast.Name(NOTE, ast.Load()), [ast.Constant(len(self.nodes) - 1)], [])
        if isinstance(node, ast.stmt):
            return [placed_at(node, ast.Expr(call)), new]
        call.args.append(new)
        return [placed_at(node, call)]
