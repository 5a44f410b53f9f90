"""Runs ipykernel's kernel without its application, its threads and ZeroMQ, in half the time.

The fork server builds it once, so a fork has nothing to set up. Each message is a line of JSON.
`light_client` is the other end.
"""

import asyncio
import io
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from threading import RLock
from typing import Any

import comm
from ipykernel.ipkernel import IPythonKernel
from jupyter_client.session import Session, json_packer
from traitlets.config import Config

_BUFFERED = 10_000  # characters of printed text


class _Lines(Session):
    """Writes a reply to the first of its two files, and any other message to the second."""

    def open(self, channels: list[int]) -> None:
        self._files = [os.fdopen(channel, "wb") for channel in channels]
        self._lock, self.pid = RLock(), os.getpid()

    def send(self, stream: Any, kind: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        content, parent = [*args, None, None][:2]
        content, parent = kwargs.get("content", content), kwargs.get("parent", parent)
        message = kind if isinstance(kind, dict) else self.msg(kind, content, parent)
        file = self._files[not message["msg_type"].endswith("_reply")]
        if os.getpid() == self.pid:  # a child's lines would get in between
            with self._lock:
                file.write(b"\n%b\n" % json_packer(message))  # an interrupt may have cut the last
                if message["msg_type"] != "execute_input":  # no reason to wake the reader
                    file.flush()
        return message


class _Printed(io.StringIO):
    encoding = "utf-8"

    def __init__(self, kernel: Any, name: str, descriptor: int) -> None:
        super().__init__()
        self.name, self._kernel, self._descriptor = name, kernel, descriptor

    def fileno(self) -> int:
        return self._descriptor

    def write(self, text: str) -> int:
        super().write(text)
        if self.tell() > _BUFFERED:
            self.flush()
        return len(text)

    def flush(self) -> None:
        if text := self.getvalue().encode(errors="replace").decode():
            self.truncate(self.seek(0))
            content = {"name": self.name, "text": text}
            self._kernel.session.send(None, "stream", content, self._kernel.request)


def build(folder: str) -> None:
    """Build the kernel in the fork server. IPython keeps its profile in `folder`."""
    os.environ["IPYTHONDIR"] = f"{folder}/ipython"
    config = Config(HistoryManager={"hist_file": ":memory:"}, Kernel={"_execute_sleep": 0.0})
    log = logging.Logger("kernel")
    kernel: Any = IPythonKernel.instance(session=_Lines(), config=config, log=log)
    comm.create_comm = comm.DummyComm  # nobody listens to a widget's messages
    kernel.shell.transform_cell('"""The first call compiles the tokenizer\'s patterns."""')
    kernel.shell.db = {}  # `%cd` writes to it, and a fork may not write to the profile


def serve(channels: list[int]) -> None:
    kernel: Any = IPythonKernel.instance()
    kernel.session.open(channels)
    sys.stdout, sys.stderr = _Printed(kernel, "stdout", 1), _Printed(kernel, "stderr", 2)
    sys.displayhook = kernel.shell.displayhook
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # except while a cell runs
    asyncio.run(_answer_requests(kernel, os.fdopen(os.dup(channels[0]), "rb")))


async def _answer_requests(kernel: Any, requests: io.BufferedReader) -> None:
    for line in requests:
        kernel.request = request = json.loads(line)
        kernel.set_parent([], request)
        with suppress(Exception, KeyboardInterrupt):
            kernel.pre_handler_hook()
            try:
                await kernel.shell_handlers[request["msg_type"]](None, [], request)
            finally:
                kernel.post_handler_hook()
        kernel.session.send(None, "status", {"execution_state": "idle"}, request)
