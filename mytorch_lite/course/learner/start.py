"""`mytorch-lite start` writes the unanswered notebooks to a folder, and opens JupyterLab there."""

import os
import sysconfig
from pathlib import Path

import nbformat

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.notebook.blank import learner_notebook
from mytorch_lite.course.resources import MASTERS
from mytorch_lite.course.syllabus import LESSONS

# This ordinary Jupyter config folder turns off nbgrader's pages, which show errors without a class.
# On a server that is only for this course, copy its contents to ~/.jupyter.
JUPYTER_CONFIG = Path(__file__).parent / "jupyter_config"


def write_notebooks(folder: Path, masters: Path = MASTERS) -> list[Path]:
    """Write the lessons that `folder` lacks, and return them. No existing file is touched."""
    available = sorted(masters.glob("*/*.ipynb"))
    if not available:
        raise UserError(
            "this copy of mytorch_lite is a class's handout, which has no lessons. Run "
            "`jupyter lab`, and open the lessons that your instructor sends, or fetch them under "
            "Nbgrader > Assignment List."
        )
    if folder.is_file():
        raise UserError(f"{folder} is a file; the notebooks need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    missing = [master for master in available if not (folder / master.name).exists()]
    for master in missing:
        write_whole(folder / master.name, nbformat.writes(learner_notebook(master)) + "\n")
    return [folder / master.name for master in missing]


def lab_environment() -> dict[str, str]:
    """Return variables that put our config, this Python's kernel and its commands first."""

    def first_in(variable: str, entry: object) -> str:
        return os.pathsep.join(filter(None, [str(entry), os.environ.get(variable)]))

    return {
        "JUPYTER_CONFIG_PATH": first_in("JUPYTER_CONFIG_PATH", JUPYTER_CONFIG),
        "JUPYTER_PREFER_ENV_PATH": "1",
        "PATH": first_in("PATH", sysconfig.get_path("scripts")),
    }


def open_lab(folder: Path) -> None:
    """Run JupyterLab in this process, until the user stops it."""
    os.environ.update(lab_environment())
    os.chdir(folder)
    from jupyterlab.labapp import LabApp

    # With no tty, the terminal would be a login shell, whose profile takes our commands off PATH.
    shell = {"shell_command": [os.environ.get("SHELL") or "sh"]} if os.name != "nt" else {}
    LabApp.launch_instance(
        [
            f"--ServerApp.terminado_settings={shell!r}",
            f"--ServerApp.root_dir={Path.cwd()}",
            f"--LabApp.default_url=/lab/tree/{LESSONS[0]}.ipynb",
            "--allow-root",  # in a container, there is often no other user
        ]
    )
