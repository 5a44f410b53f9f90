"""`mytorch-lite start`: a flat folder of unanswered notebooks, and JupyterLab on it."""

import os
import re
import sysconfig
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mytorch_lite.authoring.master import NEXT_LESSON_ID, fingerprint, markdown_cell
from mytorch_lite.common.errors import UserError
from mytorch_lite.common.resources import MASTERS
from mytorch_lite.common.syllabus import LESSONS

# Turns off nbgrader's pages for a class, which show errors when there is none. It is an ordinary
# Jupyter config folder: on a server made for this course alone, copy its contents to ~/.jupyter.
JUPYTER_CONFIG = Path(__file__).parent / "jupyter_config"


def write_notebooks(folder: Path, masters: Path = MASTERS) -> list[Path]:
    """Write the lessons that `folder` lacks, and return them. No existing file is touched."""
    available = sorted(masters.glob("*/*.ipynb"))
    if not available:
        raise UserError(
            "this copy of mytorch_lite is a class's handout, which has no lessons. Run "
            "`jupyter lab`, and fetch them under Nbgrader > Assignment List."
        )
    if folder.is_file():
        raise UserError(f"{folder} is a file; the notebooks need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    missing = [master for master in available if not (folder / master.name).exists()]
    for master in missing:
        text = nbformat.writes(learner_notebook(master)) + "\n"
        (folder / master.name).write_text(text, encoding="utf-8")
    return [folder / master.name for master in missing]


def learner_notebook(master: Path) -> NotebookNode:
    """The notebook that nbgrader would release, made fit for someone who studies alone."""
    from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions, LockCells  # slow to load

    notebook = nbformat.read(master, as_version=4)
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "markdown" and "nbgrader" in cell.metadata:
            folded = f"<details><summary>A model answer</summary>\n\n{cell.source}\n\n</details>"
            cells.append(nbformat.from_dict(markdown_cell(f"model-{fingerprint(folded)}", folded)))
        elif cell.id == NEXT_LESSON_ID:
            cell.source = re.sub(r"\(\.\./[^/]+/", "(", cell.source)
    notebook.cells = cells
    for preprocessor in (LockCells, ClearSolutions, ClearHiddenTests):
        notebook, _ = preprocessor().preprocess(notebook, {})
    return notebook


def lab_environment() -> dict[str, str]:
    """Puts our config before the user's own, and this Python's kernel and commands first."""

    def first_in(variable: str, entry: object) -> str:
        return os.pathsep.join(filter(None, [str(entry), os.environ.get(variable)]))

    return {
        "JUPYTER_CONFIG_PATH": first_in("JUPYTER_CONFIG_PATH", JUPYTER_CONFIG),
        "JUPYTER_PREFER_ENV_PATH": "1",
        "PATH": first_in("PATH", sysconfig.get_path("scripts")),
    }


def open_lab(folder: Path) -> None:
    """Become JupyterLab, until the user stops it."""
    os.environ.update(lab_environment())
    os.chdir(folder)
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={Path.cwd()}",
            f"--LabApp.default_url=/lab/tree/{LESSONS[0]}.ipynb",
            "--allow-root",  # in a container, there is often no other user
        ]
    )
