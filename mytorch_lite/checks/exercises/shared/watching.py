"""Lesson 06: tells work done in pieces from work done at once.

Both give the same numbers, so this counts instead: the rows that loss_fn sees, the graphs that
are alive together, and the passes of backward through the decoder.
"""

import weakref
from collections.abc import Callable
from itertools import islice
from typing import Any

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.checks.declaration import Mistake, Violation
from mytorch_lite.checks.showing.words import listed

Row = tuple[str, ...]

ONE_BIG_CALL = Mistake(
    "loss_fn gets the whole batch",
    "Then no memory is saved. Every call of `loss_fn`, in any pass, must get just one piece.",
)
WRONG_PIECES = Mistake(
    "pieces of the wrong size",
    "The rows must be cut in order.",
    hints={
        "chunk_size": "Every chunk but the last has `chunk_size` rows, as `split` cuts them.",
        "": "The parts differ by at most one row, the larger first, as `split_batch` cuts them.",
    },
)
GRAPHS_PILE_UP = Mistake(
    "several graphs are alive at once",
    "A loss holds its whole graph until its `backward` frees it. Each piece's must be gone before "
    "the next is made.",
    hints={
        "retain_graph": "With `retain_graph=True` a graph is not freed.",
        "^(?!.*no_grad)": "A pass that wants only the weights needs no graph.",
    },
)
ROWS_LEFT_OUT = Mistake(
    "some rows do not count",
    "Every row that has weight must count in a loss, from the first piece to the last.",
)
NO_BACKWARD = Mistake(
    "no loss is backpropagated",
    "The function must leave the gradients on the leaves, as well as return the loss.",
)
DECODER_EACH_TIME = Mistake(
    "several passes through the decoder",
    "Backward goes through the decoder once, with the gradients of all the chunks together. Each "
    "other call of `backward` must stop at a leaf.",
)
DECODER_NEVER = Mistake(
    "no gradient reaches the decoder",
    "A chunk that is a leaf keeps its gradient to itself. The decoder still needs the gradients "
    "of all the chunks.",
)
NOT_A_PLAIN_TENSOR = Mistake(
    "the loss is not a plain Tensor",
    "The result must be a Tensor with no history: the number, and nothing of the spent graphs.",
)


class Turnstile:
    """Counts how often backward comes through the tensors that it was put on."""

    def __init__(self) -> None:
        self.passes = 0

    def __call__(self, tensor: Tensor) -> Tensor:
        return _Counted.apply(tensor, self)


class _Counted(Function):
    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, turnstile: Turnstile) -> Tensor:
        ctx.turnstile = turnstile
        return Tensor(a.data.copy())  # a view would keep `a` alive

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        ctx.turnstile.passes += 1
        return grad, None


def _rows_of(piece: Any, *targets: Tensor) -> list[Row]:
    """Write out each row of a piece with its target, so that it is known again in the whole."""
    columns = (
        [piece[key] for key in sorted(piece)] if isinstance(piece, dict) else [piece, *targets]
    )
    return list(zip(*(map(str, Tensor(column).data.tolist()) for column in columns), strict=False))


class WatchedLoss:
    """Stands in for a loss_fn, and notes how it is used."""

    def __init__(self, loss_fn: Callable[..., tuple[Tensor, float]]) -> None:
        self._loss_fn = loss_fn
        self._calls: list[tuple[list[Row], float, Turnstile]] = []  # rows, weight, backward
        self._graphs: weakref.WeakSet[Tensor] = weakref.WeakSet()
        self.most_graphs = 0
        self.has_weight = False

    def __call__(self, piece: Any, *targets: Tensor) -> tuple[Tensor, float]:
        loss, weight = self._loss_fn(piece, *targets)
        self._calls.append((_rows_of(piece, *targets), weight, turnstile := Turnstile()))
        self.has_weight |= weight > 0
        if loss.requires_grad and weight > 0:  # a piece that weighs 0 may be left unused
            # The caller gets a stand-in, so only a graph that is not yet freed holds `loss`.
            self._graphs.add(loss)
            self.most_graphs = max(self.most_graphs, len(self._graphs))
        return turnstile(loss), weight

    def require_pieces(self, whole: int, sizes: list[int]) -> None:
        given = [len(rows) for rows, *_ in self._calls]
        if whole in given and whole not in sizes:
            raise Violation(f"it called `loss_fn` on all {whole} rows at once", ONE_BIG_CALL)
        if strays := [size for size in given if size not in sizes]:
            what = f"it gave `loss_fn` a piece of size {strays[0]}, where the sizes are {sizes}"
            raise Violation(what, WRONG_PIECES)

    def require_backward(self, sizes: list[int], *whole: Any) -> None:
        if not any(turnstile.passes for *_, turnstile in self._calls):
            raise Violation("backward never came through a loss of `loss_fn`", NO_BACKWARD)
        settled = (
            rows for rows, weight, turnstile in self._calls if turnstile.passes or not weight
        )
        counted, due = {row for rows in settled for row in rows}, _rows_of(*whole)
        if missed := [str(i) for i, row in enumerate(due) if row not in counted]:
            rows = f"row{'s' if len(missed) > 1 else ''} {listed(missed)}"
            given = {row for rows, *_ in self._calls for row in rows}
            what = f"no loss that it backpropagates holds {rows}"
            if not given.issuperset(due):
                is_seen = {row[0] for row in given}.issuperset(row[0] for row in due)
                what = f"`loss_fn` never gets {rows}{' with the right targets' * is_seen}"
            raise Violation(what, ROWS_LEFT_OUT)
        remaining = iter(due)
        pieces = [list(islice(remaining, size)) for size in sizes]
        if any(turnstile.passes and rows not in pieces for rows, _, turnstile in self._calls):
            raise Violation(f"its pieces are not the rows in order, cut into {sizes}", WRONG_PIECES)

    def require_one_graph(self) -> None:
        if self.most_graphs > 1:
            raise Violation(
                f"the graphs of {self.most_graphs} losses existed at once", GRAPHS_PILE_UP
            )


def watch_microbatches(answer: Any, loss_fn: Any, batch: dict[str, Tensor], parts: int) -> Any:
    watched, rows = WatchedLoss(loss_fn), len(_rows_of(batch))
    result = answer(watched, batch, parts)
    if watched.has_weight:  # otherwise the answer had to raise, and the report says so
        watched.require_pieces(rows, sizes := [len(range(i, rows, parts)) for i in range(parts)])
        watched.require_backward(sizes, batch)
        watched.require_one_graph()
        _require_plain(result)
    return result


def watch_chunks(answer: Any, outputs: Tensor, targets: Tensor, loss_fn: Any, size: int) -> Any:
    watched, decoder, steps = WatchedLoss(loss_fn), Turnstile(), len(outputs)
    result = answer(decoder(outputs), targets, watched, size)
    if watched.has_weight:
        watched.require_pieces(steps, sizes := [min(size, n) for n in range(steps, 0, -size)])
        watched.require_backward(sizes, outputs, targets)
        if decoder.passes != 1:
            what = f"backward went through the decoder {decoder.passes} times, and not once"
            raise Violation(what, DECODER_EACH_TIME if decoder.passes else DECODER_NEVER)
        watched.require_one_graph()
        _require_plain(result)
    return result


def _require_plain(result: Any) -> None:
    if result is not None and (not isinstance(result, Tensor) or result.requires_grad):
        what = "requires grad" if isinstance(result, Tensor) else "is no Tensor"
        raise Violation(f"the result {what}", NOT_A_PLAIN_TENSOR)
