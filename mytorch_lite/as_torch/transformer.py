"""torch's MultiheadAttention, and the encoder and the decoder that are made of it."""

import copy
import math
from typing import Any

from mytorch_lite.as_torch import creation, init
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.layers import Dropout, F, LayerNorm, Linear
from mytorch_lite.as_torch.module import Module, ModuleList
from mytorch_lite.as_torch.tensor import Parameter, Tensor, wrap


class MultiheadAttention(Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        *,
        batch_first: bool = False,
    ) -> None:
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.dropout, self.batch_first = dropout, batch_first
        self.in_proj_weight = Parameter(Tensor(3 * embed_dim, embed_dim))
        self.in_proj_bias = Parameter(Tensor(3 * embed_dim)) if bias else None
        self.out_proj = Linear(embed_dim, embed_dim, bias)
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
            mask = attn_mask.view(scores.shape) if attn_mask.ndim == 3 else attn_mask
            scores = _masked(scores, mask)
        if key_padding_mask is not None:
            scores = _masked(scores, key_padding_mask[:, None, None])
        weights = F.dropout(scores.softmax(-1).contiguous(), self.dropout, self.training)
        output = self.out_proj((weights @ v).permute(2, 0, 1, 3).flatten(2))
        shown = weights.mean(1) if average_attn_weights else weights
        output = output.transpose(0, 1) if self.batch_first else output
        return output, shown if need_weights else None


def _masked(scores: Any, mask: Any) -> Any:
    return scores + mask if mask.is_floating_point() else scores.masked_fill(mask, -math.inf)


class _Layer(Module):
    """Runs its attentions and then a small network, each with a norm and a residual connection."""

    _attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
    ) -> None:
        for name in self._attentions:
            attention = MultiheadAttention(d_model, nhead, dropout, bias, batch_first=batch_first)
            self.add_module(name, attention)
        self.linear1, self.dropout = Linear(d_model, dim_feedforward, bias), Dropout(dropout)
        self.linear2, self.norm_first = Linear(dim_feedforward, d_model, bias), norm_first
        for number in range(1, len(self._attentions) + 2):
            self.add_module(f"norm{number}", LayerNorm(d_model, layer_norm_eps, bias=bias))
            self.add_module(f"dropout{number}", Dropout(dropout))
        self.activation = getattr(F, activation) if isinstance(activation, str) else activation

    def _run(self, x: Any, *attended: tuple[Any, Any, Any, bool]) -> Any:
        """`attended` has, for each attention: what it looks at or None, two masks, `is_causal`."""
        for number in range(len(attended) + 1):
            norm, dropout = (getattr(self, f"{part}{number + 1}") for part in ("norm", "dropout"))
            y = norm(x) if self.norm_first else x
            if number < len(attended):
                memory, mask, padding, is_causal = attended[number]
                attend = getattr(self, self._attentions[number])
                seen = y if memory is None else memory
                y, _ = attend(y, seen, seen, padding, False, mask, is_causal=bool(is_causal))
            else:
                y = self.linear2(self.dropout(self.activation(self.linear1(y))))
            x = x + dropout(y) if self.norm_first else norm(x + dropout(y))
        return x


class TransformerEncoderLayer(_Layer):
    _attentions = ("self_attn",)

    def forward(
        self,
        src: Any,
        src_mask: Any = None,
        src_key_padding_mask: Any = None,
        is_causal: Any = None,
    ) -> Any:
        return self._run(src, (None, src_mask, src_key_padding_mask, is_causal))


class TransformerDecoderLayer(_Layer):
    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: Any = None,
    ) -> Any:
        own = None, tgt_mask, tgt_key_padding_mask, tgt_is_causal
        return self._run(tgt, own, (memory, memory_mask, memory_key_padding_mask, False))


class TransformerDecoder(Module):
    def __init__(self, decoder_layer: Module, num_layers: int, norm: Any = None) -> None:
        self.layers = ModuleList(copy.deepcopy(decoder_layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def forward(self, tgt: Any, *args: Any, **options: Any) -> Any:
        for layer in self.layers:
            tgt = layer(tgt, *args, **options)
        return tgt if self.norm is None else self.norm(tgt)


class TransformerEncoder(Module):
    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Any = None,
        enable_nested_tensor: bool = True,
    ) -> None:
        self.layers = ModuleList(copy.deepcopy(encoder_layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def forward(self, src: Any, mask: Any = None, *args: Any, **options: Any) -> Any:
        for layer in self.layers:
            src = layer(src, mask, *args, **options)
        return src if self.norm is None else self.norm(src)


class Transformer(Module):
    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        *args: Any,
        **options: Any,
    ) -> None:
        self.d_model, self.nhead = d_model, nhead
        layer: Module = TransformerEncoderLayer(d_model, nhead, *args, **options)
        self.encoder = TransformerEncoder(layer, num_encoder_layers, copy.deepcopy(layer.norm1))
        layer = TransformerDecoderLayer(d_model, nhead, *args, **options)
        self.decoder = TransformerDecoder(layer, num_decoder_layers, copy.deepcopy(layer.norm1))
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
        *args: Any,
        **options: Any,
    ) -> Any:
        memory = self.encoder(src, src_mask, src_key_padding_mask)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, *args, **options)

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        return wrap(creation.full((sz, sz), -math.inf, device=device, dtype=dtype)).triu(1)
