"""Runs a script whose `import torch` gets this framework."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.namespace import MODULES


def main() -> str | None:
    """Run the script. If it cannot run, return the message that says why."""
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        return "Usage: python -m mytorch_lite.as_torch SCRIPT [ARGS]"
    script = Path(sys.argv[1])
    if not script.is_file():
        return f"There is no file {script}."
    sys.modules.update(MODULES)
    sys.argv, sys.path[0] = sys.argv[1:], str(script.resolve().parent)
    np.seterr(all="ignore")  # torch gives inf and nan without a warning
    try:
        runpy.run_path(str(script), run_name="__main__")
    except (AttributeError, ImportError, TypeError) as error:
        if not (absent := _absent(error)):
            raise
        framework, frames = Path(__file__).parent.parent, traceback.extract_tb(error.__traceback__)
        *_, last = (each for each in frames if framework not in Path(each.filename).parents)
        return f"{last.filename}, line {last.lineno}: {Absent(absent)}"
    return None


def _absent(error: Any) -> str | None:
    """If the error comes from something that as_torch lacks, return the name of that thing."""
    if isinstance(error, Absent):
        return error.args[0]
    if isinstance(error, AttributeError) and type(error.obj).__module__.startswith(__package__):
        return f"{type(error.obj).__name__}.{error.name}"
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "torch":
        return f"what this line imports ({error.msg})"
    option = str(error).partition("got an unexpected keyword argument ")[2]
    return option and f"the option {option} for this call"


if __name__ == "__main__":
    sys.exit(main())
