import json
import os
import zipfile

import pytest

from mytorch_lite.cli import main
from mytorch_lite.common.errors import UserError
from mytorch_lite.course import restore_work, save_work
from mytorch_lite.learner.archive import ARCHIVE_NAME, MANIFEST, restore, save
from tests.course.notebooks import OPS, Notebook

START = "00_start_here"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def dated(path, seconds):
    os.utime(path, (seconds, seconds))
    return path


@pytest.fixture
def old(tmp_path):
    """Yesterday's server, whose work has been saved beside it."""
    folder = tmp_path / "old"
    dated(Notebook(START).solve().save(folder), 2000)
    dated(Notebook(OPS).solve("Exp").save(folder), 2000)
    (folder / "notes").mkdir()
    (folder / "notes" / "idées.md").write_text("é", encoding="utf-8")
    save(folder, tmp_path)
    return folder


@pytest.fixture
def archive(old):
    return old.parent / ARCHIVE_NAME


def test_the_commands_move_all_work_and_no_clutter(old, tmp_path, monkeypatch):
    work = contents(old)
    for clutter in (".ipynb_checkpoints", "__pycache__", "my_mytorch"):
        Notebook(OPS).save(old / clutter)
    monkeypatch.chdir(old)
    assert main(["save"]) == main(["save"]) == 0
    (tmp_path / "new").mkdir()
    monkeypatch.chdir(tmp_path / "new")
    assert main(["restore", str(old / ARCHIVE_NAME)]) == 0
    assert contents(tmp_path / "new" / "my_notebooks") == work


def test_saved_work_beats_the_newer_untouched_notebooks_of_a_new_server(old, archive, tmp_path):
    Notebook(OPS).save(tmp_path / "new")
    Notebook(START).save(tmp_path / "new")
    restore(archive, tmp_path / "new")
    assert contents(tmp_path / "new") == contents(old)
    assert restore(archive, tmp_path / "new") == ["All of that work is here already."]


def test_calling_restore_work_in_a_notebook_is_not_newer_work(old, archive, tmp_path, monkeypatch):
    notebook = Notebook(START).add(f"restore_work({ARCHIVE_NAME!r})")
    path = notebook.save(tmp_path / "new")
    monkeypatch.chdir(path.parent)
    restore_work(archive)
    assert path.read_bytes() == (old / path.name).read_bytes()


@pytest.mark.parametrize("newer_here", [True, False])
def test_of_two_versions_the_newer_stays_and_the_other_is_set_aside(old, archive, newer_here):
    new = old.with_name("new")
    path = dated(Notebook(OPS).solve("Log").save(new), 3000 if newer_here else 1000)
    here, saved = path.read_bytes(), (old / path.name).read_bytes()
    assert f"set_aside/{path.name}" in "".join(restore(archive, new))
    restore(archive, new)
    assert path.read_bytes() == (here if newer_here else saved)
    assert contents(new / "set_aside") == {path.name: saved if newer_here else here}


def test_an_untouched_notebook_never_replaces_work(tmp_path):
    path = dated(Notebook(OPS).add("my_idea = 1").save(tmp_path / "mine"), 1000)
    before = contents(path.parent)
    Notebook(OPS).save(tmp_path / "fresh")
    restore(save(tmp_path / "fresh", tmp_path), path.parent)
    assert contents(path.parent) == before


def test_a_note_in_a_stub_is_work(tmp_path):
    notebook = Notebook(OPS)
    notebook["Exp"].source = notebook["Exp"].source.replace("YOUR CODE HERE", "ask about ctx")
    dated(notebook.save(tmp_path / "old"), 1000)
    Notebook(OPS).save(tmp_path / "new")
    restore(save(tmp_path / "old", tmp_path), tmp_path / "new")
    assert contents(tmp_path / "new") == contents(tmp_path / "old")


def test_in_a_class_only_the_lessons_folders_are_saved(tmp_path):
    Notebook(OPS).save(tmp_path / OPS)
    (tmp_path / "thesis.pdf").touch()
    with zipfile.ZipFile(save(tmp_path, tmp_path)) as zipped:
        assert zipped.namelist() == [MANIFEST, f"{OPS}/{OPS}.ipynb"]


def test_saving_spares_a_zip_that_has_not_been_restored(archive, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(Notebook(OPS).save(tmp_path / "new").parent)
    uploaded = archive.rename(ARCHIVE_NAME)
    before = uploaded.read_bytes()
    save_work()
    assert uploaded.read_bytes() == before
    assert "mytorch_work_2.zip" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "version", "message"),
    [
        ("../out.txt", 1, "outside"),
        ("..\\out.txt", 1, "outside"),
        ("C:/out.txt", 1, "outside"),
        ("in.txt", 2, "newer mytorch_lite"),
    ],
)
def test_a_zip_that_is_not_safe_to_read_changes_nothing(tmp_path, name, version, message):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as zipped:
        zipped.writestr(MANIFEST, json.dumps({"format": version, "modified": {"a": 1, name: 1}}))
        zipped.writestr("a", "")
        zipped.writestr(name, "")
    with pytest.raises(UserError, match=message):
        restore(tmp_path / "bad.zip", tmp_path / "new")
    assert list(contents(tmp_path)) == ["bad.zip"]


def test_a_missing_cut_or_foreign_zip_is_named(archive, tmp_path):
    archive.write_bytes(archive.read_bytes()[:-100])
    zipfile.ZipFile(tmp_path / "foreign.zip", "w").close()
    for path in (archive, tmp_path / "foreign.zip", tmp_path / "missing.zip"):
        with pytest.raises(UserError, match=path.name):
            restore(path, tmp_path / "new")
    assert not (tmp_path / "new").exists()
