from datetime import datetime

from bs4 import BeautifulSoup

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.records.decisions import Decision
from mytorch_lite.grading.records.result import Hold, Mark, Result, State
from mytorch_lite.grading.reports.term import term_page
from mytorch_lite.grading.submission import Submission
from tests.course.test_released_term import PACKING, room  # noqa: F401 (a fixture)

PAST, FUTURE = datetime(2020, 1, 1), datetime(2999, 1, 1)
OTHERS = {
    "-": {},
    "excused": {"decision": Decision("Ill.", excuse=True)},
    "on paper": {"decision": Decision("Seen in class.", points=7)},
    "ungraded": {"state": State.UNGRADED, "holds": [Hold("ungraded", "")]},
    "uncollected": {"holds": [Hold("work waits in the exchange", "")]},
}


def result(student, work, due):
    """`work` is the points out of 8 beside an unmarked essay, or one of OTHERS."""
    submission = Submission(None, "", student)
    if work in OTHERS:
        return Result(submission, points=10, due=due, **OTHERS[work])
    failures = [Verdict("f", 8, "CheckFailed", mistake="swapped")] * (work < 8)
    marks = {
        "f": Mark("", score=work, points=8, failures=failures),
        "why": Mark("", points=2, by_hand=True, to_mark=True),
    }
    holds = [Hold("unmarked", "")]
    return Result(submission, State.CURRENT, points=10, due=due, marks=marks, holds=holds)


def page_of(students, dues):
    term = {
        f"0{n}_lesson": [result(student, work[n], due) for student, work in students.items()]
        for n, due in enumerate(dues)
    }
    return BeautifulSoup(term_page("course", term, {}), "html.parser")


def table(page, name):
    rows = [row for row in page.select(f"#{name} tr") if row.td]
    return {row.th.text.strip(): [cell.text.strip() for cell in row.select("td")] for row in rows}


def test_who_has_stopped_and_who_is_falling_behind():
    students = {
        "steady": [8, 8, 8, 8, "-"],
        "missed one": [8, 8, 8, "-", "-"],
        "stopped": [8, 8, "-", "-", "-"],
        "never came": ["-"] * 5,
        "came back": [8, "-", "-", 8, "-"],
        "low": [2, 2, 4, 2, "-"],
        "sliding": [8, 6, 4, 4, "-"],
        "ill": [8, 8, "excused", "excused", "-"],
        "waiting": [8, "on paper", "ungraded", "uncollected", "-"],
    }
    page = page_of(students, [PAST] * 4 + [FUTURE])
    assert list(table(page, "stopped")) == ["stopped", "never came"]
    assert list(table(page, "behind")) == ["came back", "low", "sliding"]
    everyone = table(page, "everyone")
    assert everyone["missed one"] == ["67%", "100%*", "100%*", "100%*", "missed", ""]
    assert everyone["waiting"] == ["85%", "100%*", "70%", "in", "?", ""]
    assert everyone["ill"] == ["100%", "100%*", "100%*", "excused", "excused", ""]


def test_with_no_deadline_work_is_missed_once_half_the_class_has_handed_in():
    page = page_of({"a": [8, 8], "b": [8, "-"], "c": ["-", "-"]}, [None, None])
    assert table(page, "everyone")["c"] == ["0%", "missed", ""]


def test_what_needs_a_lecture_counts_students():
    page = page_of({"a": [8, 0, 8], "b": [0, 0, 8], "c": [8, "-", 8]}, [PAST] * 3)
    rows = [[cell.text for cell in row.select("td")] for row in page.select("#exercises tr")[1:]]
    assert rows == [["01_lesson", "0%", "2", "0"], ["00_lesson", "67%", "1", "0"]]
    assert table(page, "mistakes") == {"f": ["swappeda, b", "2"]}


def test_a_real_course_with_an_unmarked_essay_and_a_decision(room):  # noqa: F811
    why = "<script>alert(1)</script>"
    with room.gradebook() as book:
        book.find_student("sam").first_name = why
        book.db.commit()
    room.run("mytorch-lite", "adjust", "07", "--student", "kim", "--excuse", "--why", why)
    pages = {}
    for name, arguments in {"term": [], PACKING: ["07"]}.items():
        room.run("mytorch-lite", "report", *arguments)
        text = (room.notebooks / "reports" / f"{name}.html").read_text(encoding="utf-8")
        pages[name] = BeautifulSoup(text, "html.parser")
        assert why in pages[name].text and not pages[name].script
    everyone = table(pages["term"], "everyone")
    assert everyone[f"sam {why} Lee"] == ["25%", "missed", "50%*"]
    assert everyone["kim Kim Park"] == ["0%", "missed", "excused"]
    assert everyone["ada Ada King"] == ["100%", "100%", "100%"]
    assert why in table(pages[PACKING], "decisions")["kim"][0]
