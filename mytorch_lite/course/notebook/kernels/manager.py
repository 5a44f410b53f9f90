"""Makes jupyter_client start a kernel through the fork server. Linux only.

All that this package relies on of jupyter_client's internals is here:

- A manager keeps a `provisioner` that it is given before it starts. The documented way to choose
  one is an entry point and a kernelspec, which would have to be installed for each user.
- `LocalProvisioner` writes the connection file, and signals the group `pgid` for as long as
  `process` is set. Inheriting that leaves only starting and ending to be written.
"""

import signal
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

import zmq
from jupyter_client import AsyncKernelClient, AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

from mytorch_lite.course.notebook.kernels.fork_server import WITH_TORCH, Order
from mytorch_lite.course.notebook.kernels.light_client import LightClient
from mytorch_lite.course.notebook.kernels.usage import exit_code_of


class ForkedKernelManager(AsyncKernelManager):
    """Starts a kernel that works in the notebook's folder, with the user's own rights."""

    provisioner: Any
    server = WITH_TORCH

    def __init__(self, **kwargs: Any) -> None:
        # Not TCP: parallel kernels could pick the same port, and any user could listen in.
        super().__init__(transport="ipc", cache_ports=False, client_factory=_Client, **kwargs)
        self.provisioner = _Provisioner(kernel_spec=self.kernel_spec, parent=self)

    async def start_kernel(self, **kwargs: Any) -> None:  # type: ignore[override]
        self.lease = self.server.lease()
        if self.server.package:
            self.client_factory = LightClient
        self.ip = str(self.lease.scratch / "kernel")
        self.connection_file = str(self.lease.scratch / "kernel.json")
        try:
            await super().start_kernel(**kwargs)
        except BaseException:
            self.lease.end()
            raise

    def order(self, arguments: list[str], folder: Path, environment: dict[str, str]) -> Order:
        profile = {"IPYTHONDIR": str(self.lease.scratch)}  # nobody's start-up files
        return Order(arguments, folder, environment | profile)

    def clear_away(self) -> None:
        self.lease.end()


class _Provisioner(LocalProvisioner):
    parent: Any
    process: Any
    pid: int

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        folder, lease = Path(kwargs.get("cwd") or ".").resolve(), self.parent.lease
        lease.connection.send(self.parent.order(cmd[cmd.index("-f") :], folder, kwargs["env"]))
        self.pid = self.pgid = lease.pid
        self.process = lease
        return self.connection_info

    async def poll(self) -> int | None:
        return exit_code_of(self.pid) if self.process else 0

    async def wait(self) -> int | None:
        self.process = None
        return 0

    async def kill(self, restart: bool = False) -> None:
        await self.send_signal(signal.SIGKILL)

    async def cleanup(self, restart: bool = False) -> None:
        self.process = None
        self.parent.clear_away()


class _Client(AsyncKernelClient):
    def start_channels(self, *_: bool, **__: bool) -> None:
        self.context.setsockopt(zmq.RECONNECT_IVL, 10)  # milliseconds
        super().start_channels(stdin=False, hb=False, control=False)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Wait with no time limit, since only the machine's load can hold a fork up."""
        while await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.get_iopub_msg(timeout=0.5)
                return
        raise RuntimeError("The kernel died as it started")
