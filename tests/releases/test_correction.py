"""Random corrections of a real lesson, carried into random untidy notebooks."""

import os
import random
from copy import deepcopy

import pytest
from nbformat import v4

from mytorch_lite.course.notebook.cells import (
    fingerprint,
    grade_id,
    is_answer,
    is_check,
    is_solution,
)
from mytorch_lite.course.notebook.correction import corrected, guess_version, own_version
from mytorch_lite.course.notebook.written_work import work_of
from tests.course.notebooks import PACKING, Notebook

# These three once left a blank stub below a moved answer, or took the wrong version.
SEEDS = sorted({*range(int(os.environ.get("CORRECTION_SEEDS", 20))), 36, 54, 60})


def prose(text):
    return v4.new_markdown_cell(text, id=f"prose-{fingerprint(text)}")


def correction_of(old, rng):
    new = deepcopy(old)
    cells = new.cells
    for step in range(rng.randint(1, 6)):
        place = rng.randrange(len(cells))
        cell, kind = cells[place], rng.choice(["change", "change", "add", "remove", "move"])
        if kind == "add":
            name = f"extra_{step}"
            stub = v4.new_code_cell(f"def {name}():\n    raise NotImplementedError()", id=name)
            stub.metadata.nbgrader = {"grade_id": name, "solution": True}
            cells[place:place] = [prose(f"Now {name}."), stub]
        elif kind == "remove":
            del cells[place]
        elif kind == "move":
            cells.insert(rng.randrange(len(cells)), cells.pop(place))
        elif not grade_id(cell):
            cells[place] = prose(f"{cell.source} {step}")
        elif is_check(cell):
            cell.metadata.nbgrader.points += 1
        elif cell.cell_type == "code":
            cell.source = cell.source.replace(
                '"""', '"""Now: ', 1
            ) + "\nimport os" * cell.id.startswith("setup")
    return new


def worked_in(old, rng):
    notebook, solved = deepcopy(old), Notebook(PACKING).solve()
    for cell in list(filter(is_solution, notebook.cells)):
        if rng.random() < 0.2:
            continue
        text = solved[cell.id].source if is_answer(cell) else "My reason."
        if rng.random() < 0.3:
            added = v4.new_code_cell(text) if is_answer(cell) else v4.new_markdown_cell(text)
            place = notebook.cells.index(cell)
            notebook.cells.insert(place + is_answer(cell), added)
        else:
            cell.source = text
    for number in range(rng.randrange(4)):
        helper = v4.new_code_cell(f"helper_{number} = 1")
        notebook.cells.insert(rng.randrange(len(notebook.cells)), helper)
    return notebook


@pytest.mark.parametrize("seed", SEEDS)
def test_a_correction_arrives_whole_and_all_work_stays(seed):
    rng, old = random.Random(seed), Notebook(PACKING).node
    new, notebook = correction_of(old, rng), worked_in(old, rng)
    stripped = deepcopy(notebook)
    for number, cell in enumerate(stripped.cells):
        cell.metadata, cell.id = {}, str(number)

    for mine, began_as in [
        (notebook, own_version(notebook, [new, old])),
        (notebook, guess_version(notebook, new)),
        (stripped, own_version(stripped, [new, old])),
    ]:
        before, result = work_of(mine, old), corrected(mine, began_as, new)
        after, asked = work_of(result, new), set(map(grade_id, new.cells))
        assert after.answers == {n: text for n, text in before.answers.items() if n in asked}
        texts = [cell.source for cell in result.cells]
        assert {*before.other, *before.answers.values()} <= {*texts}
        given = [cell.source for cell in new.cells if not is_solution(cell)]
        gone = {cell.source for cell in old.cells if not is_solution(cell)} - {*given}
        assert [text for text in texts if text in given] == given and not gone & {*texts}
