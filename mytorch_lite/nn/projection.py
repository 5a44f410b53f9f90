"""A linear layer as GPT-2 stores it, which does no work for the gradient of a frozen weight."""

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor


def project(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return x @ weight + bias, (N, out). `x` is (N, in), `weight` (in, out), `bias` (out,)."""
    product = x @ weight if weight.requires_grad else FrozenProduct.apply(x, weight)
    return product if bias is None else product + bias


class FrozenProduct(Function):
    """x @ weight, in the weight's dtype. MatMul's backward would compute two products, not one."""

    @staticmethod
    def forward(ctx: ContextManager, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(weight)
        # A float64 `x` would make NumPy copy the whole weight.
        return Tensor(x.data.astype(weight.dtype, copy=False)) @ weight

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        (weight,) = ctx.saved_tensors
        return grad @ weight.T, None
