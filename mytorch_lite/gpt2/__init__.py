"""GPT-2 on this framework, with its published weights. Its parts are in `nn/transformer.py`."""

from mytorch_lite.gpt2.files import load_tokenizer
from mytorch_lite.gpt2.model import GPT2, Parts

__all__ = ["GPT2", "Parts", "load_tokenizer"]
