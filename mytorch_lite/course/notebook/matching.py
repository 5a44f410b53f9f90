"""Finds which released cell each submitted cell began as, with or without its metadata."""

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import (
    grade_id,
    is_answer,
    is_as_built,
    is_written,
    is_written_answer,
)
from mytorch_lite.course.notebook.statements import defined_in

Origins = list[NotebookNode | None]


def find_origins(release: list[NotebookNode], submitted: list[NotebookNode]) -> Origins:
    """Return the released cell for each submitted cell, or None if the learner added it."""
    by_id = {cell.id: cell for cell in release} | {grade_id(c): c for c in release if grade_id(c)}
    # The stubs of written answers all read alike, so their text says nothing.
    by_text = {cell.source.strip(): cell for cell in release if not is_written_answer(cell)}
    origins = [
        by_id.get(grade_id(cell)) or by_id.get(cell.get("id")) or by_text.get(cell.source.strip())
        for cell in submitted
    ]
    for answer in filter(is_answer, release):
        _find_answer(answer, submitted, origins)
    for position, cell in enumerate(release):
        if is_written_answer(cell):
            _find_written_answer(cell, release[position - 1], submitted, origins)
    return origins


def _find_answer(answer: NotebookNode, submitted: list[NotebookNode], origins: Origins) -> None:
    """Take the last definition of the answer's name, as a run from top to bottom would."""
    copies = [i for i, origin in enumerate(origins) if origin is answer]
    code = [i for i, cell in enumerate(submitted) if cell.cell_type == "code"]
    live = [i for i in code if grade_id(answer) in defined_in(submitted[i].source)]
    written = [i for i in copies if is_written(submitted[i], answer)]
    retyped = [i for i in written if grade_id(answer) in defined_in(submitted[i].source)]
    # If the learner turned a copy into text, it does not count, unless they wrote nothing else.
    is_only_work = not any(is_written(submitted[i], answer) for i in {*live, *copies} & {*code})
    for i in copies:
        origins[i] = None
    if found := (is_only_work and retyped) or live or [i for i in written if i in code] or copies:
        origins[found[-1]] = answer


def _find_written_answer(
    stub: NotebookNode, question: NotebookNode, submitted: list[NotebookNode], origins: Origins
) -> None:
    """Take the text under the question as its answer, if the answer's cell is gone or blank."""
    copies = [i for i, origin in enumerate(origins) if origin is stub]
    if any(is_written(submitted[i], stub) for i in copies):
        return
    asked = [i for i, origin in enumerate(origins) if origin is question]
    if not asked and not copies:
        return
    for i in range(min(copies + [i + 1 for i in asked]), len(submitted)):
        if origins[i] is not None and origins[i] is not stub:
            break
        if submitted[i].cell_type != "code" and not is_as_built(submitted[i]):
            origins[i] = stub
