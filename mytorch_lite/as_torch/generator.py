"""Random numbers, drawn as torch draws them on a CPU. So a seed gives torch's own numbers."""

import math
import secrets
from typing import Any, Self

import numpy as np

from mytorch_lite.as_torch.dtypes import require_cpu


class Generator:
    """The Mersenne Twister. Each method uses up as many of its words as torch's does."""

    def __init__(self, device: Any = None) -> None:
        require_cpu(device)
        self.manual_seed(67280421310721)  # torch's, until it is given another

    def manual_seed(self, seed: int) -> Self:
        self._seed, self._twister = int(seed), np.random.RandomState(int(seed) % 2**32)
        self._spare_normals: list[Any] = []
        return self

    def initial_seed(self) -> int:
        return self._seed

    def words(self, count: int, bits: int = 32) -> np.ndarray:
        words = self._twister.randint(2**32, size=count * bits // 32, dtype=np.uint64)
        return words if bits == 32 else words[0::2] << np.uint64(32) | words[1::2]

    def uniform(self, shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
        digits = np.finfo(dtype).nmant + 1
        words = self.words(math.prod(shape), 64 if digits > 32 else 32)
        return (words % np.uint64(2**digits) / 2**digits).astype(dtype).reshape(shape)

    def normal(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Box and Muller's method turns two uniform numbers into two normal ones."""
        count = math.prod(shape)
        if count < 16:
            while len(self._spare_normals) < count:
                self._spare_normals += list(_box_muller(*self.uniform((2,))[::-1]))
            numbers, self._spare_normals = self._spare_normals[:count], self._spare_normals[count:]
            return np.array(numbers, dtype).reshape(shape)
        result = self.uniform((count,), dtype)
        result[: count // 16 * 16] = _in_blocks(result[: count // 16 * 16])
        if count % 16:
            result[-16:] = _in_blocks(self.uniform((16,), dtype))
        return result.reshape(shape)

    def exponential(self, shape: tuple[int, ...]) -> np.ndarray:
        return -np.log1p(-self.uniform(shape))

    def integers(self, shape: tuple[int, ...], span: int) -> np.ndarray:
        words = self.words(math.prod(shape), 32 if span < 2**28 else 64)
        return (words % np.uint64(span)).astype(np.int64).reshape(shape)

    def permutation(self, n: int) -> list[int]:
        order = list(range(n))
        for i, word in enumerate(self.words(max(n - 1, 0)).tolist()):
            j = i + word % (n - i)
            order[i], order[j] = order[j], order[i]
        return order


def _box_muller(for_radius: np.ndarray, for_angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius, angle = np.sqrt(-2 * np.log1p(-for_radius)), 2 * np.pi * for_angle
    return radius * np.cos(angle), radius * np.sin(angle)


def _in_blocks(uniform: np.ndarray) -> np.ndarray:
    """Pair each of the first 8 numbers in a block of 16 with one of the last 8."""
    blocks = uniform.reshape(-1, 2, 8)
    return np.stack(_box_muller(blocks[:, 0], blocks[:, 1]), axis=1).ravel()


default_generator = Generator().manual_seed(secrets.randbits(32))
