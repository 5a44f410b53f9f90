"""Runs a notebook as nbgrader does, within limits. Time spent waiting for a core does not count."""

import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import zmq
from jupyter_client import KernelManager
from jupyter_client.connect import port_names
from nbclient.util import run_sync
from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.course.notebook.kernels.replies import normalise
from mytorch_lite.course.notebook.kernels.watchdog import Watchdog

_FOR_EVER = 10**9
_KILLED = -9  # the exit code after SIGKILL
_CAN_ENCRYPT = hasattr(KernelManager, "transport_encryption") and zmq.has("curve")


class GuardedExecute(Execute):
    """Runs a notebook under a `Watchdog`, and leaves its outputs as nbgrader would."""

    km: Any
    timeout: Any
    timeout_func: Any

    limits: GradingLimits | None = None
    kernel_environment: dict[str, str] = {}  # noqa: RUF012

    @contextmanager
    def setup_kernel(self, **kwargs: Any) -> Iterator[None]:
        # The watchdog keeps the time, in place of nbclient, whose clock is the wall's.
        self.seconds, self._seconds_for = self.timeout, self.timeout_func
        self.timeout = self.timeout_func = None
        self.iopub_timeout = _FOR_EVER
        kwargs["env"] = {**kwargs.get("env", os.environ), **self.kernel_environment}
        if _CAN_ENCRYPT and not CAN_FORK:  # such a kernel listens on TCP, and warns if that is open
            kwargs["transport_encryption"] = "auto"
        # On Windows, zmq warns that it starts a thread, which does no harm.
        warnings.filterwarnings("ignore", "Proactor event loop does not implement")
        self.km = self.km or self.create_kernel_manager()
        try:
            with reserve_ports(self.km), super().setup_kernel(**kwargs):
                self.watchdog = Watchdog(self.km, self.limits)
                self.watchdog.start()
                try:
                    yield
                finally:
                    self.watchdog.dismiss()
        finally:
            self.timeout, self.timeout_func = self.seconds, self._seconds_for

    def seconds_for(self, cell: NotebookNode) -> int | None:
        return self._seconds_for(cell) if self._seconds_for else self.seconds

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if cell.cell_type != "code":
            return cell, resources
        self.watchdog.begin_cell(self.seconds_for(cell), self.interrupt_on_timeout)
        try:
            return super().preprocess_cell(cell, resources, index)
        finally:
            self.watchdog.end_cell()

    def on_cell_executed(self, **kwargs: Any) -> None:
        reply = kwargs["execute_reply"]["content"]
        normalise(reply)
        if self.watchdog.end_cell() and self.error_on_timeout:
            reply.update(self.error_on_timeout, status="error")
        self.take_reply(kwargs["cell"], reply)

    def was_killed_from_outside(self) -> bool:
        """Tell whether Linux killed the kernel, as it may when the machine is out of memory."""
        manager: Any = self.km
        return not self.watchdog.cause and run_sync(manager.provisioner.poll)() == _KILLED

    def take_reply(self, cell: NotebookNode, reply: dict[str, Any]) -> None:
        super().on_cell_executed(cell=cell, execute_reply={"content": reply})


def reserve_ports(manager: Any) -> ExitStack:
    """Give a kernel ports that stay free while it starts, which jupyter_client's own may not."""
    if manager.transport == "tcp" and not CAN_FORK:
        for first in range(20_000, 32_000, 1 + len(port_names)):  # the system hands out higher ones
            with suppress(OSError, zmq.ZMQError), ExitStack() as held, zmq.Context() as context:
                held.enter_context(socket.create_server((manager.ip, first)))  # keeps others away
                with context.socket(zmq.PAIR) as probe:
                    for port, name in enumerate(port_names, first + 1):
                        probe.bind(f"tcp://{manager.ip}:{port}")
                        setattr(manager, name, port)
                manager.cache_ports = False
                return held.pop_all()
    return ExitStack()
