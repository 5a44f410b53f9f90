"""A fork server imports this, so that its kernels have torch and the checks loaded."""

import os
from contextlib import suppress

import torch

import mytorch_lite.checks  # noqa: F401

with suppress(ModuleNotFoundError):  # torch loads these at the first backward(grad)
    import torch._subclasses.schema_check_mode
    import torch.fx.experimental.symbolic_shapes

torch.set_num_threads(1)  # the other cores have notebooks of their own
os.register_at_fork(after_in_child=torch.default_generator.seed)
