"""Every op, against torch."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.nn import functional
from tests.framework.oracle import (
    OURS,
    assert_like_torch,
    dims_of,
    float_dtypes,
    numbers,
    seeded,
    shapes,
)

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]


@pytest.mark.parametrize(
    "name", ["exp", "log", "relu", "sigmoid", "tanh", "sqrt", "abs", "__neg__"]
)
@seeded
@given(shapes(), float_dtypes)
def test_elementwise(name, shape, dtype):
    (x,) = numbers(shape, dtype=dtype)
    x = np.asarray(abs(x)) if name in ("log", "sqrt") else x
    assert_like_torch(lambda _, a: getattr(a, name)(), x)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["relu", "sigmoid", "tanh", "abs"])
def test_zero_and_extremes(name):
    assert_like_torch(lambda _, a: getattr(a, name)(), np.array([-1000.0, 0.0, 1000.0]))


def test_a_tiny_sigmoid_keeps_its_digits():
    assert_like_torch(lambda _, a: a.sigmoid().log(), np.array([-50.0, -300.0]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("exponent", [0, 1, 2, 3.0, np.float64(2), np.array([0.0, 0.0, 2.0])])
def test_powers_of_zero_and_negatives(exponent):
    def power(library, a):
        return a ** (library.tensor(exponent) if np.ndim(exponent) else exponent)

    assert_like_torch(power, np.array([-2.0, 0.0, 1.5]))


@pytest.mark.parametrize("op", OPERATORS)
@seeded
@given(arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3), float_dtypes)
def test_broadcasting(op, pair, dtype):
    a, b = numbers(*pair.input_shapes, dtype=dtype)
    assert_like_torch(lambda _, a, b: op(a, b), np.asarray(abs(a)), b)


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("number", [2, 0.5, np.float64(1.5)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_number_on_either_side(op, number, dtype):
    x = abs(numbers((2, 3), dtype=dtype)[0])
    assert_like_torch(lambda _, a: (op(a, number), op(float(number), a)), x)
    assert op(number, Tensor(x)).dtype == dtype


@pytest.mark.parametrize("op", [*OPERATORS, operator.matmul])
def test_an_ndarray_on_either_side(op):
    x, constant = map(abs, numbers((3, 3), (3,)))

    def both(library, a):
        other = constant if library is OURS else library.tensor(constant)
        return op(a, other), op(other, a)

    assert_like_torch(both, x)


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_comparisons(name):
    op = getattr(operator, name)
    assert_like_torch(lambda _, a, b: (op(a, b), op(a, 1), a[op(a, b)]), np.arange(3.0), np.ones(3))


@seeded
@given(
    arrays.mutually_broadcastable_shapes(signature=np.matmul.signature, max_side=3), float_dtypes
)
def test_matmul(pair, dtype):
    assert_like_torch(lambda _, a, b: a @ b, *numbers(*pair.input_shapes, dtype=dtype))


@pytest.mark.parametrize(
    "pair", [[(3,), (3,)], [(2, 2), (2,)], [(2,), (4, 2, 3)], [(4, 1, 2, 3), (5, 3, 2)]]
)
def test_matmul_of_vectors_and_batches(pair):
    assert_like_torch(lambda _, a, b: a @ b, *numbers(*pair))


@pytest.mark.parametrize("name", ["sum", "mean"])
@seeded
@given(st.data(), shapes(min_side=1), st.booleans(), float_dtypes)
def test_reductions(name, data, shape, keepdim, dtype):
    dims = st.none()
    if shape:
        dims |= dims_of(len(shape)) | arrays.valid_tuple_axes(len(shape), min_size=1)
    dim = data.draw(dims)

    def reduce(_, a):
        return getattr(a, name)(dim, keepdim), getattr(a, name)(axis=dim, keepdims=keepdim)

    assert_like_torch(reduce, *numbers(shape, dtype=dtype))


@pytest.mark.parametrize("name", ["sum", "mean", "max", "squeeze"])
def test_a_scalar_has_dim_0_and_minus_1(name):
    assert_like_torch(lambda _, a: [getattr(a, name)(dim) for dim in (0, -1)], np.array(2.0))


@seeded
@given(st.data(), shapes(min_dims=1, min_side=1), st.booleans(), float_dtypes)
def test_max_with_ties(data, shape, keepdim, dtype):
    dim = data.draw(dims_of(len(shape)))
    x = numbers(shape, dtype=dtype)[0].round()
    assert_like_torch(lambda _, a: (a.max(), a.max(dim, keepdim), a.argmax(dim)), x)


@seeded
@given(st.data(), shapes(min_dims=1, max_dims=4, min_side=1), float_dtypes)
def test_moving_dims(data, shape, dtype):
    ndim = len(shape)
    first, second, new = (data.draw(dims_of(n)) for n in (ndim, ndim, ndim + 1))
    order = [dim - ndim * (dim % 2) for dim in data.draw(st.permutations(range(ndim)))]

    def move(_, a):
        swapped = a.transpose(first, second)
        flat = swapped.reshape(-1), a.reshape(shape[::-1]), a.flatten(first)
        return swapped, flat, a.permute(*order), a.unsqueeze(new), a.squeeze(), a.squeeze(first)

    assert_like_torch(move, *numbers(shape, dtype=dtype))


def assert_indexes_like_numpy(shape, index):
    """torch refuses some of NumPy's indices, so it is told which elements NumPy picks."""
    picked = np.arange(np.prod(shape, dtype=int)).reshape(shape)[index]

    def pick(library, a):
        return a[index] if library is OURS else a.take(library.tensor(np.array(picked)))

    assert_like_torch(pick, *numbers(shape))


@seeded
@given(st.data(), shapes(min_side=1))
def test_random_indices(data, shape):
    indices = arrays.basic_indices(shape, allow_newaxis=True) | arrays.arrays(bool, shape)
    if shape:
        indices |= arrays.integer_array_indices(shape)
    assert_indexes_like_numpy(shape, data.draw(indices))


@pytest.mark.parametrize(
    "index",
    [
        [0, 0],
        [],
        True,
        np.s_[::-1, [1, 1, -2]],
        np.s_[[0, 0], :, [1, 1]],
        np.s_[None, [True, False], ..., 2],
        np.s_[1, 2, 3],
    ],
    ids=str,
)
def test_mixed_indices(index):
    assert_indexes_like_numpy((2, 3, 4), index)


@pytest.mark.parametrize("rows", [[1, 2, 0], [0, 2, 2], [1, -1, 0], [0, -3, 1]])
def test_as_many_indices_as_rows(rows):
    assert_indexes_like_numpy((3, 2), np.array(rows))


def test_tensors_as_indices():
    assert_like_torch(
        lambda _, a, i: (a[i], a[:, i], a[i, i], a[i[0]], a[i[:1]], list(a)),
        *numbers((3, 3), dtype=np.float32),
        np.array([2, 0, 2]),
    )


@pytest.mark.filterwarnings("ignore:grad and param do not obey")  # torch, on empty tensors
@seeded
@given(st.data(), shapes(min_dims=2), st.lists(st.integers(0, 3), min_size=1), float_dtypes)
def test_cat_and_split_with_empty_pieces(data, shape, sizes, dtype):
    dim = data.draw(dims_of(len(shape)))
    pieces = [np.where(np.arange(len(shape)) == dim % len(shape), n, shape) for n in sizes]

    def join_and_cut(library, *tensors):
        joined = library.top.cat(tensors, dim)
        return joined, library.top.split(joined, sizes[::-1], dim)

    assert_like_torch(join_and_cut, *numbers(*pieces, dtype=dtype))


@pytest.mark.parametrize("name", ["split", "chunk"])
@pytest.mark.parametrize("rows", [0, 1, 4, 5, 7])
@pytest.mark.parametrize("n", [1, 2, 4, 9])
def test_even_pieces(name, rows, n):
    assert_like_torch(lambda _, a: getattr(a, name)(n, -2), *numbers((2, rows, 3)))


@seeded
@given(st.data(), shapes(), float_dtypes)
def test_stack_with_a_tensor_twice(data, shape, dtype):
    dim = data.draw(dims_of(len(shape) + 1))
    inputs = numbers(shape, shape, dtype=dtype)
    assert_like_torch(lambda library, a, b: library.top.stack([a, b, a], dim), *inputs)


@pytest.mark.parametrize("name", ["Add", "Sub", "Mul", "Div", "MatMul"])
def test_by_hand_every_tensor_gets_a_gradient(name):
    op, ctx = getattr(functional, name), ContextManager()
    a, b = map(Tensor, numbers((2, 2), (2,), dtype=np.float32))
    out = op.forward(ctx, a, b)
    grads = op.backward(ctx, Tensor(np.ones_like(out.data)))
    assert out.grad_fn is None
    assert [(grad.shape, grad.dtype) for grad in grads] == [(a.shape, a.dtype), (b.shape, b.dtype)]
