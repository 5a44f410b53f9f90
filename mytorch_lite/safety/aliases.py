"""The engine notes views and times here, so that a later change in place can be recorded."""

import weakref
from bisect import bisect
from operator import itemgetter

from mytorch_lite.safety.saved_data import owner_of
from mytorch_lite.tensor import Tensor

changes = 0  # counts the changes in place. It is the clock that puts Nodes and changes in order.


class ViewLink(weakref.ref):
    """Ties a view to its base. `weakref.getweakrefs(base)` then finds the views that still live."""

    __slots__ = ("base", "view")
    base: Tensor
    view: weakref.ref


def link_if_view(output: Tensor, source: object) -> None:
    """Note that `output` is a view, if it shares the memory of its op's first argument."""
    if not isinstance(source, Tensor) or owner_of(output) is not owner_of(source):
        return
    if output._requires_grad == source._requires_grad:  # otherwise it has left the graph
        base = source if source._link is None else source._link.base
        output._link = link = ViewLink(base)
        link.base, link.view = base, weakref.ref(output)


def as_it_was(tensor: Tensor, time: int) -> Tensor:
    """Return a tensor with the place in the graph that `tensor` had at `time`."""
    change = bisect(tensor._past, time, key=itemgetter(0))
    return tensor._past[change][1] if change < len(tensor._past) else tensor
