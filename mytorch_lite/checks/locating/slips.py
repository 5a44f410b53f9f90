"""The small changes that undo a hurried slip. A lower rank is a likelier slip."""

import ast
import copy
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from typing import Any

from mytorch_lite.checks.locating.scope import Scope
from mytorch_lite.checks.locating.syntax import changed, expression, is_given, placed_at

Variants = Iterator[tuple[int, Any]]  # a rank, and another node or a function that makes one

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
        "get setdefault",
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
# What a loop forgets when it assigns, and should have kept a tally.
_TALLIES: dict[str | None, list[str]] = {
    "flag": ["{} or _", "{} and _"],
    "int": ["max({}, _)"],
    "floats": ["np.maximum({}, _)"],
}
_AXIS_KEYWORDS = {"axis": "concatenate stack sum split cumsum flip", "dim": "cat stack split chunk"}


def variants(node: ast.AST, scope: Scope) -> Variants:
    for kind in sorted({k for g in _OPERATORS if type(node) in g for k in g}, key=str):
        if kind is not type(node):
            yield 0, kind()
    if isinstance(node, ast.stmt):
        yield from _of_statement(node, scope)
    elif isinstance(node, ast.expr):
        yield from renamed(node, scope)
        yield from _reordered(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            yield from _shortened(node)
            yield from _rebuilt(node)
            yield from _lengthened(node, scope)


def renamed(node: ast.AST, scope: Scope) -> Variants:
    field = "id" if isinstance(node, ast.Name) else "attr"
    name = getattr(node, field, None)
    for other in dict.fromkeys(word for words in _MIXED_UP if name in words for word in words):
        # What np.empty holds is a matter of luck.
        if other not in (name, "empty") and name not in scope.kinds:
            yield 0, changed(node, **{field: other})
    match node:
        case ast.Name() if name in scope.kinds:
            if isinstance(node.ctx, ast.Load) and scope.kinds[name] in ("flag", "int"):
                constants = (True, False) if scope.kinds[name] == "flag" else (0, 1)
                yield from ((2, ast.Constant(constant)) for constant in constants)
            is_meant = name in scope.made_for_one_use
            for other, kind in scope.kinds.items():
                alike = kind == scope.kinds[name] or None in (kind, scope.kinds[name])
                if other != name:
                    stored = isinstance(node.ctx, ast.Store)
                    yield (
                        (1 if alike else 3) + stored + is_meant - (other in scope.unused),
                        changed(node, id=other),
                    )
        case ast.Attribute(value=ast.Name(id=owner)) if owner != "np":
            yield from ((1, changed(node, attr=x)) for x in scope.attributes[owner] if x != name)
        case ast.Subscript(ast.Name(owner), ast.Constant(str(key))):
            for other in get_close_matches(key, set(scope.keys.get(owner, ())) - {key}, cutoff=0):
                yield 0, changed(node, slice=ast.Constant(other))
        case ast.Constant(value=bool(value)):
            yield 0, ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = dict.fromkeys((value + 1, value - 1, -value, 0, -1))
            yield from ((0, ast.Constant(other)) for other in others if other != value)
            yield from (
                (1, expression(x)) for x in dict.fromkeys(scope.axes + scope.of_kind("int"))
            )


def _reordered(node: ast.AST) -> Variants:
    match node:
        case ast.BinOp(left, op, right):
            if not isinstance(op, ast.Mult):
                yield 0, ast.BinOp(right, op, left)
            if isinstance(op, ast.Mult | ast.BitXor) and isinstance(right, ast.Constant):
                yield 0, ast.BinOp(left, ast.Pow(), right)
            # Brackets that are missing, or misplaced.
            yield from ((0, each) for each in _bound_tighter(left, op, right, "right"))
            yield from ((0, each) for each in _bound_tighter(right, op, left, "left"))
        case ast.UnaryOp(ast.Not(), operand):
            yield 1, expression("_ is None", operand)
        case ast.IfExp(test, body, orelse):
            yield 0, ast.IfExp(test, orelse, body)
        case ast.Slice(lower, upper, step):
            yield 0, ast.Slice(upper, lower, step)
        case ast.Call(args=items) | ast.Tuple(elts=items) | ast.List(elts=items):
            field = "args" if isinstance(node, ast.Call) else "elts"
            for j, second in enumerate(items):
                for i, first in enumerate(items[:j]):
                    swapped = [*items[:i], second, *items[i + 1 : j], first, *items[j + 1 :]]
                    yield 0, changed(node, **{field: swapped})


def _bound_tighter(outer: ast.expr, op: ast.operator, loose: ast.expr, side: str) -> Iterator[Any]:
    """Move a term inwards: `k * x ** n - 1` gives `k * (x ** n - 1)` and `k * x ** (n - 1)`."""
    if isinstance(outer, ast.BinOp):
        near = getattr(outer, side)
        joined = ast.BinOp(near, op, loose) if side == "right" else ast.BinOp(loose, op, near)
        for inner in (joined, *_bound_tighter(near, op, loose, side)):
            yield changed(outer, **{side: inner})


def _rebuilt(node: ast.expr) -> Variants:
    """Try the other kind of brackets, or a new object for each place that shared one."""

    def over(items: ast.expr) -> list[ast.comprehension]:
        return [ast.comprehension(ast.Name("each_", ast.Store()), items, [], 0)]

    match node:
        case ast.List(items) if items:
            yield 1, ast.Tuple(items, ast.Load())
        case ast.BinOp(ast.List([shared]), ast.Mult(), count):
            yield 0, ast.ListComp(shared, over(expression("range(_)", count)))
        case ast.Call(ast.Attribute(attr="fromkeys"), [keys, shared]):
            yield 0, ast.DictComp(ast.Name("each_", ast.Load()), shared, over(keys))


def _shortened(node: ast.AST) -> Variants:
    match node:
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner) | ast.Starred(value=inner):
            yield 0, inner
        case ast.Subscript(inner, index):
            yield 1, inner
            if isinstance(index, ast.Name):  # an index that needed no looking up
                yield 1, index
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            yield from (
                (1, changed(node, elts=items[:i] + items[i + 1 :])) for i in range(len(items))
            )
        case ast.BinOp(left=left, right=right) | ast.BoolOp(values=[left, right]):
            yield from ((1, left), (1, right))
        case ast.Slice():
            yield from (
                (1, changed(node, **{end: None})) for end in node._fields if getattr(node, end)
            )
        case ast.Call(func, args, keywords):
            yield from ((1, inner) for inner in args[:1] if not isinstance(inner, ast.Starred))
            if isinstance(func, ast.Attribute):
                yield 1, func.value
                if func.attr == "reshape":  # which was to swap two axes
                    yield 1, expression("_.mT", func.value)
            if len(args) > 1:
                yield 1, changed(node, args=args[:-1])
            for keyword in keywords:
                yield 1, changed(node, keywords=[k for k in keywords if k is not keyword])


def _lengthened(node: ast.expr, scope: Scope) -> Variants:
    if isinstance(node, ast.Call):
        yield from _with_another_argument(node, scope)
    if (
        isinstance(node, ast.Compare | ast.BoolOp)
        or scope.kinds.get(getattr(node, "id", "")) == "flag"
    ):
        yield 1, expression("not _", node)
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp):
        return
    if isinstance(node, ast.Name) and node.id not in scope.kinds:
        return
    for form, rank in _forms_around(node, scope).items():
        yield rank, partial(expression, form, node)
    match node:
        case ast.Call(ast.Name("len"), [sized]):
            yield from ((1, expression(f"_.shape[{axis}]", sized)) for axis in (*scope.axes, 1, -1))
        case ast.Subscript(whole, index) if scope.kinds.get(getattr(whole, "id", "")) == "dict":
            for default in ("{}", "0"):
                yield 1, ast.Call(expression("_.get", whole), [index, expression(default)], [])


def _forms_around(node: ast.expr, scope: Scope) -> dict[str, int]:
    """List what may have been left out around an expression, which is written `_`."""
    kind = scope.kinds[node.id] if isinstance(node, ast.Name) else None
    ints, tensors = scope.of_kind("int"), scope.of_kind("Tensor")
    forms = {"-_": 2}
    if scope.counts(node):
        forms |= {"_ + 1": 1, "_ - 1": 1}
        forms |= {f"_ {sign} {other}": 3 for other in ints for sign in "+-"}
    if ast.unparse(node) in scope.axes:
        forms |= {f"_ % {ndim}": 2 for x in tensors for ndim in (f"{x}.ndim", f"({x}.ndim + 1)")}
    if kind not in ("int", "flag"):
        forms |= {
            "_.T": 2,
            "_.mT": 2,
            "_[::-1]": 2,
            "_.data": 2,
            "_[0]": 3,
            "_[:-1]": 3,
            "_.copy()": 3,
        }
        forms |= {"_[:, None]": 3, "_[..., None]": 3, "Tensor(_)": 3, "np.asarray(_)": 3}
        forms |= {"np.cumsum(_)": 3, "1 - _": 4, "_ ** 2": 4}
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
        forms["enumerate(_)"] = 3
    if kind not in ("int", "flag", "integers", "list", "tuple", "dict") and not scope.counts(node):
        numbers = scope.of_kind("floats", "int") + scope.saved
        numbers += [f"{x}.data" if "ctx" in scope.arguments else x for x in tensors]
        for sign, rank in {"*": 4, "/": 4, "+": 5}.items():
            forms |= {f"_ {sign} {x}": rank - (x in scope.unused) for x in numbers}
    return forms


def _with_another_argument(call: ast.Call, scope: Scope) -> Variants:
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    options = [("keepdims", "True")] if name == "sum" else []
    options += [("kind", "'stable'")] if name == "argsort" else []
    options += [("reverse", "True")] if name in ("sorted", "sort") else []
    for keyword, functions in _AXIS_KEYWORDS.items():
        if name in functions.split():
            options += [(keyword, axis) for axis in (*scope.axes, "0", "1", "-1")]
    if name in ("zeros", "ones", "empty", "full", "array"):
        options += [("dtype", x) for x in ("int", *(f"{t}.dtype" for t in scope.of_kind("Tensor")))]
    if name[:1].isupper() and name != "Tensor":
        yield 1, changed(call, func=expression("_.apply", call.func))
    if name == "Tensor":
        options.append(("requires_grad", "True"))
    settings = [x for x in scope.arguments if scope.kinds.get(x) in ("flag", "floats", "str")]
    for keyword, value in options + [(setting, setting) for setting in settings]:
        if all(given.arg != keyword for given in call.keywords):
            yield (
                1,
                changed(call, keywords=[*call.keywords, ast.keyword(keyword, expression(value))]),
            )
    for i, argument in enumerate(call.args):
        if not isinstance(argument, ast.Starred | ast.Constant) and name == "apply":
            spread = ast.Starred(argument, ast.Load())
            yield 1, changed(call, args=[*call.args[:i], spread, *call.args[i + 1 :]])


def _of_statement(node: ast.stmt, scope: Scope) -> Variants:
    match node:
        case ast.AugAssign(target, op, value):
            read = copy.copy(target)
            read.ctx = ast.Load()
            yield 0, ast.Assign([target], value)
            yield 0, ast.Assign([target], ast.BinOp(read, op, value))
        case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target], value):
            yield 0, ast.AugAssign(target, ast.Add(), value)
            if isinstance(target, ast.Name) and scope.kinds.get(target.id) in _TALLIES:
                for form in _TALLIES[scope.kinds[target.id]]:
                    yield 1, ast.Assign([target], expression(form.format(target.id), value))
            if isinstance(target, ast.Subscript):
                so_far = ast.Call(
                    expression("_.get", target.value), [target.slice, ast.Constant(0)], []
                )
                yield 1, ast.Assign([target], ast.BinOp(so_far, ast.Add(), value))
        case ast.Expr(value):
            yield 1, ast.Return(value)
            if isinstance(value, ast.Attribute):
                yield 0, ast.Expr(expression("_()", value))
            for name in dict.fromkeys(n.id for n in ast.walk(value) if isinstance(n, ast.Name)):
                if name in scope.kinds:  # a result that was meant to be kept
                    yield 1, ast.Assign([ast.Name(name, ast.Store())], value)
        case ast.Break() | ast.Continue() | ast.Return(None):
            yield from ((0, other()) for other in (ast.Break, ast.Continue))
        case ast.If(test):
            yield 1, changed(node, test=expression("not _", test))
            yield 2, changed(node, test=ast.Constant(True))
            flags = scope.of_kind("flag") + scope.saved
            for form in (
                "_ is not None",
                *(f"_ and {no}{x}" for x in flags for no in ("", "not ")),
            ):
                yield 3, changed(node, test=expression(form, test))
    if not isinstance(node, ast.For | ast.While | ast.With | ast.FunctionDef):
        yield 2, ast.Pass()


def rearranged(block: list[ast.stmt]) -> Iterator[tuple[int, int, list[ast.stmt]]]:
    """Move one statement: past its neighbour, or into or out of an inner block."""

    def holding(outer: Any, body: list[ast.stmt]) -> ast.stmt:
        return placed_at(outer, changed(outer, body=body))

    for i, statement in enumerate(block):
        if isinstance(statement, ast.For | ast.While | ast.If | ast.With):
            body, before, after = statement.body, block[:i], block[i + 1 :]
            if len(body) > 1:
                yield 1, body[-1].lineno, [*before, holding(statement, body[:-1]), body[-1], *after]
                yield 1, body[0].lineno, [*before, body[0], holding(statement, body[1:]), *after]
            # A whole block in a loop's body would only make up for a value that the loop loses.
            if after and not hasattr(after[0], "body"):
                grown = holding(statement, [*body, after[0]])
                yield 1, after[0].lineno, [*before, grown, *after[1:]]
            if before and not is_given(before[-1]):
                grown = holding(statement, [before[-1], *body])
                yield 1, before[-1].lineno, [*before[:-1], grown, *after]
    for i, (first, second) in enumerate(pairwise(block)):
        if not (is_given(first) or isinstance(second, ast.Return)):
            yield 2, first.lineno, [*block[:i], second, first, *block[i + 2 :]]
