"""Prepares a kernel in the browser, so that the lessons run there as they are."""

import json
import sys
from functools import cache
from typing import Any

from IPython import get_ipython

from mytorch_lite.autograd_engine import Node
from mytorch_lite.checks import CheckFailed, recording, torch_stand_in
from mytorch_lite.checks.showing.html import notice
from mytorch_lite.course.display import show
from mytorch_lite.course.resources import RECORDED_CHECKS, RECORDED_OUTPUTS

_ELSEWHERE = "To run this code, use Binder or install the course on your computer."
_ABSENT_LIBRARIES = ("huggingface_hub", "matplotlib", "safetensors", "tokenizers")


def prepare() -> None:
    shell: Any = get_ipython()
    torch_stand_in.install()
    for file in RECORDED_CHECKS.iterdir():
        recording.replay(file.name, file.read_bytes())
    shell.input_transformers_cleanup.append(_use_saved_output)
    _explain_errors(shell)
    Node.__del__ = _free_in_a_loop  # type: ignore[attr-defined]
    shell.Completer.use_jedi = False  # it is 5 MB, and IPython completes names without it
    # The notebooks' folder comes last, because each look into the browser's storage is slow.
    sys.path[:] = [*filter(None, sys.path), ""]


def show_saved_output(source: str) -> None:
    print(_saved_outputs()[source], end="")
    _notify("torch does not run in a browser. This is what it printed when this site was built.")


def _use_saved_output(lines: list[str]) -> list[str]:
    """Replace a lesson's torch cell, unless the learner has changed it."""
    source = "".join(lines).strip()
    if source not in _saved_outputs():
        return lines
    return [f"__import__('sys').modules[{__name__!r}].show_saved_output({source!r})\n"]


@cache
def _saved_outputs() -> dict[str, str]:
    return json.loads(RECORDED_OUTPUTS.read_bytes())


def _explain_errors(shell: Any) -> None:
    """Show a failed check as plain output, since JupyterLite would end Run All at any error."""
    report_error = shell._showtraceback

    def show_error(kind: type, error: BaseException, traceback: list[str]) -> None:
        if isinstance(error, CheckFailed):
            print(*traceback, sep="\n", file=sys.stderr)
        elif isinstance(error, torch_stand_in.TorchIsAbsent):
            _notify(f"torch does not run in a browser. {_ELSEWHERE}")
        elif isinstance(error, ModuleNotFoundError) and error.name in _ABSENT_LIBRARIES:
            _notify(f"This site does not have {error.name}. {_ELSEWHERE}")
        else:
            report_error(kind.__name__, error, traceback)

    def go_on_if_only_shown(result: Any) -> None:
        if result.success and shell._last_traceback:  # `debug` shows an error without raising it
            print(*shell._last_traceback["traceback"], sep="\n", file=sys.stderr)
            shell._last_traceback = None

    shell._showtraceback = show_error
    shell.events.register("post_run_cell", go_on_if_only_shown)


def _notify(message: str) -> None:
    show(message, notice(message))


_to_free: list[object] = []


def _free_in_a_loop(node: Node) -> None:
    """Free a chain of Nodes in a loop.

    Python would free it by recursion, and about 3,000 Nodes overflow a browser's stack. Here
    each Node that is freed puts what it holds on a list, and the first one empties that list.
    """
    is_first = not _to_free
    _to_free.extend(vars(node).values())
    vars(node).clear()
    while is_first and _to_free:
        _to_free[0] = None  # this may append more
        del _to_free[0]
