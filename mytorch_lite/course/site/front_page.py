"""Writes the page that the site opens on. It has no script, so it shows at once."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from jinja2 import StrictUndefined, Template
from nbformat import NotebookNode

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import grade_id, is_answer
from mytorch_lite.course.palette import FOLLOW_THEME
from mytorch_lite.course.syllabus import PART_TWO
from mytorch_lite.widgets import packing_explorer


def front_page(lessons: Mapping[str, NotebookNode], repository: str | None) -> str:
    syllabus = [
        {
            "name": name,
            # In a shared workspace, each link would reopen the earlier lessons and their kernels.
            "link": f"lab/index.html?workspace={name}&path={name}.ipynb",
            "title": notebook.cells[0].source.splitlines()[0].removeprefix("# "),
            "exercises": [grade_id(cell) for cell in notebook.cells if is_answer(cell)],
        }
        for name, notebook in lessons.items()
    ]
    text = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return Template(text, autoescape=True, undefined=StrictUndefined).render(
        syllabus=syllabus,
        part_two=PART_TWO[0],
        picture=packing_explorer().html,
        follow_theme=FOLLOW_THEME,
        repository=repository,
        binder=repository and _on_binder(repository),
    )


def _on_binder(repository: str) -> str:
    if urlsplit(repository).scheme not in ("http", "https"):
        raise UserError(f"the repository's address must begin with https://, unlike {repository}")
    return f"https://mybinder.org/v2/git/{quote(repository, safe='')}/HEAD"
