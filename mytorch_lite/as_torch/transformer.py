"""torch's MultiheadAttention, and the encoder and the decoder that are made of it."""

import copy
import math
from collections.abc import Callable
from typing import Any

from mytorch_lite.as_torch import creation, functional, init
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.layers import Dropout, F, LayerNorm, Linear
from mytorch_lite.as_torch.module import Module, ModuleList
from mytorch_lite.as_torch.options import by_name, taking
from mytorch_lite.as_torch.tensor import Parameter, Tensor, wrap
from mytorch_lite.modes import thread

_OPTIONS = {"dim_feedforward": 2048, "dropout": 0.1, "activation": "relu"}
_OPTIONS |= by_name(layer_norm_eps=1e-5, batch_first=False, norm_first=False, bias=True)


class NonDynamicallyQuantizableLinear(Linear):
    """It is a Linear, under the name that torch prints for an attention's last layer."""


class MultiheadAttention(Module):
    __init__ = taking("embed_dim num_heads", dropout=0.0, bias=True, **by_name(batch_first=False))

    def _set_up(self) -> None:
        self.in_proj_weight = Parameter(Tensor(3 * self.embed_dim, self.embed_dim))
        self.in_proj_bias = Parameter(Tensor(3 * self.embed_dim)) if self.bias else None
        self.out_proj = NonDynamicallyQuantizableLinear(self.embed_dim, self.embed_dim, self.bias)
        init.xavier_uniform_(self.in_proj_weight)
        if self.out_proj.bias is not None:
            init.zeros_(self.out_proj.bias)

    def forward(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Any, Any]:
        """As in torch, `is_causal` is only a hint about `attn_mask`."""
        if is_causal and attn_mask is None:
            raise RuntimeError("is_causal=True needs an attn_mask too")
        if query.ndim != 3:
            raise Absent("MultiheadAttention without a batch dim")
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        order = (0, 2, 1, 3) if self.batch_first else (1, 2, 0, 3)  # to (B, heads, T, D)
        inputs = zip((query, key, value), self.in_proj_weight.chunk(3), biases, strict=True)
        q, k, v = (
            F.linear(*each).unflatten(2, (self.num_heads, -1)).permute(order) for each in inputs
        )
        scores = q @ k.mT / math.sqrt(q.size(-1))
        if attn_mask is not None:
            scores = _masked(scores, attn_mask.view_as(scores) if attn_mask.ndim > 2 else attn_mask)
        if key_padding_mask is not None:
            scores = _masked(scores, key_padding_mask[:, None, None])
        # A query that may look at no key gets nan or zeros, depending on the path that torch takes.
        adds = any(x.is_floating_point() for x in (attn_mask, key_padding_mask) if x is not None)
        gives_nan = need_weights or (query is key is value and not adds and _is_fast(self, query))
        weights = scores.softmax(-1) if gives_nan else wrap(functional._weights(scores.core))
        weights = F.dropout(weights, self.dropout, self.training)
        output = self.out_proj((weights @ v).permute(2, 0, 1, 3).flatten(2))
        shown = weights.mean(1) if average_attn_weights else weights
        output = output.transpose(0, 1) if self.batch_first else output
        return output, shown if need_weights else None


def _is_fast(module: Module, x: Tensor) -> bool:
    """Say whether torch's fast path for inference can run this attention, or this encoder layer."""
    attention = getattr(module, "self_attn", module)
    fits = attention.batch_first and attention.bias and attention.num_heads % 2 == 0
    if module.training or not fits:
        return False
    return not (thread.mode.recording and any(y.requires_grad for y in (x, *module.parameters())))


def _masked(scores: Any, mask: Any) -> Any:
    return scores + mask if mask.is_floating_point() else scores.masked_fill(mask, -math.inf)


class _Layer(Module):
    """Runs its attentions and then a small network, each with a norm and a residual connection."""

    __init__ = taking("d_model nhead", **_OPTIONS)

    def _set_up(self) -> None:
        size, p, activation = self.d_model, vars(self).pop("dropout"), vars(self).pop("activation")
        layout = {"batch_first": self.batch_first}
        for name in self._attentions:
            self.add_module(name, MultiheadAttention(size, self.nhead, p, self.bias, **layout))
        self.linear1, self.dropout = Linear(size, self.dim_feedforward, self.bias), Dropout(p)
        self.linear2 = Linear(self.dim_feedforward, size, self.bias)
        for number in (numbers := range(1, len(self._attentions) + 2)):
            self.add_module(f"norm{number}", LayerNorm(size, self.layer_norm_eps, bias=self.bias))
        for number in numbers:
            self.add_module(f"dropout{number}", Dropout(p))
        self.activation = getattr(F, activation) if isinstance(activation, str) else activation

    def _residual(self, number: int, x: Any, block: Callable[[Any], Any]) -> Any:
        norm, dropout = getattr(self, f"norm{number}"), getattr(self, f"dropout{number}")
        return x + dropout(block(norm(x))) if self.norm_first else norm(x + dropout(block(x)))

    def _attend_to_itself(self, x: Any, mask: Any, padding: Any, is_causal: Any) -> Any:
        options = {"need_weights": False, "attn_mask": mask, "is_causal": is_causal}
        return self._residual(1, x, lambda y: self.self_attn(y, y, y, padding, **options)[0])

    def _feed_forward(self, x: Any, activation: Callable[[Any], Any]) -> Any:
        last = len(self._attentions) + 1
        return self._residual(
            last, x, lambda y: self.linear2(self.dropout(activation(self.linear1(y))))
        )


class TransformerEncoderLayer(_Layer):
    _attentions = ("self_attn",)

    def forward(
        self,
        src: Any,
        src_mask: Any = None,
        src_key_padding_mask: Any = None,
        is_causal: Any = None,
    ) -> Any:
        mask, padding, activation = src_mask, src_key_padding_mask, self.activation
        has_hooks = any(vars(module).get("_forward_hooks") for module in self.modules())
        if self._fits_fast_path(src) and not has_hooks:
            # That path reads every mask as booleans, and has only the exact GELU.
            mask, padding = (None if x is None else x.bool() for x in (mask, padding))
            activation = F.gelu if type(activation).__name__ == "GELU" else activation
        return self._feed_forward(self._attend_to_itself(src, mask, padding, is_causal), activation)

    def _fits_fast_path(self, src: Tensor) -> bool:
        kind = type(self.activation).__name__
        is_usual = self.activation in (F.relu, F.gelu) or kind in ("ReLU", "GELU")
        return is_usual and _is_fast(self, src)


class TransformerDecoderLayer(_Layer):
    _attentions = "self_attn", "multihead_attn"

    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: Any = False,
    ) -> Any:
        x = self._attend_to_itself(tgt, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        others = memory, memory, memory_key_padding_mask, False, memory_mask
        x = self._residual(2, x, lambda y: self.multihead_attn(y, *others)[0])
        return self._feed_forward(x, self.activation)


class _Stack(Module):
    def _set_up(self) -> None:
        layer = vars(self).pop("encoder_layer", None) or vars(self).pop("decoder_layer")
        self.layers = ModuleList(copy.deepcopy(layer) for _ in range(self.num_layers))
        self.norm = vars(self).pop("norm")  # it comes after the layers


class TransformerDecoder(_Stack):
    __init__ = taking("decoder_layer num_layers", norm=None)

    def forward(self, tgt: Any, *args: Any, **options: Any) -> Any:
        for layer in self.layers:
            tgt = layer(tgt, *args, **options)
        return tgt if self.norm is None else self.norm(tgt)


class TransformerEncoder(_Stack):
    __init__ = taking("encoder_layer num_layers", norm=None, enable_nested_tensor=True)

    def forward(
        self, src: Any, mask: Any = None, src_key_padding_mask: Any = None, is_causal: Any = None
    ) -> Any:
        padding = src_key_padding_mask
        gives_zeros = mask is None and padding is not None and self._skips(src, padding.bool())
        for layer in self.layers:
            src = layer(src, src_mask=mask, src_key_padding_mask=padding, is_causal=is_causal)
        if gives_zeros:
            src = src.masked_fill(padding.bool().unsqueeze(-1), 0)
        return src if self.norm is None else self.norm(src)

    def _skips(self, src: Tensor, padding: Any) -> bool:
        """Say whether torch would take its fast path for inference, which skips the padding."""
        first = self.layers[0]
        if not isinstance(first, TransformerEncoderLayer) or first.norm_first:
            return False
        is_at_the_end = not (padding[:, :-1] & ~padding[:, 1:]).any()
        return self.enable_nested_tensor and is_at_the_end and first._fits_fast_path(src)


class Transformer(Module):
    __init__ = taking(d_model=512, nhead=8, num_encoder_layers=6, num_decoder_layers=6, **_OPTIONS)

    def _set_up(self) -> None:
        options = {name: vars(self).pop(name) for name in _OPTIONS}
        layer: Module = TransformerEncoderLayer(self.d_model, self.nhead, **options)
        self.encoder = TransformerEncoder(layer, self.num_encoder_layers, layer.norm1)
        layer = TransformerDecoderLayer(self.d_model, self.nhead, **options)
        self.decoder = TransformerDecoder(layer, self.num_decoder_layers, layer.norm1)
        for parameter in self.parameters():
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self,
        src: Any,
        tgt: Any,
        src_mask: Any = None,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        src_key_padding_mask: Any = None,
        *for_decoder: Any,
        **options: Any,
    ) -> Any:
        memory = self.encoder(src, src_mask, src_key_padding_mask)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, *for_decoder, **options)

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        return wrap(creation.full((sz, sz), -math.inf, device=device, dtype=dtype)).triu(1)
