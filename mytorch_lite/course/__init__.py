"""Offers the commands `progress`, `save` and `restore` as functions, for use in a notebook.

Each imports its code only when it is called, so that a lesson's set-up cell stays quick.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from mytorch_lite.course.display import show
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.folder import learner_folder
from mytorch_lite.course.resources import IN_BROWSER

__all__ = ["restore_work", "save_work", "show_progress"]


def show_progress() -> None:
    """Run the answers in the saved notebooks, and show which pass."""
    if not _finds_notebooks():
        return
    if IN_BROWSER:
        from mytorch_lite.course.learner.progress import progress
        from mytorch_lite.course.learner.progress_view import as_html, as_text

        results = progress(learner_folder())
        return show(as_text(results), as_html(results))
    # A separate process gives its memory back when it ends, and a server on Binder has little.
    view = "mytorch_lite.course.learner.progress_view"
    command = [sys.executable, "-P", "-m", view, str(learner_folder())]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise UserError(done.stderr.strip())
    show(*json.loads(done.stdout))


def save_work() -> None:
    """Put all saved work in one zip, and show a link that downloads it."""
    if not _finds_notebooks():
        return
    from mytorch_lite.course.learner.save_and_restore import save

    archive = save(learner_folder(), Path())
    link = f'<a href="{archive.name}" download="{archive.name}">Download {archive.name}</a>'
    show(f"Saved your work in {archive}", f"<p><b>{link}</b></p>")


def restore_work(file: str | Path = "mytorch_work.zip") -> None:
    """Bring back the work in a zip from `save_work`. Newer work is never replaced."""
    from mytorch_lite.course.learner.save_and_restore import restore

    caller = Path(os.environ.get("JPY_SESSION_NAME", ""))  # Jupyter names the kernel's notebook
    print("\n".join(restore(Path(file), learner_folder(), caller if caller.is_file() else None)))
    print("If another of these notebooks is open, choose File > Reload Notebook from Disk there.")


def _finds_notebooks() -> bool:
    """Tell whether there are notebooks. If not, print a note, since an error would end Run All."""
    if not (found := any(learner_folder().rglob("*.ipynb"))):
        print(
            f"There are no saved lessons in {learner_folder().resolve()}, so there is nothing to "
            "do. In Colab that is normal: it keeps your notebooks in Google Drive."
        )
    return found
