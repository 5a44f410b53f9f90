"""Feedback is worth reading, is current, and arrives."""

import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbgrader.exchange.abc import ExchangeReleaseFeedback

from mytorch_lite.course.resources import MASTERS
from mytorch_lite.grading.feedback import markup
from mytorch_lite.grading.feedback.send import needs_feedback
from tests.grading.tiny import LESSON


def opening(page):
    rows = BeautifulSoup(page, "html.parser").select("header > table > tr")
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in rows]


@pytest.mark.parametrize("master", sorted(MASTERS.glob("*/*.ipynb")), ids=lambda path: path.stem)
def test_every_formula_of_a_lesson_is_drawn_and_every_hint_stays_folded(master):
    for cell in nbformat.read(master, 4).cells:
        if cell.cell_type == "markdown":
            page = BeautifulSoup(markup.markdown(cell.source, folder=Path()), "html.parser")
            assert all(hint.select("p, li, pre") for hint in page.select("details"))
            for block in page.select("pre"):
                block.decompose()
            assert not re.search(r"\\[a-z]{2}|\$", page.text), page.text


@pytest.mark.parametrize(
    "text",
    ["<script>x</script>", r"$\text{<b>x</b>}$", r"$\frac{<b>$", "![<b>](attachment:gone.png)"],
)
def test_a_students_html_stays_text(text):
    page = BeautifulSoup(markup.markdown(text), "html.parser")
    assert not page.select("script, b")
    assert re.search("<(script|b)>", page.text)


@pytest.mark.slow
def test_a_page_opens_with_each_exercise_and_follows_the_marks(tiny):
    tiny.submit("ada", code="wrong", name=f"{LESSON} (1).ipynb")
    tiny.submit("bob", code="def twice(a):\n    raise NotImplementedError()", essay="")
    tiny.collect()
    assert "ada: Not graded" in tiny.run("feedback", LESSON, status=1)
    tiny.run("grade", LESSON)
    assert "Wrote 2 and sent 2" in tiny.run("feedback", LESSON)

    page = tiny.fetch_feedback("ada")[f"{LESSON} (1).html"]
    [twice, why] = opening(page)
    assert twice[:2] == ["twice", "0 of 2"]
    assert twice[2].endswith(tiny.results()["ada"].marks["twice"].failures[0].reason)
    assert why == ["why", "? of 2", "Not marked yet."]
    assert "<math" in page
    assert not re.search(f"<script|<link|model answer|{tiny.lesson.seed}", page)
    assert opening(tiny.fetch_feedback("bob")[f"{LESSON}.html"]) == [
        ["twice", "0 of 2", "Not written."],
        ["why", "0 of 2", "Not answered."],
    ]

    assert "Wrote 0 and sent 0" in tiny.run("feedback", LESSON)
    tiny.mark("ada", "why", 1.5, "Say *more*.")
    assert [who for who, result in tiny.results().items() if needs_feedback(result)] == ["ada"]
    assert "Wrote 1 and sent 1" in tiny.run("feedback", LESSON)
    [page] = tiny.fetch_feedback("ada").values()
    assert opening(page)[1] == ["why", "1.5 of 2", "Marked by hand. Comment Say more."]


@pytest.mark.slow
def test_the_stock_commands_never_send_an_old_page(tiny):
    def points_fetched():
        return [opening(page)[0][1] for page in tiny.fetch_feedback("ada").values()]

    tiny.place("by hand")
    tiny.submit("ada")
    tiny.collect()
    tiny.run("grade", LESSON)
    assert tiny.stock("generate_feedback")["success"]
    tiny.release(twice=3)
    assert "No feedback for ada: Out of date" in tiny.stock("release_feedback")["log"]
    assert points_fetched() == []
    assert "ada: Out of date" in tiny.stock("generate_feedback")["log"]

    for points in (3, 4):
        tiny.release(twice=points)
        tiny.run("grade", LESSON)
        assert tiny.stock("generate_feedback")["success"]
        released = tiny.formgrader().release_feedback(LESSON)
        assert released["success"]
        assert "by hand did not hand in through the exchange" in released["log"]
        assert points_fetched() == [f"{points} of {points}"]


class Post(ExchangeReleaseFeedback):
    """Another exchange, which like ngshare's sends the selected students' pages."""

    sent: list[str] = []  # noqa: RUF012

    def start(self):
        if self.coursedir.student_id == "bob":
            self.fail("the server said no")
        self.sent.append(self.coursedir.student_id)


@pytest.mark.slow
def test_another_exchange_gets_each_new_page_once(tiny, monkeypatch):
    for student in ("ada", "bob", "cy"):
        tiny.submit(student)
    tiny.collect()
    tiny.run("grade", LESSON)
    monkeypatch.setattr("tests.grading.tiny.Post", Post, raising=False)
    tiny.configure("c.ExchangeFactory.release_feedback = 'tests.grading.tiny.Post'")
    for _ in range(2):
        output = tiny.run("feedback", LESSON, status=1)
        assert "bob: It is written, but not sent: ExchangeError: the server said no" in output
    assert Post.sent == ["ada", "cy"]


@pytest.mark.slow
def test_a_syntax_error_is_named_in_the_exercises_row(tiny):
    tiny.place("ada", code="def twice(a):\n    return a +")
    tiny.run("grade", "90")
    tiny.run("feedback", "90")
    [page] = tiny.folder("ada", "feedback").glob("*.html")
    row = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select("header tr")[1].text
    assert "SyntaxError: invalid syntax, in line 2." in row and "NameError" not in row


@pytest.mark.slow
def test_a_page_follows_the_deadline_a_hold_and_a_decision(tiny):
    def top():
        tiny.run("feedback", "90")
        [page] = tiny.folder("ada", "feedback").glob("*.html")
        parts = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select("header > p")
        return " ".join(word for part in parts for word in part.text.split())

    tiny.configure("c.LatePolicy.share_per_day = 0.25")
    (tiny.place("ada") / "timestamp.txt").write_text("2025-10-03 15:00:00 UTC")
    tiny.run("grade", "90")
    tiny.mark("ada", "why", 2)
    assert top() == "4 of 4 points"
    tiny.run("due", "90", "2025-10-03 12:00 UTC")
    assert re.fullmatch(r"3 of 4 points .*2025-10-03 12:00 UTC.* 3 hours late.*", top())
    with tiny.gradebook() as gradebook:
        gradebook.find_submission_notebook(LESSON, LESSON, "ada").flagged = True
        gradebook.db.commit()
    assert "this is not final" in top()
    tiny.run("adjust", "90", "--student", "ada", "--points", "3.5", "--why", "<b>Ill</b>")
    assert re.fullmatch(r"3.5 of 4 points The deadline.*: <b>Ill</b>", top())
    tiny.run("adjust", "90", "--student", "ada", "--excuse", "--why", "Ill")
    assert top().startswith("Excused The deadline")
