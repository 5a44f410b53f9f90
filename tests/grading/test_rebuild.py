"""Rebuilding alone, with no kernel: the rarer shapes that a submission takes."""

import json
import random

import nbformat
import pytest

from mytorch_lite.course.notebook.choose_file import choose
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.rebuild import rebuild
from tests.grading.classroom import add_below, begin_with, copy_of, find, is_check, written_answers
from tests.grading.mishaps import ALL, ESSAY, INVERT, LESSON, PACK, UNPACK


@pytest.fixture(scope="module")
def room(new_room):
    return new_room()


@pytest.fixture
def release(room):
    return room.read("release", LESSON)


@pytest.fixture
def notebook(room):
    return room.solved(LESSON)


def position(notebook, cell_id):
    return notebook.cells.index(find(notebook, cell_id))


@pytest.mark.parametrize("seed", range(20))
def test_any_order_and_any_loss_of_given_cells(release, notebook, seed):
    rng, answers = random.Random(seed), {name: find(notebook, name).source for name in ALL}
    notebook.cells = [cell for cell in notebook.cells if cell.id in ALL or rng.random() < 0.6]
    notebook.cells += [copy_of(cell) for cell in rng.sample(notebook.cells, 3)]
    rng.shuffle(notebook.cells)
    for cell in rng.sample(notebook.cells, 10):
        cell.metadata.clear()
        del cell["id"]

    rebuilt = rebuild(release, notebook)
    nbformat.validate(rebuilt)
    assert sum(bool(is_check(cell)) for cell in rebuilt.cells) == len(ALL)
    for name, source in answers.items():
        assert find(rebuilt, name).source == source
        order = [position(rebuilt, cell) for cell in ("setup", name, f"check_{name}")]
        assert order == sorted(order)
    assert position(rebuilt, INVERT) < position(rebuilt, f"check_{PACK}")


def test_a_helper_that_is_redefined_later_moves_no_check(release, notebook):
    add_below(notebook, "setup", "def helper(): return 1")
    add_below(notebook, UNPACK, "def helper(): return 2\nlen = 0")
    begin_with(notebook, INVERT, "helper(), len([])")
    assert Notes.of(rebuild(release, notebook)).repairs == []


def test_two_answers_in_one_cell_are_not_replaced_by_a_stub(release, notebook):
    find(notebook, UNPACK).source += "\n\n" + find(notebook, PACK).source
    notebook.cells.remove(find(notebook, PACK))
    rebuilt = rebuild(release, notebook)
    assert not any("NotImplementedError" in c.source for c in rebuilt.cells if "outputs" in c)
    assert position(rebuilt, UNPACK) < position(rebuilt, f"check_{PACK}")


def test_a_written_answer_in_a_new_cell_or_in_pieces(release, notebook):
    stub = written_answers(notebook)[0]
    notebook.cells.insert(position(notebook, stub.id) + 1, nbformat.v4.new_markdown_cell(ESSAY))
    assert find(rebuild(release, notebook), stub.id).source == ESSAY
    stub.source = "First."
    notebook.cells.append(copy_of(stub, "Second."))
    assert find(rebuild(release, notebook), stub.id).source == "First.\n\nSecond."


def test_half_an_emoji_does_no_harm(release, notebook, tmp_path):
    find(notebook, INVERT).source += "  # \ud83d"
    path = tmp_path / f"{LESSON}.ipynb"
    path.write_text(json.dumps(notebook), encoding="utf-8")
    rebuilt = choose(path, [path], release, max_mb=1).notebook
    assert find(rebuilt, INVERT).source.endswith("# ?")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b"\xff\xfe{}",
        b'{"nbformat": 9}',
        b'{"nbformat": 4, "metadata": {}, "cells": [7]}',
        b'{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "odd", "metadata": {}, '
        b'"source": "x"}]}',
    ],
)
def test_a_file_that_is_no_notebook_is_flagged_by_name(release, tmp_path, content):
    path = tmp_path / f"{LESSON}.ipynb"
    path.write_bytes(content)
    flags = Notes.of(choose(path, [path], release, max_mb=1).notebook).flags
    assert path.name in flags[0]
    assert "the score is 0" in flags[1]


@pytest.mark.parametrize("keeps_metadata", [True, False])
@pytest.mark.parametrize("where", ["question", "code above", "code below", "comment", "nowhere"])
def test_a_marker_sees_an_answer_next_to_its_cell(release, notebook, where, keeps_metadata):
    stub = written_answers(notebook)[0]
    name, question = stub.id, notebook.cells[position(notebook, stub.id) - 1]
    if where == "question":
        question.source += f" {ESSAY}"
    elif where != "nowhere":
        text = f"# {ESSAY}" if where == "comment" else ESSAY
        add_below(notebook, question.id if where == "code above" else name, text)
    add_below(notebook, f"check_{UNPACK}", "print('trying it')")
    for cell in [] if keeps_metadata else notebook.cells:
        cell.metadata.clear()
        del cell["id"]
    expected = "YOUR ANSWER HERE" if where == "nowhere" else ESSAY
    assert find(rebuild(release, notebook), name).source == expected
