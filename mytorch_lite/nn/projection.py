"""A linear layer with GPT-2's layout of weights. It computes no gradient for a frozen weight."""

from mytorch_lite.ops.extras import ByNumPy
from mytorch_lite.tensor import Tensor


def project(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return x @ weight + bias, (N, out). `x` is (N, in), `weight` (in, out), `bias` (out,)."""
    product = x @ weight if weight.requires_grad else _frozen_product(x, weight)
    return product if bias is None else product + bias


def _frozen_product(x: Tensor, weight: Tensor) -> Tensor:
    """Return x @ weight, in the weight's dtype. MatMul's backward would compute two products."""
    # A float64 `x` would make NumPy copy the whole weight.
    product = Tensor(x.data.astype(weight.dtype, copy=False)) @ weight
    return ByNumPy.apply(x, product.data, lambda grad: (Tensor(grad) @ weight.T).data)
