"""Varlen attention and a DistilGPT2 step against torch: `python -m benchmarks.transformer`.

float32, one thread, forward plus backward. A time is the least CPU time of several runs, which
take turns with their rivals. The first run downloads the model, 353 MB.
"""

import os

# One core. NumPy reads these as it is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence
from transformers import GPT2LMHeadModel

from mytorch_lite import Tensor
from mytorch_lite.capstone.finale import load_sentences
from mytorch_lite.gpt2 import GPT2, load_tokenizer
from mytorch_lite.nn.functional import varlen_attention
from mytorch_lite.nn.offsets import cu_seqlens_from_lengths, token_positions

MODEL = "distilbert/distilgpt2"
Work = Callable[[], object]


def seconds(works: list[Work], runs: int) -> np.ndarray:
    times = np.zeros((runs, len(works)))
    for run in range(runs):
        for number, work in enumerate(works):
            start = time.process_time()
            work()
            times[run, number] = time.process_time() - start
    return times.min(axis=0)


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def attentions(lengths: list[int]) -> list[Work]:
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

    return [ours, in_a_rectangle, in_a_loop]


def steps() -> list[Work]:
    """Ours, transformers' padded, and transformers' flattened. Only the layer norms learn."""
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
    print(f"The step has {len(tokens)} tokens, or {labels.numel()} with padding.\n")
    return [
        lambda: model.loss(tokens.numpy(), cu_seqlens).backward(),
        lambda: rival(**padded, use_cache=False).loss.backward(),
        lambda: rival(**flattened, use_cache=False).loss.backward(),
    ]


def main() -> bool:
    lengths = np.random.default_rng(0).lognormal(np.log(27), 0.6, 32).round().astype(int).tolist()
    few, many = attentions(lengths), attentions(lengths * 10)
    ours, *torchs, tenfold = seconds([*few, many[0]], runs=30)
    step, padded, flattened = seconds(steps(), runs=3)
    megabytes = peak_bytes(many[0]) / 1e6, peak_bytes(few[0]) / 1e6
    rows = [
        ("causal `varlen_attention`, ms", "torch's faster way", 1e3 * ours, 1e3 * min(torchs), 0.9),
        ("ten times the sequences, ms", "32 sequences", 1e3 * tenfold, 1e3 * ours, 13),
        ("ten times the sequences, MB", "32 sequences", *megabytes, 13),
        ("a DistilGPT2 step, s", "transformers, padded", step, padded, 0.6),
        ("a DistilGPT2 step, s", "transformers, flattened", step, flattened, 1.2),
    ]
    print("| work | against | ours | that | ratio | at most |\n|---|---|---|---|---|---|")
    for work, against, mine, theirs, target in rows:
        figures = f"{mine:.2f} | {theirs:.2f} | {mine / theirs:.2f}"
        verdict = "" if mine / theirs <= target else ": MISSED"
        print(f"| {work} | {against} | {figures} | {target}{verdict} |")
    return any(mine / theirs > target for *_, mine, theirs, target in rows)


if __name__ == "__main__":
    sys.exit(main())
