"""Makes small mechanical changes to the part of a model answer that a learner writes."""

import ast
import copy
import difflib

_OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_TWINS = [("sorted_indices", "unsorted_indices"), ("min", "max"), ("any", "all")]
_TWIN = dict(_TWINS) | {b: a for a, b in _TWINS}


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _without(items, position):
    return items[:position] + items[position + 1 :]


def _variants(node):
    """Each node that could stand in the place of this one."""
    if type(node) in _OPERATORS:
        yield from (operator() for operator in _OPERATORS[type(node)])
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Pow() | ast.MatMult()):
            yield _with(node, left=node.right, right=node.left)
        case ast.Call(args=args, keywords=keywords):
            for i in range(len(args) - 1):
                yield _with(node, args=[*args[:i], args[i + 1], args[i], *args[i + 2 :]])
            if len(args) > 1:
                yield _with(node, args=args[:-1])
            yield from (_with(node, keywords=_without(keywords, i)) for i in range(len(keywords)))
        case ast.Tuple(elts=[first, second, *rest]):
            yield _with(node, elts=[second, first, *rest])
        case ast.Slice():
            yield from (_with(node, **{end: None}) for end in node._fields if getattr(node, end))
        case ast.If(test=test) | ast.IfExp(test=test):
            yield from (_with(node, test=ast.Constant(value)) for value in (True, False))
            yield _with(node, test=ast.UnaryOp(ast.Not(), test))
        case ast.Attribute(attr=name) if name in _TWIN:
            yield _with(node, attr=_TWIN[name])
        case ast.Name(id=name) if name in _TWIN:
            yield _with(node, id=_TWIN[name])
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=node.lineno)
    if isinstance(node, ast.stmt):
        yield ast.Pass()


def _mutations(node, lines):
    """Each copy of `node` with one change, made within `lines`, somewhere inside it."""
    for name, value in ast.iter_fields(node):
        if name in ("annotation", "returns"):
            continue
        children = value if isinstance(value, list) else [value]
        for i, child in enumerate(children):
            if not isinstance(child, ast.AST):
                continue
            line = getattr(child, "lineno", getattr(node, "lineno", None))
            changes = [*(_variants(child) if line in lines else ()), *_mutations(child, lines)]
            for change in changes:
                siblings = [*children[:i], change, *children[i + 1 :]]
                yield _with(node, **{name: siblings if isinstance(value, list) else change})


def _solution_lines(source):
    inside = False
    for number, line in enumerate(source.splitlines(), 1):
        if "BEGIN SOLUTION" in line or "END SOLUTION" in line:
            inside = not inside
        elif inside:
            yield number


def mutants_of(name, source):
    """Map a one-line description of each mutant to its source."""
    tree = ast.parse(source)
    original = ast.unparse(tree).splitlines()
    mutants = {}
    for mutated in map(ast.unparse, _mutations(tree, set(_solution_lines(source)))):
        diff = list(difflib.unified_diff(original, mutated.splitlines(), n=0))[3:]
        if not diff or mutated in mutants.values():
            continue
        removed, added = diff[0][1:].strip(), diff[-1][1:].strip()
        description = f"{name}: " + (f"without {removed}" if added == "pass" else added)
        while description in mutants:
            description += " (again)"
        mutants[description] = mutated
    return mutants
