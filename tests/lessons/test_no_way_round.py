"""Every operator, layer and packing function runs the definitions that the learner writes."""

import sys
from importlib import import_module

import numpy as np
import pytest

from mytorch_lite.course.learner.export import export
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from tests.course.notebooks import Notebook

PACK = "pack_sequence batch_sizes_from_lengths invert_permutation cat Cat Slice"
UNPACK = "unpack_sequence lengths_from_batch_sizes split Split Slice"
PAD = "pad_sequence stack unsqueeze Reshape cat Cat"
LOOP = "run_in_caller_order run_packed Slice Split Cat MatMul Transpose"

# a call -> the exercises that it must reach, on its way forward or back
CALLS = {
    "x + x": "Add unbroadcast record topological_order run_backward",
    **dict.fromkeys(["x + 1", "1.5 + x", "x.data + x"], "Add unbroadcast"),
    **dict.fromkeys(["x * x", "3 * x", "x * 0.5", "np.float64(2) * x", "-x", "abs(x)"], "Mul"),
    **dict.fromkeys(["x - x", "x - 1", "1 - x"], "Sub"),
    **dict.fromkeys(["x / x", "x / 2", "2 / x"], "Div"),
    **dict.fromkeys(["x ** 2", "x.sqrt()"], "Pow"),
    **dict.fromkeys(["x[0]", "x[np.array([2, 0, 1])]", "x[Tensor([1, 2, 0])]"], "Slice"),
    "x @ x.T": "MatMul Transpose",
    "x.exp().log().relu().sigmoid().tanh()": "Exp Log ReLU Sigmoid Tanh",
    "x.mean(0)": "Sum Div",
    "x.unsqueeze(0).flatten()": "unsqueeze Reshape",
    "x.chunk(2)[0]": "chunk split Split",
    "util.pack_sequence([x[:1], x]).data": PACK,
    "util.pack_sequence([x, x]).data": PACK,
    "util.unpack_sequence(packed)[0]": UNPACK,
    "util.pad_sequence([x[:1], x])": PAD,
    "util.pack_padded_sequence(x, [1, 3]).data": f"pack_padded_sequence {PACK}",
    "util.pad_packed_sequence(packed)[0]": f"pad_packed_sequence {UNPACK} {PAD}",
    "nn.Linear(2, 2)(x)": "MatMul Transpose Add",
    "nn.Embedding(3, 2)(Tensor([2, 0, 1]))": "Slice",
    "nn.RNNCell(2, 2)(x)": "rnn_step Tanh",
    "nn.GRUCell(2, 2)(x)": "GRUStep Sigmoid",
    "nn.RNN(2, 2)(x)[0]": f"rnn_step Tanh Add {LOOP}",
    "nn.RNN(2, 2, nonlinearity='relu')(packed)[1]": f"rnn_step ReLU Add {LOOP}",
    "nn.GRU(2, 2, bidirectional=True)(packed)[1]": f"GRUStep reverse_packed {LOOP}",
    "nn.LSTM(2, 2)(packed)[1][0]": f"Add {LOOP}",
}


@pytest.fixture(scope="module", params=["ours", pytest.param("exported", marks=pytest.mark.slow)])
def package(request, tmp_path_factory):
    """The package's name, and the modules in which the learner's definitions stand."""
    if request.param == "ours":
        yield "mytorch_lite", tuple(answer.module for answer in MODEL_ANSWERS.values())
        return
    folder = tmp_path_factory.mktemp("notebooks")
    reached = {name for names in CALLS.values() for name in names.split()}
    for lesson in {MODEL_ANSWERS[name].lesson for name in reached}:
        Notebook(lesson).solve().save(folder)
    export(folder, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield "my_mytorch", ("my_mytorch.answers.",)
    for name in [name for name in sys.modules if name.startswith("my_mytorch")]:
        del sys.modules[name]


def functions_run_by(work):
    seen = set()

    def note(frame, event, _):
        if event == "call":
            seen.add((frame.f_globals.get("__name__", ""), frame.f_code.co_qualname))

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return seen


@pytest.mark.parametrize("call", CALLS)
def test_a_call_reaches_the_learners_definitions_and_no_other_op(package, call):
    name, homes = package
    nn, Tensor = import_module(f"{name}.nn"), import_module(name).Tensor
    x = Tensor(np.arange(1.0, 7.0).reshape(3, 2), requires_grad=True)
    packed = nn.util.PackedSequence(x, [2, 1], [1, 0])
    names = {"np": np, "nn": nn, "util": nn.util, "Tensor": Tensor, "x": x, "packed": packed}

    seen = functions_run_by(lambda: eval(call, names).backward())

    theirs = {function.partition(".")[0] for module, function in seen if module.startswith(homes)}
    assert set(CALLS[call].split()) <= theirs
    ops = {function.partition(".")[0] for _, function in seen if function.endswith(".backward")}
    # No lesson asks for an LSTM's step, or for a copy of a matrix in another order in memory.
    assert ops - (theirs & set(MODEL_ANSWERS)) <= {"Tensor", "Node", "LSTMStep", "ByNumPy"}
