"""Turns a lesson's cells into an nbgrader master.

A cell's id is its grade id, or else its kind and a hash of its text, such as "example-3fa2c81d".
So no id changes when another cell is added or reworded.
"""

from collections import Counter
from typing import Any

from nbformat import NotebookNode, v4

from mytorch_lite.course import definitions
from mytorch_lite.course.authoring.lesson import LessonCell
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import NEXT_LESSON_ID, fingerprint
from mytorch_lite.course.resources import PACKAGE
from mytorch_lite.course.syllabus import MODEL_ANSWERS, PART_TWO

_MARKDOWN = ("prose", "question")

# This is the first code cell of every lesson. Its error ends Run All before other cells can fail.
# It raises no ImportError, because Colab would then advise installing a package of that name.
FIND_THE_PACKAGE = """\
# @title Run this first. It looks for the course's package.
try:
    import mytorch_lite.checks
except ModuleNotFoundError as error:
    raise RuntimeError(
        f"{error}. Do one of these, and then run this cell again.\\n"
        "- In a class, in Colab: upload the lesson's mytorch_lite.py and mytorch_lite.zip "
        "under Files.\\n"
        "- Alone, in Colab: run `%pip install --no-deps git+URL`, with the course's URL.\\n"
        "- In VS Code or Jupyter: select the kernel in which you installed the course."
    ) from None"""


def make_master(
    lesson: str, cells: list[LessonCell], seed: int, next_lesson: str | None
) -> NotebookNode:
    _require_checked_exercises(cells)
    made: dict[str, NotebookNode] = {}
    seen: Counter[str] = Counter()
    first_code = next((cell for cell in cells if cell.kind not in _MARKDOWN), None)
    for cell in cells:
        if cell is first_code:
            finder_id = f"package-{fingerprint(FIND_THE_PACKAGE)}"
            folded = {"cellView": "form", "jupyter": {"source_hidden": True}}  # Colab's, Jupyter's
            made[finder_id] = v4.new_code_cell(FIND_THE_PACKAGE, id=finder_id, metadata=folded)
        cell_id = _cell_id(cell)
        seen[cell_id] += 1
        if seen[cell_id] > 1 and not cell.name:
            cell_id += f"_{seen[cell_id]}"
        try:
            if cell_id in made:
                raise UserError(f"the grade id {cell_id} is used twice")
            made[cell_id] = _make_cell(cell, cell_id, seed)
        except SyntaxError as error:
            raise UserError(f"{cell.place}: {error.msg}, in line {error.lineno} below") from error
        except UserError as error:
            raise UserError(f"{cell.place}: {error}") from error
    if next_lesson:
        link = f"---\n\n**Next:** [{next_lesson}](../{next_lesson}/{next_lesson}.ipynb)"
        made[NEXT_LESSON_ID] = v4.new_markdown_cell(link, id=NEXT_LESSON_ID)
    metadata = {
        "kernelspec": {
            "display_name": "Python 3 (ipykernel)",
            "language": "python",
            "name": "python3",
        },
        "language_info": {"name": "python"},
        "mytorch_lite": {"lesson": lesson},
    }
    return v4.new_notebook(cells=list(made.values()), metadata=metadata)


def _cell_id(cell: LessonCell) -> str:
    if cell.kind == "check":
        return "_".join(filter(None, ["check", cell.name, cell.part]))
    if cell.kind == "setup":
        return "setup"
    return cell.name or f"{cell.kind}-{fingerprint(cell.body)}"


def _make_cell(cell: LessonCell, cell_id: str, seed: int) -> NotebookNode:
    if len(cell_id) > 64:
        raise UserError(f"the grade id {cell_id} is longer than a notebook's limit, 64 characters")
    plain: dict[str, Any] = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    plain |= {"grade_id": cell_id, "schema_version": 3}
    graded = plain | {"grade": True, "points": cell.points}
    source = cell.body
    metadata: dict[str, Any] = {}
    match cell.kind:
        case "question":
            metadata = {"nbgrader": graded | {"solution": True}}
        case "setup":
            metadata = {"nbgrader": plain | {"locked": True}, "tags": ["setup"]}
        case "exercise":
            source, metadata = _answer(cell), {"nbgrader": plain | {"solution": True}}
        case "check":
            source = _test(cell, seed)
            metadata = {"nbgrader": graded | {"locked": True}, "tags": ["raises-exception"]}
        case "example" | "picture" | "slow":
            metadata = {"tags": [cell.kind]}
    new_cell = v4.new_markdown_cell if cell.kind in _MARKDOWN else v4.new_code_cell
    return new_cell(source, id=cell_id, metadata=metadata)


def _answer(cell: LessonCell) -> str:
    model = MODEL_ANSWERS.get(cell.name)
    # An instructor's own exercise may well have a name from part two, such as Softmax or GELU.
    if model is None or (model.lesson in PART_TWO and cell.body.strip()):
        if not cell.body.strip():
            raise UserError(f"{cell.name} is no exercise of the framework: define it in this cell")
        return definitions.mark_solutions(cell.body, cell.name)
    if cell.body.strip():
        raise UserError(f"the framework defines {cell.name}: leave this cell empty, or rename it")
    module = PACKAGE / definitions.file_of(model.module)
    definition = definitions.extract(module.read_text(encoding="utf-8"), cell.name)
    return definitions.mark_solutions(definition, cell.name)


def _test(cell: LessonCell, seed: int) -> str:
    arguments = f'{cell.name}, "{cell.part}"' if cell.part else cell.name
    return (
        f"check({arguments})\n"
        "### BEGIN HIDDEN TESTS\n"
        f"check({arguments}, seed={seed})\n"
        "### END HIDDEN TESTS"
    )


def _require_checked_exercises(cells: list[LessonCell]) -> None:
    for position, cell in enumerate(cells):
        above = {other.name for other in cells[:position] if other.kind == "exercise"}
        below = {other.name for other in cells[position:] if other.kind == "check"}
        if cell.kind == "check" and cell.name not in above:
            raise UserError(f'{cell.place}: no cell above this check has exercise="{cell.name}"')
        if cell.kind == "exercise" and cell.name not in below:
            raise UserError(f'{cell.place}: no cell below this exercise has check="{cell.name}"')
