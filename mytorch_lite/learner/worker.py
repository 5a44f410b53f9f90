"""The process in which learners' code runs. It serves `runner.Runner`, a JSON line at a time."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """Lets `%matplotlib inline` pass."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Nobody would see it."""


class Worker:
    """Each request returns None, or a line that says what went wrong."""

    def __init__(self) -> None:
        self._path = list(sys.path)
        self._folder: str | None = None
        self._namespace: dict[str, Any] = {}

    def open_notebook(self, folder: str) -> None:
        # The folder comes last, so that a stray torch.py shadows nothing.
        self._start_afresh(folder, [*self._path, folder])
        os.chdir(folder)
        config = Config(HistoryManager={"enabled": False})
        self._namespace = _Shell.instance(config=config).user_ns

    def run(self, source: str) -> str | None:
        result = _Shell.instance().run_cell(source, silent=True)
        error = result.error_before_exec or result.error_in_exec
        return f"raised {_describe(error)}" if error else None

    def check(self, name: str, part: str | None) -> str | None:
        from mytorch_lite.checks import CheckFailed, check

        if name not in self._namespace:
            return "the notebook does not define it"
        try:
            check(self._namespace[name], part)
        except CheckFailed as failure:
            return (failure.mistake or failure.headline).replace("`", "")
        except BaseException as error:
            return _describe(error)
        return None

    def check_in_package(self, folder: str, name: str) -> str | None:
        """Check an answer as it stands in the copy of mytorch_lite in `folder`."""
        try:
            if folder != self._folder:
                self._start_afresh(folder, [folder, *self._path])
            from mytorch_lite.common.syllabus import MODEL_ANSWERS

            self._namespace = {name: MODEL_ANSWERS[name].load()}
        except Exception as error:
            return _describe(error)
        return self.check(name, None)

    def _start_afresh(self, folder: str, path: list[str]) -> None:
        """Forget all that the last notebook could have patched, but keep torch: it loads slowly."""
        _Shell.clear_instance()
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            if name.partition(".")[0] == "mytorch_lite" or str(Path(file).parent) == self._folder:
                del sys.modules[name]
        self._folder, sys.path[:] = folder, path
        import mytorch_lite.checks  # noqa: F401


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0].rstrip(": ")[:200]


def serve() -> None:
    # Move the conversation off the standard streams, which learners' code may use.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    worker = Worker()
    for line in requests:
        request, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, request)(*arguments)), file=replies, flush=True)


if __name__ == "__main__":
    serve()
