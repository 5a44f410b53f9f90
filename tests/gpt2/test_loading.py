"""A model comes from a folder or the hub, and whatever is wrong is named."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from mytorch_lite.gpt2 import GPT2, files, load_tokenizer

LAYERS = {
    "h.0.ln_1": (4,),
    "h.0.attn.c_attn": (4, 12),
    "h.0.attn.c_proj": (4, 4),
    "h.0.ln_2": (4,),
    "h.0.mlp.c_fc": (4, 16),
    "h.0.mlp.c_proj": (16, 4),
    "ln_f": (4,),
}


@pytest.fixture
def folder(tmp_path):
    """A model of 7 tokens and 5 positions, stored in half precision and with its causal mask."""
    shapes = {f"{name}.weight": shape for name, shape in LAYERS.items()}
    shapes |= {f"{name}.bias": shape[-1:] for name, shape in LAYERS.items()}
    shapes |= {"wte.weight": (7, 4), "wpe.weight": (5, 4), "h.0.attn.bias": (1, 1, 5, 5)}
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=shape).astype(np.float16) for name, shape in shapes.items()}
    save_file(weights, tmp_path / "model.safetensors")
    configure(tmp_path)
    return tmp_path


def configure(folder, **settings):
    (folder / "config.json").write_text(json.dumps({"n_head": 2, "n_layer": 1} | settings))


def test_a_folder_loads_in_single_precision_and_a_batch_may_outgrow_the_positions(folder):
    logits = GPT2.from_pretrained(str(folder))([1, 2, 3, 4] * 2, [0, 4, 8])
    assert (logits.shape, logits.dtype) == ((8, 7), np.float32)
    np.testing.assert_allclose(logits.data[:4], logits.data[4:], atol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "model.safetensors").unlink(), "has no model.safetensors"),
        (
            lambda f: (f / "model.safetensors").write_text("a link"),
            "cannot read the weights",
        ),
        (lambda f: (f / "config.json").write_text("{"), "config.json is damaged"),
        (lambda f: configure(f, model_type="bert"), "its model_type is 'bert'"),
        (lambda f: configure(f, activation_function="relu"), "only 'gelu_new'"),
        (lambda f: configure(f, n_layer=2), "missing are .'h.1."),
    ],
)
def test_a_spoilt_folder(folder, spoil, message):
    spoil(folder)
    with pytest.raises((OSError, ValueError), match=message):
        GPT2.from_pretrained(folder)


def test_a_mistyped_folder_and_a_damaged_tokenizer(folder):
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        GPT2.from_pretrained(str(folder / "elsewhere"))
    (folder / "tokenizer.json").write_text("{")
    with pytest.raises(ValueError, match=r"tokenizer\.json is damaged"):
        load_tokenizer(folder)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model([7], [0, 1]), "tokens must be from 0 to 6"),
        (lambda model: model([-1], [0, 1]), "tokens must be from 0 to 6"),
        (lambda model: model([1.5], [0, 1]), "tokens must hold integers"),
        (lambda model: model([[1, 2]], [0, 2]), r"tokens must have shape \(N,\)"),
        (lambda model: model([1] * 6, [0, 6]), "only 5 positions"),
        (lambda model: model.loss([1, 2], [0, 1, 2]), "nothing to predict"),
        (lambda model: model.generate([], 1), "at least 1 token"),
        (lambda model: model.generate([1, 2], 4), "at most 5"),
    ],
)
def test_bad_input_to_the_model(folder, call, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=message):
        call(GPT2.from_pretrained(folder))


def test_offline_the_message_gives_the_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(OSError, match=r"could not be downloaded.*into a folder"):
        GPT2.from_pretrained("distilbert/distilgpt2")


def test_the_size_is_said_before_the_download(tmp_path, monkeypatch, capsys):
    def download(name, file, dry_run=False):
        return SimpleNamespace(file_size=352_824_413) if dry_run else capsys.readouterr().out

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(files, "hf_hub_download", download)
    assert "353 MB" in str(files.find_file("distilbert/distilgpt2", "model.safetensors"))


def test_the_framework_loads_none_of_the_hubs_libraries():
    code = "import sys, mytorch_lite.nn.transformer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numpy" in loaded.split()
    assert {"huggingface_hub", "safetensors", "tokenizers", "torch"}.isdisjoint(loaded.split())
