"""The check of `topological_order`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function, Node
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.graphs import STEPS_FOR_EACH_NODE, TOO_SOON
from mytorch_lite.checks.step_limit import TooManySteps, allow_more_steps, unwatched
from mytorch_lite.checks.values import Findings, Values

DEEP = 4_200  # even its shortest path is beyond the recursion limit, also in a notebook
DOUBLINGS = 40  # too many paths to walk

TWICE = Mistake(
    "a node is listed twice",
    "Each Node stands in the list once: `root`, and also a Node to which several ways lead.",
)

REVERSED = Mistake(
    "every node comes after its parents",
    "That is the order of the forward pass. Backward starts at `root`.",
)
_COUNTS = {r"\] -= 1|\] - 1": "A Node's count must reach 0 just when its last user is listed."}
REACHED_EARLY = Mistake(
    TOO_SOON.name,
    "A Node's place depends on all its users, however far from `root` they are.",
    hints={
        **_COUNTS,
        r"(\w+)\.remove\((\w+)\)\s+\1\.append\(\2\)|\] = \w+\.pop\([a-z]|move_to_end"
        r"|(max\(|[<>] )[^\n]*\] \+ 1|\] \+ 1 [<>]": "When a Node moves to a later place, all the "
        "Nodes behind it must move too.",
        r"sort(ed)?\([^\n]*key=": "Compare the keys by which these two Nodes are sorted.",
        r" in (\w+)\b.*\b\1\.(add|update)\(": "A Node that has only been met is not done yet: "
        "another path may still lead to it.",
    },
)
MISSES_NODES = Mistake(
    "a node is missing",
    "The list must hold `root` and every Node behind it.",
    hints=_COUNTS,
)
REMEMBERS = Mistake(
    "the result depends on an earlier call", "Nothing that one call notes may be left for the next."
)
CHANGES_GRAPH = Mistake(
    "the graph is changed",
    "Afterwards each Node must be as it was: with the same `parents`, and with no mark on it.",
)


@dataclass(frozen=True)
class Graph:
    """The names of each node's parents. The root is last."""

    parents: dict[str, list[str]]

    def traits(self) -> dict[str, bool]:
        lists = self.parents.values()
        users = Counter(parent for parents in lists for parent in set(parents))
        return {
            "a Node has two users": any(count > 1 for count in users.values()),
            "a Node names one parent twice": any(len(set(each)) < len(each) for each in lists),
            "a Node has two parents": any(len(set(each)) > 1 for each in lists),
            "the root has no parents": len(lists) == 1,
            "the graph is thousands of Nodes deep": len(lists) == DEEP,
        }


class NamedNode(Node):
    """Prints as its name, for the learner who debugs with `print`, and may be marked."""

    def __init__(self, name: str) -> None:
        super().__init__(Function, ContextManager(), [], [])
        self.name = name

    def __repr__(self) -> str:
        return self.name

    __hash__ = Node.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other  # in Python, so that the step limit counts a search through a list


_UNMARKED = NamedNode("a")

# Each word is a node, followed by its parents.
LARGER = ["a ba caab", "a baaa cbab", "a ba cb dc ebd", "a ba cb da ecd", "a ba cab dbc ebcd fade"]
LARGER += ["a b ca dcc ebbadc"]


def _small_graphs() -> Iterator[dict[str, list[str]]]:
    """Every graph of up to four nodes, each with up to two parents, in either order."""
    for names in ("a", "ab", "abc", "abcd"):
        choices = [
            [parents for count in range(3) for parents in product(names[:i], repeat=count)]
            for i in range(len(names))
        ]
        for chosen in product(*choices):
            if set(names[:-1]) == set().union(*chosen):  # all are behind the root
                yield dict(zip(names, map(list, chosen), strict=True))


def cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from map(_spelled_out, _small_graphs())
    for words in LARGER:
        parents = {word[0]: list(word[1:]) for word in words.split()}
        mirrored = {name: others[::-1] for name, others in parents.items()}
        yield from map(_spelled_out, [parents, mirrored])
    # A graph's shape is all that is tested here, so it must not depend on the seed.
    yield from (_spelled_out(_tangle(np.random.default_rng(n))) for n in range(4))
    doubling, chain = _ladder(DOUBLINGS, uses=2), _ladder(DEEP, uses=1)
    yield Case(doubling, shown_as=f"the graph of y = y + y, done {DOUBLINGS} times")
    for i in range(5, DEEP, 5):
        chain.parents[f"y{i}"].insert(i % 2, f"y{i - 2}")
    yield Case(chain, shown_as=f"a chain of {DEEP:,} Nodes; every fifth uses the two before it")


def _spelled_out(parents: dict[str, list[str]]) -> Case:
    lines = [f"{name}.parents = [{', '.join(others)}]" for name, others in parents.items()]
    call = f"topological_order({list(parents)[-1]})"
    return Case(Graph(parents), shown_as="\n".join([*lines, call]))


def _tangle(rng: np.random.Generator, names: str = "abcdefgh") -> dict[str, list[str]]:
    """Each node uses the one before it, and another at random."""
    parents: dict[str, list[str]] = {names[0]: []}
    for before, name in pairwise(names):
        parents[name] = rng.permutation([before, rng.choice(list(parents))]).tolist()
    return parents


def _ladder(length: int, uses: int) -> Graph:
    return Graph({f"y{i}": [f"y{i - 1}"] * uses if i else [] for i in range(length)})


def drive(topological_order: Callable[[Node], Any], graph: Graph) -> Findings:
    """Find the order, with each Node as its position in the graph."""
    edges = _build(graph)
    *_, root = edges
    allow_more_steps(STEPS_FOR_EACH_NODE * len(edges))
    order = _positions(topological_order(root), edges)
    _require_unchanged(edges)
    again = _positions(topological_order(root), edges) if len(edges) < DOUBLINGS else order
    return Findings(order=order, again=again)


@unwatched()
def _build(graph: Graph) -> dict[Node, list[Node]]:
    """Each Node, with a copy of its parents."""
    nodes: dict[str, Node] = {name: NamedNode(name) for name in graph.parents}
    for name, parents in graph.parents.items():
        nodes[name].parents = [nodes[parent] for parent in parents]
    return {node: node.parents.copy() for node in nodes.values()}


@unwatched()
def _positions(order: Any, edges: dict[Node, list[Node]]) -> np.ndarray:
    if not isinstance(order, list | tuple) or not all(isinstance(node, Node) for node in order):
        raise Violation(f"it must return a list of Nodes, and returned {order!r:.80}")
    position = {node: i for i, node in enumerate(edges)}
    if set(order) - position.keys():
        raise Violation(f"it returned {_shown(order)}, with Nodes of another graph", REMEMBERS)
    return np.array([position[node] for node in order], np.int64)


@unwatched()
def _require_unchanged(edges: dict[Node, list[Node]]) -> None:
    if any(node.parents != parents for node, parents in edges.items()):
        raise Violation("it changed a Node's `parents`", CHANGES_GRAPH)
    for node in edges if len(edges) < DOUBLINGS else ():
        # A mark that is back at 0, False or None counts as removed.
        if marks := [k for k, mark in vars(node).items() if k not in vars(_UNMARKED) and mark]:
            raise Violation(f"it left the mark `{node}.{marks[0]}`", CHANGES_GRAPH)


def _shown(order: Sequence[Any]) -> str:
    return f"[{', '.join(map(str, order))}]" if len(order) <= 20 else "a long list"


def verify(found: Values, graph: Graph) -> None:
    names = np.array(list(graph.parents))
    order, again = (names[found[label].array].tolist() for label in ("order", "again"))
    returned = f"it returned {_shown(order)}"
    position = {node: i for i, node in enumerate(order)}
    pairs = [(user, parent) for user, parents in graph.parents.items() for parent in parents]
    if missing := [node for node in graph.parents if node not in position]:
        is_tree = len(pairs) < len(names)  # then no count is above 1
        mistake = replace(MISSES_NODES, hints={}) if is_tree else MISSES_NODES
        raise Violation(f"{returned}, which lacks `{missing[0]}`", mistake, missing[0])
    if len(order) > len(position):
        [(node, times)] = Counter(order).most_common(1)
        raise Violation(f"{returned}, which has `{node}` {times} times", TWICE, node)
    if early := [(user, parent) for user, parent in pairs if position[parent] < position[user]]:
        user, parent = early[0]
        what = f"{returned}, but `{user}` used `{parent}` and must come before it"
        if early == pairs:
            raise Violation(what, REVERSED)
        raise Violation(what, REACHED_EARLY, user, parent)
    if sorted(again) != sorted(order):
        raise Violation(f"a second call on the same graph returned {_shown(again)}", REMEMBERS)


MISTAKES = (
    Mistake(
        "too slow on a graph with many paths",
        "Smaller graphs pass. Every reuse of a tensor multiplies the number of paths, so each "
        "Node must be dealt with once, however many ways lead to it.",
        when=lambda f: f.raised(TooManySteps) and len(f["graph"].parents) == DOUBLINGS,
    ),
    Mistake(
        "too slow on a long chain",
        "Small graphs pass, but the work for one Node must not grow with the size of the graph.",
        hints={r"if \S+ (?:not )?in (\w+)\b.*\b\1\.append\(": "`in` looks through a whole list."},
        when=lambda f: f.raised(TooManySteps) and len(f["graph"].parents) == DEEP,
    ),
)


EXERCISE = Exercise(
    "topological_order", lambda graph: None, cases, MISTAKES, drive=drive, verify=verify
)
