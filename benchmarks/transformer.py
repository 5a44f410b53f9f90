"""Varlen attention and a DistilGPT2 step against torch: `python -m benchmarks.transformer`.

float32, one thread, forward plus backward. The first run downloads the model, 353 MB.
"""

import os

# One core. NumPy reads these as it is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence
from transformers import GPT2LMHeadModel

from benchmarks.timing import Row, Work, print_table, race, tenfold
from mytorch_lite import Tensor
from mytorch_lite.capstone.finale import load_sentences
from mytorch_lite.gpt2 import GPT2, load_tokenizer
from mytorch_lite.nn.functional import varlen_attention
from mytorch_lite.nn.offsets import cu_seqlens_from_lengths, token_positions

MODEL = "distilbert/distilgpt2"
LENGTHS = np.random.default_rng(0).lognormal(np.log(27), 0.6, 32).round().astype(int).tolist()


def attentions(lengths: list[int]) -> dict[str, Work]:
    """Ours, torch's on a batch that is padded already, and torch's on one sequence at a time."""
    shape = 4, sum(lengths), 4, 32
    *arrays, grad = np.random.default_rng(0).standard_normal(shape, np.float32)
    cu_seqlens = cu_seqlens_from_lengths(lengths)
    *padded, padded_grad = (
        pad_sequence(list(torch.from_numpy(x).split(lengths)), batch_first=True).transpose(1, 2)
        for x in (*arrays, grad)
    )

    def ours() -> None:
        inputs = [Tensor(x, requires_grad=True) for x in arrays]
        varlen_attention(*inputs, cu_seqlens, is_causal=True).backward(grad)

    def in_a_rectangle() -> None:  # padding is on the right, so the causal mask hides it
        inputs = [x.detach().requires_grad_() for x in padded]
        scaled_dot_product_attention(*inputs, is_causal=True).backward(padded_grad)

    def in_a_loop() -> None:
        inputs = [torch.from_numpy(x).requires_grad_().transpose(0, 1)[None] for x in arrays]
        sequences = zip(*(x.split(lengths, dim=2) for x in inputs), strict=True)
        results = [scaled_dot_product_attention(*s, is_causal=True) for s in sequences]
        torch.cat(results, dim=2)[0].transpose(0, 1).backward(torch.from_numpy(grad))

    return {"ours": ours, "padded call": in_a_rectangle, "loop": in_a_loop}


def attention_and_torchs(way: str) -> tuple[Work, Work]:
    works = attentions(LENGTHS)
    return works["ours"], works[way]


def many_and_few() -> tuple[Work, Work]:
    return attentions(LENGTHS * 10)["ours"], attentions(LENGTHS)["ours"]


def step_and_transformers(layout: str) -> tuple[Work, Work]:
    """Only the layer norms learn."""
    tokenizer = load_tokenizer(MODEL)
    texts = [torch.tensor(tokenizer.encode(text).ids) for text in load_sentences()[0][:16]]
    tokens, cu_seqlens = torch.cat(texts), cu_seqlens_from_lengths([len(text) for text in texts])
    model, rival = GPT2.from_pretrained(MODEL), GPT2LMHeadModel.from_pretrained(MODEL)
    for name, weight in [*model.named_parameters(), *rival.named_parameters()]:
        weight.requires_grad = "ln_" in name
    labels = pad_sequence(texts, batch_first=True, padding_value=-100)
    positions = torch.from_numpy(token_positions(cu_seqlens))
    padded = {"input_ids": labels.clamp(min=0), "attention_mask": labels >= 0, "labels": labels}
    flattened = {
        "input_ids": tokens[None],
        "position_ids": positions[None],
        "labels": tokens.masked_fill(positions == 0, -100)[None],
    }
    batch = padded if layout == "padded" else flattened
    return (
        lambda: model.loss(tokens.numpy(), cu_seqlens).backward(),
        lambda: rival(**batch, use_cache=False).loss.backward(),
    )


def rows() -> Iterator[Row]:
    for way in ("padded call", "loop"):
        name = f"causal `varlen_attention`, over torch's {way}"
        yield race(name, partial(attention_and_torchs, way), 0.9)
    yield from tenfold("`varlen_attention`, from 32 to 320 sequences", many_and_few)
    for layout, target in [("padded", 0.6), ("flattened", 1.2)]:
        name = f"a DistilGPT2 step, over transformers' {layout}"
        yield race(name, partial(step_and_transformers, layout), target, processes=1)


if __name__ == "__main__":
    sys.exit(print_table("ours / the other", rows()))
