"""From submitted notebooks to the page."""

import pytest
from bs4 import BeautifulSoup

from tests.grading.conftest import released_tiny, tiny  # noqa: F401 (fixtures)
from tests.grading.tiny import LESSON

ESSAY = (
    "My grandmother doubles every recipe by adding it to itself, because her old scales stop at "
    "one kilogram, and a tensor behaves just like her flour does on a rainy Sunday. "
    "</pre><script>alert(1)</script>"
)


@pytest.mark.slow
def test_the_page_shows_shared_wording_as_text_and_changes_no_score(tiny):  # noqa: F811
    for student, essay in [("ada", ESSAY), ("<i>bo", f"Well. {ESSAY}"), ("cy", "It is linear.")]:
        tiny.place(student, essay=essay)
    tiny.run("grade", LESSON)
    before = {student: (r.score, r.flags) for student, r in tiny.results().items()}
    tiny.run("report", LESSON)
    html = (tiny.notebooks / "reports" / f"{LESSON}.html").read_text(encoding="utf-8")
    page = BeautifulSoup(html, "html.parser")
    [match] = page.select(".match")
    assert match.summary.text.split() == ["<i>bo", "and", "ada", "share", "wording"]
    assert [side.text for side in match.select("pre")] == [f"Well. {ESSAY}", ESSAY]
    assert match.mark.text.startswith("My grandmother")
    assert not page.select("script, i")
    assert {student: (r.score, r.flags) for student, r in tiny.results().items()} == before
