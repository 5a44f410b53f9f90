"""Lists the lessons in order, and the framework's definitions that a learner writes in each."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

# lesson -> module of the framework -> exercises, each in the order of teaching
_SYLLABUS: dict[str, dict[str, list[str]]] = {
    "00_start_here": {},
    "01_tensor_ops": {"ops.elementwise": ["Exp", "Log", "ReLU", "Sigmoid", "Tanh", "Pow"]},
    "02_broadcasting": {
        "ops.arithmetic": ["unbroadcast", "Add", "Sub", "Mul", "Div", "MatMul", "Sum"],
    },
    "03_autograd_engine": {"autograd_engine": ["record", "topological_order", "run_backward"]},
    "04_shapes_and_indexing": {
        "ops.shapes": ["Reshape", "Transpose", "unsqueeze", "Slice"],
        "batching": ["batched_index_select"],
    },
    "05_concat_and_split": {"ops.concat": ["Cat", "cat", "Split", "split", "chunk", "stack"]},
    "06_splitting_batches": {
        "batching": ["split_batch", "microbatch_backward", "chunked_backward"],
    },
    "07_packed_sequences": {
        "nn.packing": [
            "batch_sizes_from_lengths",
            "lengths_from_batch_sizes",
            "invert_permutation",
            "pack_sequence",
            "unpack_sequence",
        ],
    },
    "08_padding": {"nn.padding": ["pad_sequence", "pack_padded_sequence", "pad_packed_sequence"]},
    "09_recurrent": {"nn.recurrent": ["rnn_step", "run_packed", "run_in_caller_order"]},
    "10_gates_and_spans": {
        "nn.gates": ["gru_step", "GRUStep"],
        "nn.recurrent": ["reverse_packed"],
        "batching": ["endpoint_spans"],
    },
    "11_capstone": {},
    "12_offsets": {
        "nn.offsets": [
            "cu_seqlens_from_lengths",
            "token_positions",
            "next_token_targets",
            "sequence_means",
            "fill_batches",
            "packed_rows",
        ],
    },
    "13_attention": {
        "nn.softmax": ["Softmax", "CrossEntropy"],
        "nn.attention": ["attention", "packed_causal_mask", "VarlenAttention"],
    },
    "14_gpt2": {
        "nn.transformer": [
            "embed_tokens",
            "layer_norm",
            "GELU",
            "split_heads",
            "transformer_block",
            "decoding_step",
            "packed_loss",
        ],
    },
}


@dataclass(frozen=True)
class ModelAnswer:
    """Says where the only copy of an exercise's answer is."""

    name: str
    lesson: str
    module: str

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name)


LESSONS = tuple(_SYLLABUS)

# The lessons before these are a whole course, so a learner who stops there lacks nothing.
PART_TWO = LESSONS[LESSONS.index("12_offsets") :]
PART_TWO_WAITS = "Part two, from lesson 12 on, is optional. It counts here once you begin it."

MODEL_ANSWERS = {
    name: ModelAnswer(name, lesson, f"mytorch_lite.{module}")
    for lesson, modules in _SYLLABUS.items()
    for module, names in modules.items()
    for name in names
}


def answers_from(lesson: str) -> list[ModelAnswer]:
    """List the model answers of `lesson` and of all later lessons. That lesson may use none."""
    return [answer for answer in MODEL_ANSWERS.values() if answer.lesson >= lesson]
