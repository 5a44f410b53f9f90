"""The small edits that undo a hurried slip. A lower rank is a likelier slip, and is tried first."""

import ast
import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

from mytorch_lite.checks.locating.scope import Scope

# Globals through which each `while` passes its test, and each `for` its items.
TEST, ITEMS = "<test>", "<items>"
VALUE = "<value>"  # a global that holds a value on loan

Variants = Iterator[tuple[int, Any]]  # a rank, and what could stand in a node's place

_OPERATORS: list[set[type]] = [
    {ast.Add, ast.Sub, ast.Mult},
    {ast.Mult, ast.Div, ast.MatMult},
    {ast.Div, ast.FloorDiv, ast.Mod},
    {ast.BitAnd, ast.BitOr},
    {ast.And, ast.Or},
    {ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq},
    {ast.Is, ast.IsNot},
    {ast.In, ast.NotIn},
]
_MIXED_UP = [
    words.split()
    for words in (
        "sorted_indices unsorted_indices batch_sizes",
        "min max sum len",
        "minimum maximum max",
        "any all",
        "sum mean cumsum",
        "zeros ones empty",
        "zeros_like ones_like",
        "cat stack",
        "concatenate stack",
        "split chunk",
        "Split Cat",
        "sort argsort",
        "append extend",
        "pop popleft",
        "floor ceil",
        "exp log",
        "sigmoid tanh relu",
        "T mT",
        "transpose swapaxes reshape",
        "squeeze unsqueeze",
        "shape ndim size",
        "keys values items",
        "grad grad_fn requires_grad is_leaf",
        "forward apply",
    )
]
_AXIS_KEYWORDS = {"axis": "concatenate stack sum split cumsum flip", "dim": "cat stack split chunk"}


@dataclass(frozen=True)
class Edit:
    """Puts `new` in a field of `holder`, or at `position` of that field's list."""

    rank: int
    line: int
    holder: ast.AST
    field: str
    position: int | None
    new: Any

    @contextmanager
    def made(self) -> Iterator[None]:
        old = getattr(self.holder, self.field)
        new = self.new
        if self.position is not None:
            new = [*old[: self.position], new, *old[self.position + 1 :]]
        setattr(self.holder, self.field, new)
        try:
            yield
        finally:
            setattr(self.holder, self.field, old)


def edits_of(tree: ast.FunctionDef, scope: Scope) -> Iterator[Edit]:
    for holder in _nodes_in(tree):
        for field, value in ast.iter_fields(holder):
            children = list(enumerate(value)) if isinstance(value, list) else [(None, value)]
            for position, node in children:
                if not isinstance(node, ast.AST) or _is_given(node):
                    continue
                anchor: Any = node if hasattr(node, "lineno") else holder
                called = field == "func"
                for rank, new in _renamed(node, scope) if called else _variants(node, scope):
                    yield Edit(rank, anchor.lineno, holder, field, position, _at(anchor, new))
            if field in ("body", "orelse") and isinstance(value, list):
                for rank, line, block in _rearranged(value):
                    yield Edit(rank, line, holder, field, None, block)


def nudges_of(tree: ast.FunctionDef) -> Iterator[Edit]:
    """Edits that mend nothing: each changes one value, to show what depends on it."""
    for holder in _nodes_in(tree):
        if isinstance(holder, ast.Assign | ast.AugAssign):
            nudged = _at(holder, _code("_ * 1.37", holder.value))
            yield Edit(0, holder.lineno, holder, "value", None, nudged)


def transplants_of(tree: ast.FunctionDef) -> Iterator[tuple[str, Edit]]:
    """For each variable that is set just once, an edit that gives it the value on loan."""
    nodes = list(_nodes_in(tree))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if stored.count(name) == 1:
                if not isinstance(value, ast.List):  # it may be filled further on
                    lent = _at(node, ast.Name(VALUE, ast.Load()))
                    yield name, Edit(0, node.lineno, node, "value", None, lent)


def _nodes_in(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.arguments) and not (
            isinstance(child, ast.stmt) and _is_given(child)
        ):
            yield from _nodes_in(child)


def _is_given(node: ast.AST) -> bool:
    """The stub's docstring and `require_...` calls, and the search's own hooks."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Name(name))) | ast.Call(ast.Name(name)) | ast.Name(name):
            return name.startswith("require_") or name in (TEST, ITEMS)
    return False


def _at(anchor: ast.AST, new: Any) -> Any:
    """Give the new nodes a place in the source. Those taken from the old tree have one."""
    if "lineno" in new._attributes and not hasattr(new, "lineno"):
        ast.copy_location(new, anchor)
        for child in ast.iter_child_nodes(new):
            _at(anchor, child)
    return new


def _with(node: Any, **fields: Any) -> Any:
    return type(node)(**(dict(ast.iter_fields(node)) | fields))


@cache
def _template(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _code(text: str, inner: Any = None) -> Any:
    """The expression `text`, with `inner` in place of its `_`."""

    def filled(part: Any) -> Any:
        if isinstance(part, list):
            return [filled(each) for each in part]
        if isinstance(part, ast.Name) and part.id == "_":
            return inner
        if isinstance(part, ast.AST):
            return type(part)(**{name: filled(value) for name, value in ast.iter_fields(part)})
        return part

    return filled(_template(text))


def _variants(node: ast.AST, scope: Scope) -> Variants:
    for kind in sorted({k for g in _OPERATORS if type(node) in g for k in g}, key=str):
        if kind is not type(node):
            yield 0, kind()
    if isinstance(node, ast.stmt):
        yield from _of_statement(node, scope)
    elif isinstance(node, ast.expr):
        yield from _renamed(node, scope)
        yield from _reordered(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            yield from _shortened(node)
            yield from _lengthened(node, scope)


def _renamed(node: ast.AST, scope: Scope) -> Variants:
    field = "id" if isinstance(node, ast.Name) else "attr"
    name = getattr(node, field, None)
    for other in dict.fromkeys(word for words in _MIXED_UP if name in words for word in words):
        # What np.empty holds is a matter of luck.
        if other not in (name, "empty") and name not in scope.kinds:
            yield 0, _with(node, **{field: other})
    match node:
        case ast.Name() if name in scope.kinds:
            if isinstance(node.ctx, ast.Load) and scope.kinds[name] in ("flag", "int"):
                constants = (True, False) if scope.kinds[name] == "flag" else (0, 1)
                yield from ((2, ast.Constant(constant)) for constant in constants)
            for other, kind in scope.kinds.items():
                alike = kind == scope.kinds[name] or None in (kind, scope.kinds[name])
                if other != name:
                    stored = isinstance(node.ctx, ast.Store)
                    yield (
                        (1 if alike else 3) + stored - (other in scope.unused),
                        _with(node, id=other),
                    )
        case ast.Attribute(value=ast.Name(id=owner)) if owner != "np":
            yield from ((1, _with(node, attr=x)) for x in scope.attributes[owner] if x != name)
        case ast.Constant(value=bool(value)):
            yield 0, ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = dict.fromkeys((value + 1, value - 1, -value, 0, -1))
            yield from ((0, ast.Constant(other)) for other in others if other != value)
            yield from ((1, _code(x)) for x in dict.fromkeys(scope.axes + scope.of_kind("int")))
            yield from ((2, _code(x)) for x in scope.arguments if scope.kinds.get(x) == "floats")


def _reordered(node: ast.AST) -> Variants:
    match node:
        case ast.BinOp(left, op, right):
            if not isinstance(op, ast.Mult):
                yield 0, ast.BinOp(right, op, left)
            if isinstance(op, ast.Mult | ast.BitXor) and isinstance(right, ast.Constant):
                yield 0, ast.BinOp(left, ast.Pow(), right)
            if isinstance(op, ast.Pow):
                yield 1, ast.BinOp(left, ast.Mult(), right)
            # Brackets that are missing, or misplaced.
            if isinstance(left, ast.BinOp):
                yield 0, ast.BinOp(left.left, left.op, ast.BinOp(left.right, op, right))
            if isinstance(right, ast.BinOp):
                yield 0, ast.BinOp(ast.BinOp(left, op, right.left), right.op, right.right)
            if not isinstance(op, ast.MatMult):
                yield from _with_call_outside(node)
        case ast.Compare(ast.BinOp(left, op, right), tests, others):
            yield 1, ast.BinOp(left, op, ast.Compare(right, tests, others))
        case ast.IfExp(test, body, orelse):
            yield 0, ast.IfExp(test, orelse, body)
        case ast.Slice(lower, upper, step):
            yield 0, ast.Slice(upper, lower, step)
        case ast.Call(args=items) | ast.Tuple(elts=items) | ast.List(elts=items):
            field = "args" if isinstance(node, ast.Call) else "elts"
            for j, second in enumerate(items):
                for i, first in enumerate(items[:j]):
                    swapped = [*items[:i], second, *items[i + 1 : j], first, *items[j + 1 :]]
                    yield 0, _with(node, **{field: swapped})


def _with_call_outside(node: ast.BinOp) -> Variants:
    """From `a + f(b)` to `f(a + b)`, and likewise for a method."""
    for side in ("left", "right"):
        match call := getattr(node, side):
            case ast.Call(ast.Attribute(inner, method), []):
                whole = _with(node, **{side: inner})
                yield 1, _with(call, func=ast.Attribute(whole, method, ast.Load()))
            case ast.Call(args=[inner]) if not isinstance(inner, ast.Starred):
                yield 1, _with(call, args=[_with(node, **{side: inner})])


def _shortened(node: ast.AST) -> Variants:
    match node:
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner) | ast.Starred(value=inner):
            yield 0, inner
        case ast.Subscript(value=inner):
            yield 1, inner
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            yield from (
                (1, _with(node, elts=items[:i] + items[i + 1 :])) for i in range(len(items))
            )
        case ast.BinOp(left=left, right=right) | ast.BoolOp(values=[left, right]):
            yield from ((1, left), (1, right))
        case ast.Slice():
            yield from (
                (1, _with(node, **{end: None})) for end in node._fields if getattr(node, end)
            )
        case ast.Call(func, args, keywords):
            yield from ((1, inner) for inner in args[:1] if not isinstance(inner, ast.Starred))
            if isinstance(func, ast.Attribute):
                yield 1, func.value
            if len(args) > 1:
                yield 1, _with(node, args=args[:-1])
            for keyword in keywords:
                yield 1, _with(node, keywords=[k for k in keywords if k is not keyword])


def _lengthened(node: ast.expr, scope: Scope) -> Variants:
    if isinstance(node, ast.Call):
        yield from _with_another_argument(node, scope)
    if (
        isinstance(node, ast.Compare | ast.BoolOp)
        or scope.kinds.get(getattr(node, "id", "")) == "flag"
    ):
        yield 1, _code("not _", node)
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp):
        return
    if isinstance(node, ast.Name) and node.id not in scope.kinds:
        return
    yield from ((rank, _code(form, node)) for form, rank in _forms_around(node, scope).items())
    match node:
        case ast.Call(ast.Name("len"), [sized]):
            yield from ((1, _code(f"_.shape[{axis}]", sized)) for axis in (*scope.axes, 1, -1))
        case ast.Subscript(whole, index) if scope.kinds.get(getattr(whole, "id", "")) == "dict":
            for default in ("{}", "0"):
                yield 1, ast.Call(_code("_.get", whole), [index, _code(default)], [])
        case ast.Subscript(whole, ast.UnaryOp() | ast.Constant(0)):
            yield 2, _code("_.pop()", whole)


def _forms_around(node: ast.expr, scope: Scope) -> dict[str, int]:
    """What may have been left out around an expression, which stands at `_`."""
    kind = scope.kinds[node.id] if isinstance(node, ast.Name) else None
    ints, tensors = scope.of_kind("int"), scope.of_kind("Tensor")
    forms = {"-_": 2}
    if scope.counts(node):
        forms |= {"_ + 1": 1, "_ - 1": 1}
        forms |= {f"_ {sign} {other}": 3 for other in ints for sign in "+-"}
    if ast.unparse(node) in scope.axes:
        forms |= {f"_ % {ndim}": 2 for x in tensors for ndim in (f"{x}.ndim", f"({x}.ndim + 1)")}
    if kind not in ("int", "flag"):
        forms |= {"_.T": 2, "_[::-1]": 2, "_.data": 2, "_[0]": 3, "_[:-1]": 3, "_.copy()": 3}
        forms |= {"_[:, None]": 3, "_[..., None]": 3, "Tensor(_)": 3, "np.asarray(_)": 3}
        forms |= {"np.cumsum(_)": 3, "_.shape": 3, "1 - _": 4, "_ ** 2": 4, "_.item()": 4}
        forms |= {f"_[{index}]": 3 for index in scope.orders + ints}
    if kind in ("int", "integers"):
        forms |= {f"{order}[_]": 2 for order in scope.orders}
    if kind == "int":
        forms |= {f"{order}[{index}]": 3 for order in scope.orders for index in ints}
    if kind == "Tensor":
        forms |= {"_.grad": 2, "_.detach()": 3, "_.transpose(0, 1)": 3}
    if kind == "dict":
        forms |= {"_.items()": 1, "_.values()": 1}
    if isinstance(node, ast.Attribute):
        forms["_()"] = 2
    if kind in ("tuple", "list"):
        forms |= {"enumerate(_)": 3, "len(_)": 3}
    if kind not in ("int", "flag", "integers", "list", "tuple", "dict") and not scope.counts(node):
        numbers = scope.of_kind("floats", "int") + scope.saved
        numbers += [f"{x}.data" if "ctx" in scope.arguments else x for x in tensors]
        for sign, rank in {"*": 4, "/": 4, "+": 5}.items():
            forms |= {f"_ {sign} {x}": rank - (x in scope.unused) for x in numbers}
    return forms


def _with_another_argument(call: ast.Call, scope: Scope) -> Variants:
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    options = [("keepdims", "True")] if name == "sum" else []
    options += [("reverse", "True")] if name in ("sorted", "sort") else []
    for keyword, functions in _AXIS_KEYWORDS.items():
        if name in functions.split():
            options += [(keyword, axis) for axis in (*scope.axes, "0", "1", "-1")]
    if name in ("zeros", "ones", "empty", "full", "array"):
        options += [("dtype", x) for x in ("int", *(f"{t}.dtype" for t in scope.of_kind("Tensor")))]
    if name[:1].isupper() and name != "Tensor":
        yield 1, _with(call, func=_code("_.apply", call.func))
    if name == "Tensor":
        options.append(("requires_grad", "True"))
    settings = [x for x in scope.arguments if scope.kinds.get(x) in ("flag", "floats", "str")]
    for keyword, value in options + [(setting, setting) for setting in settings]:
        if all(given.arg != keyword for given in call.keywords):
            yield 1, _with(call, keywords=[*call.keywords, ast.keyword(keyword, _code(value))])
    if call.args and getattr(last := call.args[-1], "id", None) in scope.arguments:
        named = ast.keyword(ast.unparse(last), last)
        yield 1, _with(call, args=call.args[:-1], keywords=[*call.keywords, named])
    for i, argument in enumerate(call.args):
        if not isinstance(argument, ast.Starred | ast.Constant) and name == "apply":
            spread = ast.Starred(argument, ast.Load())
            yield 1, _with(call, args=[*call.args[:i], spread, *call.args[i + 1 :]])


def _of_statement(node: ast.stmt, scope: Scope) -> Variants:
    match node:
        case ast.AugAssign(target, op, value):
            read = copy.copy(target)
            read.ctx = ast.Load()
            yield 0, ast.Assign([target], value)
            yield 0, ast.Assign([target], ast.BinOp(read, op, value))
        case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target], value):
            yield 0, ast.AugAssign(target, ast.Add(), value)
            if isinstance(target, ast.Subscript):
                so_far = ast.Call(_code("_.get", target.value), [target.slice, ast.Constant(0)], [])
                yield 1, ast.Assign([target], ast.BinOp(so_far, ast.Add(), value))
        case ast.Expr(value):
            yield 1, ast.Return(value)
            if isinstance(value, ast.Attribute):
                yield 0, ast.Expr(_code("_()", value))
            for name in dict.fromkeys(n.id for n in ast.walk(value) if isinstance(n, ast.Name)):
                if name in scope.kinds:  # a result that was meant to be kept
                    yield 1, ast.Assign([ast.Name(name, ast.Store())], value)
        case ast.Break() | ast.Continue() | ast.Return(None):
            yield from ((0, other()) for other in (ast.Break, ast.Continue))
        case ast.If(test, body):
            if scope.counts(getattr(test, "left", test)):
                yield 2, ast.While(ast.Call(ast.Name(TEST, ast.Load()), [test], []), body, [])
            yield 1, _with(node, test=_code("not _", test))
            yield 2, _with(node, test=ast.Constant(True))
            flags = scope.of_kind("flag") + scope.saved
            for form in (
                "_ is not None",
                *(f"_ and {no}{x}" for x in flags for no in ("", "not ")),
            ):
                yield 3, _with(node, test=_code(form, test))
    if not isinstance(node, ast.For | ast.While | ast.With | ast.FunctionDef):
        yield 2, ast.Pass()


def _rearranged(block: list[ast.stmt]) -> Iterator[tuple[int, int, list[ast.stmt]]]:
    """The block with one statement moved: past its neighbour, or into or out of an inner block."""

    def holding(outer: Any, body: list[ast.stmt]) -> ast.stmt:
        return _at(outer, _with(outer, body=body))

    for i, statement in enumerate(block):
        if isinstance(statement, ast.For | ast.While | ast.If | ast.With):
            body, before, after = statement.body, block[:i], block[i + 1 :]
            if len(body) > 1:
                yield 1, body[-1].lineno, [*before, holding(statement, body[:-1]), body[-1], *after]
                yield 1, body[0].lineno, [*before, body[0], holding(statement, body[1:]), *after]
            if after:
                grown = holding(statement, [*body, after[0]])
                yield 1, after[0].lineno, [*before, grown, *after[1:]]
            if before and not _is_given(before[-1]):
                grown = holding(statement, [before[-1], *body])
                yield 1, before[-1].lineno, [*before[:-1], grown, *after]
    for i, (first, second) in enumerate(pairwise(block)):
        if not _is_given(first):
            yield 2, first.lineno, [*block[:i], second, first, *block[i + 2 :]]
