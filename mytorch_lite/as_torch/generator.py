"""Random numbers, drawn as torch draws them on a CPU. So a seed gives torch's own numbers."""

import secrets
from typing import Any, Self

import numpy as np

from mytorch_lite.as_torch.dtypes import Absent, require_cpu


class Generator:
    """The Mersenne Twister. Each method takes as many words from it as torch's method does."""

    def __init__(self, device: Any = None) -> None:
        require_cpu(device)
        self.manual_seed(67280421310721)  # torch's default seed

    def manual_seed(self, seed: int) -> Self:
        self._seed, self._twister = int(seed), np.random.RandomState(int(seed) % 2**32)
        self._spare_normal = np.empty(0)  # they come in pairs, so one may be left over
        return self

    def initial_seed(self) -> int:
        return self._seed

    def words(self, count: int, bits: int = 32) -> np.ndarray:
        words = self._twister.randint(2**32, size=count * bits // 32, dtype=np.uint64)
        return words if bits == 32 else words[0::2] << np.uint64(32) | words[1::2]

    def uniform(self, count: int, dtype: Any = np.float64) -> np.ndarray:
        if dtype not in (np.float32, np.float64):
            raise Absent(f"random fractions of dtype {dtype}")
        digits, bits = (53, 64) if dtype == np.float64 else (24, 32)
        return (self.words(count, bits) % np.uint64(2**digits) / 2**digits).astype(dtype)

    def normal(self, model: np.ndarray) -> np.ndarray:
        """Draw a number for each element of `model`. Its size and layout choose torch's method."""
        count = model.size
        if count < 16 or not model.flags.c_contiguous:
            pairs = self.uniform((count - len(self._spare_normal) + 1) // 2 * 2).reshape(-1, 2)
            numbers = np.append(self._spare_normal, np.stack(_box_muller(*pairs.T[::-1]), axis=1))
            self._spare_normal = numbers[count:]
            return numbers[:count].astype(model.dtype)
        result = self.uniform(count, model.dtype)
        result[: count // 16 * 16] = _in_blocks(result[: count // 16 * 16])
        if count % 16:
            result[-16:] = _in_blocks(self.uniform(16, model.dtype))
        return result

    def exponential(self, count: int) -> np.ndarray:
        return -np.log1p(-self.uniform(count))

    def integers(self, count: int, span: int) -> np.ndarray:
        return (self.words(count, 32 if span < 2**28 else 64) % np.uint64(span)).astype(np.int64)

    def permutation(self, n: int) -> list[int]:
        order = list(range(n))
        for i, word in enumerate(self.words(max(n - 1, 0)).tolist()):
            j = i + word % (n - i)
            order[i], order[j] = order[j], order[i]
        return order


def _box_muller(for_radius: np.ndarray, for_angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn two uniform numbers into two normal ones, by Box and Muller's method."""
    radius, angle = np.sqrt(-2 * np.log1p(-for_radius)), 2 * np.pi * for_angle
    return radius * np.cos(angle), radius * np.sin(angle)


def _in_blocks(uniform: np.ndarray) -> np.ndarray:
    """Pair each of the first 8 numbers in a block of 16 with one of the last 8."""
    blocks = uniform.reshape(-1, 2, 8)
    return np.stack(_box_muller(blocks[:, 0], blocks[:, 1]), axis=1).ravel()


default_generator = Generator().manual_seed(secrets.randbits(32))
