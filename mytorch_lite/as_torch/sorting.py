"""The order in which torch on Linux gives equal numbers, from `sort` and from `topk`.

That order comes from the algorithms of GCC's C++ library. For a batch's lengths, it decides where
each sequence lies in a packed batch, and so which of its elements dropout removes.
"""

from functools import cmp_to_key
from heapq import heapify, heappop, heapreplace
from typing import Any


def unstable_order(keys: list[int]) -> list[int]:
    """Sort as `std::sort` does: by quicksort down to parts of 16, and then stably."""
    order, parts = list(range(len(keys))), [(0, len(keys))]
    for start, end in parts:  # it grows as we go
        has_ties = len({keys[place] for place in order[start:end]}) < end - start
        if end - start > 16 and has_ties:  # without ties, every sort gives the same order
            cut = _partition(keys, order, start, end)
            parts += [(start, cut), (cut, end)]
    return sorted(order, key=keys.__getitem__)


def smallest(keys: list[int], count: int, is_sorted: bool) -> list[int]:
    """Return the places of the `count` smallest keys. torch uses a heap if they are few."""
    if count * 64 <= len(keys):
        return _smallest_by_heap(keys, count)
    order, start, end = list(range(len(keys))), 0, len(keys)
    while end - start > 3:  # as `std::nth_element` does
        cut = _partition(keys, order, start, end)
        start, end = (cut, end) if cut < count else (start, cut)
    order[start:end] = sorted(order[start:end], key=keys.__getitem__)
    if is_sorted:
        better = order[: count - 1]
        order[: count - 1] = [better[i] for i in unstable_order([keys[each] for each in better])]
    return order[:count]


def _smallest_by_heap(keys: list[int], count: int) -> list[int]:
    """Select as `std::partial_sort` does. Its heap moves equal keys just as Python's does."""
    entry: Any = cmp_to_key(lambda i, j: keys[j] - keys[i])  # the largest key comes to the top
    heapify(heap := [entry(place) for place in range(count)])
    for place in range(count, len(keys)):
        if keys[place] < keys[heap[0].obj]:
            heapreplace(heap, entry(place))
    return [heappop(heap).obj for _ in range(count)][::-1]


def _partition(keys: list[int], order: list[int], start: int, end: int) -> int:
    """Move the smaller keys of `order[start:end]` to the left. Return where the others begin."""
    a, b, c = start + 1, (start + end) // 2, end - 1
    x, y, z = (keys[order[place]] for place in (a, b, c))
    rising, falling = b if y < z else c if x < z else a, a if x < z else c if y < z else b
    median = rising if x < y else falling
    order[start], order[median] = order[median], order[start]
    pivot, left, right = keys[order[start]], start, end
    while True:
        left = next(i for i in range(left + 1, end) if keys[order[i]] >= pivot)
        right = next(i for i in range(right - 1, start - 1, -1) if keys[order[i]] <= pivot)
        if left >= right:
            return left
        order[left], order[right] = order[right], order[left]
