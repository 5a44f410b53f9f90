"""Runs a script whose `import torch` gets this framework."""

import runpy
import sys
import traceback
from pathlib import Path

import numpy as np

from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.namespace import MODULES


def main() -> str | None:
    """Return the line to end with, if the script cannot run."""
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
    except Absent as error:
        return f"{_place_of(error)}: {error}"
    except AttributeError as error:
        if not type(error.obj).__module__.startswith(__package__):
            raise
        return f"{_place_of(error)}: {Absent(f'{type(error.obj).__name__}.{error.name}')}"
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "torch":
            raise
        return f"{_place_of(error)}: {Absent('what this line imports')} ({error.msg})"
    except TypeError as error:
        _, is_unknown, option = str(error).partition("got an unexpected keyword argument ")
        if not is_unknown:
            raise
        return f"{_place_of(error)}: under as_torch, this call has no option {option}"
    return None


def _place_of(error: Exception) -> str:
    """Return the last line that the script itself ran."""
    framework = Path(__file__).parent.parent
    frames = traceback.extract_tb(error.__traceback__)
    *_, frame = (each for each in frames if framework not in Path(each.filename).parents)
    return f"{frame.filename}, line {frame.lineno}"


if __name__ == "__main__":
    sys.exit(main())
