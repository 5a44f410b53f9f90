"""Each name of as_torch gives torch's values, dtypes, gradients and random numbers."""

import ast
import copy
import inspect
import math
import re
from collections import OrderedDict
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import torch

from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.namespace import MODULES

OURS = MODULES["torch"]
TEXT = (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8")
CASES = {n: line for n, line in enumerate(TEXT.splitlines(), 1) if line and line[0] != "#"}


def described(value, tensors):
    """Plain values that can be compared, one after the other. Tensors are also collected."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [len(value), *(each for part in value for each in described(part, tensors))]
    if not isinstance(value, torch.Tensor | OURS.Tensor):
        return [value]
    tensors.append(value)
    return [f"{value.dtype} {value.shape} {value.requires_grad}", value.detach().numpy().copy()]


def run(line, library):
    library.manual_seed(7)
    x, y, z = (library.randn(shape, requires_grad=True) for shape in [(3, 4), (3, 4), (2, 3, 4)])

    def train(optimizer, schedule=None):
        for _ in range(5):
            optimizer.zero_grad()
            (x * y).tanh().sum().backward()
            optimizer.step()
            schedule and schedule.step()
        return x.detach().clone(), y.detach().clone(), optimizer.param_groups[0]["lr"]

    nn = library.nn
    names = {"torch": library, "nn": nn, "F": nn.functional, "rnn": nn.utils.rnn}
    names |= {"optim": library.optim, "data": library.utils.data, "train": train}
    names |= {"np": np, "math": math, "copy": copy, "inspect": inspect, "OrderedDict": OrderedDict}
    names |= {"x": x, "y": y, "z": z, "i": library.randint(3, (3, 4)), "m": nn.Identity()}
    *statements, last = map(ast.unparse, ast.parse(line).body)
    exec("\n".join(statements), names)
    result = described(eval(last, names), tensors := [])
    weighted = [(t * library.rand(t.shape)).sum() for t in tensors if t.requires_grad]
    if weighted:
        sum(weighted).backward()
    return result + described([t.grad for t in (x, y, z, *names["m"].parameters())], [])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("number", CASES)
def test_a_line_gives_what_torch_gives(number):
    pairs = zip(run(CASES[number], OURS), run(CASES[number], torch), strict=True)
    for place, (ours, theirs) in enumerate(pairs):
        if isinstance(theirs, np.ndarray | float):
            np.testing.assert_allclose(ours, theirs, 2e-4, 2e-5, err_msg=f"value {place}")
        else:
            assert ours == theirs, f"value {place}"


def test_every_name_is_one_of_torchs_and_every_function_of_tensors_has_a_case():
    excused = {"__path__", "tensorboard", "optimizer"}  # in torch, these must be imported first
    for path, module in MODULES.items():
        if path.rpartition(".")[2] not in excused and ".data." not in path:
            theirs = reduce(getattr, path.split(".")[1:], torch)
            assert {name for name in vars(module) if not hasattr(theirs, name)} <= excused
    words = set(re.findall(r"\w+", TEXT))
    methods = {name.rstrip("_") for name in vars(OURS.Tensor) if not name.startswith("_")}
    public = {name for m in (OURS.nn, OURS.nn.functional) for name in vars(m) if name[0] != "_"}
    untried = {name for name in methods | public if not {name, f"{name}_"} & words}
    assert untried == {"cuda", "functional", "grad_fn", "parallel", "parameter"}


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("torch.fft", Absent, "does not have torch.fft"),
        ("x.svd()", Absent, "does not have Tensor.svd"),
        ("x.to('cuda')", Absent, "the device cuda"),
        ("x.to(torch.bfloat16)", Absent, "torch.bfloat16"),
        ("nn.Linear(1, 1).register_backward_hook(print)", Absent, "register_backward_hook"),
        ("nn.Embedding(2, 2, norm_type=1)", TypeError, "norm_type"),
        ("nn.LSTM(2, 2, proj_size=1)", TypeError, "proj_size"),
        ("torch.linalg.norm(x, 2)", Absent, "matrix norm"),
        ("train(optim.SparseAdam([x]))", RuntimeError, "sparse=True"),
        ("nn.MultiheadAttention(2, 1, 0.1, True, True)", TypeError, "positional"),
        ("torch.add(x, y, out=x)", TypeError, "out"),
        ("a = x * 2; b = a.sin(); a += 1; b", RuntimeError, "changed since forward"),
        ("F.max_pool1d(z, 5)", RuntimeError, "does not fit"),
        ("train(optim.SGD([{'params': x, 'maximize': True}]))", Absent, "maximize"),
        ("m._modules['a'] = m; m", TypeError, "item assignment"),
        ("torch.autograd.grad(x.sum(), y)", RuntimeError, "do not depend"),
        ("torch.autograd.grad(x.sum(), x, create_graph=True)", TypeError, "create_graph"),
        ("data.DataLoader(data.IterableDataset(), num_workers=2)", Absent, "than one worker"),
        ("x.scatter(0, i, 1.0, reduce='add')", TypeError, "reduce"),
        ("i // 0", ZeroDivisionError, "divided by 0"),
        ("a = i > 0; a += i; a", RuntimeError, "does not fit in place"),
        ("torch.no_grad()(x.t_)()", Absent, "t_ for a leaf"),
        ("x.gather(0, i[0])", RuntimeError, "must have 2 dims"),
        ("torch.rand(1, dtype=torch.half)", Absent, "float16"),
        ("x.backward()", RuntimeError, "needs a gradient"),
        ("x.numpy()", RuntimeError, "detach"),
        ("x.add_(1)", RuntimeError, "leaf"),
        ("a = x.exp(); a += 1; a", RuntimeError, "changed since forward"),
        ("rnn.pack_sequence([x[:1], y])", ValueError, "enforce_sorted"),
        ("m = nn.Linear(1, 1); m.weight = m.weight * 2; m", TypeError, "is a Parameter"),
    ],
)
def test_what_is_absent_or_wrong_is_refused(line, error, message):
    with pytest.raises(error, match=message):
        run(line, OURS)
