"""The check of `cube_gradient`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import numbers


def torch_cube_gradient(x: np.ndarray, grad: np.ndarray) -> np.ndarray:
    leaf = torch.tensor(x, requires_grad=True)
    loss = (leaf**3 * torch.tensor(grad)).sum()
    return torch.autograd.grad(loss, leaf)[0].numpy()


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2,), (3,), (2, 2), (2, 3), (3, 1, 2)]:
        yield Case(numbers(rng, *shape), numbers(rng, *shape))
    yield Case(np.array([0.0, 1e-9, 1e9, -1e9]), numbers(rng, 4))
    yield Case(np.zeros(3), numbers(rng, 3))
    yield from (Case(numbers(rng, 3), numbers(rng, 3) * [0, n, 0]) for n in (0, 1))


EXERCISE = Exercise(
    "cube_gradient",
    torch_cube_gradient,
    cases,
    [
        Mistake(
            "forgets the chain rule",
            "This is the slope of `y` alone. The loss changes by `grad` for each unit that "
            "`y` changes, so `grad` belongs in the answer too.",
            like=lambda x, grad: torch_cube_gradient(x, np.ones_like(grad)),
        ),
        Mistake(
            "the value in place of the slope",
            "Yours is `grad` times the cube. It must be `grad` times the cube's slope.",
            like=lambda x, grad: grad * x**3,
        ),
    ],
)
