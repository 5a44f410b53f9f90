"""Moves answers that were written for mytorch_lite onto `my_mytorch`, the learner's export.

That package has its own classes: its Tensor is not ours. So we do what the learner would do by
hand: take the code that the answers need, change the package's name in it, and run it again. It
runs in a new module, so the checks still get the answers as they were written.
"""

import importlib
import inspect
import linecache
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython import get_ipython

from mytorch_lite.course.notebook.statements import (
    LAZY_ANNOTATIONS,
    Statement,
    needed_for,
    split_cell,
)
from mytorch_lite.widgets.toolkit.answers import name_in

OURS = "mytorch_lite"
YOURS = "my_mytorch"


def load_framework(name: str) -> ModuleType:
    """Import the framework called `name`. An export is read again, since it may have changed."""
    if name not in (OURS, YOURS):
        raise ValueError(f"framework must be {OURS!r} or {YOURS!r}; got {name!r}")
    return importlib.import_module(OURS) if name == OURS else _latest_export()


def answers_on(framework: str, *answers: Any) -> list[Any]:
    """Return versions of `answers` that run on `framework`, which must be loaded already."""
    if framework == OURS:
        return list(answers)
    places = [_place_of(answer) for answer in answers]
    copies = {
        home: _run_again(home, [name for module, name in places if module is home])
        for home in dict(places)
    }
    return [getattr(copies[home], name) for home, name in places]


def _latest_export() -> ModuleType:
    for name in [name for name in sys.modules if name.partition(".")[0] == YOURS]:
        del sys.modules[name]
    importlib.invalidate_caches()
    if find_spec(YOURS) is None:
        raise ModuleNotFoundError(
            f"there is no {YOURS} here yet: run `mytorch-lite export --out .` in {Path.cwd()}"
        )
    export = importlib.import_module(YOURS)
    # The words hold no Tensors and are not exported, so both packages use the same ones.
    vars(export)["capstone"] = sys.modules[f"{YOURS}.capstone"] = sys.modules[f"{OURS}.capstone"]
    return export


def _place_of(answer: Any) -> tuple[ModuleType, str]:
    """Return the notebook or module that defines `answer`, and the name that it has there."""
    if (home := inspect.getmodule(answer)) and (name := name_in(vars(home), answer)):
        return home, name
    raise ValueError(
        f"to run on {YOURS}, an answer needs a name at the top level of a cell or a module, "
        f"and {answer!r} has none. If you have run its cell again since, pass the new one."
    )


def _run_again(home: ModuleType, names: list[str]) -> ModuleType:
    statements = needed_for(names, _statements_of(home))
    source = "\n\n".join([LAZY_ANNOTATIONS, *(s.source for s in statements)]).replace(OURS, YOURS)
    file = f"<{home.__name__} on {YOURS}>"
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)  # for tracebacks
    copy = ModuleType(f"{YOURS}.{home.__name__}")
    sys.modules[copy.__name__] = copy
    exec(compile(source, file, "exec"), vars(copy))
    return copy


def _statements_of(home: ModuleType) -> list[Statement]:
    """List the statements of a module, or all that a notebook's kernel has run so far."""
    shell = get_ipython()
    in_notebook = shell is not None and home is shell.user_module
    cells = shell.history_manager.input_hist_raw if in_notebook else [inspect.getsource(home)]
    return [statement for cell in cells for statement in split_cell(cell)]
