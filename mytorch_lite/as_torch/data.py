"""`torch.utils.data`, in one process. A seed gives torch's own order of batches."""

# mypy: disable-error-code="attr-defined"
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any, Generic, TypeVar

import numpy as np

from mytorch_lite.as_torch import creation, functions
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.generator import Generator, default_generator
from mytorch_lite.as_torch.options import by_name, taking
from mytorch_lite.as_torch.tensor import Tensor, unwrap, wrap
from mytorch_lite.validation import require_integer

_Item = TypeVar("_Item")


class Dataset(Generic[_Item]):
    pass


class IterableDataset(Dataset[_Item]):
    pass


class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        if len({len(tensor) for tensor in tensors}) != 1:
            raise ValueError("the tensors must have the same number of rows")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class Subset(Dataset):
    __init__ = taking("dataset indices")

    def __getitem__(self, index: Any) -> Any:
        return self.dataset[self.indices[index]]

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset):
    __init__ = taking("datasets")

    def __getitem__(self, index: int) -> Any:
        index, part = range(len(self))[index], 0
        while index >= len(self.datasets[part]):
            index, part = index - len(self.datasets[part]), part + 1
        return self.datasets[part][index]

    def __len__(self: Any) -> int:
        return sum(map(len, self.datasets))


def random_split(dataset: Any, lengths: Sequence[Any], generator: Any = None) -> list[Subset]:
    if math.isclose(sum(lengths), 1) and sum(lengths) <= 1:  # fractions
        lengths = [math.floor(len(dataset) * fraction) for fraction in lengths]
        for i in range(len(dataset) - sum(lengths)):
            lengths[i % len(lengths)] += 1
    if sum(lengths) != len(dataset):
        raise ValueError(f"lengths must add up to 1 or to {len(dataset)}, but got {lengths}")
    order = (generator or default_generator).permutation(len(dataset))
    ends = zip(accumulate(lengths), lengths, strict=True)
    return [Subset(dataset, order[end - length : end]) for end, length in ends]


class Sampler(Generic[_Item]):
    pass


def SequentialSampler(data_source: Any) -> range:
    return range(len(data_source))


class RandomSampler(Sampler):
    __init__ = taking("data_source", replacement=False, num_samples=None, generator=None)

    def __len__(self) -> int:
        return self.num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        source = self.generator or Generator().manual_seed(default_generator.words(1, 64)[0])
        n = len(self.data_source)
        block = 32 if self.replacement else n
        for left in range(len(self), -1, -block):
            size = min(left, block)
            drawn = source.integers(size, n) if self.replacement else source.permutation(n)
            yield from map(int, drawn[:size])


class SubsetRandomSampler(Sampler):
    __init__, __len__ = taking("indices", generator=None), Subset.__len__

    def __iter__(self) -> Iterator[int]:
        for place in (self.generator or default_generator).permutation(len(self.indices)):
            yield self.indices[place]


class WeightedRandomSampler(RandomSampler):
    __init__ = taking("weights num_samples", replacement=True, generator=None)

    def __iter__(self) -> Iterator[int]:
        weights: Any = wrap(creation.tensor(unwrap(self.weights), dtype=np.float64))
        drawn = weights.multinomial(self.num_samples, self.replacement, generator=self.generator)
        yield from drawn.tolist()


class BatchSampler(Sampler):
    __init__ = taking("sampler batch_size drop_last")

    def __len__(self) -> int:
        return (math.floor if self.drop_last else math.ceil)(len(self.sampler) / self.batch_size)

    def __iter__(self) -> Iterator[list[Any]]:
        items = iter(self.sampler)
        while batch := list(islice(items, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield batch


def default_collate(batch: Sequence[Any]) -> Any:
    first = batch[0]
    if isinstance(first, Tensor):
        return wrap(functions.stack(unwrap(batch)))
    if isinstance(first, np.ndarray | np.generic | int | float) and not isinstance(first, str):
        return wrap(creation.tensor(batch, dtype=np.float64 if type(first) is float else None))
    if isinstance(first, Mapping):
        return {key: default_collate([each[key] for each in batch]) for key in first}
    if isinstance(first, list | tuple):
        return getattr(first, "_make", list)(map(default_collate, zip(*batch, strict=True)))
    return batch


class DataLoader(Generic[_Item]):
    _LATER = by_name(generator=None, num_workers=0, collate_fn=None, drop_last=False)
    __init__ = taking(
        "dataset", batch_size=1, shuffle=None, sampler=None, batch_sampler=None, **_LATER
    )

    def _set_up(self: Any) -> None:
        require_integer("batch_size", self.batch_size, at_least=1)
        self._is_stream = isinstance(self.dataset, IterableDataset)
        if self.shuffle and (self.sampler is not None or self._is_stream):
            raise ValueError("shuffle cannot be used with a sampler or an IterableDataset")
        if self._is_stream and self.num_workers > 1:  # in torch, each worker reads all of it
            raise Absent("an IterableDataset with more than one worker")
        if self.shuffle:
            self.sampler = RandomSampler(self.dataset, generator=self.generator)
        elif self.sampler is None:
            self.sampler = self.dataset if self._is_stream else SequentialSampler(self.dataset)
        if self.batch_sampler is None:
            self.batch_sampler = BatchSampler(self.sampler, self.batch_size, self.drop_last)
        self.collate_fn = self.collate_fn or default_collate

    def __len__(self) -> int:
        return len(self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        (self.generator or default_generator).words(1, 64)  # torch draws a seed for its workers
        looked_up = ([self.dataset[i] for i in batch] for batch in self.batch_sampler)
        return map(self.collate_fn, self.batch_sampler if self._is_stream else looked_up)
