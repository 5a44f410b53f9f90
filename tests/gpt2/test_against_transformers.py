"""Our GPT-2 on a packed batch against transformers' on each text alone: tiny, and the real one."""

import numpy as np
import pytest
import torch

from mytorch_lite import Tensor, no_grad
from mytorch_lite.gpt2 import GPT2, load_tokenizer
from mytorch_lite.nn.offsets import cu_seqlens_from_lengths

REAL = "distilbert/distilgpt2"
TEXTS = ["When I opened the door, I saw", "Yes", "Naïve packing leaks: 日本語, 42 times."]


@pytest.fixture(scope="module", params=["tiny", pytest.param("real", marks=pytest.mark.slow)])
def both(request, tmp_path_factory):
    """Our model, transformers', and the tokens of some texts."""
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel  # takes seconds

    if request.param == "real":
        source, texts = REAL, [load_tokenizer(REAL).encode(text).ids for text in TEXTS]
        assert texts == AutoTokenizer.from_pretrained(REAL)(TEXTS).input_ids
    else:
        source, texts = tmp_path_factory.mktemp("tiny"), [[3, 1, 4, 1, 5], [9], [2, 6, 5]]
        torch.manual_seed(0)
        sizes = {"vocab_size": 30, "n_positions": 20, "n_embd": 12, "n_head": 3, "n_layer": 11}
        tiny = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=None, eos_token_id=None))
        for weight in tiny.parameters():
            torch.nn.init.normal_(weight, std=0.6)
        tiny.save_pretrained(source)
    return GPT2.from_pretrained(source), GPT2LMHeadModel.from_pretrained(source), texts


def pack(texts):
    return np.concatenate(texts), cu_seqlens_from_lengths([len(text) for text in texts])


def test_logits(both):
    ours, theirs, texts = both
    with no_grad(), torch.no_grad():
        logits = ours(*pack(texts))
        expected = torch.cat([theirs(torch.tensor([text])).logits[0] for text in texts])
    assert logits.dtype == np.float32
    assert not ours.training
    np.testing.assert_allclose(logits.data, expected, rtol=0, atol=2e-3)


@pytest.mark.parametrize("trained", ["", "ln_"], ids=["all", "layer norms"])
def test_the_loss_and_its_gradients(both, trained):
    ours, theirs, texts = both
    for model in (ours, theirs):
        model.zero_grad()
        for name, weight in model.named_parameters():
            weight.requires_grad = trained in name
    loss = ours.loss(*pack(texts))
    batches = [torch.tensor([text]) for text in texts if len(text) > 1]
    total = sum(theirs(batch, labels=batch).loss * (batch.numel() - 1) for batch in batches)
    expected = total / sum(len(text) - 1 for text in texts)
    loss.backward()
    expected.backward()
    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    weights = dict(ours.named_parameters())
    for name, other in theirs.transformer.named_parameters():
        if trained in name:
            error = np.linalg.norm(weights[name].grad.data - other.grad.numpy())
            assert error < 1e-3 * other.grad.norm(), name
        else:
            assert weights[name].grad is None


@pytest.mark.parametrize("use_cache", [True, False])
def test_greedy_text(both, use_cache):
    ours, theirs, texts = both
    for prompt in texts[:2]:
        expected = theirs.generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)
        assert ours.generate(prompt, 12, use_cache) == expected[0].tolist()


def test_tokens_and_offsets_may_be_lists_or_tensors_and_a_text_may_be_empty(both):
    ours, _, texts = both
    tokens, cu_seqlens = pack(texts)
    with no_grad():
        expected = ours(tokens, cu_seqlens).data
        assert np.array_equal(ours(tokens.tolist(), [0, *cu_seqlens]).data, expected)
        assert np.array_equal(ours(Tensor(tokens), Tensor(cu_seqlens)).data, expected)
