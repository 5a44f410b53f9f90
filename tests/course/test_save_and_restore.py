import json
import os
import sys
import unicodedata
import zipfile

import nbformat
import pytest

from mytorch_lite.cli import main
from mytorch_lite.course import restore_work, save_work
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.save_and_restore import ARCHIVE_NAME, HISTORY, restore, save
from mytorch_lite.course.learner.zip_format import MANIFEST
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.notebook.written_work import work_in
from tests.course.notebooks import OPS, Notebook, exp

START = "00_start_here"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != HISTORY)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def answered(folder, lesson=OPS):
    return set(work_in(folder / f"{lesson}.ipynb").answers)


def on_a_new_server(archive, folder):
    restore(archive, folder)
    return folder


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
    path = dated(Notebook(OPS).answer("Exp", exp()).save(new), 3000 if newer_here else 1000)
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


def test_a_scratch_cell_on_a_new_server_does_not_replace_the_uploaded_zip(
    archive, tmp_path, capsys
):
    new = Notebook(OPS).add("1+1").save(tmp_path / "new").parent
    uploaded = archive.rename(new / ARCHIVE_NAME)
    before = uploaded.read_bytes()
    second = save(new, new)
    assert uploaded.read_bytes() == before and OPS in capsys.readouterr().out
    assert save(new, new) == second == new / "mytorch_work_2.zip"
    third = on_a_new_server(second, tmp_path / "third")
    assert answered(third) == {"Exp"} and answered(third, START) == {"cube_gradient"}


def test_going_on_after_a_restore_needs_one_zip_and_brings_nothing_back(archive, tmp_path):
    new = on_a_new_server(archive, tmp_path / "new")
    archive = archive.rename(new / ARCHIVE_NAME)
    (new / "notes" / "idées.md").unlink()
    (new / f"{OPS}.ipynb").unlink()
    Notebook(OPS).answer("Exp", exp()).save(new, f"{OPS} mine.ipynb")
    assert save(new, new) == archive
    third = on_a_new_server(archive, tmp_path / "third")
    assert set(contents(third)) == {f"{START}.ipynb", f"{OPS} mine.ipynb"}


def test_answers_that_an_open_editor_wrote_over_reach_the_next_zip(archive, tmp_path):
    new = on_a_new_server(archive, tmp_path / "new")
    archive = archive.rename(new / ARCHIVE_NAME)
    Notebook(OPS).solve("Log").save(new)
    assert answered(on_a_new_server(save(new, new), tmp_path / "third")) == {"Exp", "Log"}


def test_an_edited_example_gives_way_to_answers(old, archive, tmp_path):
    notebook = Notebook(OPS)
    notebook["example"].source += "\n1 + 1"
    path = notebook.save(tmp_path / "new")
    edited = path.read_bytes()
    restore(archive, path.parent)
    assert path.read_bytes() == (old / path.name).read_bytes()
    assert contents(path.parent / "set_aside") == {path.name: edited}


@pytest.mark.parametrize("stripped", [False, True])
def test_answers_from_two_servers_are_joined_with_their_helpers(tmp_path, stripped):
    helper = "def e(x):\n    return np.exp(x)"
    saved = Notebook(OPS).answer("Exp", exp("e(a.data)")).add(helper, above="Exp")
    dated(saved.answer("why_ctx", "It remembers.").save(tmp_path / "old"), 1000)
    here = Notebook(OPS).solve("Log")
    path = (here.strip_metadata() if stripped else here).save(tmp_path / "new")
    archive = save(tmp_path / "old", tmp_path)
    assert "Joined" in restore(archive, path.parent)[0]
    work = work_in(path)
    assert set(work.answers) == {"Exp", "Log", "why_ctx"} and helper in work.other
    assert restore(archive, path.parent) == ["All of that work is here already."]


@pytest.mark.parametrize("saved_here", ["nothing", "blanks", "a warm-up"])
def test_an_upload_under_another_name_is_found(archive, tmp_path, saved_here):
    start = Notebook(START).solve() if saved_here == "a warm-up" else Notebook(START)
    new = start.save(tmp_path / "new").parent
    Notebook(OPS).save(new)
    if saved_here != "nothing":
        save(new, new)
    archive.rename(new / "mytorch_work (1).zip")
    assert "From mytorch_work (1).zip:" in restore(new / ARCHIVE_NAME, new)
    assert answered(new) == {"Exp"}


def test_a_zip_of_blanks_is_called_one(tmp_path):
    Notebook(OPS).save(tmp_path)
    assert "holds no work" in restore(save(tmp_path, tmp_path), tmp_path)[0]


def test_the_notebook_that_restores_is_not_written_to(old, archive, tmp_path, monkeypatch):
    path = Notebook(START).save(tmp_path / "new")
    before = path.read_bytes()
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("JPY_SESSION_NAME", str(path))
    restore_work(archive)
    restore_work(archive)
    assert contents(path.parent) == contents(old) | {
        path.name: before,
        f"{START}_restored.ipynb": (old / path.name).read_bytes(),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_what_save_writes_restore_reads_and_the_rest_is_named(old, tmp_path, capsys):
    (tmp_path / "outside.txt").write_text("linked")
    (old / "link.txt").symlink_to(tmp_path / "outside.txt")
    (old / "Q: why sort.txt").write_text("why")
    (old / "mytorch_workings.txt").write_text("mine")
    kept = contents(old)
    (old / "dangling").symlink_to("nowhere")
    (old / "folder_link").symlink_to(tmp_path)
    (old / "\\up").touch()
    (old / os.fsdecode(b"caf\xe9.txt")).touch()
    os.mkfifo(old / "pipe")
    archive = save(old, tmp_path)
    notes = capsys.readouterr().out.splitlines()
    left_out = [note.removeprefix("Left out ").split(":")[0] for note in notes]
    assert left_out == ["\\up", "caf?.txt", "dangling", "folder_link", "pipe"]
    assert contents(on_a_new_server(archive, tmp_path / "new")) == kept
    assert restore(archive, old) == ["All of that work is here already."]

    (tmp_path / "outside.txt").write_text("changed")
    dated(tmp_path / "outside.txt", 1)
    restore(archive, old)
    assert (tmp_path / "outside.txt").read_text() == "changed"
    assert contents(old / "set_aside") == {"link.txt": b"linked"}


def test_a_file_and_a_folder_of_one_name_are_both_kept(old, archive, tmp_path):
    new = tmp_path / "new"
    (new / f"{OPS}.ipynb").mkdir(parents=True)
    (new / "notes").write_text("a file")
    restore(archive, new)
    assert set(contents(new / "set_aside")) == {f"{OPS}.ipynb", "notes/idées.md"}
    assert (new / "notes").read_text() == "a file"


@pytest.mark.parametrize("method", [12, 14, 99])
def test_one_damaged_file_is_named_and_the_rest_is_restored(old, archive, tmp_path, method):
    content = bytearray(archive.read_bytes())
    content[content.rindex(b"PK\x01\x02") + 10] = method  # the last entry's compression
    archive.write_bytes(content)
    assert "Left out notes/idées.md" in restore(archive, tmp_path / "new")[-1]
    assert answered(tmp_path / "new") == {"Exp"}
    assert save(old, tmp_path) != archive


class NamedAsByMacOS(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return unicodedata.normalize("NFD", self.filename).encode(), self.flag_bits


@pytest.mark.parametrize("top", ["", "mytorch_work/", "Downloads/mes leçons/"])
@pytest.mark.parametrize("member", [zipfile.ZipInfo, NamedAsByMacOS])
def test_a_zip_that_was_unpacked_and_zipped_again_is_restored(old, archive, tmp_path, top, member):
    again = tmp_path / "Archive.zip"
    with zipfile.ZipFile(archive) as saved, zipfile.ZipFile(again, "w") as zipped:
        for name in saved.namelist():
            zipped.writestr(member(f"__MACOSX/{top}._{name}"), b"\0\5\26\7")
            zipped.writestr(member(top + name), saved.read(name))
    assert contents(on_a_new_server(again, tmp_path / "new")) == contents(old)


def test_the_link_names_the_zip_that_was_written(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(Notebook(OPS).save(tmp_path / "new").parent)
    archive.rename(ARCHIVE_NAME)
    shown = []
    monkeypatch.setattr("mytorch_lite.course.show", lambda text, html: shown.append(html))
    save_work()
    assert shown[0].count("mytorch_work_2.zip") == 3


def test_in_a_class_what_was_set_aside_is_saved_too(tmp_path):
    Notebook(OPS).save(tmp_path / "class" / OPS)
    Notebook(OPS).solve("Exp").save(tmp_path / "class" / "set_aside" / OPS)
    new = on_a_new_server(save(tmp_path / "class", tmp_path), tmp_path / "new")
    assert contents(new) == contents(tmp_path / "class")


def test_in_a_class_a_renamed_notebook_is_saved(tmp_path):
    Notebook(START).save(tmp_path / "class" / START)
    Notebook(OPS).solve("Exp").save(tmp_path / "class" / OPS, "my answers.ipynb")
    Notebook(OPS).solve("Log").save(tmp_path / "class", "from Colab.ipynb")
    Notebook(START).save(tmp_path / "class" / START / "earlier")
    archive = save(tmp_path / "class", tmp_path)
    assert contents(on_a_new_server(archive, tmp_path / "new")) == contents(tmp_path / "class")
    with zipfile.ZipFile(archive) as zipped:
        assert len(zipped.namelist()) == 5  # the manifest, and each file once


def joined_with_exp(notebook, tmp_path):
    """Restore an older version that answers Exp, and return the cells' sources."""
    dated(Notebook(OPS).answer("Exp", exp()).save(tmp_path / "old"), 1000)
    path = notebook.solve("Log").save(tmp_path / "new")
    assert "Joined" in restore(save(tmp_path / "old", tmp_path), path.parent)[0]
    nbformat.validate(json.loads(path.read_bytes()))
    return [cell.source for cell in read_notebook(path).cells]


def test_joining_replaces_no_draft_that_a_blank_copy_hides(tmp_path):
    draft = exp("2.718 ** a.data")
    notebook = Notebook(OPS).answer("Exp", draft).add(Notebook(OPS)["Exp"].source)
    assert {draft, exp()} <= set(joined_with_exp(notebook, tmp_path))


def test_a_joined_answer_stands_above_its_check_though_its_cell_was_deleted(tmp_path):
    notebook = Notebook(OPS)
    place = notebook.cells.index(notebook["Exp"])
    del notebook.cells[place]
    assert joined_with_exp(notebook, tmp_path)[place] == exp()


def test_joining_keeps_an_answer_that_the_other_version_has_twice(tmp_path):
    older = Notebook(OPS).solve("Log").answer("Exp", exp()).add(exp(), above="Exp")
    dated(older.save(tmp_path / "old"), 1000)
    newer = exp("2.718 ** a.data")
    path = Notebook(OPS).answer("Exp", newer).save(tmp_path / "new")
    restore(save(tmp_path / "old", tmp_path), path.parent)
    assert work_in(path).answers["Exp"] == newer and "Log" in work_in(path).answers


def test_a_function_in_the_set_up_cell_is_work(archive, tmp_path):
    notebook = Notebook(OPS)
    notebook["setup"].source += "\n\ndef mine(x):\n    return x"
    path = notebook.save(tmp_path / "new")
    before = path.read_bytes()
    restore(archive, path.parent)
    assert contents(path.parent / "set_aside") == {path.name: before}
