"""PackedSequence: sequences of different lengths, stored step by step with no padding."""

from textwrap import indent
from typing import Any, NamedTuple, Self

import numpy as np

from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_batch_sizes, require_permutation, require_type


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: np.ndarray
    sorted_indices: np.ndarray
    unsorted_indices: np.ndarray


class PackedSequence(_Fields):
    """A batch of B sequences, the longest of which has T steps. A named tuple of:

    data:              Tensor (sum of the lengths, ...). Step 0 of every sequence, longest sequence
                       first; then step 1 of every sequence that has one; and so on.
    batch_sizes:       int64 ndarray (T,). How many sequences have each step.
    sorted_indices:    int64 ndarray (B,). The caller's position of the longest sequence, of the
                       second longest, and so on.
    unsorted_indices:  int64 ndarray (B,). Its inverse: where each of the caller's sequences went.

    If one array of indices is left out, it is the inverse of the other. If both are left out,
    the sequences are already in order.
    `packed._replace(data=new_data)` gives the same layout with other data.
    """

    __slots__ = ()

    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Any,
        sorted_indices: Any = None,
        unsorted_indices: Any = None,
    ) -> Self:
        _require_not_swapped(batch_sizes, sorted_indices)
        require_batch_sizes(batch_sizes)
        sizes = np.asarray(batch_sizes, np.int64)
        _require_rows(data, sizes)
        indices = _both_indices(sorted_indices, unsorted_indices, int(sizes[0]))
        return super().__new__(cls, data, sizes, *indices)

    def __repr__(self) -> str:
        fields = "".join(f"{name}={value!r},\n" for name, value in self._asdict().items())
        return f"{type(self).__name__}(\n{indent(fields, '    ')})"

    def _replace(self, **fields: Any) -> Self:
        if fields.keys() != {"data"}:
            return type(self)(**(self._asdict() | fields))
        _require_rows(fields["data"], self.batch_sizes)  # the other fields were checked before
        return super()._replace(**fields)


def _require_rows(data: Tensor, batch_sizes: np.ndarray) -> None:
    require_type("data", data, Tensor)
    if data.shape[:1] != (batch_sizes.sum(),):
        raise ValueError(
            f"data must have {batch_sizes.sum()} rows, the sum of batch_sizes, "
            f"but has shape {data.shape}"
        )


def _require_not_swapped(batch_sizes: Any, sorted_indices: Any) -> None:
    # A permutation holds a 0, and batch sizes never do.
    sizes, indices = np.asarray(batch_sizes), np.asarray(sorted_indices)
    if sorted_indices is not None and 0 in sizes and 0 not in indices:
        raise ValueError(
            f"batch_sizes={sizes.tolist()} and sorted_indices={indices.tolist()} look swapped: "
            "the order is PackedSequence(data, batch_sizes, sorted_indices, unsorted_indices)"
        )


def _both_indices(sorted_indices: Any, unsorted_indices: Any, batch: int) -> list[np.ndarray]:
    given = {"sorted_indices": sorted_indices, "unsorted_indices": unsorted_indices}
    for name, indices in given.items():
        if indices is not None:
            require_permutation(f"{name} (batch_sizes[0] counts {batch} sequences)", indices, batch)
    if sorted_indices is None:
        sorted_indices = range(batch) if unsorted_indices is None else np.argsort(unsorted_indices)
    order = np.asarray(sorted_indices, np.int64)
    inverse = order.argsort().astype(np.int64)
    if unsorted_indices is not None and not np.array_equal(unsorted_indices, inverse):
        raise ValueError(
            f"unsorted_indices must be {inverse.tolist()}, the inverse of sorted_indices "
            f"{order.tolist()}, but got {np.asarray(unsorted_indices).tolist()}"
        )
    return [order, inverse]
