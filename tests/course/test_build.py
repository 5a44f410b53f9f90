import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from mytorch_lite.cli import main
from mytorch_lite.course.authoring.build import build, require_up_to_date
from mytorch_lite.course.authoring.layout import Course
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import ROOT
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS

LESSON = '''# %% [markdown]
# # Doubling, café style

# %% tags=["setup"]
from mytorch_lite.checks import check

# %% exercise="double"
def double(x):
    """Twice x."""
    # cat and ls are no shell commands here
    return 2 * x

# %% check="double" points=0.5

# %% exercise="Exp"

# %% check="Exp" part="forward" points=2

# %%
double(2)

# %%
double(2)

# %% [markdown] question="why" points=1
# Because.
'''


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    course.lessons.mkdir(parents=True)
    course.seed_file.write_text("42\n", encoding="utf-8")
    write(course, LESSON)
    write(course, "# %% [markdown]\n# # The end\n", "02_end")
    return course


def write(course, text, lesson="01_double"):
    (course.lessons / f"{lesson}.py").write_bytes(text.encode())


def built(course):
    build(course)
    return {cell.id: cell for cell in nbformat.read(course.master("01_double"), 4).cells}


def test_every_master_of_this_course_is_up_to_date():
    require_up_to_date(Course(ROOT))


def test_each_lesson_asks_for_the_exercises_of_the_syllabus():
    assert Course(ROOT).lesson_names() == list(LESSONS)
    for lesson in LESSONS:
        ids = [cell.id for cell in nbformat.read(Course(ROOT).master(lesson), 4).cells]
        expected = {name for name, answer in MODEL_ANSWERS.items() if answer.lesson == lesson}
        assert MODEL_ANSWERS.keys() & ids == expected


def test_a_master_is_a_valid_nbgrader_notebook(course):
    cells = built(course)
    notebook = nbformat.read(course.master("01_double"), 4)
    nbformat.validate(notebook)
    MetadataValidator().validate_nb(notebook)
    marked = {name: c.metadata.nbgrader for name, c in cells.items() if "nbgrader" in c.metadata}
    assert {m.grade_id: (m.solution, m.locked, m.get("points")) for m in marked.values()} == {
        "setup": (False, True, None),
        "double": (True, False, None),
        "check_double": (False, True, 0.5),
        "Exp": (True, False, None),
        "check_Exp_forward": (False, True, 2),
        "why": (True, False, 1),
    }


def test_answers_checks_and_the_link_are_filled_in(course):
    cells = built(course)
    assert cells["Exp"].source.startswith("class Exp(Function):")
    assert "### BEGIN SOLUTION\n    # cat and ls are" in cells["double"].source
    assert cells["check_Exp_forward"].source == (
        'check(Exp, "forward")\n### BEGIN HIDDEN TESTS\n'
        'check(Exp, "forward", seed=42)\n### END HIDDEN TESTS'
    )
    assert cells["check_Exp_forward"].metadata.tags == ["raises-exception"]
    assert cells["next-lesson"].source.endswith("(../02_end/02_end.ipynb)")


def test_a_rebuild_is_identical_also_from_a_file_saved_on_windows(course):
    build(course)
    before = course.master("01_double").read_bytes()
    course.master("01_double").unlink()
    write(course, "\ufeff" + LESSON.replace("\n", "\r\n"))
    assert build(course) == [course.master("01_double")]
    assert course.master("01_double").read_bytes() == before


def test_new_prose_changes_no_other_id(course):
    before = built(course)
    write(course, LESSON.replace("# %% tags", "# %% [markdown]\n# New.\n\n# %% tags"))
    after = built(course)
    assert len(after) == len(before) + 1
    assert all(after[cell_id] == cell for cell_id, cell in before.items())


def test_the_command_builds_by_name_and_checks_without_writing(course, monkeypatch, capsys):
    monkeypatch.chdir(course.lessons)
    assert main(["build", "1"]) == main(["build", "01_double", "--check"]) == 0
    assert main(["build", "--check"]) == 1
    assert "02_end.ipynb is out of date" in capsys.readouterr().err
    assert not course.master("02_end").exists()
    assert main(["build"]) == main(["build", "--check"]) == 0
    (course.lessons / "02_end.py").unlink()
    assert main(["build", "--check"]) == main(["build", "07"]) == 1
    errors = capsys.readouterr().err
    assert "02_end.ipynb has no lesson" in errors and "there is no lesson 07" in errors


def test_outside_a_course_build_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["build"]) == 1
    assert "is not in a course" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ('# %% exercize="Log"', "`exercize` is not an option"),
        ("# %% exercise=Log", "cannot read this marker"),
        ("# %% a title", "cannot read this marker"),
        ('# %%exercise="Log"', "needs a space"),
        ('# %% exercise="a b"', "letters, digits"),
        ('# %% exercise="Log"', 'no cell below this exercise has check="Log"'),
        ('# %% exercise="new"\n# %% check="new" points=1', "define it in this cell"),
        ('# %% exercise="f"\ndef g():\n    pass\n# %% check="f" points=1', "function named f"),
        ('# %% exercise="f"\ndef f(:\n# %% check="f" points=1', "in line 1 below"),
        ('# %% exercise="Log"\nx = 1\n# %% check="Log" points=1', "leave this cell empty"),
        ('# %% check="Log" points=1', "no cell above"),
        ('# %% check="double" points=1', "check_double is used twice"),
        ('# %% check="Exp"', "needs points"),
        ('# %% check="Exp" points=-1', "needs points"),
        ('# %% check="Exp" points="2"', "needs points"),
        ('# %% check="Exp" part="sideways" points=1', '"forward" or'),
        ('# %% check="Exp" points=1\nassert True', "must be empty"),
        ('# %% question="how" points=1\nx', r"a question is a \[markdown\] cell"),
        ('# %% [markdown] question="how" points=1', "must hold the model answer"),
        ('# %% tags=["set-up"]', "one of: setup"),
    ],
)
def test_a_bad_marker_is_named_with_its_line_and_nothing_is_written(course, cell, message):
    write(course, f"{LESSON}{cell}\n")
    with pytest.raises(UserError, match=rf"01_double.py, line 27: .*{message}"):
        build(course)
    assert not course.masters.exists()


@pytest.mark.parametrize("text", ["", "x = 1\n" + LESSON, "# %%\nx = 1\n"])
def test_a_lesson_begins_with_its_title(course, text):
    write(course, text)
    with pytest.raises(UserError, match="line 1: a lesson begins with"):
        build(course)


def test_a_bad_seed_is_refused(course):
    course.seed_file.write_text("secret", encoding="utf-8")
    with pytest.raises(UserError, match="one whole number"):
        build(course)
