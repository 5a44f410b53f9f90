"""Runs the example again, and notes each statement of the learner's and what it computed.

A run may also put other values in the place of some expressions, to see what that mends.
"""

import ast
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from types import CodeType, FrameType
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.edits import Edit
from mytorch_lite.checks.locating.source import definition_of, functions_of
from mytorch_lite.checks.locating.syntax import NOTE, is_given, placed_at
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.running.trials import Trials
from mytorch_lite.checks.values import value_of, walk

MAX_NOTES = 1000
MAX_ITEMS = 20  # of one container, in which changes are looked for

_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.ListComp, ast.IfExp)
_CHANGEABLE = (np.ndarray, list, dict, set, deque)


@dataclass(frozen=True, eq=False)
class Statement:
    """One run of a statement.

    code:    the function that holds it; for an inner function, the outermost one
    caller:  the statement that called its function, if that is the learner's too
    held:    the function's variables before it ran
    scope:   the same, with copies of those that may change later
    changed: the ids of the objects that it changed in place
    """

    code: CodeType
    node: ast.stmt
    frame: FrameType
    caller: "Statement | None"
    held: dict[str, Any]
    scope: dict[str, Any]
    changed: set[int] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Computed:
    """One value of an expression. `turn` counts its earlier values, as in a loop."""

    statement: Statement
    node: ast.expr
    turn: int
    array: np.ndarray


class Trace:
    """Holds the `statements` and the `computed` values of a run, and its `failure` or None.

    frames:    the last call of each function
    variables: of each function, with those of its comprehensions and inner functions
    """

    def __init__(self, tracer: "Tracer", replaced: Mapping[Computed, np.ndarray]) -> None:
        self.statements: list[Statement] = []
        self.computed: list[Computed] = []
        self.failure: Failure | None = None
        self.frames: dict[CodeType, FrameType] = {}
        self.variables: dict[CodeType, dict[str, Any]] = defaultdict(dict)
        self.is_whole = tracer.has_all_sources  # every statement that ran was noted
        self._nodes, self._turns = tracer.nodes, [0] * len(tracer.nodes)
        self._replaced = {(old.node, old.turn): new for old, new in replaced.items()}
        self._running: dict[FrameType, Statement] = {}
        self._watched: dict[Statement, list[tuple[Any, Any]]] = {}  # objects, and their contents
        self._makers: dict[int, tuple[Any, Statement | None]] = {}  # each keeps its id taken

    def before(self, statement: Statement) -> list[Statement]:
        """List the statements that ran before it, the latest first, if it ran at all."""
        ran = statement in self.statements
        return self.statements[: self.statements.index(statement)][::-1] if ran else []

    def is_known(self, array: Any) -> bool:
        return id(array) in self._makers

    def maker_of(self, array: Any) -> Statement | None:
        """Return the statement that made this very ndarray or Tensor. An argument has none."""
        return self._makers.get(id(array), (array, None))[1]

    def note(self, number: int, thing: Any = None) -> Any:
        (code, node), frame = self._nodes[number], sys._getframe(1)
        if frame.f_code.co_qualname == code.co_qualname:
            self.frames[code] = frame
        if len(self.statements) + len(self.computed) > MAX_NOTES:
            self.is_whole = False
            return thing
        held = {} if self._replaced else dict(frame.f_locals)
        self.variables[code] |= held
        if isinstance(node, ast.stmt):
            return self._note_statement(code, node, frame, held)
        turn, self._turns[number] = self._turns[number], self._turns[number] + 1
        if (new := self._replaced.get((node, turn))) is not None:
            plain = new.copy() if isinstance(thing, np.ndarray | np.generic) else new.tolist()
            thing = Tensor(new.copy()) if isinstance(thing, Tensor) else plain
        statement = self._running_in(frame) or self.statements[-1]
        parts = thing if isinstance(thing, tuple) else [thing]
        self._note_maker(thing[:MAX_ITEMS] if type(thing) is list else parts, statement)
        for part in parts:
            if (array := value_of(part).array) is not None and array.dtype.kind in "biuf":
                self.computed.append(Computed(statement, node, turn, array))
        return thing

    def note_changes(self, caller: Statement | None = None) -> None:
        """Note what each statement changed that has ended. `caller` and its callers go on."""
        for statement in reversed(list(self._watched)):
            if statement is caller:
                break
            watched = self._watched.pop(statement)
            statement.changed.update(id(x) for x, was in watched if _contents(x) != was)

    def _note_statement(
        self, code: CodeType, node: ast.stmt, frame: FrameType, held: dict[str, Any]
    ) -> None:
        caller = self._running_in(frame.f_back)
        self.note_changes(caller)
        if caller is None and frame not in self._running:
            self._note_maker([part for _, part in walk(held, "")], None)
        copies = {id(x): copy(x) for x in held.values() if isinstance(x, _CHANGEABLE)}
        scope = {name: copies.get(id(x), x) for name, x in held.items()}
        self._running[frame] = statement = Statement(code, node, frame, caller, held, scope)
        things = (x for each in held.values() for x in changeable_in(each))
        self._watched[statement] = [(x, _contents(x)) for x in things]
        self.statements.append(statement)

    def _note_maker(self, things: Any, maker: Statement | None) -> None:
        for thing in things:
            if isinstance(thing, Tensor | np.ndarray):
                for each in changeable_in(thing):
                    self._makers.setdefault(id(each), (each, maker))

    def _running_in(self, frame: FrameType | None) -> Statement | None:
        while frame and frame not in self._running:  # such as a comprehension's
            frame = frame.f_back
        return self._running[frame] if frame else None


def changeable_in(thing: Any, depth: int = 3) -> Iterator[Any]:
    """Yield the objects, at or inside `thing`, that a statement can change in place."""
    if isinstance(thing, (Tensor, *_CHANGEABLE)):
        yield thing
    if isinstance(thing, Tensor):
        yield thing.data
    parts = vars(thing) if isinstance(thing, ContextManager) else thing
    if depth and isinstance(parts, list | tuple | dict):
        for part in islice(parts.values() if isinstance(parts, dict) else parts, MAX_ITEMS):
            yield from changeable_in(part, depth - 1)


def _contents(thing: Any) -> object:
    if isinstance(thing, Tensor):
        return id(thing.data), id(thing.grad)
    if isinstance(thing, np.ndarray):
        return thing.tobytes()
    return [*map(id, thing), *map(id, thing.values() if isinstance(thing, dict) else ())]


class Tracer:
    """Traces the answer and its helpers. A call of another exercise's answer is one expression."""

    def __init__(self, trials: Trials, answer: Any, example: Failure) -> None:
        self.trials = trials.with_part("forward") if example.stage == "forward" else trials
        self.example, self._answer = example, answer
        self.functions = functions_of(answer, example.called)
        self.nodes: list[tuple[CodeType, Any]] = []

    @cached_property
    def drafts(self) -> list[Draft]:
        return [Draft(f, tree) for f in self.functions if (tree := definition_of(f.__code__))]

    @cached_property
    def has_all_sources(self) -> bool:
        called = {name.partition(".<")[0] for name in self.example.called}
        unread = called - {draft.name for draft in self.drafts}  # such as a lambda in a table
        is_whole = all(name.partition(".")[0] in all_exercises() for name in unread)
        return is_whole and len(self.drafts) == len(self.functions)

    @cached_property
    def trace(self) -> Trace:
        """The run of the example as it is, which every part of a report shares."""
        if isinstance(self.example.error, FINAL):
            return Trace(self, {})
        with self.installed():
            return self.run({})

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Lend the functions code that takes notes. `run` works inside this block."""
        with ExitStack() as stack:
            for draft in self.drafts:
                body = [new for old in draft.tree.body for new in self._noting(draft.original, old)]
                stack.enter_context(draft.edited(Edit(0, 0, draft.tree, "body", None, body)))
                stack.callback(draft.function.__globals__.pop, NOTE, None)
            yield

    def run(self, replaced: Mapping[Computed, np.ndarray]) -> Trace:
        trace = Trace(self, replaced)
        for draft in self.drafts:
            draft.function.__globals__[NOTE] = trace.note
        trace.failure = self.trials.run(self._answer, self.example.case)
        trace.note_changes()
        return trace

    def _noting(self, code: CodeType, node: Any) -> list[Any]:
        """Return the nodes that do the work of `node`, and take notes of it."""
        is_left = isinstance(node, ast.ClassDef | ast.Lambda | ast.arguments)
        if is_left or not isinstance(node, ast.AST) or (is_given(node) and type(node) is ast.Expr):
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
        if isinstance(node, ast.While):  # its test runs at every turn
            new.test = placed_at(node, ast.BoolOp(ast.Or(), [call, new.test]))
            return [new]
        if isinstance(node, ast.stmt):
            return [placed_at(node, ast.Expr(call)), new]
        call.args.append(new)
        return [placed_at(node, call)]
