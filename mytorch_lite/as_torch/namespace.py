"""`MODULES` holds `torch` and the modules inside it, as a script imports them."""

import math
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from mytorch_lite import no_grad
from mytorch_lite.as_torch import creation, dtypes, extras, init, layers, sampling, serialization
from mytorch_lite.as_torch.dtypes import DTYPES, Absent
from mytorch_lite.as_torch.generator import Generator, default_generator
from mytorch_lite.as_torch.methods import FUNCTIONS
from mytorch_lite.as_torch.tensor import Tensor, defined_in, lift, lifted_from
from mytorch_lite.modes import thread


class _TorchModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        raise Absent(f"{self.__name__}.{name}")


def _unusable(*names: str) -> dict[str, Any]:
    """Make stand-ins for names that programs use only with a GPU. Calling one is an error."""

    def refuse(self: Any, *_: Any, **__: Any) -> None:
        raise Absent(type(self).__name__)

    return {name: type(name, (), {"__init__": refuse}) for name in names}


def _nothing(*_: Any, **__: Any) -> None:
    """Do nothing, in place of a call that cannot change a result on a CPU."""


def _compile(model: Any = None, **_: Any) -> Any:
    return _compile if model is None else model


def _pick(source: Any, names: str = "") -> dict[str, Any]:
    """Take `names` from an object or one of our files. By default, take all that it defines."""
    source = import_module(f".{source}", __package__) if isinstance(source, str) else source
    return {name: getattr(source, name) for name in names.split()} or defined_in(source)


_FUNCTIONS = {name: lift(function, name) for name, function in FUNCTIONS.items()}
del _FUNCTIONS["repeat"], _FUNCTIONS["expand"], _FUNCTIONS["unfold"]  # these are methods only
_NO_DEVICE = {"is_available": lambda: False, "device_count": lambda: 0}
_AMP, _SCHEDULES = _pick(extras, "GradScaler autocast"), _pick("lr_scheduler")
_SEED = _pick(default_generator, "manual_seed initial_seed")
_OLD_INITS = "uniform normal constant orthogonal xavier_uniform xavier_normal kaiming_normal"
_SETTINGS = "set_num_threads set_float32_matmul_precision use_deterministic_algorithms"
_PACKING = "pack_sequence unpack_sequence pack_padded_sequence pad_packed_sequence pad_sequence"

_NAMES: dict[str, dict[str, Any]] = {
    "torch": {
        **_FUNCTIONS,
        **lifted_from(creation),
        **lifted_from(sampling),
        **DTYPES,
        **_SEED,
        **_pick(dtypes, "device dtype Size"),
        **_pick(extras, "set_default_dtype autocast finfo meshgrid"),
        **_pick("autograd", "set_grad_enabled enable_grad inference_mode"),
        **_pick(serialization, "save load"),
        **_pick(math, "pi e inf nan"),
        **{storage.__name__: storage for storage in serialization.STORAGES.values()},
        **{f"{name}Tensor": extras.TensorType(name, (), {}) for name in dtypes.TYPE_NAMES},
        **dict.fromkeys(_SETTINGS.split(), _nothing),
        **_pick("printing", "set_printoptions"),
        "__version__": "2.13.0+as_torch",
        "cosine_similarity": layers.F.cosine_similarity,
        "Tensor": Tensor,
        "Generator": Generator,
        "no_grad": no_grad,
        "is_grad_enabled": lambda: thread.mode.recording,
        "is_tensor": lambda value: isinstance(value, Tensor),
        "get_default_dtype": lambda: DTYPES[dtypes.default.float.name],
        "get_default_device": lambda: Tensor.device,
        "set_default_device": dtypes.require_cpu,
        "compile": _compile,
    },
    "torch._utils": serialization.REBUILDERS,
    "torch.accelerator": _NO_DEVICE | {"current_accelerator": lambda check_available=False: None},
    "torch.amp": _AMP,
    "torch.autograd": _pick("autograd", "Variable Function grad")
    | {"set_detect_anomaly": _nothing},
    "torch.backends": {},
    "torch.backends.cuda": {"matmul": SimpleNamespace()},
    "torch.backends.cudnn": {},
    "torch.backends.mps": dict.fromkeys(["is_available", "is_built"], lambda: False),
    "torch.cuda": _NO_DEVICE
    | dict.fromkeys(["manual_seed", "manual_seed_all", "empty_cache", "synchronize"], _nothing),
    "torch.cuda.amp": _AMP,
    "torch.distributed": _unusable("init_process_group", "destroy_process_group")
    | {"is_initialized": lambda: False},
    **{f"torch.distributions{part}": _pick(extras, "Categorical") for part in ("", ".categorical")},
    "torch.jit": {"script": _compile},
    "torch.linalg": {"norm": extras.linalg_norm},
    "torch.mps": _NO_DEVICE,
    "torch.multiprocessing": {},
    "torch.nn": {
        **defined_in(layers),
        **{name: x for name, x in _pick("transformer").items() if "Quantizable" not in name},
        **_pick("module", "Module ModuleList ModuleDict ParameterList Sequential"),
        **_pick("recurrent", "RNNBase RNN GRU LSTM RNNCell GRUCell LSTMCell"),
        **_pick("tensor", "Parameter Buffer"),
    },
    "torch.nn.functional": vars(layers.F) | {x: _FUNCTIONS[x] for x in ("tanh", "sigmoid")},
    "torch.nn.init": defined_in(init)
    | {name: getattr(init, f"{name}_") for name in _OLD_INITS.split()}
    | _pick(init, "_calculate_fan_in_and_fan_out"),
    "torch.nn.parallel": _unusable("DistributedDataParallel"),
    "torch.nn.parameter": _pick("tensor", "Parameter Buffer"),
    "torch.nn.utils": _pick(extras, "clip_grad_norm_ clip_grad_value_")
    | {"clip_grad_norm": extras.clip_grad_norm_},
    "torch.nn.utils.rnn": _pick("recurrent", f"PackedSequence {_PACKING}"),
    "torch.onnx": _unusable("export"),
    "torch.optim": _pick("optim"),
    "torch.optim.optimizer": _pick("optim", "Optimizer"),
    "torch.optim.lr_scheduler": _SCHEDULES | {"_LRScheduler": _SCHEDULES["LRScheduler"]},
    "torch.random": _SEED,
    "torch.utils": {},
    "torch.utils.data": _pick("data") | {"get_worker_info": _nothing},
    **{f"torch.utils.data.{x}": _pick("data") for x in ("dataloader", "dataset", "sampler")},
    "torch.utils.data.distributed": _unusable("DistributedSampler"),
    "torch.utils.tensorboard": {"SummaryWriter": extras.SummaryWriter},
}

MODULES: dict[str, ModuleType] = {}
for _name, _contents in _NAMES.items():
    MODULES[_name] = _TorchModule(_name)
    vars(MODULES[_name]).update(_contents, __path__=[], __spec__=ModuleSpec(_name, None))
    _parent, _, _last = _name.rpartition(".")
    if _parent:
        setattr(MODULES[_parent], _last, MODULES[_name])
