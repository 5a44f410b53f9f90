"""Importing this makes a process fit to fork kernels from: it loads all that they will need."""

import gc
import os
import sys
from importlib import import_module

from mytorch_lite.notebook.kernels import sandbox, syscalls

# What a lesson and its kernel import, at once or on first use.
_MODULES = [
    "mytorch_lite.notebook.kernels.inside",
    "mytorch_lite.notebook.kernels.forking",
    "mytorch_lite.checks",
    "mytorch_lite.widgets",
    "torch.fx.experimental.symbolic_shapes",  # the first backward(grad)
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "ipykernel.debugger",
]

os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # a warning about breakpoints
for module in _MODULES:
    import_module(module)
sys.modules["torch"].set_num_threads(1)  # the other cores have notebooks of their own
if not sandbox.obstacle():
    _ = syscalls.ordinary_work().program  # compiled once
gc.freeze()  # or each fork's first collection would copy every page
gc.enable()
