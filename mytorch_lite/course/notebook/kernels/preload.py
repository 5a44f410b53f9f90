"""Importing this makes a process fit to fork kernels from: it loads all that they will need."""

import gc
import sys
from contextlib import suppress
from importlib import import_module

from mytorch_lite.course.notebook.kernels import sandbox, syscalls

# What a lesson and its kernel import, at once or on first use.
_MODULES = [
    "mytorch_lite.course.notebook.kernels.inside",
    "mytorch_lite.course.notebook.kernels.forking",
    "mytorch_lite.checks",
    "mytorch_lite.widgets",
    "mytorch_lite.widgets.sequences.packing_built",
    "mytorch_lite.widgets.sequences.packing_comparison",
    "torch.fx.experimental.symbolic_shapes",  # the first backward(grad)
    "torch._subclasses.schema_check_mode",
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "IPython.core.logger",
    "IPython.core.oinspect",
    "IPython.extensions.storemagic",
    "ipykernel.debugger",
    "faulthandler",
    "importlib.readers",
    "sqlite3",
    "tornado.platform.asyncio",
    "zmq.utils.garbage",
]

sys.modules["debugpy"] = None  # type: ignore[assignment]  # ipykernel does without a debugger
for module in _MODULES:
    with suppress(ModuleNotFoundError):  # another version may lack one
        import_module(module)
sys.modules["torch"].set_num_threads(1)  # the other cores have notebooks of their own
if not sandbox.obstacle():
    _ = syscalls.ordinary_work().program  # compiled once
gc.freeze()  # or each fork's first collection would copy every page
gc.enable()
