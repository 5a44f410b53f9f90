"""The order in which torch on Linux sorts numbers that are equal, such as a batch's lengths.

It decides where each sequence lies in a packed batch, and so which of its elements dropout hits.
"""


def unstable_order(keys: list[int]) -> list[int]:
    """Sort as GCC's `std::sort` does: by quicksort down to parts of 16, and then stably."""
    order, parts = list(range(len(keys))), [(0, len(keys))]
    for start, end in parts:  # it grows as we go
        if end - start <= 16:
            continue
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
                break
            order[left], order[right] = order[right], order[left]
        parts += [(start, left), (left, end)]
    return sorted(order, key=keys.__getitem__)
