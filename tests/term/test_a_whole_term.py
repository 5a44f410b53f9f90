"""Three lessons and 30 students, by the manual's own commands, against totals worked out here."""

import math
import random
import re
from datetime import datetime, timedelta
from zipfile import ZipFile

import nbformat
import pytest

from tests.grading.classroom import Classroom, find, written_answers
from tests.manual.pages import blocks, page, run_commands
from tests.term.lms import (
    Student,
    canvas_name,
    canvas_rows,
    fill_in,
    read_rows,
    write_rows,
    write_zip,
)

pytestmark = pytest.mark.slow

MANUAL = page("docs/a-term.md")
STATUS, ROSTER, RELEASE, COLLECT, SHEETS, MARKS, ADJUST, FEEDBACK, GRADES = blocks("bash", MANUAL)
DUE, ADAS = datetime(2025, 9, 12, 21), datetime(2025, 9, 15, 21)  # the manual's two times, in UTC
STUDENTS = [Student("ada", "Ada", "King", 100)]
STUDENTS += [Student(f"s{n:02}", "Zoë", f"Lee {n // 2}", 100 + n) for n in range(1, 30)]
# No other answer of its lesson calls one of these, so to leave it out costs just its own points.
LESSONS = {
    "01_tensor_ops": "Pow",
    "05_concat_and_split": "stack",
    "07_packed_sequences": "unpack_sequence",
}
CORRECTED, BY_EXCHANGE = "05_concat_and_split", "07_packed_sequences"


class Work:
    """What one student does in one lesson, and what that ought to earn."""

    def __init__(self, rng, student):
        self.student, self.is_missing = student, rng.random() < 0.1 and student.login != "ada"
        self.skips, self.writes = rng.random() < 0.3, rng.random() < 0.8
        self.share = rng.choice([0, 0.5, 1])  # of the written question
        hours = 50 if student.login == "ada" else rng.choice([-30, -3, -3, -3, 0.5, 5, 30, 80])
        self.time = DUE + timedelta(hours=hours)

    def notebook(self, room, lesson):
        notebook = room.solved(lesson)
        if self.skips:
            name = LESSONS[lesson]
            find(notebook, name).source = find(room.read("release", lesson), name).source
        for answer in written_answers(notebook) if self.writes else []:
            answer.source = f"So says {self.student.login}."
        return notebook

    def earns(self, room, lesson):
        points = room.points(lesson)
        lost = [c for c in points if self.skips and re.match(rf"check_{LESSONS[lesson]}(_|$)", c)]
        score = sum(points.values()) - sum(points[check] for check in lost)
        score += self.writes * self.share * question_points(room, lesson)
        hours = (self.time - (ADAS if self.student.login == "ada" else DUE)) / timedelta(hours=1)
        kept = 1 if hours <= 1 else 0 if hours > 72 else 1 - 0.1 * math.ceil(hours / 24)
        return 0 if self.is_missing else score * kept


def question_points(room, lesson):
    [question] = written_answers(room.read("source", lesson))
    return question.metadata.nbgrader.points


def follow(room, block, lesson="01_tensor_ops"):
    script = re.sub(r"(?<= )01(?=[ \n])", lesson[:2], block.replace("01_tensor_ops", lesson))
    return run_commands(f"```bash\n{script}```", room.root, room.env)


def through_canvas(room, lesson, works):
    files = {
        canvas_name(w.student, f"{lesson}-1.ipynb", w.time > DUE): w.notebook(room, lesson)
        for w in works
    }
    write_zip(room.root / "submissions.zip", files)
    times = [[w.student.login.upper(), f"{w.time} UTC"] for w in works if w.time > DUE]
    write_rows(room.root / "times.csv", [["student", "time"], *times], ";", "utf-8-sig")
    follow(room, COLLECT, lesson)


def through_the_exchange(room, lesson, works):
    [inbound] = room.notebooks.glob("exchange/*/inbound")
    for work in works:
        stamp = f"{work.time:%Y-%m-%d %H:%M:%S.%f} UTC"
        folder = inbound / f"{work.student.login.title()}+{lesson}+{stamp}+x"
        folder.mkdir()
        (folder / "timestamp.txt").write_text(stamp, encoding="utf-8")
        nbformat.write(work.notebook(room, lesson), folder / f"{lesson}.ipynb")
    # The folders were made today, long after the times in their names.
    assert "Held" in room.run("mytorch-lite", "collect", lesson)
    times = [[work.student.login, f"{work.time} UTC"] for work in works]
    write_rows(room.root / "times.csv", [["student", "time"], *times])
    follow(room, COLLECT.replace(" submissions.zip", ""), lesson)


def mark(room, lesson, works):
    follow(room, SHEETS, lesson)
    sheets = sorted((room.notebooks / "marking" / lesson).iterdir())
    given = {w.student.login: f"{w.share * question_points(room, lesson):g}" for w in works}
    fill_in(sheets[0], given)
    for sheet in sheets[1:]:  # the other TA's spreadsheet is a German one
        commas = {student: text.replace(".", ",") for student, text in given.items()}
        fill_in(sheet, commas, delimiter=";", encoding="utf-8-sig")
    assert "left to mark: 0" in follow(room, MARKS, lesson)


def test_a_term(tmp_path):
    rng = random.Random(1)
    room = Classroom.init(tmp_path / "course", *blocks("python", MANUAL))
    columns = {f"{name.replace('_', ' ')} ({n})": "" for n, name in enumerate(LESSONS)}
    write_rows(room.root / "canvas.csv", canvas_rows(STUDENTS, columns))
    follow(room, ROSTER)

    term = {lesson: [Work(rng, student) for student in STUDENTS] for lesson in LESSONS}
    for lesson, everyone in term.items():
        works = [work for work in everyone if not work.is_missing]
        follow(room, RELEASE, lesson)
        (through_the_exchange if lesson == BY_EXCHANGE else through_canvas)(room, lesson, works)
        mark(room, lesson, works)

    source = room.notebooks / "lessons" / f"{CORRECTED}.py"
    text = source.read_text(encoding="utf-8").replace(
        'check="stack" points=2', 'check="stack" points=5'
    )
    source.write_text(text, encoding="utf-8")
    room.run("mytorch-lite", "release", CORRECTED, "--yes")
    assert room.points(CORRECTED)["check_stack"] == 5
    assert f"Next: mytorch-lite grade {CORRECTED}" in follow(room, STATUS)
    assert f"{CORRECTED}, out of date" in room.run("mytorch-lite", "grades", status=1)
    room.run("mytorch-lite", "grade", CORRECTED)

    assert "ada: 11 of" in follow(room, ADJUST)
    follow(room, FEEDBACK)
    with ZipFile(room.root / "feedback.zip") as zipped:
        assert set(zipped.namelist()) == {
            canvas_name(work.student, "01_tensor_ops_feedback.html", work.time > DUE)
            for work in term["01_tensor_ops"]
            if not work.is_missing
        }

    follow(room, GRADES)
    expected = canvas_rows(STUDENTS, columns)
    earned = [[work.earns(room, lesson) for work in works] for lesson, works in term.items()]
    earned[0][0] = 11  # the manual's decision
    for row, scores in zip(expected[3:], zip(*earned, strict=True), strict=True):
        row[5:8] = [f"{score:.2f}" for score in scores]
    assert read_rows(room.root / "upload.csv") == expected
    totals = [float(row[-1]) for row in read_rows(room.root / "grades.csv")[1:]]
    assert totals == pytest.approx([sum(scores) for scores in zip(*earned, strict=True)])
    assert len(set(totals)) > 20
