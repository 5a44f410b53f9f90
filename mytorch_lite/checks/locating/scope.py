"""The names in one of the learner's functions, and what kind of thing each held."""

import ast
from collections import defaultdict
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.locating.syntax import names_read

_COUNTING = {"len", "max", "min", "sum", "int", "cumsum", "arange", "shape", "ndim", "size"}


class Scope:
    """What an edit may bring in: only names that the learner's own code has."""

    def __init__(self, tree: ast.AST, all_trees: list[ast.FunctionDef], held: dict[str, Any]):
        nodes = list(ast.walk(tree))
        self.arguments = [node.arg for node in nodes if isinstance(node, ast.arg)]
        stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        names = [name for name in self.arguments + stored if name not in ("ctx", "self", "_")]
        self.kinds = {name: _kind(held[name]) if name in held else None for name in names}
        self.keys = {name: _string_keys(held.get(name)) for name in names}
        self.attributes: dict[str, dict[str, None]] = defaultdict(dict)
        for node in (node for each in all_trees for node in ast.walk(each)):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                self.attributes[node.value.id][node.attr] = None
        reads = [f"{owner}.{name}" for owner in ("ctx", *names) for name in self.attributes[owner]]
        self.axes = [x for x in (*names, *reads) if x.rpartition(".")[2] in ("dim", "axis")]
        self.orders = self.of_kind("integers") + [x for x in reads if x.endswith("_indices")]
        self.saved = [x for x in reads if x.startswith("ctx.") and "save" not in x]
        read = names_read(tree)
        made = [ast.unparse(n.targets[0]) for n in nodes if isinstance(n, ast.Assign)]
        self.made_for_one_use = {name for name in made if read[name] == 1}
        self.unused = [name for name in self.kinds if name not in read]

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def counts(self, node: ast.AST) -> bool:
        """Whether this may well be a size or an index."""
        match node:
            case ast.Name(id=name):
                return name in _COUNTING or self.kinds.get(name, "") in ("int", "integers", None)
            case ast.Attribute(attr=name, value=owner):
                return name in _COUNTING or (getattr(owner, "id", "") == "ctx" and name != "data")
            case ast.Call(func=inner) | ast.Subscript(value=inner) | ast.BinOp(left=inner):
                return self.counts(inner)
        return False


def _string_keys(thing: Any) -> list[str]:
    return [key for key in thing if isinstance(key, str)] if isinstance(thing, dict) else []


def _kind(thing: Any) -> str:
    if isinstance(thing, bool | np.bool_):
        return "flag"
    if isinstance(thing, int | np.integer):
        return "int"
    if isinstance(thing, np.ndarray | np.floating | float):
        return "integers" if np.asarray(thing).dtype.kind in "iu" else "floats"
    if isinstance(thing, list | tuple) and thing and _kind(thing[0]) == "int":
        return "integers"
    return "Tensor" if isinstance(thing, Tensor) else type(thing).__name__
