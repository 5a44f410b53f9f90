"""The graph explorer: in which order must the nodes of a graph run backward?"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from mytorch_lite.course.palette import ACCENT, BAD, INK, MUTED, RULE, SPOTLIGHT, WASH
from mytorch_lite.widgets.toolkit import svg
from mytorch_lite.widgets.toolkit.controls import choice, slider
from mytorch_lite.widgets.toolkit.explorer import Explorer
from mytorch_lite.widgets.toolkit.page import WIDTH, note, picture

BOX_WIDTH, BOX_HEIGHT, BOX_TOP = 104, 52, 84
LEFT = 96  # the room for the names of the rows


@dataclass(frozen=True)
class Vertex:
    """Stands for a tensor. `inputs` has each input's position, and the slope for that input."""

    name: str
    formula: str
    value: int
    inputs: tuple[tuple[int, int], ...] = ()


Graph = tuple[Vertex, ...]  # in the order of the forward pass: the leaf first, the result last

GRAPHS: dict[str, Graph] = {
    "h is used twice": (
        Vertex("x", "leaf", 2),
        Vertex("h", "3 * x", 6, ((0, 3),)),
        Vertex("u", "h ** 2", 36, ((1, 12),)),
        Vertex("y", "h + u", 42, ((1, 1), (2, 1))),
    ),
    "doubled four times": (
        Vertex("x", "leaf", 1),
        Vertex("a", "x + x", 2, ((0, 1), (0, 1))),
        Vertex("b", "a + a", 4, ((1, 1), (1, 1))),
        Vertex("c", "b + b", 8, ((2, 1), (2, 1))),
        Vertex("y", "c + c", 16, ((3, 1), (3, 1))),
    ),
}

TOPOLOGICAL, FIRST_COME, EVERY_PATH = ORDERS = (
    "topological: wait for all users",
    "first come: run once, when reached",
    "every path: run for each arrival",
)


@dataclass(frozen=True)
class Moment:
    """Holds the gradients after the nodes in `ran` have run. The last one received `passed`."""

    received: tuple[int, ...]
    ran: tuple[int, ...] = ()
    passed: int = 0
    late: frozenset[int] = frozenset()  # nodes that got a gradient after their only run


def graph_explorer() -> Explorer:
    """Step backward through a graph, in a good order and in two bad ones."""
    controls = {
        "graph": choice("graph", GRAPHS),
        "order": choice("order", ORDERS),
        "step": slider("step", 2, 0, 3),
    }
    maxima = {"step": lambda now: len(backward_pass(GRAPHS[now["graph"]], now["order"])) - 1}
    return Explorer(draw_graph, controls, maxima)


def backward_pass(graph: Graph, order: str) -> list[Moment]:
    """List the moment before any node has run, and the moment after each run."""
    result = len(graph) - 1
    received = [0] * result + [1]
    moments = [Moment(tuple(received))]
    arrivals = deque([(result, 1)])
    while arrivals:
        before = moments[-1]
        if order == TOPOLOGICAL:  # the forward pass in reverse is one such order
            arrivals = deque(sorted(arrivals, reverse=True))
        node, grad = arrivals.popleft()
        if order != EVERY_PATH:
            if node in before.ran:
                continue
            grad = received[node]
        late = set(before.late)
        for source, slope in graph[node].inputs:
            received[source] += grad * slope
            if graph[source].inputs:
                arrivals.append((source, grad * slope))
            if source in before.ran and order != EVERY_PATH:
                late.add(source)
        moments.append(Moment(tuple(received), (*before.ran, node), grad, frozenset(late)))
    return moments


def draw_graph(graph: str, order: str, step: int) -> str:
    vertices = GRAPHS[graph]
    moments = backward_pass(vertices, order)
    now = moments[step]
    rows = {"value": BOX_TOP + 37, "gradient so far": 192, "ran at step": 226}
    shapes = [svg.pale(2, y, title) for title, y in rows.items()]
    for position in range(len(vertices)):
        shapes += [*_edges(vertices, position, now), *_vertex(vertices, position, now)]
    story = _story(vertices, now)
    ending = _ending(vertices, now) if now is moments[-1] else ""
    return picture(shapes, WIDTH, 240, story.replace("`", "")) + note(story) + ending


def _centre(graph: Graph, position: int) -> float:
    room = WIDTH - LEFT - BOX_WIDTH - 24
    return LEFT + BOX_WIDTH / 2 + position * room / (len(graph) - 1)


def _vertex(graph: Graph, position: int, now: Moment) -> Iterator[str]:
    vertex, x = graph[position], _centre(graph, position)
    running = now.ran[-1:] == (position,)
    fill, edge = (SPOTLIGHT, ACCENT) if running else (WASH, RULE)
    yield svg.rect(x - BOX_WIDTH / 2, BOX_TOP, BOX_WIDTH, BOX_HEIGHT, fill, stroke=edge)
    title = f"{vertex.name} = {vertex.formula}" if vertex.inputs else f"{vertex.name}, a leaf"
    yield svg.text(x, BOX_TOP + 16, title, anchor="middle", code=True, font_weight=600)
    yield svg.text(x, BOX_TOP + 37, vertex.value, anchor="middle", code=True, fill=MUTED)
    grad = now.received[position]
    yield svg.cell(
        x - 24, 177, grad or "", WASH if grad else None, width=48, wrong=position in now.late
    )
    steps = " ".join(str(step) for step, node in enumerate(now.ran, 1) if node == position)
    yield svg.text(x, 226, steps, anchor="middle", size=12)


def _edges(graph: Graph, position: int, now: Moment) -> Iterator[str]:
    """Draw an arrow to each input. Its label is its slope, times the gradient if it runs now."""
    running = now.ran[-1:] == (position,)
    inputs = graph[position].inputs
    neighbours = sum(source == position - 1 for source, _ in inputs)
    for i, (source, slope) in enumerate(inputs):
        ink = (BAD if source in now.late else ACCENT) if running else MUTED
        start, end = _centre(graph, position), _centre(graph, source)
        if source == position - 1:
            y = BOX_TOP + BOX_HEIGHT / 2 + (20 * i - 10 if neighbours == 2 else 0)
            yield svg.arrow((start - BOX_WIDTH / 2, y), (end + BOX_WIDTH / 2 + 2, y), ink)
            label_y = y + 12 if i and neighbours == 2 else y - 12
        else:
            yield svg.path(f"M{start:g} {BOX_TOP}V44q0 -12 -12 -12H{end + 12:g}q-12 0 -12 12", ink)
            yield svg.arrow((end, 44), (end, BOX_TOP - 2), ink)
            label_y = 20
        words = f"{now.passed} \N{MULTIPLICATION SIGN} {slope}" if running else f"slope {slope}"
        shade = INK if running else MUTED
        yield svg.text((start + end) / 2, label_y, words, anchor="middle", size=12, fill=shade)


def _story(graph: Graph, now: Moment) -> str:
    if not now.ran:
        return f"Before the first step, only `{graph[-1].name}` has a gradient: 1."
    vertex = graph[now.ran[-1]]
    sent = (f"{now.passed * slope} to `{graph[source].name}`" for source, slope in vertex.inputs)
    story = f"The node of `{vertex.name}` runs on {now.passed}, and sends {' and '.join(sent)}."
    for source in now.late & {source for source, _ in vertex.inputs}:
        story += (
            f" But the node of `{graph[source].name}` has already run, so this gradient is lost."
        )
    return story


def _ending(graph: Graph, end: Moment) -> str:
    best = backward_pass(graph, TOPOLOGICAL)[-1]
    outcome = f"The gradient of `{graph[0].name}` ends at {end.received[0]}"
    if end.received[0] != best.received[0]:
        return note(f"{outcome}, and should be {best.received[0]}.", "bad")
    if len(end.ran) > len(best.ran):
        cost = f"it took {len(end.ran)} runs of {len(best.ran)} nodes"
        return note(f"{outcome}, which is right, but {cost}.", "bad")
    return note(f"{outcome}, which is right, and each node ran once.", "good")
