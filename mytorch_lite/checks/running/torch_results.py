"""Computes expected results with torch. Nothing else in `running/` needs torch."""

from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Exercise
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.running.copies import copy_with
from mytorch_lite.checks.running.expected import Expected, Question
from mytorch_lite.checks.values import gradients_on, leaves_of, snapshot


def compute(exercise: Exercise, question: Question, seed: int) -> Expected:
    case, rng = question.case, np.random.default_rng(seed + 1)
    args, kwargs = copy_with((case.args, case.kwargs), _torch_tensor, _torch_packed)
    if question.version is exercise.backward_steps:
        sent = compute(exercise, Question(case, exercise.reference, False), seed).upstream.values()
        args = (*(torch.tensor(grad) for grad in sent), *args)
    if question.version in (exercise.steps, exercise.backward_steps):
        with torch.enable_grad():
            return Expected(snapshot(question.version(*args, **kwargs)))
    leaves = leaves_of(exercise.bind(args, kwargs).arguments)
    forward, upstream = None, {}
    try:
        with torch.enable_grad():
            result = question.version(*args, **kwargs)
            if exercise.any_tie_order and isinstance(result, rnn.PackedSequence):
                result = _in_stable_order(result)
            forward, outputs = snapshot({"result": result}), leaves_of({"result": result})
            for label, output in outputs.items():
                shape = output.shape
                upstream[label] = np.ones(shape) if question.ones else numbers(rng, *shape)
            if not question.backward:
                return Expected(forward, upstream)
            if terms := [(outputs[k] * torch.from_numpy(g)).sum() for k, g in upstream.items()]:
                torch.stack(terms).sum().backward()
        return Expected(forward, upstream, gradients_on(leaves))
    except Exception as error:  # a wrong version may raise, as the mistake that it stands for does
        if question.version is exercise.reference:
            raise
        return Expected(forward, upstream, error=repr(error))


def _torch_tensor(tensor: Tensor) -> torch.Tensor:
    twin = torch.from_numpy(tensor.data.copy()).requires_grad_(tensor.requires_grad)
    twin.grad = None if tensor.grad is None else _torch_tensor(tensor.grad)
    return twin


def _torch_packed(data: torch.Tensor, *indices: np.ndarray) -> rnn.PackedSequence:
    return rnn.PackedSequence(data, *map(torch.from_numpy, indices))


def _in_stable_order(packed: Any) -> rnn.PackedSequence:
    padded, lengths = rnn.pad_packed_sequence(packed)
    order = lengths.argsort(descending=True, stable=True)
    repacked = rnn.pack_padded_sequence(padded[:, order], lengths[order])
    return rnn.PackedSequence(repacked.data, repacked.batch_sizes, order)
