"""Finds a published model's files, in a folder or on the Hugging Face hub, and reads them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

# The settings of config.json that change the arithmetic, each with the value that we compute.
_SETTINGS = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
}


def load_tokenizer(name_or_folder: str | Path) -> Tokenizer:
    """Load the tokenizer. Its `.encode(text).ids` gives tokens, and `.decode(tokens)` text."""
    path = find_file(name_or_folder, "tokenizer.json")
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower
        raise ValueError(f"{path} is damaged: {error}") from error


def read_config(name_or_folder: str | Path) -> dict[str, Any]:
    path = find_file(name_or_folder, "config.json")
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    for setting, ours in _SETTINGS.items():
        if config.get(setting, ours) != ours:
            raise ValueError(
                f"{name_or_folder} is not a plain GPT-2: its {setting} is {config[setting]!r}, "
                f"and only {ours!r} is supported"
            )
    return config


def read_weights(name_or_folder: str | Path) -> dict[str, np.ndarray]:
    """Read the weights in float32, under names such as "h.0.ln_1.weight"."""
    path = find_file(name_or_folder, "model.safetensors")
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
        # Older files also store a causal mask for each block, and the tied output layer.
        unused = re.compile(r"\.attn\.(masked_)?bias$|^lm_head\.")
        return {
            name.removeprefix("transformer."): _read_weight(path, name)
            for name in names
            if not unused.search(name)
        }
    except (SafetensorError, TypeError) as error:  # NumPy has no bfloat16
        raise ValueError(f"cannot read the weights in {path}: {error}") from error


def _read_weight(path: Path, name: str) -> np.ndarray:
    # Open the file for each weight. While it is open, all that was read stays in memory twice.
    with safe_open(path, "numpy") as file:
        return file.get_tensor(name).astype(np.float32, copy=False)


def find_file(name_or_folder: str | Path, file: str) -> Path:
    """Find a file in a folder, or on the hub. One from the hub is downloaded once and kept."""
    folder, name = Path(name_or_folder).expanduser(), str(name_or_folder)
    if folder.is_dir():
        if not (folder / file).is_file():
            raise FileNotFoundError(f"the folder {folder} has no {file}")
        return folder / file
    if isinstance(name_or_folder, Path) or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise FileNotFoundError(f"there is no folder {folder}")
    if isinstance(kept := try_to_load_from_cache(name, file), str):
        return Path(kept)
    try:
        megabytes = (hf_hub_download(name, file, dry_run=True).file_size or 0) / 1e6
        if megabytes >= 1:
            print(f"Downloading {file} of {name}, once: {megabytes:.0f} MB.", flush=True)
        return Path(hf_hub_download(name, file))
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base
        raise OSError(
            f"{name} is not a folder, and its {file} could not be downloaded from the Hugging "
            "Face hub. Check the name and your connection. Without a connection, copy "
            "config.json, model.safetensors and tokenizer.json from "
            f"https://huggingface.co/{name} into a folder, and give that folder's path. "
            f"({type(error).__name__}: {str(error).strip().partition(chr(10))[0]})"
        ) from error
