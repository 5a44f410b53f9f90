"""Whatever is in one student's folder touches that student alone, who is named with the cause."""

import os
import shutil
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbgrader.utils import notebook_hash

from tests.grading.tiny import LESSON, Tiny

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="links, pipes and names that are no text"),
]


def write(name, content):
    return lambda folder: (folder / name).write_bytes(content)


def link(name, target):
    return lambda folder: (folder / name).symlink_to(target)


def replace_by_a_file(folder):
    shutil.rmtree(folder)
    folder.touch()


# student -> what happens to their collected folder, their score, and a piece of their flag
ODDITIES = {
    "Zoë [2]": (lambda folder: None, 2, ""),
    "bom": (write("timestamp.txt", b"\xef\xbb\xbf2030-01-01 10:00:00 UTC\r\n"), 2, ""),
    "garbled": (write("timestamp.txt", b"\xff\xfe2\x000"), 2, ""),
    "dangling": (link("data.csv", "gone.csv"), 2, "data.csv: it is a link to no file"),
    "circle": (link("loop.ipynb", "loop.ipynb"), 2, "loop.ipynb: it is a link to no file"),
    "peeks": (link("seed.txt", "../../../hidden_seed.txt"), 2, "seed.txt: it is a link that leads"),
    "pipe": (lambda folder: os.mkfifo(folder / "a.ipynb"), 2, "a.ipynb: it is no ordinary file"),
    "latin": (write(os.fsdecode(b"caf\xe9\x1b.ipynb"), b"{"), 2, "caf??.ipynb cannot be read"),
    "page": (write(f"{LESSON}.html", b"my own export"), 2, ""),
    "no folder": (replace_by_a_file, 0, "the whole folder: Not a directory"),
}
ESSAYS = {
    "comment": "It is <!-- unclosed",
    "script": "<script>alert(1)</script>\n\n<textarea>",
    "picture": "![sketch](attachment:gone.png)",
    "surrogate": "half \ud83d of an emoji, and a \x00",
}


@pytest.fixture(scope="module", params=["ours", "stock"])
def course(released_tiny, tmp_path_factory, request):
    tiny = Tiny(shutil.copytree(released_tiny.root, tmp_path_factory.mktemp("odd") / "course"))
    for student in ODDITIES:
        tiny.submit(student)
    for student, essay in ESSAYS.items():
        tiny.submit(student, essay=essay)
    tiny.collect()
    for student, (happen, _, _) in ODDITIES.items():
        happen(tiny.folder(student))
    if request.param == "ours":
        tiny.output = tiny.run("grade", LESSON) + tiny.run("feedback", LESSON)
    else:
        steps = ("autograde", "generate_feedback", "release_feedback")
        tiny.output = "".join(tiny.stock(step)["log"] for step in steps)
    return tiny


def test_each_is_graded_and_named_with_the_cause(course):
    report, export, results = course.report(), course.export(), course.results()
    for student, (_, score, flag) in ODDITIES.items():
        assert results[student].score == score
        assert flag in report[student]["flags"] and flag in course.output
        assert bool(flag) == bool(report[student]["flags"])
    assert export["bom"]["timestamp"] == "2030-01-01 10:00:00"
    assert not (course.folder("peeks", "autograded") / "seed.txt").exists()
    assert "dangling" in course.run("status", LESSON)
    listed = course.formgrader().get_submissions(LESSON)
    assert [row["autograded"] for row in listed if row["student"] in ODDITIES] == [True] * 10


def test_formgraders_buttons_work_for_the_oddest(course):
    for student in ("Zoë [2]", "no folder"):
        assert course.formgrader().autograde(LESSON, student)["success"]
        assert course.formgrader().generate_feedback(LESSON, student)["success"]


def test_feedback_reaches_all_who_can_fetch_it(course):
    # On the student's machine, nbgrader's own fetch takes the brackets in an id for a pattern.
    secret = (course.folder("Zoë [2]") / "submission_secret.txt").read_text(encoding="utf-8")
    key = notebook_hash(secret=secret, notebook_id=LESSON)
    assert (course.notebooks / "exchange" / "tiny" / "feedback" / f"{key}.html").exists()
    for student in {*ODDITIES, *ESSAYS} - {"no folder", "Zoë [2]"}:
        assert "2 of 2" in course.fetch_feedback(student)[f"{LESSON}.html"]


@pytest.mark.parametrize("student", ["comment", "script", "picture"])
def test_a_written_answer_stays_text_in_feedback_and_for_the_marker(course, student):
    graded = nbformat.read(course.folder(student, "autograded") / f"{LESSON}.ipynb", 4)
    marking, _ = HTMLExporter(template_name="basic").from_notebook_node(graded)
    for page in (marking, course.fetch_feedback(student)[f"{LESSON}.html"]):
        text = BeautifulSoup(page, "html.parser").text
        assert all(piece in text for piece in ESSAYS[student].split("\n\n"))


def test_collect_goes_on_past_each_oddity(tiny):
    inbound = tiny.notebooks / "exchange" / "tiny" / "inbound"
    for student in ("ada", "big", "zoe"):
        tiny.submit(student)
    tiny.collect()
    for student in ("ada", "big", "zoe"):
        tiny.submit(student, essay="Again.")
    latest = {path.name[:3]: path for path in sorted(inbound.iterdir())}
    (latest["ada"] / "seed.txt").symlink_to(tiny.notebooks / "hidden_seed.txt")
    os.mkfifo(latest["ada"] / "pipe")
    (latest["big"] / "data.bin").write_bytes(bytes(3_000_000))
    (inbound / f"eve+{LESSON}+2030-01-01+x").symlink_to(tiny.notebooks / "source" / LESSON)
    (inbound / f"fay+{LESSON}+soon").mkdir()
    tiny.configure("c.CourseDirectory.max_dir_size = 2000")

    log = tiny.collect()
    for piece in ("big: not collected", "eve: not collected"):
        assert piece in log
    assert (tiny.folder("ada") / "seed.txt").is_symlink()
    assert not tiny.folder("eve").exists() and tiny.folder("fay").exists()
    assert "waits in the exchange" in tiny.results()["big"].held
    texts = {who: (tiny.folder(who) / f"{LESSON}.ipynb").read_text("utf-8") for who in latest}
    assert [who for who in texts if "Again." in texts[who]] == ["ada", "zoe"]
