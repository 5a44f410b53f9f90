"""The README's syllabus, its table of pages, and the manual's links and commands are real.

`.ci/run` runs the README's `make test`, and tests/ways_in/ tries its other ways to install.
"""

import re
import shlex

import pytest

from mytorch_lite.cli import program
from mytorch_lite.course.resources import ROOT
from mytorch_lite.course.syllabus import LESSONS
from tests.manual.pages import blocks, page

README = page("README.md")
DOCS = sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_syllabus_lists_every_lesson():
    assert tuple(re.findall(r"^\| `(\d\d_\w+)` \|", README, re.MULTILINE)) == LESSONS


def test_the_table_lists_every_page():
    assert sorted(re.findall(r"^\| \[.*?\]\((.*?)\)", README, re.MULTILINE)) == DOCS


@pytest.mark.parametrize("name", ["README.md", *DOCS])
def test_links_and_pictures_lead_somewhere(name):
    for link in re.findall(r"(?:\]\(|src=\"|srcset=\")(?!https:)([\w./#-]+)[)\"]", page(name)):
        file, _, anchor = link.partition("#")
        target = (ROOT / name).parent / file if file else ROOT / name
        assert target.is_file(), link
        assert not anchor or anchor in anchors(page(target)), link


def test_every_make_target_that_the_manual_names_exists():
    named = set(re.findall(r"`make (\w+)", "".join(map(page, ["README.md", *DOCS]))))
    assert named == set(re.findall(r"^(\w+):", page("Makefile"), re.MULTILINE))


def test_the_conda_route_names_the_real_environment_and_command():
    [route] = [block for block in blocks("sh", README) if "conda" in block]
    create, activate, start = map(shlex.split, route.splitlines())
    assert f"\nname: {activate[-1]}\n" in page(create[-1])
    assert start[1:] == [program.commands["start"].name]
