"""Lets nbclient talk to a `light_kernel`."""

import asyncio
import json
import socket
from contextlib import suppress
from queue import Empty
from typing import Any

from jupyter_client import AsyncKernelClient
from jupyter_client.session import json_packer

_LONGEST_MESSAGE = 200_000_000  # bytes; a longer one is dropped


class LightClient(AsyncKernelClient):
    shell_channel: Any = None
    iopub_channel: Any = None

    async def start_channels(self) -> None:  # type: ignore[override]
        manager: Any = self.parent
        channels = [await _Channel.open(channel) for channel in manager.lease.channels]
        self.shell_channel, self.iopub_channel = channels

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Return at once: requests wait in the socket until the kernel reads them."""

    async def stop_channels(self) -> None:  # type: ignore[override]
        for channel in (self.shell_channel, self.iopub_channel):
            channel.writer.transport.abort()
        await asyncio.sleep(0)  # which lets the sockets close


class _Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    @classmethod
    async def open(cls, channel: socket.socket) -> "_Channel":
        return cls(*await asyncio.open_connection(sock=channel, limit=_LONGEST_MESSAGE))

    def send(self, message: dict[str, Any]) -> None:
        self.writer.write(json_packer(message) + b"\n")

    async def get_msg(self, timeout: float | None = None) -> dict[str, Any]:
        """Return the next message, and pass over whatever else the kernel has written."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (self.reader.at_eof() or self.reader.exception()):
                    with suppress(ValueError, RecursionError, ConnectionError):
                        match message := json.loads(await self.reader.readline()):
                            case {"msg_type": str(), "parent_header": dict(), "content": dict()}:
                                return message
                await asyncio.Future()  # until nbclient sees that the kernel has died
        raise Empty
