"""Constructors that keep their arguments as attributes, as those of most of torch's classes do."""

from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any

from mytorch_lite.as_torch.dtypes import default, numpy_dtype, require_cpu

_SPELLINGS = {"axis": "dim", "keepdims": "keepdim", "split_size_or_sections": "split_size"}
_SPELLINGS |= {"correction": "unbiased", "val": "value"}
_ONLY_FOR_SPEED = ("non_blocking", "pin_memory", "foreach", "fused", "prefetch_factor")


def respelled(options: dict[str, Any]) -> dict[str, Any]:
    """Give each option its usual name, and leave out those that cannot change a result on a CPU."""
    usual = {_SPELLINGS.get(n, n): x for n, x in options.items() if n not in _ONLY_FOR_SPEED}
    for old, reduction in ("size_average", "sum"), ("reduce", "none"):  # the losses' old options
        if not isinstance(usual.get(old), str) and usual.pop(old, None) is False:
            usual["reduction"] = reduction
    return usual


def taking(required: str = "", /, **defaults: Any) -> Any:
    """Make an `__init__` with the arguments that `required` names, and then the optional ones."""
    options = dict.fromkeys(required.split(), Parameter.empty) | defaults
    kind = Parameter.POSITIONAL_OR_KEYWORD
    plain = {name: Parameter(name, kind, default=x) for name, x in options.items()}
    return constructor([x if isinstance(x, Parameter) else plain[n] for n, x in options.items()])


def by_name(**defaults: Any) -> dict[str, Parameter]:
    """Mark options that must be given by name, since torch has others before them that we lack."""
    return {n: Parameter(n, Parameter.KEYWORD_ONLY, default=x) for n, x in defaults.items()}


def constructor(parameters: Sequence[Parameter]) -> Any:
    """Make an `__init__` that keeps its arguments, and then calls `_set_up` if there is one."""
    signature = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *parameters])
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}

    def __init__(self: Any, *args: Any, device: Any = None, dtype: Any = None, **named: Any) -> Any:
        require_cpu(device)
        try:
            _, *given = signature.bind(self, *args, **respelled(named)).arguments.items()
        except TypeError as error:  # without `inspect`'s frames, the script's line is the last
            raise TypeError(f"{type(self).__name__}() {error}") from None
        vars(self).update(defaults | dict(given), _defaults=defaults)
        usual, default.float = default.float, numpy_dtype(dtype or default.float)
        try:
            getattr(self, "_set_up", lambda: None)()
        finally:
            default.float = usual

    vars(__init__)["__signature__"] = signature
    return __init__
