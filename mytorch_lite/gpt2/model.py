"""The model: it holds the weights, and runs the parts of lesson 14 in order."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from mytorch_lite.gpt2.files import read_config, read_weights
from mytorch_lite.modes import no_grad
from mytorch_lite.nn import transformer
from mytorch_lite.nn.attention import as_offsets, varlen_attention
from mytorch_lite.nn.module import Module, Parameter
from mytorch_lite.nn.projection import project
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_integer, require_shape


class Parts(NamedTuple):
    """The functions that a GPT2 is made of. Lesson 14 puts the learner's own here."""

    embed_tokens: Callable[..., Any] = transformer.embed_tokens
    layer_norm: Callable[..., Any] = transformer.layer_norm
    transformer_block: Callable[..., Any] = transformer.transformer_block
    decoding_step: Callable[..., Any] = transformer.decoding_step
    packed_loss: Callable[..., Any] = transformer.packed_loss


class GPT2(Module):
    """A language model for texts that lie end to end. It has no dropout.

    `weights` are wrapped, not copied, and keep their published names, such as "h.0.ln_1.weight".
    """

    wte: Any  # the table of tokens, which is also the output layer
    wpe: Any  # the table of positions
    h: Any  # the blocks
    ln_f: Any  # the last layer norm

    def __init__(self, weights: Mapping[str, np.ndarray], heads: int, layers: int) -> None:
        _require_weights(weights, heads, layers)
        self.heads, self.layers, self.parts = heads, layers, Parts()
        for name, array in weights.items():
            *path, last = name.split(".")
            holder: Module = self
            for step in path:
                holder = vars(holder).setdefault(step, Module())
            setattr(holder, last, Parameter(array))

    @classmethod
    def from_pretrained(cls, name_or_folder: str | Path) -> Self:
        """Load a GPT-2 in float32, from a folder or by its name on the Hugging Face hub."""
        config = read_config(name_or_folder)
        heads, layers = config.get("n_head", 12), config.get("n_layer", 12)  # GPT-2's defaults
        return cls(read_weights(name_or_folder), heads, layers).eval()

    def forward(self, tokens: Any, cu_seqlens: Any) -> Tensor:
        """Return logits (N, vocabulary) for N tokens. Row i scores the token after token i."""
        return self.predict(self.embed(tokens, cu_seqlens), cu_seqlens)

    def embed(self, tokens: Any, cu_seqlens: Any) -> Tensor:
        """Run the first half of `forward`, where `cu_seqlens` makes the positions restart."""
        batch = _as_batch(tokens, cu_seqlens)
        return self.parts.embed_tokens(*batch, self.wte.weight, self.wpe.weight)

    def predict(self, x: Tensor, cu_seqlens: Any) -> Tensor:
        """Run the second half, where `cu_seqlens` keeps attention inside each text."""
        attend = partial(varlen_attention, cu_seqlens=cu_seqlens, is_causal=True)
        return self._logits(self._through_blocks(x, [attend] * self.layers))

    def loss(self, tokens: Any, cu_seqlens: Any) -> Tensor:
        """Return the mean loss of predicting each next token, inside each text."""
        return self.parts.packed_loss(self, *_as_batch(tokens, cu_seqlens))

    def loss_of(self, logits: Tensor, tokens: Any, cu_seqlens: Any) -> Tensor:
        """Return that loss for logits that are already computed."""
        return self.parts.packed_loss(lambda *_, **__: logits, *_as_batch(tokens, cu_seqlens))

    @no_grad()
    def generate(self, prompt: Any, new_tokens: int, use_cache: bool = True) -> list[int]:
        """Return the tokens of `prompt` and `new_tokens` more, each of them the likeliest."""
        require_shape("prompt", prompt, ("N",))
        require_integer("new_tokens", new_tokens, at_least=0)
        tokens = np.asarray(prompt).tolist()
        if not 0 < len(tokens) <= len(self.wpe.weight) - new_tokens:
            raise ValueError(
                f"the prompt needs at least 1 token, and at most {len(self.wpe.weight)} together "
                f"with the new ones, but it has {len(tokens)} and new_tokens is {new_tokens}"
            )
        caches: list[_Cache] = []
        for _ in range(new_tokens):
            x = self.embed(tokens, [0, len(tokens)])
            if use_cache and caches:
                x = x[-1:]
            else:
                caches = [_Cache(self.parts.decoding_step) for _ in range(self.layers)]
            last = self._through_blocks(x, caches)[-1:]
            tokens.append(int(self._logits(last).argmax()))
        return tokens

    def _through_blocks(self, x: Tensor, attends: Sequence[Callable[..., Tensor]]) -> Tensor:
        for number, attend in enumerate(attends):
            weights = dict(getattr(self.h, str(number)).named_parameters())
            x = self.parts.transformer_block(x, weights, self.heads, attend)
        return x

    def _logits(self, x: Tensor) -> Tensor:
        normalized = self.parts.layer_norm(x, self.ln_f.weight, self.ln_f.bias)
        return project(normalized, self.wte.weight.T)


class _Cache:
    """Runs one block's attention in `generate`: first on the whole prompt, then token by token."""

    def __init__(self, decoding_step: Callable[..., Any]) -> None:
        self._decoding_step = decoding_step
        self._past: Sequence[Tensor] = ()

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if not self._past:
            self._past = key, value
            return varlen_attention(query, key, value, [0, len(query)], is_causal=True)
        mixed, *self._past = self._decoding_step(query, key, value, *self._past)
        return mixed


def _as_batch(tokens: Any, cu_seqlens: Any) -> tuple[np.ndarray, np.ndarray]:
    require_shape("tokens", tokens, ("N",))
    return np.asarray(tokens), as_offsets(cu_seqlens, len(tokens))


def _require_weights(weights: Mapping[str, np.ndarray], heads: int, layers: int) -> None:
    require_integer("heads", heads, at_least=1)
    require_integer("layers", layers, at_least=1)
    block = ["ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"]
    with_bias = ["ln_f", *(f"h.{number}.{layer}" for number in range(layers) for layer in block)]
    names = {f"{layer}.{kind}" for layer in with_bias for kind in ("weight", "bias")}
    names |= {"wte.weight", "wpe.weight"}
    if names != weights.keys():
        raise ValueError(
            f"these are not the weights of a GPT-2 with {layers} blocks: the first missing are "
            f"{sorted(names - weights.keys())[:3]}, and the first unexpected are "
            f"{sorted(weights.keys() - names)[:3]}"
        )
