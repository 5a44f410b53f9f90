"""The text of a tensor and of a module, as torch prints them."""

import re
from collections.abc import Callable
from itertools import groupby
from textwrap import indent
from typing import Any

import numpy as np

from mytorch_lite.as_torch.dtypes import Absent, default

_options: dict[str, Any] = {"precision": 4, "threshold": 1000, "linewidth": 80, "sci_mode": None}

# torch names most Nodes after the function that made them. These are the commonest of the others.
_NODES = {"cross_entropy": "nll_loss", "linear": "addmm", "matmul": "mm", "reshape": "view"}
_NODES |= {"__radd__": "add", "__rmul__": "mul", "__truediv__": "div", "__matmul__": "mm"}
_NODES |= {"layer_norm": "native_layer_norm", "dropout": "mul", "__getitem__": "select"}

# What a layer shows: `a` is a value, `a=` has a name too, and `a?` is left out at its default.
_SHOWN = {
    "Linear": "in_features= out_features= bias=",
    "_Conv": "in_channels out_channels kernel_size= stride= padding? dilation? groups? bias?",
    "Embedding": "num_embeddings embedding_dim padding_idx? max_norm? sparse?",
    "EmbeddingBag": "num_embeddings embedding_dim mode=",
    "LayerNorm": "normalized_shape eps= elementwise_affine= bias=",
    "RMSNorm": "normalized_shape eps= elementwise_affine=",
    "BatchNorm1d": "num_features eps= momentum= affine= bias= track_running_stats=",
    "RNNBase": "input_size hidden_size num_layers? bias? batch_first? dropout? bidirectional?",
    **dict.fromkeys(["Dropout", "Dropout1d", "Dropout2d"], "p= inplace="),
    "ELU": "alpha= inplace?",
    "LeakyReLU": "negative_slope= inplace?",
    "GELU": "approximate=",
    "Flatten": "start_dim= end_dim=",
    **dict.fromkeys(["Softmax", "LogSoftmax", "GLU"], "dim="),
    **dict.fromkeys(["ReLU", "SiLU"], "inplace?"),
}


def set_printoptions(precision: int | None = None, **options: Any) -> None:
    given = {"precision": precision, **options}
    if unknown := given.keys() - _options.keys():
        raise Absent(f"the option {unknown.pop()} for printing")
    _options.update({name: x for name, x in given.items() if x is not None})


def tensor_text(tensor: Any) -> str:
    array = shown = tensor.core.data
    for dim, size in enumerate(array.shape if array.size > _options["threshold"] else ()):
        shown = np.delete(shown, range(3, size - 3), dim)
    style: Any = {"float_kind": _float_format(shown)} if array.dtype.kind == "f" else None
    width, limit = _options["linewidth"] + array.ndim - 1, _options["threshold"]
    with np.printoptions(linewidth=width, threshold=limit, formatter=style):
        elements = np.array2string(array, separator=", ", prefix="tensor(")
    text = "tensor(" + elements.replace(", ...,", ",  ...,")
    notes = [] if array.dtype in (default.float, np.int64, bool) else [f"dtype={tensor.dtype}"]
    if tensor.grad_fn:
        made_by = vars(tensor).get("_made_by", tensor.grad_fn.function.__name__)
        name = re.sub(r"(?:^|_)+([a-z]?)", lambda m: m[1].upper(), _NODES.get(made_by, made_by))
        notes.append(f"grad_fn=<{name}Backward0>")
    elif tensor.requires_grad:
        notes.append("requires_grad=True")
    for note in notes:
        fits = len(text.rpartition("\n")[2]) + len(note) + 4 <= _options["linewidth"]
        text += f", {note}" if fits else f",\n       {note}"
    return f"{text})"


def _float_format(array: np.ndarray) -> Callable[[float], str]:
    """Choose one notation and one width for all the elements, by torch's rules."""
    values = array[np.isfinite(array) & (array != 0)].astype(float)
    low, high = abs(values).min(initial=np.inf), abs(values).max(initial=0)
    spec = f".{_options['precision'] if (values % 1).any() else 0}f"
    is_wide = high > 1000 * low or high > 1e8 or low < 1e-4
    if is_wide if _options["sci_mode"] is None else _options["sci_mode"]:
        spec = f".{_options['precision']}e"
    width = max(len(f"{x:#{spec}}") for x in (values.min(initial=0), values.max(initial=0)))
    return lambda x: f"{x:#{width}{spec}}"


def options_text(layer: Any) -> str:
    kinds = [kind.__name__ for kind in type(layer).__mro__ if __package__ in kind.__module__]
    parts = []
    for name, mark in re.findall(r"(\w+)(\S?)", next(filter(None, map(_SHOWN.get, kinds)), "")):
        value = getattr(layer, name) if hasattr(layer, name) else layer._defaults[name]
        if name == "bias" and not isinstance(value, bool):
            value = value is not None
        if mark != "?" or np.any(np.array(value) != layer._defaults[name]):
            text = repr(value) if mark == "=" else str(value)
            parts.append(f"{name}={text}" if mark else text)
    return ", ".join(parts)


def module_text(module: Any, groups_repeats: bool = False) -> str:
    children = [(name, repr(child)) for name, child in module._modules.items()]
    lines = module.extra_repr().splitlines()
    for _, equal in groupby(children, lambda child: child[1] if groups_repeats else child):
        (first, text), *others = equal
        count = f"-{others[-1][0]}): {len(others) + 1} x" if others else "):"
        lines.append(f"({first}{count} {text}")
    inside = "\n".join(lines)
    if children or len(lines) > 1:
        inside = f"\n{indent(inside, '  ')}\n"
    return f"{type(module).__name__}({inside})"
